#include "profiler/perfdata/scanner.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "profiler/perfdata/container.h"

/* Copied stacks that are nearly all zeros shrink about a thousandfold. More is a bomb. */
#define MAX_INFLATION 4096
#define FREE_INFLATION (16 << 20)

/*
 * Mapping a file costs a quarter of copying it. Windows are aligned as huge pages are, and overlap
 * by the largest record.
 */
#define WINDOW_STEP (2 << 20)
#define WINDOW_SIZE (WINDOW_STEP + (64 << 10))

/* Bytes on their way to being records. A record that a buffer cuts in two moves to the next. */
struct lane {
	struct buffer *buffer;
	size_t parsed, filled;
};

enum {
	PLAIN,
	INFLATED,
	LANES
};

struct scanner {
	struct scan_input input;
	struct scan_context *context;
	struct lane lanes[LANES];
	uint64_t bytes_read;
	uint64_t mapped_end; /* in the file; 0 if it is read instead */
	bool ended;
	char *damage;

	/* All compressed records are one stream, and a record inside it may span several. */
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer compressed;
	bool inflating;
	uint64_t bytes_inflated;

	/* What follows a record beyond its size. It is kept only if it is tracing data. */
	uint64_t payload_left;
	GByteArray *payload;
};

struct scanner *scanner_create(const struct scan_input *input, struct scan_context *context)
{
	struct scanner *scanner = g_new0(struct scanner, 1);
	struct stat info;

	scanner->input = *input;
	scanner->context = context;
	if (!input->can_block && !fstat(input->fd, &info) && S_ISREG(info.st_mode) &&
	    (uint64_t)info.st_size > input->records.offset + BUFFER_SIZE)
		scanner->mapped_end =
			input->records.offset +
			MIN(input->records.size, info.st_size - input->records.offset);
	return scanner;
}

void scanner_destroy(struct scanner *scanner)
{
	for (unsigned int i = 0; i < LANES; i++)
		pool_drop_buffer(scanner->context->pool, scanner->lanes[i].buffer);
	ZSTD_freeDCtx(scanner->zstd);
	g_clear_pointer(&scanner->payload, g_byte_array_unref);
	g_free(scanner->damage);
	g_free(scanner);
}

const char *scanner_damage(const struct scanner *scanner)
{
	return scanner->damage;
}

static size_t lane_left(const struct lane *lane)
{
	return lane->filled - lane->parsed;
}

static void end_damaged(struct scanner *scanner, const char *what)
{
	uint64_t offset = scanner->input.records.offset + scanner->bytes_read -
			  lane_left(&scanner->lanes[PLAIN]);

	scanner->ended = true;
	scanner->damage = g_strdup_printf("it is damaged at byte %" PRIu64 " (%s)", offset, what);
}

static void end_of_input(struct scanner *scanner)
{
	uint64_t size = scanner->input.records.size;

	scanner->ended = true;
	if (lane_left(&scanner->lanes[PLAIN]) || lane_left(&scanner->lanes[INFLATED]) ||
	    scanner->payload_left)
		scanner->damage = g_strdup("it ends in the middle of a record");
	else if (size != UNTIL_THE_END && scanner->bytes_read < size)
		scanner->damage = g_strdup("it is cut short");
}

static void renew_buffer(struct scanner *scanner, struct lane *lane)
{
	struct lane old = *lane;

	*lane = (struct lane){ pool_take_buffer(scanner->context->pool), 0, lane_left(&old) };
	if (old.buffer)
		memcpy(lane->buffer->bytes, old.buffer->bytes + old.parsed, lane->filled);
	pool_drop_buffer(scanner->context->pool, old.buffer);
}

/* False if reading was cancelled. */
static bool wait_for_input(const struct scanner *scanner)
{
	struct pollfd fds[] = { { scanner->context->cancel_fd, POLLIN },
				{ scanner->input.fd, POLLIN } };

	TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1));
	return !fds[0].revents;
}

static void read_more(struct scanner *scanner, struct batch *batch)
{
	struct lane *lane = &scanner->lanes[PLAIN];
	size_t wanted =
		MIN(BUFFER_SIZE - lane->filled, scanner->input.records.size - scanner->bytes_read);
	ssize_t got = 0;

	if (wanted && (!scanner->input.can_block || wait_for_input(scanner)))
		got = TEMP_FAILURE_RETRY(
			read(scanner->input.fd, lane->buffer->bytes + lane->filled, wanted));
	if (got < 0) {
		end_damaged(scanner, g_strerror(errno));
	} else if (!got) {
		end_of_input(scanner);
	} else {
		lane->filled += got;
		scanner->bytes_read += got;
		batch->bytes_read += got;
	}
}

