/* The tracing-data section, and the formats in it. */
#include "profiler/perfdata/tracing.h"

#include <stdlib.h>
#include <unistd.h>

#include "profiler/perfdata/event.h"
#include "profiler/perfdata/format.h"
#include "profiler/perfdata/print_format.h"

#define MAX_FORMAT_SIZE (256 << 10)
#define MAX_FIELDS 512

static const char tracing_magic[] = "\x17\x08\x44tracing";

/* It describes ftrace's pages, which a recording does not have, but perf insists on it. */
static const char page_format[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";

static void put_text(GByteArray *out, const char *text)
{
	put_u64(out, strlen(text));
	put_bytes(out, text, strlen(text));
}

GBytes *tracing_encode(const struct format_text *formats, size_t count)
{
	const uint8_t machine[] = { G_BYTE_ORDER == G_BIG_ENDIAN, sizeof(long) };
	GByteArray *out = g_byte_array_new();

	put_bytes(out, tracing_magic, strlen(tracing_magic));
	put_string(out, "0.6");
	put_bytes(out, machine, sizeof(machine));
	put_u32(out, getpagesize());
	put_string(out, "header_page");
	put_text(out, page_format);
	put_string(out, "header_event");
	put_text(out, "");
	put_u32(out, 0); /* ftrace's own formats */
	put_u32(out, count);
	for (size_t i = 0; i < count; i++) {
		put_string(out, formats[i].system);
		put_u32(out, 1);
		put_text(out, formats[i].text);
	}
	put_u32(out, 0);   /* kallsyms */
	put_u32(out, 0);   /* printk formats */
	put_text(out, ""); /* command names */
	return g_byte_array_free_to_bytes(out);
}

/* What is needed of a format's text. */
#define FIRST_FIELD "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
#define PRINT_KEY "\nprint fmt:"
#define WORD "[A-Za-z_][A-Za-z0-9_]{0,127}" /* GLib's \w is more than ASCII */
#define HEAD_PATTERN "\\Aname: *([A-Za-z0-9_.-]{1,1024})\\s+ID: *(\\d{1,9})\\s"
#define FIELD_PATTERN                                                                             \
	"^\\s?field: ?((?:" WORD "(?:[ *]{1,4}|\\[\\] )){1,8})(" WORD ")(\\[[^;\\n]{0,128}\\])?;" \
	"\\s+offset:(\\d{1,5});\\s+size:(\\d{1,5});(?:\\s+signed:(1))?"

struct parser {
	struct header *header;
	GHashTable *wanted; /* tracepoint id -> its struct tep_event, or NULL so far */
	GRegex *head, *field;
};

/* "char[]" is a type only behind __data_loc or __rel_loc. The library expects no other mark. */
static bool is_plain_type(const char *type)
{
	const char *brackets = strchr(type, '[');
	bool dynamic =
		g_str_has_prefix(type, "__data_loc ") || g_str_has_prefix(type, "__rel_loc ");

	return !strstr(type, "__attribute__") &&
	       (!brackets || (dynamic && !strcmp(brackets, "[] ")));
}

/* An array's length may be any C expression. Unless it is a number, the array is bytes. */
static void append_field(GString *out, const GMatchInfo *match)
{
	g_auto(GStrv) parts = g_match_info_fetch_all(match);
	const char *type = parts[1], *name = parts[2], *array = parts[3];
	unsigned int offset = strtoul(parts[4], NULL, 10), size = strtoul(parts[5], NULL, 10);

	if (!is_plain_type(type) || (*array && strchr(type, '[')))
		return;
	g_string_append_printf(out, "\tfield:%s%s", type, name);
	if (*array) {
		unsigned long length = strtoul(array + 1, NULL, 10);

		g_string_append_printf(out, "[%lu]", length && !(size % length) ? length : size);
	}
	g_string_append_printf(out, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", offset, size,
			       !!parts[6]);
}

/*
 * libtraceevent crashes on malformed text, and evaluates the print format's expressions with few
 * checks. So it gets a format that is written here, from the fields that were understood.
 */
static char *vet_format(const struct parser *parser, const char *text, const char *name,
			unsigned int id)
{
	g_autoptr(GString) common = g_string_new(NULL);
	g_autoptr(GString) own = g_string_new(NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match(parser->field, text, 0, &match);
	for (int count = 0; g_match_info_matches(match) && count < MAX_FIELDS; count++) {
		g_autofree char *field = g_match_info_fetch(match, 2);

		append_field(!own->len && g_str_has_prefix(field, "common_") ? common : own, match);
		g_match_info_next(match, NULL);
	}
	/* Without a common field, the library loses its place. */
	return g_strdup_printf("name: %s\nID: %u\nformat:\n%s\n%s\nprint fmt: \"\"\n", name, id,
			       common->len ? common->str : FIRST_FIELD, own->str);
}

static void parse_format(struct parser *parser, const char *system, struct cursor *cur)
{
	uint64_t size = cursor_u64(cur);
	const char *bytes = cursor_bytes(cur, size);
	g_autofree char *text = bytes && size <= MAX_FORMAT_SIZE ? g_strndup(bytes, size) : NULL;
	g_autoptr(GMatchInfo) match = NULL;

	if (!text || !g_regex_match(parser->head, text, 0, &match))
		return;

	g_auto(GStrv) parts = g_match_info_fetch_all(match);
	void *id = GUINT_TO_POINTER(strtoul(parts[2], NULL, 10)), *known;

	if (!g_hash_table_lookup_extended(parser->wanted, id, NULL, &known) || known)
		return;

	g_autofree char *vetted = vet_format(parser, text, parts[1], GPOINTER_TO_UINT(id));
	struct tep_event *format = NULL;
	const char *print = strstr(text, PRINT_KEY);

	if (tep_parse_format(parser->header->tep, &format, vetted, strlen(vetted), system))
		return;
	format->context = print ? print_format_compile(print + strlen(PRINT_KEY), format) : NULL;
	g_hash_table_insert(parser->wanted, id, format);
}

static void parse_system(struct parser *parser, const char *system, struct cursor *cur)
{
	for (uint32_t count = cursor_u32(cur); count && !cur->failed; count--)
		parse_format(parser, system, cur);
}

static void parse_section(struct parser *parser, struct cursor *cur)
{
	const void *magic = cursor_bytes(cur, strlen(tracing_magic));

	if (!magic || memcmp(magic, tracing_magic, strlen(tracing_magic)) != 0)
		return;
	cursor_string(cur); /* the version */
	cursor_u8(cur);	    /* the byte order, which is the file's */
	tep_set_long_size(parser->header->tep, cursor_u8(cur) == 4 ? 4 : 8);
	cursor_u32(cur); /* the page size */
	for (int i = 0; i < 2; i++) {
		cursor_string(cur); /* header_page, then header_event */
		cursor_bytes(cur, cursor_u64(cur));
	}
	parse_system(parser, "ftrace", cur);
	for (uint32_t count = cursor_u32(cur); count && !cur->failed; count--) {
		const char *system = cursor_string(cur);

		if (strlen(system) <= NAME_MAX)
			parse_system(parser, system, cur);
	}
}

static bool lacks_format(const struct event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT && !event->format &&
	       event->attr.config <= INT_MAX;
}

static void find_formats(struct header *header, GHashTable *wanted)
{
	g_autoptr(GRegex) head = g_regex_new(HEAD_PATTERN, G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) field =
		g_regex_new(FIELD_PATTERN, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	struct parser parser = { header, wanted, head, field };
	struct cursor cur = cursor_over(g_bytes_get_data(header->tracing_data, NULL),
					g_bytes_get_size(header->tracing_data));
	/* The library's tokenizer is global, and several recordings may be opened at once. */
	static GMutex tokenizer;

	g_mutex_lock(&tokenizer);
	tep_set_loglevel(TEP_LOG_NONE);
	if (!header->tep)
		header->tep = tep_alloc();
	parse_section(&parser, &cur);
	g_mutex_unlock(&tokenizer);
}

void tracing_attach(struct header *header)
{
	g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);

		if (lacks_format(event))
			g_hash_table_insert(wanted, GUINT_TO_POINTER(event->attr.config), NULL);
	}
	if (!header->tracing_data || !g_hash_table_size(wanted))
		return;
	find_formats(header, wanted);

	for (unsigned int i = 0; i < header->events->len; i++) {
		struct event *event = header_event(header, i);

		if (lacks_format(event))
			event->format =
				g_hash_table_lookup(wanted, GUINT_TO_POINTER(event->attr.config));
		if (event->format && !event->named)
			event_set_name(event, g_strconcat(event->format->system, ":",
							  event->format->name, NULL));
	}
}

void tracing_detach(struct header *header)
{
	for (int i = 0; i < tep_get_events_count(header->tep); i++)
		g_clear_pointer(&tep_get_event(header->tep, i)->context, print_format_destroy);
	g_clear_pointer(&header->tep, tep_free);
}
