#include "profiler/export/ctf.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "profiler/export/ctf_events.h"
#include "profiler/output/text.h"

#define METADATA_NAME "metadata"
#define STREAM_PREFIX "perf_stream_"
#define PACKET_MAGIC 0xc1fc1fc1
#define PACKET_SIZE (64 << 10)
#define MAX_CPUS 8192

/* As ctf_declare_trace() describes it. */
struct packet_header {
	uint32_t magic, stream_id;
	uint64_t begin, end;
	uint64_t content_bits, packet_bits;
	uint64_t discarded;
	uint32_t cpu;
} __attribute__((packed));

struct stream {
	struct packet_header header; /* of the packet that is being filled */
	GString *packet;
	bool has_file;
};

/* What an event was declared with. A format can arrive later, from the end of a pipe. */
struct declaration {
	bool made;
	const struct event_format *format;
};

struct ctf {
	struct recording *recording;
	int directory;
	GPtrArray *streams;   /* by CPU; NULL for one without events */
	GArray *declarations; /* by event index */
	GString *events;      /* their text */
	uint64_t latest;      /* time */
	uint64_t lost, moved;
	GError *error;
};

bool ctf_owns_file(const char *name)
{
	return !strcmp(name, METADATA_NAME) || g_str_has_prefix(name, STREAM_PREFIX);
}

bool ctf_is_own_trace(int directory)
{
	int fd = openat(directory, METADATA_NAME, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char start[1 << 16];
	ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof(start));

	if (fd >= 0)
		close(fd);
	return size > 0 && g_strstr_len(start, size, "\twriter = \"lprof ");
}

/* Files are open only while they are written, for there may be more CPUs than descriptors. */
static void append_to_file(struct ctf *ctf, const char *name, bool is_new, const GString *data)
{
	if (ctf->error)
		return;

	/* Whoever owns the parent may have swapped the directory for one of their own. */
	int fd = openat(ctf->directory, name,
			O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC |
				(is_new ? O_CREAT | O_EXCL : 0),
			0666);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "a");
	bool written = file && fwrite(data->str, 1, data->len, file) == data->len;

	if (!file || fclose(file) || !written)
		fail_errno(&ctf->error, "cannot write the trace");
}

static void stream_destroy(void *data)
{
	struct stream *stream = data;

	if (stream)
		g_string_free(stream->packet, true);
	g_free(stream);
}

static void stream_flush(struct ctf *ctf, struct stream *stream)
{
	g_autofree char *name = g_strdup_printf(STREAM_PREFIX "%u", stream->header.cpu);

	stream->header.content_bits = stream->header.packet_bits = stream->packet->len * 8;
	memcpy(stream->packet->str, &stream->header, sizeof(stream->header));
	append_to_file(ctf, name, !stream->has_file, stream->packet);
	stream->has_file = true;
	g_string_truncate(stream->packet, sizeof(stream->header));
	stream->header.begin = stream->header.end;
}

/* As in perf, samples that do not say where they ran go to CPU 0. */
static struct stream *stream_of(struct ctf *ctf, uint32_t cpu, uint64_t time)
{
	if (cpu >= MAX_CPUS)
		cpu = 0;
	if (cpu >= ctf->streams->len)
		g_ptr_array_set_size(ctf->streams, cpu + 1);
	if (!ctf->streams->pdata[cpu]) {
		struct stream *stream = g_new0(struct stream, 1);

		stream->header = (struct packet_header){ PACKET_MAGIC, 0, time, time, .cpu = cpu };
		stream->packet = g_string_set_size(g_string_new(NULL), sizeof(stream->header));
		ctf->streams->pdata[cpu] = stream;
	}
	return ctf->streams->pdata[cpu];
}

/* Readers place a loss between the ends of two packets, so an empty one marks it closely. */
static void mark_losses(struct ctf *ctf, uint64_t time)
{
	const struct recording_stats *stats = recording_stats(ctf->recording);

	if (stats->lost <= ctf->lost)
		return;

	struct stream *stream = stream_of(ctf, stats->lost_cpu, time);

	stream_flush(ctf, stream);
	stream->header.end = MAX(stream->header.end, time);
	stream->header.discarded += stats->lost - ctf->lost;
	stream_flush(ctf, stream);
	ctf->lost = stats->lost;
}