/* Shows the next BUFFER_SIZE bytes of the file. False if it has to be read after all. */
static bool map_more(struct scanner *scanner, struct batch *batch)
{
	struct lane *lane = &scanner->lanes[PLAIN];
	uint64_t next = scanner->input.records.offset + scanner->bytes_read;

	if (next == scanner->mapped_end) {
		end_of_input(scanner);
		return true;
	}
	if (!lane->buffer || lane->filled == lane->buffer->mapped) {
		uint64_t unparsed = next - lane_left(lane),
			 start = unparsed - unparsed % WINDOW_STEP;
		struct buffer *window =
			pool_map_buffer(scanner->context->pool, scanner->input.fd, start,
					MIN(WINDOW_SIZE, scanner->mapped_end - start));

		if (!window && lane->buffer)
			end_damaged(scanner, g_strerror(errno));
		if (!window)
			return lane->buffer;
		pool_drop_buffer(scanner->context->pool, lane->buffer);
		*lane = (struct lane){ window, unparsed - start, next - start };
	}

	size_t shown = MIN(BUFFER_SIZE, lane->buffer->mapped - lane->filled);

	lane->filled += shown;
	scanner->bytes_read += shown;
	batch->bytes_read += shown;
	return true;
}

static void inflate_more(struct scanner *scanner)
{
	struct lane *lane = &scanner->lanes[INFLATED];
	ZSTD_outBuffer out = { lane->buffer->bytes, BUFFER_SIZE, lane->filled };
	size_t result = ZSTD_decompressStream(scanner->zstd, &out, &scanner->compressed);

	scanner->bytes_inflated += out.pos - lane->filled;
	/* zstd may hold more for as long as it gives any. */
	scanner->inflating =
		out.pos > lane->filled || scanner->compressed.pos < scanner->compressed.size;
	lane->filled = out.pos;

	uint64_t consumed = scanner->bytes_read - lane_left(&scanner->lanes[PLAIN]);

	if (ZSTD_isError(result))
		end_damaged(scanner, ZSTD_getErrorName(result));
	else if (scanner->bytes_inflated > FREE_INFLATION + consumed * MAX_INFLATION)
		end_damaged(scanner, "it decompresses to more than any recording would");
}

static void start_inflating(struct scanner *scanner, uint32_t type, struct cursor cur)
{
	uint64_t size = type == RECORD_COMPRESSED2 ? cursor_u64(&cur) : cursor_left(&cur);

	scanner->compressed = (ZSTD_inBuffer){ cursor_bytes(&cur, size), size };
	if (cur.failed) {
		end_damaged(scanner, "a compressed record is longer than it says");
		return;
	}
	if (!scanner->zstd)
		scanner->zstd = ZSTD_createDCtx();
	scanner->inflating = size;
}

static void add_event(struct scanner *scanner, struct batch *batch, struct cursor cur)
{
	struct event_table *table = &scanner->context->indexer.table;
	struct cursor peek = cur;

	cursor_u32(&peek); /* the type */

	uint32_t size = cursor_u32(&peek) ?: PERF_ATTR_SIZE_VER0;
	const void *attr = cursor_bytes(&cur, size);

	if (!attr || size < PERF_ATTR_SIZE_VER0) {
		end_damaged(scanner, "an event's description has an impossible size");
	} else if (table->events->len == MAX_EVENTS || g_hash_table_size(table->by_id) > MAX_IDS) {
		end_damaged(scanner, "more events than lprof reads");
	} else {
		struct event *event = event_create(attr, size, table->events->len);

		g_array_append_vals(event->ids, cur.pos, cursor_left(&cur) / sizeof(uint64_t));
		event_table_add(table, event);
		g_ptr_array_add(batch->events, event);
	}
}

/* simpleperf's way to announce the threads and CPUs that it began to sample later. */
static void add_ids(struct event_table *table, struct cursor cur)
{
	cursor_u64(&cur); /* how many */
	while (cursor_left(&cur) && g_hash_table_size(table->by_id) < MAX_IDS) {
		uint64_t index = cursor_u64(&cur), id = cursor_u64(&cur);

		if (!cur.failed && index < table->events->len)
			event_table_add_id(table, table->events->pdata[index], id);
	}
}

