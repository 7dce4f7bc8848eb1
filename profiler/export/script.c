#include "profiler/export/script.h"

#include <inttypes.h>

#include "profiler/export/chain_texts.h"
#include "profiler/model/word_map.h"
#include "profiler/output/text.h"
#include "profiler/perfdata/event_kind.h"
#include "profiler/report/print.h"
#include "profiler/tracepoint/print_format.h"

#define FLUSH_BYTES (128 << 10)
#define ADDRESS_WIDTH 16
#define PLACE_FIELDS (FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO)

/* By bit number. */
static const char *const field_names[] = { "comm",   "pid",   "tid",	 "cpu",	  "time",
					   "period", "event", "trace",	 "ip",	  "sym",
					   "symoff", "dso",   "srcline", "cgroup" };

struct piece {
	size_t length;
	char text[];
};

/* printf() would take most of the time, so what repeats is formatted once and numbers by hand. */
struct printer {
	struct recording *recording;
	const struct script_options *options;
	GString *out, *scratch, *frames;
	struct chain_texts *texts;
	struct word_map places; /* struct piece by frame: what follows its address */
	struct word_map comms;	/* struct piece by interned name */
	GPtrArray *events;	/* by index: GString, its padded name */
	struct chain chain;
};

bool script_parse_fields(const char *list, struct script_options *options, GError **error)
{
	g_auto(GStrv) names = g_strsplit(*list ? list : " ", ",", -1);

	for (char **each = names; *each; each++) {
		const char *name = g_strstrip(*each), sign = *name;
		size_t bit = 0;

		if (sign == '+' || sign == '-')
			name++;
		else
			options->remove = ~options->add;
		while (bit < G_N_ELEMENTS(field_names) &&
		       g_ascii_strcasecmp(name, field_names[bit]))
			bit++;
		if (bit == G_N_ELEMENTS(field_names))
			return fail_usage(error, "'%s' is not a field; --help lists them", name);

		options->add = (options->add & ~(1U << bit)) | (sign != '-') << bit;
		options->remove = (options->remove & ~(1U << bit)) | (sign == '-') << bit;
	}
	return true;
}

static bool prints_chain(const struct printer *printer, const struct event *event)
{
	return !printer->options->hide_chains &&
	       (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN || event_copies_stack(event));
}

static unsigned int fields_for(const struct printer *printer, const struct event *event)
{
	unsigned int fields =
		FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT | FIELD_TRACE;
	bool has_fields = event->attr.type == PERF_TYPE_TRACEPOINT &&
			  !header_aggregate_ns(recording_header(printer->recording));

	if (!has_fields)
		fields |= FIELD_PERIOD | PLACE_FIELDS;
	else if (prints_chain(printer, event))
		fields |= PLACE_FIELDS;
	fields = (fields & ~printer->options->remove) | printer->options->add;

	if (!(event->attr.sample_type & PERF_SAMPLE_CPU))
		fields &= ~FIELD_CPU;
	if (!(event->attr.sample_type & PERF_SAMPLE_TIME))
		fields &= ~FIELD_TIME;
	if (!has_fields)
		fields &= ~FIELD_TRACE;
	return fields;
}

/* g_string_append_len() allows for far more than is needed here. */
static inline void put(GString *out, const char *text, size_t length)
{
	size_t used = out->len;

	if (G_UNLIKELY(used + length >= out->allocated_len))
		g_string_set_size(out, used + length);
	memcpy(out->str + used, text, length);
	out->len = used + length;
	out->str[out->len] = 0;
}

static struct piece *keep_piece(struct word_map *map, const void *key, const GString *text)
{
	struct piece *piece = word_map_alloc(map, sizeof(*piece) + text->len);

	piece->length = text->len;
	memcpy(piece->text, text->str, text->len);
	word_map_insert(map, (uintptr_t)key, piece);
	return piece;
}

static void put_padding(GString *out, size_t used, size_t width)
{
	if (used < width)
		put(out, "                ", width - used);
}

