#include "symbols/elf/jit_map.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/file.h"
#include "symbols/text_lines.h"

#define JIT_MAP_MAX (128 << 20)
#define ALL_MAPS_MAX (512u << 20)
#define LINES_MAX 2000000

struct symtab *jit_map_parse(const void *text, size_t size, struct jit_flaws *flaws_ret)
{
	struct symtab *table = symtab_create();
	struct text_lines lines = text_lines_over(text, size);
	struct cursor line;
	size_t malformed = 0;

	while (text_lines_next(&lines, &line)) {
		if (!cursor_left(&line) || *line.pos == '#')
			continue;

		uint64_t start = text_hex(&line), length = text_hex(&line);

		if (!cursor_left(&line) || start + length < start)
			malformed++;
		else
			symtab_add(table, start, start + length,
				   symtab_keep(table, (const char *)line.pos, cursor_left(&line)));
	}
	*flaws_ret = (struct jit_flaws){ malformed, symtab_settle_latest(table) };
	return table;
}

void jit_flaws_note(const struct jit_flaws *flaws, const char *path, GPtrArray *notes)
{
	if (flaws->malformed)
		note_add(notes, "%zu lines of %s were left out: they are not \"START SIZE NAME\".",
			 flaws->malformed, path);
	if (flaws->reused)
		note_add(
			notes,
			"Functions overlap in %s, which does not say when each was there, so their "
			"samples have the later name.",
			path);
}

uid_t jit_process_user(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
	g_autofree char *status = NULL;
	const char *line =
		g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nUid:") : NULL;

	return line ? strtoul(line + strlen("\nUid:"), NULL, 10) : NOBODY;
}

static bool check_owner(const struct stat *status, uid_t user, GError **error)
{
	return status->st_uid == user || status->st_uid == geteuid() || !status->st_uid ||
	       fail(error, "it belongs to uid %u, who is not known to have run the process",
		    status->st_uid);
}

int jit_map_open(const char *path, uid_t user, GError **error)
{
	struct stat status;

	if (lstat(path, &status)) {
		fail_errno(error, "cannot open it");
		return -1;
	}

	int fd = check_owner(&status, user, error) ? file_open_for(user, path, error) : -1;

	if (fd >= 0 && (fstat(fd, &status) || !check_owner(&status, user, error)))
		close(g_steal_fd(&fd));
	return fd;
}

static bool has_too_many_lines(GBytes *text)
{
	struct text_lines lines =
		text_lines_over(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
	struct cursor line;
	size_t count = 0;

	while (count <= LINES_MAX && text_lines_next(&lines, &line))
		count++;
	return count > LINES_MAX;
}

struct symtab *jit_map_read(int fd, size_t *total, struct jit_flaws *flaws_ret, GError **error)
{
	if (*total > ALL_MAPS_MAX) {
		fail(error, "the recording's JIT maps hold over %u MiB together",
		     ALL_MAPS_MAX >> 20);
		return NULL;
	}
	if (lseek(fd, 0, SEEK_SET) < 0) {
		fail_errno(error, "cannot read it");
		return NULL;
	}

	g_autoptr(GBytes) raw = file_read_at_most(fd, JIT_MAP_MAX, error);
	g_autoptr(GBytes) text = raw ? file_decompress(raw, JIT_MAP_MAX, error) : NULL;

	*total += text ? g_bytes_get_size(text) : JIT_MAP_MAX;
	if (!text)
		return NULL;
	if (has_too_many_lines(text)) {
		fail(error, "it has over %u lines, which is more than lprof reads", LINES_MAX);
		return NULL;
	}
	return jit_map_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text), flaws_ret);
}