static const struct event_format *declared_format(struct ctf *ctf, const struct event *event)
{
	if (event->index >= ctf->declarations->len)
		g_array_set_size(ctf->declarations, event->index + 1);

	struct declaration *declaration =
		&g_array_index(ctf->declarations, struct declaration, event->index);

	if (!declaration->made) {
		declaration->made = true;
		if (event->attr.sample_type & PERF_SAMPLE_RAW)
			declaration->format = event->format;
		if (event->attr.type == PERF_TYPE_TRACEPOINT && !event->format)
			note_add(recording_notes(ctf->recording),
				 "the format of %s is not known, so its fields are left out",
				 event->name);
		ctf_declare_event(ctf->events, event, recording_event_name(ctf->recording, event),
				  declaration->format);
	}
	return declaration->format;
}

/* False if the filters reject it. */
static bool add_sample(struct ctf *ctf, const struct sample *sample)
{
	const struct lock_options *locks = &recording_options(ctf->recording)->locks;
	struct tracer *tracer = recording_tracer(ctf->recording);
	/* Readers count time in a signed number, and refuse a stream in which it goes back. */
	uint64_t time = sample->time < INT64_MAX / 2 ? sample->time : 0;
	struct chain chain;
	struct trace trace;

	ctf->latest = MAX(ctf->latest, time);
	mark_losses(ctf, time);
	tracer_chain(tracer, sample, locks->parent ? CHAIN_LOCK_PARENT : CHAIN_LEAF, &chain);
	if (!tracer_trace(tracer, locks, chain.locations, chain.depth, &trace))
		return false;

	struct stream *stream = stream_of(ctf, sample->cpu, time);

	stream->header.end = MAX(stream->header.end, time);
	ctf->moved += stream->header.end != sample->time;
	ctf_put_integer(stream->packet, sample->event->index, sizeof(uint32_t));
	ctf_put_integer(stream->packet, stream->header.end, sizeof(uint64_t));
	ctf_put_fields(stream->packet, sample, declared_format(ctf, sample->event),
		       recording_comm(ctf->recording, sample), trace.charged);
	if (stream->packet->len >= PACKET_SIZE)
		stream_flush(ctf, stream);
	return true;
}

static void finish(struct ctf *ctf)
{
	g_autoptr(GString) metadata = g_string_new(NULL);

	mark_losses(ctf, ctf->latest);
	for (unsigned int cpu = 0; cpu < ctf->streams->len; cpu++) {
		struct stream *stream = ctf->streams->pdata[cpu];

		if (stream && stream->packet->len > sizeof(stream->header))
			stream_flush(ctf, stream);
	}
	ctf_declare_trace(metadata, recording_header(ctf->recording));
	append_to_file(ctf, METADATA_NAME, true, g_string_append(metadata, ctf->events->str));
	if (ctf->moved)
		note_add(recording_notes(ctf->recording),
			 "%s samples were recorded out of order, and have the time of the event "
			 "before them on their CPU",
			 format_count(ctf->moved).text);
}

bool ctf_write(struct recording *recording, const char *event_name, int directory,
	       uint64_t *count_ret, GError **error)
{
	g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func(stream_destroy);
	g_autoptr(GArray) declarations = g_array_new(false, true, sizeof(struct declaration));
	g_autoptr(GString) events = g_string_new(NULL);
	struct ctf ctf = { recording, directory, streams, declarations, events };

	*count_ret = 0;
	for (const struct sample *sample; !ctf.error && (sample = recording_next(recording));) {
		if (!recording_has_single_events(recording, "a CTF trace", &ctf.error))
			break;
		if (!event_name || event_name == recording_event_name(recording, sample->event))
			*count_ret += add_sample(&ctf, sample);
	}
	if (!ctf.error && recording_finish(recording, &ctf.error))
		finish(&ctf);
	if (ctf.error)
		g_propagate_error(error, ctf.error);
	return !ctf.error;
}