/* At most 20 wide. @after is one more character. */
static inline void put_number(GString *out, uint64_t value, unsigned int base, unsigned int width,
			      char fill, char after)
{
	char text[24], *end = text + sizeof(text) - 1, *digit = end;

	memset(text, fill, sizeof(text));
	*end = after;
	do {
		*--digit = "0123456789abcdef"[value % base];
	} while (value /= base);
	digit = MIN(digit, end - width);
	put(out, digit, end - digit + !!after);
}

static void string_free(gpointer string)
{
	g_string_free(string, true);
}

static void put_comm(struct printer *printer, const struct sample *sample, bool padded)
{
	const char *comm = recording_comm(printer->recording, sample);
	struct piece *safe = word_map_find(&printer->comms, (uintptr_t)comm);

	if (!safe) {
		text_append(g_string_truncate(printer->scratch, 0), comm);
		safe = keep_piece(&printer->comms, comm, printer->scratch);
	}
	put_padding(printer->out, safe->length, padded ? 16 : 0);
	put(printer->out, safe->text, safe->length);
	g_string_append_c(printer->out, ' ');
}

static void put_task(GString *out, const struct sample *sample, unsigned int fields)
{
	int32_t id = fields & FIELD_TID ? sample->tid : sample->pid;

	if (fields & FIELD_PID && fields & FIELD_TID)
		g_string_append_printf(out, "%5d/%-5d ", sample->pid, sample->tid);
	else if (id < 0)
		g_string_append_printf(out, "%5d ", id);
	else
		put_number(out, id, 10, 5, ' ', ' ');
}

static void put_time(GString *out, uint64_t ns, bool nanoseconds)
{
	put_number(out, ns / 1000000000, 10, 5, ' ', '.');
	ns %= 1000000000;
	put_number(out, nanoseconds ? ns : ns / 1000, 10, nanoseconds ? 9 : 6, '0', ':');
	g_string_append_c(out, ' ');
}

static void name_events(struct printer *printer)
{
	const GPtrArray *events = recording_header(printer->recording)->events;
	size_t width = 0;

	for (unsigned int i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];

		if (!event_is_dummy(event))
			width = MAX(width, strlen(event->name));
	}
	for (unsigned int i = printer->events->len; i < events->len; i++) {
		g_autofree char *safe = text_safe(((const struct event *)events->pdata[i])->name);
		GString *name = g_string_new(NULL);

		g_string_printf(name, "%*s: ", (int)MIN(width, 64), safe);
		g_ptr_array_add(printer->events, name);
	}
}

static void put_heading(struct printer *printer, const struct sample *sample, unsigned int fields)
{
	GString *out = printer->out;

	if (fields & FIELD_COMM)
		put_comm(printer, sample, !prints_chain(printer, sample->event));
	if (fields & (FIELD_PID | FIELD_TID))
		put_task(out, sample, fields);
	if (fields & FIELD_CPU) {
		g_string_append_c(out, '[');
		put_number(out, sample->cpu, 10, 3, '0', ']');
		g_string_append_c(out, ' ');
	}
	if (fields & FIELD_TIME)
		put_time(out, sample->time, printer->options->nanoseconds);
	if (fields & FIELD_PERIOD)
		put_number(out, sample->period, 10, 10, ' ', ' ');
	if (fields & FIELD_EVENT) {
		if (sample->event->index >= printer->events->len)
			name_events(printer);

		const GString *name = printer->events->pdata[sample->event->index];

		put(out, name->str, name->len);
	}
	if (fields & FIELD_CGROUP) {
		text_append(out, recording_cgroup(printer->recording, sample));
		g_string_append_c(out, ' ');
	}
	if (fields & FIELD_TRACE) {
		tracepoint_describe(g_string_truncate(printer->scratch, 0), sample->event->format,
				    sample->raw);
		text_append(out, printer->scratch->str);
	}
}

