#include "profiler/perfdata/indexer.h"

#include "profiler/perfdata/format.h"
#include "symbols/hash.h"

#define PREFETCH_BYTES 1024
#define USUAL_SIZE 128 /* of a sample with a call chain */

/* 0 if the field is not recorded, or the record is too short to have it. */
static inline uint64_t word_at(const struct unaligned_header *record, size_t offset)
{
	if (!offset || offset + sizeof(uint64_t) > record->size)
		return 0;
	return *(const unaligned_u64 *)((const uint8_t *)record + offset);
}

static inline uint64_t trailer_word(const struct unaligned_header *record, size_t back)
{
	return back < record->size ? word_at(record, record->size - back) : 0;
}

/* It is hashed here, while its bytes are in the cache, and on the thread that has time to spare. */
static inline uint64_t kernel_chain(const struct unaligned_header *sample, size_t offset)
{
	if (!offset || offset + sizeof(uint64_t) > sample->size)
		return 0;

	const unaligned_u64 *chain = (const void *)((const uint8_t *)sample + offset);
	size_t length = MIN(chain[0], (sample->size - offset) / sizeof(uint64_t) - 1), words = 0;
	uint64_t hash = 0;

	while (words < length && chain[1 + words] != PERF_CONTEXT_USER)
		hash = hash_mix(hash, chain[++words]);
	return (hash & ~(uint64_t)KERNEL_CHAIN_WORDS) | words;
}

static inline size_t chain_offset(const struct layout *layout)
{
	return layout->has_chain && !layout->has_more ? layout->fixed_size : 0;
}

/* Tools give the id 0 to the records that they make up, and mean the first event. */
static inline const struct event *find_event(struct indexer *indexer, uint64_t id)
{
	struct recent_id *recent = &indexer->recent[id % RECENT_IDS];

	if (G_UNLIKELY(recent->id != id || !recent->event)) {
		recent->id = id;
		recent->event = event_table_find(&indexer->table, id);
		if (!id && !recent->event)
			recent->event = indexer->table.events->pdata[0];
	}
	return recent->event;
}

static inline bool may_follow(const struct record *last, const struct record *next)
{
	return next->time >= last->time && record_is_sample(next) == record_is_sample(last);
}

static void start_run(struct batch *batch, bool samples)
{
	struct run_start run = { batch->count, samples };

	g_array_append_val(batch->runs, run);
}

/* False, and counted, if the record is not to be delivered. */
static inline bool describe(struct indexer *indexer, struct batch *batch, const struct event *first,
			    bool several, struct record *ret)
{
	const struct unaligned_header *record = ret->data;

	/* All events have the id in one place, or no reader could find it. */
	if (G_LIKELY(record->type == PERF_RECORD_SAMPLE)) {
		ret->event =
			several ? find_event(indexer, word_at(record, first->layout.id)) : first;
		if (G_UNLIKELY(!ret->event)) {
			batch->stray_samples++;
			return false;
		}
		ret->time = word_at(record, ret->event->layout.time);
		ret->kernel_chain = kernel_chain(record, chain_offset(&ret->event->layout));
	} else if (!record->type || record->type > RECORD_CALLCHAIN_DEFERRED) {
		batch->unknown_records++;
		return false;
	} else if (first) {
		ret->event = find_event(indexer, trailer_word(record, first->layout.trailer_id))
				     ?: first;
		ret->time = trailer_word(record, ret->event->layout.trailer_time);
	}
	if (G_UNLIKELY(ret->time == UINT64_MAX))
		ret->time = 0;
	return true;
}

/*
 * Nearly every record is a sample that continues the run before it, with the same id. Those take a
 * shorter loop of their own. Returns the first record that is not so.
 */
static const uint8_t *continue_run(struct batch *batch, size_t id_offset, const uint8_t *pos,
				   const uint8_t *end)
{
	struct record *next = batch->records + batch->count,
		      *full = batch->records + batch->capacity;
	struct record last = next[-1];
	size_t time_offset = last.event->layout.time, chain = chain_offset(&last.event->layout);
	size_t least = MAX(time_offset, id_offset) + sizeof(uint64_t);
	uint64_t id = word_at(last.data, id_offset);

	while (time_offset && next < full && (size_t)(end - pos) >= least) {
		const struct unaligned_header *header = (const void *)pos;
		uint64_t time = *(const unaligned_u64 *)(pos + time_offset);
		size_t size = header->size;

		if (header->type != PERF_RECORD_SAMPLE || size < least ||
		    size > (size_t)(end - pos) || time < last.time || time == UINT64_MAX ||
		    (id_offset && *(const unaligned_u64 *)(pos + id_offset) != id))
			break;
		/* The next address depends on this record's size, which hides it from the CPU. */
		__builtin_prefetch(pos + PREFETCH_BYTES);
		__builtin_prefetch(pos + PREFETCH_BYTES + 64);
		__builtin_prefetch(pos + PREFETCH_BYTES + 128);
		last.time = time;
		last.data = pos;
		last.kernel_chain = kernel_chain(header, chain);
		*next++ = last;
		pos += size;
	}
	batch->count = next - batch->records;
	return pos;
}

const uint8_t *indexer_run(struct indexer *indexer, struct batch *batch, const uint8_t *pos,
			   const uint8_t *end)
{
	const GPtrArray *events = indexer->table.events;
	const struct event *first = events->len ? events->pdata[0] : NULL;
	bool several = events->len > 1;

	while ((size_t)(end - pos) >= sizeof(struct unaligned_header)) {
		const struct unaligned_header *header = (const void *)pos;
		struct record record = { .data = pos };
		bool sample = header->type == PERF_RECORD_SAMPLE;

		if (G_UNLIKELY(header->type >= RECORD_ATTR || header->size < sizeof(*header) ||
			       header->size > end - pos))
			break;
		__builtin_prefetch(pos + PREFETCH_BYTES);
		pos += header->size;
		if (!describe(indexer, batch, first, several, &record))
			continue;

		if (!batch->count || !may_follow(&batch->records[batch->count - 1], &record))
			start_run(batch, sample);
		if (G_UNLIKELY(batch->count == batch->capacity)) {
			/* Room for the rest at once, if those are of the usual size. */
			batch->capacity += 256 + batch->count / 2 + (end - pos) / USUAL_SIZE;
			batch->records = g_renew(struct record, batch->records, batch->capacity);
		}
		batch->records[batch->count++] = record;
		if (sample)
			pos = continue_run(batch, several ? first->layout.id : 0, pos, end);
		batch->latest = MAX(batch->latest, batch->records[batch->count - 1].time);
	}
	return pos;
}
