/*
 * Locations are functions, not addresses. So profiles of different boots and machines merge, and
 * a profile that is sent to a shared store does not give away where the kernel is.
 */
#include "profiler/export/pprof.h"

#include <zlib.h>

#include "profiler/output/text.h"
#include "profiler/perfdata/event_kind.h"
#include "symbols/build_id.h"

/* The field numbers of pprof's profile.proto. Every message that has an id has it first. */
enum {
	ID = 1
};
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
};
enum {
	PAIR_FIRST = 1,
	PAIR_SECOND = 2
}; /* of ValueType and Label */
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3
};
enum {
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7
};
enum {
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4
};
enum {
	LINE_FUNCTION = 1
};
enum {
	FUNCTION_NAME = 2
};
enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2
};

#define GZIP_WINDOW (MAX_WBITS + 16)

struct values {
	uint64_t samples, period;
};

struct pprof {
	GString *out;	     /* the Profile message; its repeated fields may come in any order */
	GHashTable *strings; /* interned -> index */
	GHashTable *mappings, *functions, *locations; /* the rest of the message -> id */
	GHashTable *samples; /* locations and labels, encoded -> struct values */
	GPtrArray *sample_order;
	const char *type, *unit;
	struct values total;
	uint64_t duration_ns;

	/* Of the current recording. */
	GHashTable *frames; /* struct frame -> the id of its location */
	GString *labels;
	bool has_lock_names;
	struct build_id kernel_build_id;
};

static void put_varint(GString *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		g_string_append_c(out, (char)(value | 0x80));
	g_string_append_c(out, (char)value);
}

static void put_number(GString *out, unsigned int field, uint64_t value)
{
	put_varint(out, field << 3 | WIRE_VARINT);
	put_varint(out, value);
}

static void put_message(GString *out, unsigned int field, const GString *message)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, message->len);
	g_string_append_len(out, message->str, message->len);
}

static void free_message(void *message)
{
	g_string_free(message, true);
}

