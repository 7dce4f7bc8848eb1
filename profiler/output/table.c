#include "profiler/output/table.h"

#define GAP 2
#define SHRINK_MIN 12

struct cell {
	const char *text; /* safe */
	const char *below;
	unsigned int width;
	enum colour colour;
};

struct table {
	GArray *flags; /* unsigned int, by column */
	GArray *cells; /* struct cell; the titles are the first row */
	GStringChunk *strings;
	GString *scratch;
};

struct table *table_create(void)
{
	struct table *table = g_new(struct table, 1);

	table->flags = g_array_new(false, false, sizeof(unsigned int));
	table->cells = g_array_new(false, false, sizeof(struct cell));
	table->strings = g_string_chunk_new(1 << 16);
	table->scratch = g_string_new(NULL);
	return table;
}

void table_destroy(struct table *table)
{
	g_array_unref(table->flags);
	g_array_unref(table->cells);
	g_string_chunk_free(table->strings);
	g_string_free(table->scratch, true);
	g_free(table);
}

static struct cell *cell_at(const struct table *table, unsigned int index)
{
	return &g_array_index(table->cells, struct cell, index);
}

static bool column_is(const struct table *table, unsigned int column, enum column_flag flag)
{
	return g_array_index(table->flags, unsigned int, column) & flag;
}

void table_column(struct table *table, const char *title, unsigned int flags)
{
	g_array_append_val(table->flags, flags);
	table_cell(table, title);
}

void table_cell(struct table *table, const char *text)
{
	text_append(g_string_truncate(table->scratch, 0), text);

	struct cell cell = {
		.text = g_string_chunk_insert_len(table->strings, table->scratch->str,
						  table->scratch->len),
		.width = text_width(table->scratch->str),
	};

	g_array_append_val(table->cells, cell);
}

void table_cellf(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = g_strdup_vprintf(format, args);
	va_end(args);

	table_cell(table, text);
	g_free(text);
}

void table_colour(struct table *table, enum colour colour)
{
	cell_at(table, table->cells->len - 1)->colour = colour;
}

void table_below(struct table *table, const char *lines)
{
	cell_at(table, table->cells->len - 1)->below = g_string_chunk_insert(table->strings, lines);
}

/* Each column gets its widest cell, and then the widest that may shrink gives way. */
static unsigned int *fit_columns(const struct table *table, unsigned int limit)
{
	unsigned int columns = table->flags->len, total = GAP * (columns - 1);
	unsigned int *widths = g_new0(unsigned int, columns);

	for (unsigned int i = 0; i < table->cells->len; i++)
		widths[i % columns] = MAX(widths[i % columns], cell_at(table, i)->width);
	for (unsigned int i = 0; i < columns; i++)
		total += widths[i];

	for (; limit && total > limit; total--) {
		unsigned int *widest = NULL;

		for (unsigned int i = 0; i < columns; i++) {
			if (column_is(table, i, COLUMN_SHRINK) && widths[i] > SHRINK_MIN &&
			    (!widest || widths[i] > *widest))
				widest = &widths[i];
		}
		if (!widest)
			break;
		--*widest;
	}
	return widths;
}

static void append_spaces(GString *line, unsigned int count)
{
	g_string_set_size(line, line->len + count);
	memset(line->str + line->len - count, ' ', count);
}

/* Returns the columns used. */
static unsigned int append_fitted(GString *line, const struct cell *cell, unsigned int width)
{
	unsigned int used = strlen("..");

	if (cell->width <= width) {
		g_string_append(line, cell->text);
		return cell->width;
	}

	const char *c = cell->text;

	for (; used < width && g_ascii_isprint(*c); used++)
		c++;
	g_string_append_len(line, cell->text, c - cell->text);
	for (;; c = g_utf8_next_char(c)) {
		char one[8] = "";

		g_utf8_strncpy(one, c, 1);
		if (used + text_width(one) > width)
			break;
		used += text_width(one);
		g_string_append(line, one);
	}
	g_string_append(line, "..");
	return used;
}

void table_print(const struct table *table, const struct table_style *style, FILE *out)
{
	static const char *const escapes[] = {
		[COLOUR_BAD] = "\033[31m",
		[COLOUR_GOOD] = "\033[32m",
		[COLOUR_DIM] = "\033[2m",
	};
	g_autofree unsigned int *widths = fit_columns(table, style->width);
	g_autoptr(GString) line = g_string_new(NULL);
	unsigned int columns = table->flags->len;

	for (unsigned int i = style->untitled ? columns : 0; i < table->cells->len; i++) {
		const struct cell *cell = cell_at(table, i);
		unsigned int column = i % columns, used = 0;
		const char *escape = i < columns ? "\033[1m" : escapes[cell->colour];

		if (column_is(table, column, COLUMN_NUMBER)) {
			used = widths[column] - MIN(cell->width, widths[column]);
			append_spaces(line, used);
		}
		if (style->colour && escape)
			g_string_append(line, escape);
		used += append_fitted(line, cell, widths[column]);
		if (style->colour && escape)
			g_string_append(line, "\033[m");

		if (column + 1 < columns) {
			append_spaces(line, widths[column] - used + GAP);
			continue;
		}
		fputs(g_strchomp(line->str), out);
		fputc('\n', out);
		fputs(cell->below ?: "", out);
		g_string_truncate(line, 0);
	}
}

void table_print_markdown(const struct table *table, FILE *out)
{
	unsigned int columns = table->flags->len;

	for (unsigned int i = 0; i < table->cells->len; i++) {
		bool number = column_is(table, i % columns, COLUMN_NUMBER);

		fputs("| ", out);
		for (const char *c = cell_at(table, i)->text; *c; c++) {
			if (!number && strchr("\\`*_[]<>|&~!$", *c))
				fputc('\\', out);
			fputc(*c, out);
		}
		fputs((i + 1) % columns ? " " : " |\n", out);

		if (i + 1 != columns)
			continue;
		for (unsigned int column = 0; column < columns; column++)
			fputs(column_is(table, column, COLUMN_NUMBER) ? "|--:" : "|---", out);
		fputs("|\n", out);
	}
}

void table_print_csv(const struct table *table, FILE *out)
{
	g_autoptr(GString) field = g_string_new(NULL);
	unsigned int columns = table->flags->len;

	for (unsigned int i = 0; i < table->cells->len; i++) {
		const char *text = cell_at(table, i)->text;

		if (!column_is(table, i % columns, COLUMN_NUMBER)) {
			csv_append(g_string_truncate(field, 0), text);
			text = field->str;
		}
		fputs(text, out);
		fputc((i + 1) % columns ? ',' : '\n', out);
	}
}
