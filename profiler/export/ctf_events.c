#include "profiler/export/ctf_events.h"

#include "profiler/output/text.h"
#include "profiler/perfdata/tracing_data.h"

#define ID_FIELDS (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)

static void append_quoted(GString *out, const char *text)
{
	g_autofree char *safe = text_safe(text);

	g_string_append_c(out, '"');
	for (const char *c = safe; *c; c++) {
		if (*c == '"' || *c == '\\')
			g_string_append_c(out, '\\');
		g_string_append_c(out, *c);
	}
	g_string_append_c(out, '"');
}

static void declare_text(GString *out, const char *key, const char *text)
{
	if (!text)
		return;
	g_string_append_printf(out, "\t%s = ", key);
	append_quoted(out, text);
	g_string_append(out, ";\n");
}

/* s32, u32, and x32, which is shown in hexadecimal. Nothing is aligned. */
static void declare_integers(GString *out)
{
	for (unsigned int bits = 8; bits <= 64; bits *= 2) {
		for (const char *kind = "sux"; *kind; kind++)
			g_string_append_printf(
				out,
				"typealias integer { size = %u; align = 8; signed = %s; "
				"base = %d; } := %c%u;\n",
				bits, *kind == 's' ? "true" : "false", *kind == 'x' ? 16 : 10,
				*kind, bits);
	}
}

void ctf_declare_trace(GString *metadata, const struct header *header)
{
	g_string_append(metadata, "/* CTF 1.8 */\n\n");
	declare_integers(metadata);
	g_string_append(metadata, "\ntrace {\n"
				  "\tmajor = 1;\n"
				  "\tminor = 8;\n"
				  "\tbyte_order = le;\n"
				  "\tpacket.header := struct { x32 magic; u32 stream_id; };\n"
				  "};\n\n"
				  "clock {\n"
				  "\tname = perf_clock;\n"
				  "\tfreq = 1000000000;\n"
				  "};\n\n"
				  "typealias integer { size = 64; align = 8; signed = false; "
				  "map = clock.perf_clock.value; } := perf_time;\n\n"
				  "stream {\n"
				  "\tid = 0;\n"
				  "\tpacket.context := struct {\n"
				  "\t\tperf_time timestamp_begin;\n"
				  "\t\tperf_time timestamp_end;\n"
				  "\t\tu64 content_size;\n"
				  "\t\tu64 packet_size;\n"
				  "\t\tu64 events_discarded;\n"
				  "\t\tu32 cpu_id;\n"
				  "\t};\n"
				  "\tevent.header := struct { u32 id; perf_time timestamp; };\n"
				  "};\n\n"
				  "env {\n");
	/* Trace Compass chooses its analyses by these two. */
	declare_text(metadata, "domain", "kernel");
	declare_text(metadata, "tracer_name", "perf");
	declare_text(metadata, "writer", "lprof " LPROF_VERSION);
	declare_text(metadata, "sysname", "Linux");
	declare_text(metadata, "host", header->hostname);
	declare_text(metadata, "release", header->os_release);
	declare_text(metadata, "machine", header->arch);
	g_string_append(metadata, "};\n");
}

struct declarer {
	GString *out;
	GHashTable *taken; /* names */
};

/*
 * Readers drop one leading underscore, so no name can be taken for a keyword. Returns the name,
 * which has a suffix if it was taken.
 */
static const char *declare(struct declarer *declarer, const char *type, const char *wanted,
			   const char *length)
{
	char *name = g_strconcat("_", wanted, NULL);

	for (unsigned int copy = 1; g_hash_table_contains(declarer->taken, name); copy++) {
		g_free(name);
		name = g_strdup_printf("_%s_dupl_%u", wanted, copy);
	}
	g_hash_table_add(declarer->taken, name);
	g_string_append_printf(declarer->out, length ? "\t\t%s %s[%s];\n" : "\t\t%s %s;\n", type,
			       name, length);
	return name;
}

/* 0 if it varies, and is stored in front of the elements. */
static size_t fixed_length(const struct format_field *field)
{
	return field->is_dynamic ? 0 : field->size / field->element_size;
}

static void declare_field(struct declarer *declarer, const struct format_field *field)
{
	size_t size = field_is_number(field) ? (size_t)field->size : field->element_size;
	int kind = field->is_pointer ? 'x' : field->is_signed ? 's' : 'u';
	g_autofree char *type = g_strdup_printf("%c%zu", kind, size * 8);
	g_autofree char *length = g_strdup_printf("%zu", fixed_length(field));
	g_autofree char *counter = g_strconcat(field->name, "_size", NULL);

	if (field_is_number(field))
		declare(declarer, type, field->name, NULL);
	else if (field->is_string)
		declare(declarer, "string", field->name, NULL);
	else
		declare(declarer, type, field->name,
			fixed_length(field) ? length : declare(declarer, "u32", counter, NULL));
}