static void append_source_line(struct printer *printer, GString *out, const struct frame *frame)
{
	const struct source_line *line =
		tracer_line(recording_tracer(printer->recording), frame,
			    recording_options(printer->recording)->locks.parent);

	g_string_append(out, "\n  ");
	text_append(out, line ? line->file : "??");
	g_string_append_printf(out, ":%u", line ? line->line : 0);
}

static GString *format_place(struct printer *printer, const struct frame *frame)
{
	unsigned int fields = (PLACE_FIELDS & ~printer->options->remove) | printer->options->add;
	GString *out = g_string_truncate(printer->scratch, 0);

	if (fields & FIELD_SYM) {
		text_append(g_string_append_c(out, ' '), frame->symbol);
		if (fields & FIELD_SYMOFF && frame->end)
			g_string_append_printf(out, "+0x%" PRIx64, frame->address - frame->start);
	}
	if (frame->inlined) {
		g_string_append(out, " (inlined)");
	} else if (fields & FIELD_DSO) {
		text_append(g_string_append(out, " ("),
			    frame->dso ? dso_path(frame->dso) : frame->dso_name);
		g_string_append_c(out, ')');
	}
	if (fields & FIELD_SRCLINE && !frame->inlined)
		append_source_line(printer, out, frame);
	return g_string_append_c(out, '\n');
}

static void put_place(struct printer *printer, const struct frame *frame, uint64_t address,
		      unsigned int fields)
{
	struct piece *place = word_map_find(&printer->places, (uintptr_t)frame);

	if (!place)
		place = keep_piece(&printer->places, frame, format_place(printer, frame));
	if (fields & FIELD_IP)
		put_number(printer->frames, address, 16, ADDRESS_WIDTH, ' ', 0);
	put(printer->frames, place->text, place->length);
}

/* In a chain perf gives the offset in a file, and the address only where there is no file. */
static void put_chain(struct printer *printer, const struct trace *trace, unsigned int fields)
{
	const struct chain *chain = &printer->chain;
	unsigned int unmapped = 0;

	g_string_append_c(printer->frames, '\n');
	for (unsigned int i = trace->first; i < trace->depth; i++) {
		const struct frame *frame = trace->frames[i];
		uint64_t address = frame->address;

		if (!address && !strcmp(frame->dso_name, UNKNOWN_NAME))
			address = chain_next_unmapped(chain, &unmapped);
		g_string_append_c(printer->frames, '\t');
		put_place(printer, frame, address, fields);
	}
	g_string_append_c(printer->frames, '\n');
}

/* What follows a sample's heading, or NULL if a filter rejects its chain. */
static const GString *format_frames(struct printer *printer, unsigned int fields, bool chained)
{
	const struct chain *chain = &printer->chain;
	GString *out = g_string_truncate(printer->frames, 0);
	struct trace trace;

	if (!tracer_trace(recording_tracer(printer->recording),
			  &recording_options(printer->recording)->locks, chain->locations,
			  chain->depth, &trace))
		return NULL;
	if (chained) {
		put_chain(printer, &trace, fields);
	} else if (fields & (PLACE_FIELDS | FIELD_SRCLINE)) {
		g_string_append_c(out, ' ');
		put_place(printer, trace.charged,
			  trace.charged == trace.leaf ? chain->addresses[0]
						      : trace.charged->address,
			  fields);
	} else {
		g_string_append_c(out, '\n');
	}
	return out;
}

static const struct chain_text *frames_text(struct printer *printer, const struct sample *sample,
					    unsigned int fields)
{
	const struct event *event = sample->event;
	static const struct chain_text none = { .length = 1, .text = "\n" };
	const struct recording_options *options = recording_options(printer->recording);
	uint64_t variant = recording_stats(printer->recording)->kernel_changes << 32 | event->index;
	bool placed = fields & (PLACE_FIELDS | FIELD_SRCLINE);
	bool chained = placed && prints_chain(printer, event);
	enum chain_need need = options->locks.parent ? CHAIN_LOCK_PARENT : CHAIN_LEAF;
	struct chain *chain = &printer->chain;

	if (!placed && !options->filter.dsos && !options->filter.symbols)
		return &none;
	tracer_chain(recording_tracer(printer->recording), sample, chained ? CHAIN_FULL : need,
		     chain);
	return chain_texts_find(printer->texts, chain, variant)
		       ?: chain_texts_keep(printer->texts, chain, variant,
					   format_frames(printer, fields, chained));
}

