#include "profiler/compare/csv_reader.h"

#define RECORD_BYTES_MAX (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

void csv_reader_init(struct csv_reader *reader, FILE *in)
{
	*reader = (struct csv_reader){ in, .fields = g_ptr_array_new(),
				       .record = g_string_new(NULL) };
}

void csv_reader_clear(struct csv_reader *reader)
{
	g_ptr_array_unref(reader->fields);
	g_string_free(reader->record, true);
}

/* A line ends in LF, CRLF or CR. A quote opens only at the start of a field, or as its own escape.
 */
static bool read_record(struct csv_reader *reader, GError **error)
{
	GString *record = g_string_truncate(reader->record, 0);
	bool quoted = false;
	int c, last = ',';

	reader->line = reader->lines_read + 1;
	for (; (c = getc_unlocked(reader->in)) != EOF; last = c == ' ' ? last : c) {
		if (c == '\r' && (c = getc_unlocked(reader->in)) != '\n') {
			ungetc(c, reader->in);
			c = '\n';
		}
		reader->lines_read += c == '\n';
		if (c == '\n' && !quoted)
			return true;
		if (!c)
			return fail(error, "it is not UTF-8 text; save it as CSV in UTF-8");
		if (record->len == RECORD_BYTES_MAX)
			return fail(error,
				    "a line is longer than 1 MiB, or a quote is never closed");
		if (c == '"' && (quoted || strchr(",;\t\"", last)))
			quoted = !quoted;
		g_string_append_c(record, c);
		if (record->len == strlen(BYTE_ORDER_MARK) &&
		    !strcmp(record->str, BYTE_ORDER_MARK)) {
			g_string_truncate(record, 0);
			c = ',';
		}
	}
	if (ferror(reader->in))
		return fail_errno(error, "cannot read it");
	if (quoted)
		return fail(error, "a quote is never closed; is the table cut short?");
	reader->ended_early = true;
	return record->len;
}

static char choose_separator(const char *header)
{
	size_t commas = 0, semicolons = 0, tabs = 0;

	for (; *header; header++) {
		commas += *header == ',';
		semicolons += *header == ';';
		tabs += *header == '\t';
	}
	return tabs > MAX(commas, semicolons) ? '\t' : semicolons > commas ? ';' : ',';
}

/* Ends the field at @at in place, and returns the start of the next one or NULL. */
static char *cut_field(char *at, char separator, char **ret)
{
	at += strspn(at, " ");

	char *out = *ret = at;

	if (*at == '"') {
		for (at++; *at && (*at != '"' || *++at == '"'); at++)
			*out++ = *at;
	}

	char *quoted_end = out;

	while (*at && *at != separator)
		*out++ = *at++;

	char *next = *at ? at + 1 : NULL;

	while (out > quoted_end && g_ascii_isspace(out[-1]))
		out--;
	*out = '\0';
	return next;
}

bool csv_reader_next(struct csv_reader *reader, GError **error)
{
	const char *text;

	do {
		if (!read_record(reader, error))
			return false;
		g_string_replace(reader->record, NO_BREAK_SPACE, " ", 0);
		text = reader->record->str;
	} while (!text[strspn(text, " \t,;\"")] ||
		 (!reader->separator && g_str_has_prefix(text, "sep=")));

	if (!reader->separator)
		reader->separator = choose_separator(text);
	g_ptr_array_set_size(reader->fields, 0);
	for (char *at = reader->record->str, *field; at;) {
		at = cut_field(at, reader->separator, &field);
		g_ptr_array_add(reader->fields, field);
	}
	return true;
}
