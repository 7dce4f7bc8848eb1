#include "profiler/output/text.h"

#include <inttypes.h>
#include <math.h>

bool text_shows(gunichar c)
{
	if (c >= (gunichar)-2)
		return false;

	switch (g_unichar_type(c)) {
	case G_UNICODE_CONTROL:
	case G_UNICODE_FORMAT:
	case G_UNICODE_LINE_SEPARATOR:
	case G_UNICODE_PARAGRAPH_SEPARATOR:
		return false;
	default:
		return true;
	}
}

void text_append(GString *out, const char *text)
{
	while (*text) {
		const char *plain = text;

		while (g_ascii_isprint(*text))
			text++;
		g_string_append_len(out, plain, text - plain);
		if (!*text)
			break;

		gunichar c = g_utf8_get_char_validated(text, -1);

		if (text_shows(c)) {
			g_string_append_unichar(out, c);
			text = g_utf8_next_char(text);
		} else {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
}

char *text_safe(const char *text)
{
	GString *out = g_string_new(NULL);

	text_append(out, text);
	return g_string_free(out, false);
}

unsigned int text_width(const char *safe)
{
	unsigned int width = 0;

	for (; g_ascii_isprint(*safe); safe++)
		width++;
	for (; *safe; safe = g_utf8_next_char(safe)) {
		gunichar c = g_utf8_get_char(safe);

		width += c < 0x80 ? 1 : !g_unichar_iszerowidth(c) + g_unichar_iswide(c);
	}
	return width;
}

void text_print_wrapped(FILE *out, const char *text, unsigned int width)
{
	g_autofree char *safe = text_safe(text);
	g_auto(GStrv) words = g_strsplit(safe, " ", -1);
	unsigned int column = 0;

	for (char **word = words; *word; word++) {
		if (word != words && column + 1 + text_width(*word) > width)
			column = fprintf(out, "\n ") - 1;
		fprintf(out, "%s%s", word == words ? "" : " ", *word);
		column += (word != words) + text_width(*word);
	}
	fputc('\n', out);
}

/* Spreadsheets trim a cell before they look at it, and some take full-width signs for their own. */
static bool is_formula(const char *safe)
{
	while (g_unichar_isspace(g_utf8_get_char(safe)))
		safe = g_utf8_next_char(safe);
	return *safe && g_utf8_strchr("=+-@＝＋－＠", -1, g_utf8_get_char(safe));
}

void csv_append(GString *out, const char *text)
{
	g_autofree char *safe = text_safe(text);
	bool quoted = strpbrk(safe, ",\";");

	if (quoted)
		g_string_append_c(out, '"');
	if (is_formula(safe))
		g_string_append_c(out, '\'');
	for (const char *c = safe; *c; c++) {
		if (*c == '"')
			g_string_append_c(out, '"');
		g_string_append_c(out, *c);
	}
	if (quoted)
		g_string_append_c(out, '"');
}

struct number_text format_count(uint64_t count)
{
	struct number_text ret = { "" };
	char digits[24], *out = ret.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return ret;
}

/* Three significant digits in the largest of four units that fits. */
static struct number_text format_scaled(double value, double step, const char *const units[4])
{
	struct number_text ret;
	int unit = 0;

	for (; unit < 3 && fabs(value) >= step - 0.5; unit++)
		value /= step;

	int decimals = !unit || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;

	snprintf(ret.text, sizeof(ret.text), "%.*f %s", decimals, value, units[unit]);
	return ret;
}

struct number_text format_duration(double ns)
{
	return format_scaled(ns, 1000, (const char *const[]){ "ns", "us", "ms", "s" });
}

struct number_text format_size(uint64_t bytes)
{
	return format_scaled(bytes, 1024, (const char *const[]){ "B", "KiB", "MiB", "GiB" });
}

struct number_text format_percent(double part, double whole)
{
	struct number_text ret = { "0.00%" };
	double percent = whole ? 100 * part / whole : 0;

	/* Most rows of a report are too small to show, and printf() is slow to find that out. */
	if (!(percent > 0 && percent < 0.0049))
		snprintf(ret.text, sizeof(ret.text), "%.2f%%", percent);
	return ret;
}