static bool put_sample(struct printer *printer, const struct sample *sample)
{
	unsigned int fields = fields_for(printer, sample->event);
	const struct chain_text *frames = frames_text(printer, sample, fields);

	if (frames->hidden)
		return false;
	put_heading(printer, sample, fields);
	put(printer->out, frames->text, frames->length);
	return true;
}

static void note_missing_fields(struct recording *recording, unsigned int wanted)
{
	static const struct {
		enum script_field field;
		uint64_t needs;
		const char *remedy;
	} optional[] = {
		{ FIELD_CPU, PERF_SAMPLE_CPU, "perf's --sample-cpu, or lprof without --aggregate" },
		{ FIELD_TIME, PERF_SAMPLE_TIME, "perf's --timestamp" },
		{ FIELD_CGROUP, PERF_SAMPLE_CGROUP, "--all-cgroups" },
	};
	const struct header *header = recording_header(recording);
	uint64_t recorded = 0;

	for (unsigned int i = 0; i < header->events->len; i++)
		recorded |= header_event(header, i)->attr.sample_type;
	for (size_t i = 0; i < G_N_ELEMENTS(optional); i++) {
		if (wanted & optional[i].field && !(recorded & optional[i].needs))
			note_add(recording_notes(recording),
				 "The samples do not say their %s: record with %s.",
				 field_names[__builtin_ctz(optional[i].field)], optional[i].remedy);
	}
}

static void write_text(GString *text, FILE *out)
{
	fwrite(text->str, 1, text->len, out);
	g_string_truncate(text, 0);
}

/* A pipe's next round may be long in coming, so what there is goes out first. */
static const struct sample *next_sample(struct printer *printer, FILE *out)
{
	struct recording *recording = printer->recording;
	const struct sample *sample;

	while (!(sample = recording_next(recording)) && !recording_ended(recording)) {
		if (recording_source_stats(recording)->bytes_total)
			continue;
		write_text(printer->out, out);
		if (fflush(out))
			break;
	}
	return sample;
}

uint64_t script_print(struct recording *recording, const struct script_options *options, FILE *out)
{
	g_autoptr(GString) text = g_string_sized_new(2 * FLUSH_BYTES);
	g_autoptr(GString) scratch = g_string_new(NULL);
	g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(string_free);
	g_autoptr(GString) frames = g_string_new(NULL);
	g_autoptr(ChainTexts) texts = chain_texts_create();
	struct printer printer = { recording, options,	       text, scratch, frames,
				   texts,     .events = events };
	const struct sample *sample = next_sample(&printer, out);
	bool had_formats = recording_header(recording)->tracing_data;
	uint64_t printed = 0;

	word_map_init(&printer.places);
	word_map_init(&printer.comms);
	/* A pipe has described itself by its first sample. */
	if (options->header)
		header_append(text, recording);
	for (; sample && !ferror_unlocked(out); sample = next_sample(&printer, out)) {
		printed += put_sample(&printer, sample);
		if (text->len >= FLUSH_BYTES)
			write_text(text, out);
	}
	write_text(text, out);
	note_missing_fields(recording, options->add);
	if (header_aggregate_ns(recording_header(recording)))
		note_add(recording_notes(recording),
			 "%s was recorded with --aggregate: each line sums the hits of an interval "
			 "in "
			 "its period, and has the time of the first",
			 recording_name(recording));
	if (!had_formats && recording_header(recording)->tracing_data)
		note_add(recording_notes(recording),
			 "The tracepoints' names and formats came after their samples: give this "
			 "file's name to -i, instead of piping it.");
	word_map_deinit(&printer.places);
	word_map_deinit(&printer.comms);
	return printed;
}