static void put_text(GString *out, const char *text, size_t length)
{
	g_autofree char *mended =
		g_utf8_validate_len(text, length, NULL) ? NULL : g_utf8_make_valid(text, length);

	g_string_append_len(out, mended ?: text, mended ? -1 : (gssize)length);
	g_string_append_c(out, '\0');
}

static void put_array(GString *out, const struct format_field *field, const char *bytes,
		      size_t size)
{
	size_t each = field->element_size, length = fixed_length(field);

	if (!length) {
		length = size / each;
		ctf_put_integer(out, length, sizeof(uint32_t));
	}

	size_t end = out->len + length * each;

	g_string_append_len(out, bytes, MIN(size, length * each));
	while (out->len < end) /* the sample is too short for its format */
		g_string_append_c(out, '\0');
}

static void put_field(GString *out, const struct format_field *field, const struct sample *sample)
{
	size_t size;
	const char *bytes = field_bytes(field, sample->raw, &size);

	if (field_is_number(field))
		ctf_put_integer(out, field_number(field, sample->raw), field->size);
	else if (field->is_string)
		put_text(out, bytes, size);
	else
		put_array(out, field, bytes, size);
}

#define MEMBER(name) offsetof(struct sample, name), sizeof(((struct sample *)NULL)->name)

static const struct sample_field {
	const char *type, *name;
	uint64_t recorded_by; /* PERF_SAMPLE_*; 0 if it is always known */
	size_t offset, size;
} sample_fields[] = {
	{ "x64", "perf_ip", PERF_SAMPLE_IP, MEMBER(ip) },
	{ "s32", "perf_tid", PERF_SAMPLE_TID, MEMBER(tid) },
	{ "s32", "perf_pid", PERF_SAMPLE_TID, MEMBER(pid) },
	{ "u64", "perf_id", ID_FIELDS, MEMBER(id) },
	{ "u64", "perf_period", 0, MEMBER(period) },
	{ "x64", "perf_addr", PERF_SAMPLE_ADDR, MEMBER(addr) },
};

static bool has_field(const struct event *event, const struct sample_field *field)
{
	return !field->recorded_by || event->attr.sample_type & field->recorded_by;
}

void ctf_declare_event(GString *metadata, const struct event *event, const char *name,
		       const struct event_format *format)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct declarer declarer = { metadata, taken };

	g_string_append_printf(metadata, "\nevent {\n\tid = %u;\n\tstream_id = 0;\n", event->index);
	declare_text(metadata, "name", name);
	g_string_append(metadata, "\tfields := struct {\n");
	for (size_t i = 0; i < G_N_ELEMENTS(sample_fields); i++) {
		if (has_field(event, &sample_fields[i]))
			declare(&declarer, sample_fields[i].type, sample_fields[i].name, NULL);
	}
	if (event->layout.has_chain)
		declare(&declarer, "x64", "perf_callchain",
			declare(&declarer, "u32", "perf_callchain_size", NULL));
	for (unsigned int i = 0; format && i < format->field_count; i++)
		declare_field(&declarer, &format->fields[i]);
	declare(&declarer, "string", "lprof_comm", NULL);
	declare(&declarer, "string", "lprof_symbol", NULL);
	g_string_append(metadata, "\t};\n};\n");
}

void ctf_put_fields(GString *out, const struct sample *sample, const struct event_format *format,
		    const char *comm, const struct frame *charged)
{
	for (size_t i = 0; i < G_N_ELEMENTS(sample_fields); i++) {
		if (has_field(sample->event, &sample_fields[i]))
			g_string_append_len(out, (const char *)sample + sample_fields[i].offset,
					    sample_fields[i].size);
	}
	if (sample->event->layout.has_chain) {
		ctf_put_integer(out, sample->nr_ips, sizeof(uint32_t));
		g_string_append_len(out, (const char *)sample->ips,
				    sample->nr_ips * sizeof(uint64_t));
	}
	for (unsigned int i = 0; format && i < format->field_count; i++)
		put_field(out, &format->fields[i], sample);
	put_text(out, comm, strlen(comm));
	put_text(out, charged->symbol, strlen(charged->symbol));
}
