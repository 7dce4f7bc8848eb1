#include "symbols/elf/jit_map.h"

#include <unistd.h>

#include "symbols/file.h"
#include "symbols/text_lines.h"

struct symtab *jit_map_parse(const void *text, size_t size, size_t *dropped_ret)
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
	*dropped_ret = malformed + symtab_settle(table);
	return table;
}

struct symtab *jit_map_read(int fd, size_t *dropped_ret, GError **error)
{
	if (lseek(fd, 0, SEEK_SET) < 0) {
		fail_errno(error, "cannot read it");
		return NULL;
	}

	g_autoptr(GBytes) raw = file_read(fd, error);
	g_autoptr(GBytes) text = raw ? file_decompress(raw, SYMBOL_FILE_MAX, error) : NULL;

	if (!text)
		return NULL;
	return jit_map_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text), dropped_ret);
}
