#include "profiler/perfdata/tracing_data.h"

#include <unistd.h>

#include "profiler/perfdata/event.h"
#include "profiler/perfdata/format.h"

#define MAX_FORMAT_SIZE (256 << 10)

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

struct parser {
	struct header *header;
	GHashTable *wanted; /* tracepoint id -> its struct event_format, or NULL so far */
	unsigned int long_size;
};

static void parse_format(struct parser *parser, const char *system, struct cursor *cur)
{
	uint64_t size = cursor_u64(cur);
	const char *bytes = cursor_bytes(cur, size);
	g_autofree char *text = bytes && size <= MAX_FORMAT_SIZE ? g_strndup(bytes, size) : NULL;
	void *id = GINT_TO_POINTER(text ? event_format_id(text) : -1), *known;

	if (!g_hash_table_lookup_extended(parser->wanted, id, NULL, &known) || known)
		return;

	struct event_format *format = event_format_parse(system, text, parser->long_size);

	g_ptr_array_add(parser->header->formats, format);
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
	parser->long_size = cursor_u8(cur) == 4 ? 4 : 8;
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

	struct cursor section = cursor_over_bytes(header->tracing_data);

	parse_section(&(struct parser){ header, wanted }, &section);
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
