#include "profiler/model/runs.h"

#include <string.h>
#include <unistd.h>

#include "profiler/output/terminal.h"
#include "profiler/perfdata/format.h"
#include "symbols/file.h"

/* The directory form of one recording, as perf record --threads or --kcore writes it. */
static bool is_one_recording(const char *path)
{
	g_autofree char *data = g_build_filename(path, "data", NULL);

	return !g_file_test(path, G_FILE_TEST_IS_DIR) || g_file_test(data, G_FILE_TEST_IS_REGULAR);
}

/* Zeroed unless it starts as a recording does. */
static struct file_header read_header(const char *path)
{
	struct file_header header = { 0 };
	int fd = file_open_regular(path, NULL);

	if (fd < 0)
		return header;

	bool known = read(fd, &header, sizeof(header)) > 0 &&
		     !memcmp(header.magic, FILE_MAGIC, MAGIC_SIZE);

	close(fd);
	return known ? header : (struct file_header){ 0 };
}

bool file_is_recording(const char *path)
{
	return read_header(path).magic[0];
}

/* A folder may also hold logs and kallsyms. What is called a recording must be one, though. */
static bool is_run(const char *path, const char *name)
{
	if (*name == '.' || g_str_has_suffix(name, ".old"))
		return false;
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return g_file_test(path, G_FILE_TEST_IS_DIR) && is_one_recording(path);
	return g_str_has_suffix(name, RUN_SUFFIX) || file_is_recording(path);
}

/* A recorder that is killed cannot set its run aside. Features are the last thing it writes. */
static bool is_unfinished_run(const char *path, const char *name)
{
	static const uint8_t none[MAX_FEATURES / 8];

	if (!g_str_has_prefix(name, RUN_PREFIX))
		return false;

	struct file_header header = read_header(path);

	return header.size == sizeof(header) && !memcmp(header.features, none, sizeof(none));
}

static gint compare_naturally(gconstpointer a, gconstpointer b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool runs_list(const char *path, GPtrArray *paths, GError **error)
{
	if (!strcmp(path, "-") || is_one_recording(path)) {
		g_ptr_array_add(paths, g_strdup(path));
		return true;
	}

	g_autoptr(GDir) folder = g_dir_open(path, 0, error);
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(g_free);

	if (!folder)
		return false;
	for (const char *name; (name = g_dir_read_name(folder));) {
		g_autofree char *run = g_build_filename(path, name, NULL);

		if (!is_run(run, name))
			continue;
		if (is_unfinished_run(run, name))
			say("warning: %s is left out, since its recorder was killed or still runs; "
			    "name the file itself to read it",
			    run);
		else
			g_ptr_array_add(runs, g_steal_pointer(&run));
	}
	if (!runs->len)
		return fail(error,
			    "%s holds no recordings; 'lprof record --repeat 5 -o %s' makes some",
			    path, path);

	g_ptr_array_sort(runs, compare_naturally);
	g_ptr_array_extend_and_steal(paths, g_steal_pointer(&runs));
	return true;
}
