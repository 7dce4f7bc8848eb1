#include "profiler/model/code/source_text.h"

#include <unistd.h>

#include "symbols/file.h"

#define SOURCE_FILE_MAX (16 << 20)
#define SOURCES_MAX (256 << 20)

struct source_text {
	char *root;
	GHashTable *files; /* "AUTHOR PATH" -> struct source_file */
	size_t size;	   /* that they take */
};

struct source_file {
	char *contents;
	GPtrArray *lines; /* in @contents; none if the file is not at hand */
};

static void source_file_destroy(void *data)
{
	struct source_file *file = data;

	g_ptr_array_unref(file->lines);
	g_free(file->contents);
	g_free(file);
}

struct source_text *source_text_create(const char *root)
{
	struct source_text *text = g_new0(struct source_text, 1);

	text->root = g_strdup(root);
	text->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_file_destroy);
	return text;
}

void source_text_destroy(struct source_text *text)
{
	if (!text)
		return;
	g_hash_table_unref(text->files);
	g_free(text->root);
	g_free(text);
}

/* Every crate has a src/lib.rs, and many a project has its own string.h. */
static bool is_from_toolchain(const char *path)
{
	return g_str_has_prefix(path, "/usr/include/") || g_str_has_prefix(path, "/rustc/") ||
	       strstr(path, "/.cargo/") || strstr(path, "/.rustup/");
}

static int open_source(const char *root, const struct source_line *line)
{
	const char *path = line->file;
	/* Whoever named @root vouches for what is under it. */
	uid_t user_in_root = strstr(path, "..") ? line->author : 0;
	bool whole_only = is_from_toolchain(path);

	for (const char *rest = path; root && rest && *rest;
	     rest = whole_only ? NULL : strchr(rest + 1, '/')) {
		g_autofree char *moved = g_build_filename(root, rest, NULL);
		int fd = file_open_for(user_in_root, moved, NULL);

		if (fd >= 0)
			return fd;
	}
	return file_open_for(line->author, path, NULL);
}

static char *read_source(const char *root, const struct source_line *line)
{
	int fd = open_source(root, line);
	g_autoptr(GBytes) bytes = NULL;

	if (fd < 0)
		return NULL;
	bytes = file_read_at_most(fd, SOURCE_FILE_MAX, NULL);
	close(fd);
	return bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

static const struct source_file *find_file(struct source_text *text, const struct source_line *line)
{
	g_autofree char *key = g_strdup_printf("%u %s", line->author, line->file);
	struct source_file *file = g_hash_table_lookup(text->files, key);

	if (file)
		return file;
	file = g_new(struct source_file, 1);
	file->contents = text->size < SOURCES_MAX ? read_source(text->root, line) : NULL;
	text->size += file->contents ? strlen(file->contents) : 0;
	file->lines = g_ptr_array_new();
	for (char *rest = file->contents; rest;)
		g_ptr_array_add(file->lines, strsep(&rest, "\n"));
	text->size += file->lines->len * sizeof(char *);
	g_hash_table_insert(text->files, g_steal_pointer(&key), file);
	return file;
}

const char *source_text_line(struct source_text *text, const struct source_line *line)
{
	const struct source_file *file;

	if (!line->file || !line->line)
		return NULL;
	file = find_file(text, line);
	if (line->line > file->lines->len)
		return NULL;
	return g_strdelimit(g_strstrip(file->lines->pdata[line->line - 1]), "\t", ' ');
}