static void take_payload(struct scanner *scanner, struct batch *batch)
{
	struct lane *lane = &scanner->lanes[PLAIN];
	size_t size = MIN(scanner->payload_left, lane_left(lane));

	if (scanner->payload)
		put_bytes(scanner->payload, lane->buffer->bytes + lane->parsed, size);
	lane->parsed += size;
	scanner->payload_left -= size;
	if (scanner->payload && !scanner->payload_left) {
		g_bytes_unref(batch->tracing_data);
		batch->tracing_data =
			g_byte_array_free_to_bytes(g_steal_pointer(&scanner->payload));
	}
}

static void take_tool_record(struct scanner *scanner, struct batch *batch,
			     const struct unaligned_header *record)
{
	struct cursor cur = cursor_over(record + 1, record->size - sizeof(*record));

	if (record->type == RECORD_FINISHED_ROUND) {
		batch->ends_round = scanner->context->heed_rounds;
	} else if (scanner->inflating) {
		/* No tool compresses its own records, and heeding them would let a bomb use memory.
		 */
		batch->unknown_records++;
	} else if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2) {
		start_inflating(scanner, record->type, cur);
	} else if (record->type == RECORD_ATTR && scanner->input.pipe_form) {
		add_event(scanner, batch, cur);
	} else if (record->type == RECORD_SIMPLEPERF_EVENT_IDS) {
		add_ids(&scanner->context->indexer.table, cur);
	} else if (record->type == RECORD_AUXTRACE) {
		scanner->payload_left = cursor_u64(&cur);
	} else if (record->type == RECORD_TRACING_DATA && record->size <= TRACING_RECORD_SIZE) {
		scanner->payload_left = cursor_u32(&cur);
		if (scanner->payload_left && scanner->payload_left <= MAX_SECTION_SIZE)
			scanner->payload = g_byte_array_new();
	} else {
		g_ptr_array_add(batch->tool_records, (void *)record);
	}
}

/* Takes the kernel's records, and the tool's record after them. False if it needs more bytes. */
static bool take_records(struct scanner *scanner, struct batch *batch, struct lane *lane)
{
	const uint8_t *bytes = lane->buffer->bytes;
	const uint8_t *stop = indexer_run(&scanner->context->indexer, batch, bytes + lane->parsed,
					  bytes + lane->filled);
	const struct unaligned_header *record = (const void *)stop;

	lane->parsed = stop - bytes;
	if (lane_left(lane) < sizeof(*record) || record->size > lane_left(lane))
		return false;
	if (record->size < sizeof(*record)) {
		end_damaged(scanner, "a record has an impossible size");
	} else {
		lane->parsed += record->size;
		take_tool_record(scanner, batch, record);
	}
	return true;
}

/* As take_records(), and has the batch hold on to the buffer if it now points into it. */
static bool take(struct scanner *scanner, struct batch *batch, unsigned int which)
{
	struct lane *lane = &scanner->lanes[which];
	size_t before = batch->count + batch->tool_records->len;

	if (scanner->payload_left)
		take_payload(scanner, batch);

	bool progress = take_records(scanner, batch, lane);

	if (!batch->buffers[which] && batch->count + batch->tool_records->len > before) {
		batch->buffers[which] = lane->buffer;
		lane->buffer->users++;
	}
	return progress;
}

struct batch *scanner_next(struct scanner *scanner)
{
	if (scanner->ended)
		return NULL;

	struct batch *batch = pool_take_batch(scanner->context->pool);

	while (!scanner->ended && !batch->ends_round) {
		unsigned int which = scanner->inflating ? INFLATED : PLAIN;
		struct lane *lane = &scanner->lanes[which];

		if (lane->buffer && take(scanner, batch, which))
			continue;
		if (which == PLAIN && scanner->mapped_end) {
			if (batch->buffers[PLAIN])
				break;
			if (!map_more(scanner, batch))
				scanner->mapped_end = 0;
			continue;
		}
		if (!lane->buffer || lane->filled == BUFFER_SIZE) {
			if (batch->buffers[which])
				break;
			renew_buffer(scanner, lane);
		}
		if (scanner->inflating)
			inflate_more(scanner);
		else
			read_more(scanner, batch);
	}
	return batch;
}
