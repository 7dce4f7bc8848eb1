#include "profiler/tracepoint/format.h"

#include <stdlib.h>

#include "profiler/tracepoint/print_format.h"

#define MAX_FIELDS 512

#define PRINT_KEY "\nprint fmt:"
#define WORD "[A-Za-z_][A-Za-z0-9_]{0,127}" /* GLib's \w is more than ASCII */
#define HEAD_PATTERN "\\Aname: *([A-Za-z0-9_.-]{1,1024})\\s+ID: *(\\d{1,9})\\s"
#define FIELD_PATTERN                                                                             \
	"^\\s?field: ?((?:" WORD "(?:[ *]{1,4}|\\[\\] )){1,8})(" WORD ")(\\[[^;\\n]{0,128}\\])?;" \
	"\\s+offset:(\\d{1,5});\\s+size:(\\d{1,5});(?:\\s+signed:(1))?"

/* The groups of the two patterns. */
enum {
	HEAD_NAME = 1,
	HEAD_ID
};
enum {
	FIELD_TYPE = 1,
	FIELD_NAME,
	FIELD_BRACKETS,
	FIELD_OFFSET,
	FIELD_SIZE,
	FIELD_SIGNED
};

static GRegex *compile_once(GRegex **regex, const char *pattern)
{
	if (g_once_init_enter(regex))
		g_once_init_leave(regex,
				  g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL));
	return *regex;
}

static GStrv match_head(const char *text)
{
	static GRegex *regex;
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(compile_once(&regex, HEAD_PATTERN), text, 0, &match))
		return NULL;
	return g_match_info_fetch_all(match);
}

int event_format_id(const char *text)
{
	g_auto(GStrv) head = match_head(text);

	return head ? (int)strtoul(head[HEAD_ID], NULL, 10) : -1;
}

/* Only its type tells the size of an element where an array has no fixed length. */
static unsigned int size_by_type(const char *type, unsigned int long_size)
{
	if (!strchr(type, '['))
		return strstr(type, "long") ? long_size : 1;
	for (unsigned int size = 2; size <= 8; size *= 2) {
		g_autofree char *pattern = g_strdup_printf("[ _][us]%u\\[", size * 8);

		if (g_regex_match_simple(pattern, type, G_REGEX_RAW, 0))
			return size;
	}
	return 1;
}

/* An array's length may be any C expression. Unless it is a number, the array is bytes. */
static void describe_array(struct format_field *field, const char *type, const char *brackets,
			   unsigned int long_size)
{
	unsigned long length = *brackets ? strtoul(brackets + 1, NULL, 10) : 0;

	if (*brackets)
		field->length = length && !(field->size % length) ? length : field->size;

	unsigned int each =
		field->length ? field->size / field->length : size_by_type(type, long_size);

	field->element_size = each == 2 || each == 4 || each == 8 ? each : 1;
	/* Unsigned bytes are data, such as an IP address. */
	field->is_string = strstr(type, "char") && !strstr(type, "unsigned");
}

static bool parse_field(char *const *parts, unsigned int long_size, struct format_field *ret)
{
	const char *type = parts[FIELD_TYPE], *brackets = parts[FIELD_BRACKETS];
	const char *type_brackets = strchr(type, '[');
	bool relative = g_str_has_prefix(type, "__rel_loc ");

	*ret = (struct format_field){
		.offset = strtoul(parts[FIELD_OFFSET], NULL, 10),
		.size = strtoul(parts[FIELD_SIZE], NULL, 10),
		.element_size = 1,
		.is_signed = parts[FIELD_SIGNED],
		.is_pointer = strchr(type, '*'),
		.is_array = *brackets || type_brackets,
		.is_dynamic = relative || g_str_has_prefix(type, "__data_loc "),
		.is_relative = relative,
	};
	/* "char[]" is a type only behind __data_loc or __rel_loc. */
	if (type_brackets && (!ret->is_dynamic || *brackets || strcmp(type_brackets, "[] ") != 0))
		return false;
	if (ret->is_array)
		describe_array(ret, type, brackets, long_size);
	return true;
}

static void parse_fields(struct event_format *format, const char *text, unsigned int long_size)
{
	static GRegex *regex;
	GArray *fields = g_array_new(false, false, sizeof(struct format_field));
	g_autoptr(GMatchInfo) match = NULL;
	bool common = true;

	g_regex_match(compile_once(&regex, FIELD_PATTERN), text, 0, &match);
	for (int count = 0; g_match_info_matches(match) && count < MAX_FIELDS; count++) {
		g_auto(GStrv) parts = g_match_info_fetch_all(match);
		struct format_field field;

		if (parse_field(parts, long_size, &field)) {
			field.name = g_string_chunk_insert(format->strings, parts[FIELD_NAME]);
			field.is_common = common &= g_str_has_prefix(field.name, "common_");
			g_array_append_val(fields, field);
		}
		g_match_info_next(match, NULL);
	}
	format->field_count = fields->len;
	format->fields = (struct format_field *)g_array_free(fields, false);
}

struct event_format *event_format_parse(const char *system, const char *text,
					unsigned int long_size)
{
	g_auto(GStrv) head = match_head(text);

	if (!head)
		return NULL;

	struct event_format *format = g_new0(struct event_format, 1);
	const char *print = strstr(text, PRINT_KEY);

	format->strings = g_string_chunk_new(256);
	format->system = g_string_chunk_insert(format->strings, system);
	format->name = g_string_chunk_insert(format->strings, head[HEAD_NAME]);
	format->id = strtoul(head[HEAD_ID], NULL, 10);
	parse_fields(format, text, long_size);
	if (print)
		format->print = print_format_compile(print + strlen(PRINT_KEY), format);
	return format;
}

void event_format_destroy(struct event_format *format)
{
	if (!format)
		return;
	g_clear_pointer(&format->print, print_format_destroy);
	g_string_chunk_free(format->strings);
	g_free(format->fields);
	g_free(format);
}

const struct format_field *event_format_field(const struct event_format *format, const char *name)
{
	for (unsigned int i = 0; format && i < format->field_count; i++) {
		if (!strcmp(format->fields[i].name, name))
			return &format->fields[i];
	}
	return NULL;
}
