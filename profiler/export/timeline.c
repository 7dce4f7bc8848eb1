#include "profiler/export/timeline.h"

#define FIRST_SLICE_NS 1000000
/* Chains are kept for one batch, and then named and reduced to cells. */
#define BATCH_SAMPLES (1 << 18)
#define SAMPLES_PER_CELL 16
#define COLUMNS_MIN 24

static guint cell_hash(const void *key)
{
	const struct timeline_cell *cell = key;

	return cell->slice * 8191 + cell->cpu + g_direct_hash(cell->event_name);
}

static gboolean cell_equal(const void *first, const void *second)
{
	const struct timeline_cell *a = first, *b = second;

	return a->slice == b->slice && a->cpu == b->cpu && a->event_name == b->event_name;
}

static GHashTable *cells_create(void)
{
	return g_hash_table_new_full(cell_hash, cell_equal, g_free, NULL);
}

static void cells_add(GHashTable *cells, const struct timeline_cell *part)
{
	struct timeline_cell *cell = g_hash_table_lookup(cells, part);

	if (!cell) {
		g_hash_table_add(cells, g_memdup2(part, sizeof(*part)));
		return;
	}
	cell->samples += part->samples;
	cell->period += part->period;
	cell->lock_period += part->lock_period;
}

static struct profile *batch_create(const struct timeline *timeline, struct recording *recording)
{
	/* The short chains are cut for the recording's own classes. */
	bool own = timeline->locks.classes == recording_options(recording)->locks.classes;
	struct profile_options options = { KEY_CPU, own ? CHAIN_LOCK_PARENT : CHAIN_KERNEL,
					   timeline->slice_ns };

	return profile_create(recording, &options);
}

struct timeline *timeline_create(struct recording *recording, const struct lock_options *locks)
{
	struct timeline *timeline = g_new0(struct timeline, 1);

	timeline->cells = cells_create();
	timeline->slice_ns = FIRST_SLICE_NS;
	timeline->first_slice = UINT64_MAX;
	timeline->locks = *locks;
	timeline->batch = batch_create(timeline, recording);
	return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
	profile_destroy(timeline->batch);
	g_hash_table_unref(timeline->cells);
	g_free(timeline);
}

unsigned int timeline_columns(const struct timeline *timeline)
{
	if (timeline->first_slice > timeline->last_slice)
		return 0;
	return MIN(timeline->last_slice - timeline->first_slice + 1, UINT_MAX);
}

void timeline_coarsen(struct timeline *timeline)
{
	g_autoptr(GHashTable) fine = timeline->cells;
	GHashTableIter iter;
	void *key;

	timeline->cells = cells_create();
	timeline->slice_ns *= 2;
	timeline->first_slice /= 2;
	timeline->last_slice /= 2;
	for (g_hash_table_iter_init(&iter, fine); g_hash_table_iter_next(&iter, &key, NULL);) {
		struct timeline_cell cell = *(struct timeline_cell *)key;

		cell.slice /= 2;
		cells_add(timeline->cells, &cell);
	}
}

static void drain_batch(struct timeline *timeline)
{
	g_autoptr(Profile) batch = timeline->batch;
	uint64_t batch_slice_ns = timeline->slice_ns;
	struct profile_entry entry;

	for (size_t position = 0; profile_next_as(batch, &timeline->locks, &position, &entry);) {
		struct timeline_cell cell = {
			.event_name = entry.event_name,
			.cpu = entry.context.cpu,
			.slice = entry.context.slice * batch_slice_ns / timeline->slice_ns,
			.samples = entry.samples,
			.period = entry.period,
			.lock_period = entry.trace.lock.length ? entry.period : 0,
		};

		cells_add(timeline->cells, &cell);
		if (cell.cpu != NO_CPU) {
			cell.cpu = NO_CPU;
			cells_add(timeline->cells, &cell);
		}
		timeline->first_slice = MIN(timeline->first_slice, cell.slice);
		timeline->last_slice = MAX(timeline->last_slice, cell.slice);
		while (timeline_columns(timeline) > TIMELINE_COLUMNS)
			timeline_coarsen(timeline);
	}
	timeline->batch = batch_create(timeline, profile_recording(batch));
	timeline->batch_samples = 0;
}

void timeline_add(struct timeline *timeline, const struct sample *sample)
{
	struct recording *recording = profile_recording(timeline->batch);
	uint64_t interval_ns = header_aggregate_ns(recording_header(recording));

	/* Counts say nothing of when in their interval they came. A pipe tells of it only now. */
	if (timeline->slice_ns == FIRST_SLICE_NS && interval_ns > FIRST_SLICE_NS) {
		profile_destroy(timeline->batch);
		timeline->slice_ns = MIN(interval_ns, INT64_MAX / TIMELINE_COLUMNS);
		timeline->batch = batch_create(timeline, recording);
	}
	profile_add(timeline->batch, sample);
	if (++timeline->batch_samples == BATCH_SAMPLES)
		drain_batch(timeline);
}

static bool is_sparse(const struct timeline *timeline)
{
	uint64_t samples = 0;
	GHashTableIter iter;
	void *key;

	g_hash_table_iter_init(&iter, timeline->cells);
	while (g_hash_table_iter_next(&iter, &key, NULL))
		samples += MIN(((struct timeline_cell *)key)->samples, 2 * SAMPLES_PER_CELL);
	return samples < (uint64_t)g_hash_table_size(timeline->cells) * SAMPLES_PER_CELL;
}

void timeline_finish(struct timeline *timeline)
{
	drain_batch(timeline);
	while (timeline_columns(timeline) >= 2 * COLUMNS_MIN && is_sparse(timeline))
		timeline_coarsen(timeline);
}