static GHashTable *message_table(GDestroyNotify free_value)
{
	return g_hash_table_new_full((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal,
				     free_message, free_value);
}

static uint64_t string_index(struct pprof *pprof, const char *text)
{
	const char *interned = g_intern_string(text);
	void *index;

	if (!g_hash_table_lookup_extended(pprof->strings, interned, NULL, &index)) {
		g_autoptr(GString) safe = g_string_new(NULL);

		index = GUINT_TO_POINTER(g_hash_table_size(pprof->strings));
		g_hash_table_insert(pprof->strings, (void *)interned, index);
		text_append(safe, text);
		put_message(pprof->out, PROFILE_STRING, safe);
	}
	return GPOINTER_TO_UINT(index);
}

struct pprof *pprof_create(void)
{
	struct pprof *pprof = g_new0(struct pprof, 1);

	pprof->out = g_string_new(NULL);
	pprof->strings = g_hash_table_new(NULL, NULL);
	pprof->mappings = message_table(NULL);
	pprof->functions = message_table(NULL);
	pprof->locations = message_table(NULL);
	pprof->samples = message_table(g_free);
	pprof->sample_order = g_ptr_array_new();
	pprof->frames = g_hash_table_new(NULL, NULL);
	pprof->labels = g_string_new(NULL);
	string_index(pprof, "");
	return pprof;
}

void pprof_destroy(struct pprof *pprof)
{
	free_message(pprof->out);
	g_hash_table_unref(pprof->strings);
	g_hash_table_unref(pprof->mappings);
	g_hash_table_unref(pprof->functions);
	g_hash_table_unref(pprof->locations);
	g_hash_table_unref(pprof->samples);
	g_ptr_array_unref(pprof->sample_order);
	g_hash_table_unref(pprof->frames);
	free_message(pprof->labels);
	g_free(pprof);
}

/* A label, or a type with its unit. */
static void put_string_pair(struct pprof *pprof, GString *out, unsigned int field,
			    const char *first, const char *second)
{
	g_autoptr(GString) pair = g_string_new(NULL);

	put_number(pair, PAIR_FIRST, string_index(pprof, first));
	put_number(pair, PAIR_SECOND, string_index(pprof, second));
	put_message(out, field, pair);
}

static void put_label(struct pprof *pprof, GString *out, const char *key, const char *text)
{
	if (text && *text)
		put_string_pair(pprof, out, SAMPLE_LABEL, key, text);
}

/* Takes over @message, and writes it with a new id unless an equal one has been written. */
static uint64_t define(struct pprof *pprof, GHashTable *known, unsigned int field, GString *message)
{
	unsigned int id = GPOINTER_TO_UINT(g_hash_table_lookup(known, message));

	if (!id) {
		g_autoptr(GString) whole = g_string_new_len(message->str, message->len);

		id = g_hash_table_size(known) + 1;
		put_number(whole, ID, id);
		put_message(pprof->out, field, whole);
	}
	g_hash_table_insert(known, message, GUINT_TO_POINTER(id));
	return id;
}

static uint64_t mapping_id(struct pprof *pprof, const struct frame *frame)
{
	const struct build_id *id = frame->dso ? dso_build_id(frame->dso) : NULL;
	GString *mapping = g_string_new(NULL);

	if (!strcmp(frame->dso_name, KERNEL_DSO))
		id = &pprof->kernel_build_id;
	put_number(mapping, MAPPING_FILE,
		   string_index(pprof, frame->dso ? dso_path(frame->dso) : frame->dso_name));
	if (id)
		put_number(mapping, MAPPING_BUILD_ID, string_index(pprof, build_id_text(id).hex));
	/* Or pprof would look for the file, and name the addresses itself. */
	put_number(mapping, MAPPING_HAS_FUNCTIONS, true);
	return define(pprof, pprof->mappings, PROFILE_MAPPING, mapping);
}

static uint64_t location_id(struct pprof *pprof, const struct frame *frame)
{
	uint64_t id = GPOINTER_TO_UINT(g_hash_table_lookup(pprof->frames, frame));

	if (id)
		return id;

	GString *function = g_string_new(NULL), *location = g_string_new(NULL);
	g_autoptr(GString) line = g_string_new(NULL);

	put_number(function, FUNCTION_NAME, string_index(pprof, frame->symbol));
	put_number(line, LINE_FUNCTION,
		   define(pprof, pprof->functions, PROFILE_FUNCTION, function));
	put_number(location, LOCATION_MAPPING, mapping_id(pprof, frame));
	put_message(location, LOCATION_LINE, line);
	id = define(pprof, pprof->locations, PROFILE_LOCATION, location);
	g_hash_table_insert(pprof->frames, (void *)frame, GUINT_TO_POINTER(id));
	return id;
}

void pprof_begin(struct pprof *pprof, struct recording *recording)
{
	const struct header *header = recording_header(recording);
	const struct recording_stats *stats = recording_stats(recording);
	const struct build_id *id = g_hash_table_lookup(header->build_ids, KERNEL_DSO);

	if (!id && header->identity)
		id = &header->identity->kernel_build_id;
	pprof->kernel_build_id = id ? *id : (struct build_id){ 0 };
	pprof->duration_ns += stats->last_time - stats->first_time;

	pprof->has_lock_names = lock_source_has_names(recording_lock_source(recording));
	g_hash_table_remove_all(pprof->frames);
	g_string_truncate(pprof->labels, 0);
	put_label(pprof, pprof->labels, "host", header->hostname);
	put_label(pprof, pprof->labels, "kernel", header->os_release);
	put_label(pprof, pprof->labels, "kernel_build_id",
		  build_id_text(&pprof->kernel_build_id).hex);
}

static struct values *values_of(struct pprof *pprof, const GString *sample)
{
	struct values *values = g_hash_table_lookup(pprof->samples, sample);

	if (!values) {
		GString *key = g_string_new_len(sample->str, sample->len);

		values = g_new0(struct values, 1);
		g_hash_table_insert(pprof->samples, key, values);
		g_ptr_array_add(pprof->sample_order, key);
	}
	return values;
}

static void put_lock_labels(struct pprof *pprof, GString *sample, const struct trace_locks *locks)
{
	if (locks->lock)
		put_label(pprof, sample, "lockname", locks->lock->name);
	if (locks->held_count) {
		put_label(pprof, sample, "holder", trace_locks_holder(locks));
		put_label(pprof, sample, "held", locks->held->lock->name);
	}
}

void pprof_add(struct pprof *pprof, const struct profile_entry *entry)
{
	g_autoptr(GString) locations = g_string_new(NULL);
	g_autoptr(GString) sample = g_string_new_len(pprof->labels->str, pprof->labels->len);
	bool timer = event_is_timer(entry->event);

	for (unsigned int i = entry->trace.first; i < entry->trace.depth; i++)
		put_varint(locations, location_id(pprof, entry->trace.frames[i]));
	put_message(sample, SAMPLE_LOCATIONS, locations);
	put_label(pprof, sample, "comm", entry->context.comm);
	if (entry->event->attr.sample_type & PERF_SAMPLE_CGROUP)
		put_label(pprof, sample, "cgroup", entry->context.cgroup);
	if (pprof->has_lock_names)
		put_lock_labels(pprof, sample, &entry->locks);

	struct values *values = values_of(pprof, sample);

	values->samples += entry->samples;
	values->period += entry->period;
	pprof->total.samples += entry->samples;
	pprof->total.period += entry->period;
	/* Profile stores know CPU time by these words. */
	pprof->type = timer ? "cpu" : entry->event_name;
	pprof->unit = timer ? "nanoseconds" : "count";
}

static void write_gzip(GString *data, FILE *out)
{
	z_stream stream = { .next_in = (Bytef *)data->str, .avail_in = data->len };
	Bytef piece[BUFSIZ];
	int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
				  MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);

	while (status == Z_OK) {
		stream.next_out = piece;
		stream.avail_out = sizeof(piece);
		status = deflate(&stream, Z_FINISH);
		fwrite(piece, 1, sizeof(piece) - stream.avail_out, out);
	}
	if (status != Z_STREAM_END)
		g_error("cannot compress the profile: %s", zError(status));
	deflateEnd(&stream);
}

void pprof_write(struct pprof *pprof, FILE *out)
{
	/* Tools show the last type unless they are asked for another. */
	put_string_pair(pprof, pprof->out, PROFILE_SAMPLE_TYPE, "samples", "count");
	put_string_pair(pprof, pprof->out, PROFILE_SAMPLE_TYPE, pprof->type, pprof->unit);
	put_string_pair(pprof, pprof->out, PROFILE_PERIOD_TYPE, pprof->type, pprof->unit);
	put_number(pprof->out, PROFILE_PERIOD, pprof->total.period / pprof->total.samples);
	put_number(pprof->out, PROFILE_DURATION, pprof->duration_ns);

	for (unsigned int i = 0; i < pprof->sample_order->len; i++) {
		const GString *key = pprof->sample_order->pdata[i];
		const struct values *values = g_hash_table_lookup(pprof->samples, key);
		g_autoptr(GString) sample = g_string_new_len(key->str, key->len);

		put_number(sample, SAMPLE_VALUE, values->samples);
		put_number(sample, SAMPLE_VALUE, values->period);
		put_message(pprof->out, PROFILE_SAMPLE, sample);
	}
	write_gzip(pprof->out, out);
}
