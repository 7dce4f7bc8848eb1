/* A tracepoint's fields as text: as its print format says, or else as name=value. */
#include "profiler/tracepoint/print_format.h"

#include <stdlib.h>

#include "profiler/tracepoint/expression.h"

#define MAX_WIDTH 256

/* Some text, and the printf() conversion after it. */
struct piece {
	const char *text;
	size_t length;
	char conversion; /* 0 if there is none */
	bool left_aligned, zero_padded, prefixed;
	unsigned int width, bits;
	int precision; /* -1 if there is none */
	const struct expression *argument;
};

struct print_format {
	GArray *pieces;
	GPtrArray *memory;
};

void print_format_destroy(struct print_format *print)
{
	g_array_unref(print->pieces);
	g_ptr_array_unref(print->memory);
	g_free(print);
}

static unsigned int take_width(const char **spec)
{
	unsigned long width = g_ascii_isdigit(**spec) ? strtoul(*spec, (char **)spec, 10) : 0;

	return MIN(width, MAX_WIDTH);
}

/* Returns what follows the conversion, or NULL if it is not understood. */
static const char *parse_conversion(const char *spec, struct piece *piece)
{
	for (; *spec && strchr("-0#", *spec); spec++) {
		piece->left_aligned |= *spec == '-';
		piece->zero_padded |= *spec == '0';
		piece->prefixed |= *spec == '#';
	}
	piece->width = take_width(&spec);
	piece->precision = *spec == '.' ? (spec++, (int)take_width(&spec)) : -1;
	for (piece->bits = 32; *spec && strchr("hlLzZ", *spec); spec++)
		piece->bits = *spec == 'h' ? MAX(piece->bits / 2, 8) : 64;
	if (!*spec || !strchr("diuxXocsp", *spec))
		return NULL;
	piece->conversion = *spec++;
	if (piece->conversion != 'p')
		return spec;

	/* Functions are shown as addresses. The kernel's other extensions follow the pointer. */
	piece->bits = 64;
	if (*spec && strchr("sSfFKx", *spec))
		spec++;
	return g_ascii_isalnum(*spec) ? NULL : spec;
}

static bool parse_pieces(GArray *pieces, struct expression_parser *parser)
{
	for (const char *text = parser_string(parser); *text;) {
		struct piece piece = { text, strcspn(text, "%") };

		text += piece.length;
		if (g_str_has_prefix(text, "%%")) {
			piece.length++;
			text += 2;
		} else if (*text) {
			text = parse_conversion(text + 1, &piece);
			if (!text || !parser_accept(parser, ","))
				return false;
			piece.argument = parser_expression(parser);
		}
		g_array_append_val(pieces, piece);
	}
	return pieces->len && !parser->failed && !parser->pos[strspn(parser->pos, " \n")];
}

struct print_format *print_format_compile(const char *text, const struct event_format *format)
{
	struct print_format *print = g_new(struct print_format, 1);

	print->pieces = g_array_new(false, false, sizeof(struct piece));
	print->memory = g_ptr_array_new_with_free_func(g_free);
	if (!parse_pieces(print->pieces,
			  &(struct expression_parser){ text, format, print->memory }))
		g_clear_pointer(&print, print_format_destroy);
	return print;
}

static void pad(GString *out, size_t at, size_t start, size_t width, char with)
{
	while (out->len - start < width)
		g_string_insert_c(out, at, with);
}

/* printf() would take most of the time of `lprof script`. */
static inline void append_digits(GString *out, uint64_t value, unsigned int base, bool capitals)
{
	char digits[24], *first = digits + sizeof(digits);

	do
		*--first = (capitals ? "0123456789ABCDEF" : "0123456789abcdef")[value % base];
	while (value /= base);
	g_string_append_len(out, first, digits + sizeof(digits) - first);
}

static void append_number(GString *out, const struct piece *piece, uint64_t value)
{
	char conversion = piece->conversion;
	bool hex = conversion == 'x' || conversion == 'X' || conversion == 'p';
	uint64_t mask = UINT64_MAX >> (64 - piece->bits);
	size_t start = out->len;

	value &= mask;
	if (conversion == 'p' && !value) {
		g_string_append(out, "(nil)");
		return;
	}
	if ((conversion == 'd' || conversion == 'i') && value > mask / 2) {
		g_string_append_c(out, '-');
		value = -value & mask;
	} else if (conversion == 'p' || (piece->prefixed && value)) {
		g_string_append(out, hex ? "0x" : conversion == 'o' ? "0" : "");
	}

	size_t digits = out->len;

	if (hex)
		append_digits(out, value, 16, conversion == 'X');
	else if (conversion == 'o')
		append_digits(out, value, 8, false);
	else
		append_digits(out, value, 10, false);
	if (piece->precision >= 0)
		pad(out, digits, digits, piece->precision, '0');
	else if (piece->zero_padded && !piece->left_aligned)
		pad(out, digits, start, piece->width, '0');
}

static void append_piece(GString *out, const struct piece *piece, struct raw_data raw)
{
	size_t start = g_string_append_len(out, piece->text, piece->length)->len;

	if (piece->conversion == 's') {
		expression_append(out, piece->argument, raw);
		if (piece->precision >= 0)
			g_string_truncate(out, start + piece->precision);
	} else if (piece->conversion == 'c') {
		g_string_append_c(out, (char)expression_number(piece->argument, raw) ?: ' ');
	} else if (piece->conversion) {
		append_number(out, piece, expression_number(piece->argument, raw));
	}
	pad(out, piece->left_aligned ? out->len : start, start, piece->width, ' ');
}

static void describe_number(GString *out, const struct format_field *field, uint64_t value)
{
	/* Many addresses are declared as unsigned long. */
	bool is_address = field->is_pointer || (!field->is_signed && value >> 44);

	append_number(out, &(struct piece){ .conversion = is_address ? 'p' : 'd', .bits = 64 },
		      value);
}

static void describe_array(GString *out, const uint8_t *bytes, size_t size, size_t each)
{
	g_string_append_c(out, '[');
	for (size_t at = 0; at + each <= size; at += each) {
		uint64_t value = 0;

		memcpy(&value, bytes + at, each);
		append_digits(g_string_append(out, at ? ",0x" : "0x"), value, 16, false);
	}
	g_string_append_c(out, ']');
}

static void describe_fields(GString *out, const struct event_format *format, struct raw_data raw)
{
	for (unsigned int i = 0; i < format->field_count; i++) {
		const struct format_field *field = &format->fields[i];
		size_t size;
		const void *bytes = field_bytes(field, raw, &size);

		if (field->is_common)
			continue;
		g_string_append(out, field->name);
		g_string_append_c(out, '=');
		if (field_is_number(field))
			describe_number(out, field, field_number(field, raw));
		else if (field->is_string)
			g_string_append_len(out, bytes, size);
		else
			describe_array(out, bytes, size, field->element_size);
		if (i + 1 < format->field_count)
			g_string_append_c(out, ' ');
	}
}

void tracepoint_describe(GString *out, const struct event_format *format, struct raw_data raw)
{
	if (!format || !raw.size)
		return;

	const struct print_format *print = format->print;

	if (!print)
		describe_fields(out, format, raw);
	for (unsigned int i = 0; print && i < print->pieces->len; i++)
		append_piece(out, &g_array_index(print->pieces, struct piece, i), raw);
}
