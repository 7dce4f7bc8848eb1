#include "profiler/model/deferred.h"

#include "profiler/model/frame.h"

#define HELD_BYTES_MAX (32 << 20)

struct held {
	struct sample sample;
	GBytes *user_frames; /* shared by the samples of one stay in the kernel */
	size_t size;
	uint8_t record[];
};

struct deferred {
	GHashTable *waiting; /* tid -> GPtrArray of struct held */
	GQueue ready;
	size_t bytes;
	struct held *given;
	uint64_t ips[2 * CHAIN_MAX];
};

static void held_free(gpointer data)
{
	struct held *held = data;

	g_bytes_unref(held->user_frames);
	g_free(held);
}

struct deferred *deferred_create(void)
{
	struct deferred *deferred = g_new0(struct deferred, 1);

	deferred->waiting =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	return deferred;
}

void deferred_destroy(struct deferred *deferred)
{
	deferred_release_all(deferred);
	g_queue_clear_full(&deferred->ready, held_free);
	g_clear_pointer(&deferred->given, held_free);
	g_hash_table_unref(deferred->waiting);
	g_free(deferred);
}

void deferred_hold(struct deferred *deferred, const struct record *record, int32_t tid)
{
	GPtrArray *samples = g_hash_table_lookup(deferred->waiting, GINT_TO_POINTER(tid));
	struct perf_event_header header;
	struct record copy = *record;

	memcpy(&header, record->data, sizeof(header));

	struct held *held = g_malloc0(sizeof(*held) + header.size);

	held->size = sizeof(*held) + header.size;
	copy.data = memcpy(held->record, record->data, header.size);
	sample_parse(&copy, &held->sample);

	if (!samples) {
		samples = g_ptr_array_new();
		g_hash_table_insert(deferred->waiting, GINT_TO_POINTER(tid), samples);
	}
	g_ptr_array_add(samples, held);
	deferred->bytes += held->size;
	if (deferred->bytes > HELD_BYTES_MAX)
		deferred_release_all(deferred);
}

static void make_ready(struct deferred *deferred, GPtrArray *samples, const struct sideband *record)
{
	g_autoptr(GBytes) frames = NULL;

	if (record)
		frames = g_bytes_new(record->deferred.ips,
				     MIN(record->deferred.nr_ips, CHAIN_MAX) * sizeof(uint64_t));
	for (unsigned int i = 0; i < samples->len; i++) {
		struct held *held = samples->pdata[i];

		if (record && held->sample.ips[held->sample.nr_ips - 1] == record->deferred.cookie)
			held->user_frames = g_bytes_ref(frames);
		deferred->bytes -= held->size;
		g_queue_push_tail(&deferred->ready, held);
	}
}

void deferred_release(struct deferred *deferred, int32_t tid, const struct sideband *record)
{
	GPtrArray *samples = g_hash_table_lookup(deferred->waiting, GINT_TO_POINTER(tid));

	if (!samples)
		return;
	make_ready(deferred, samples, record);
	g_hash_table_remove(deferred->waiting, GINT_TO_POINTER(tid));
}

static gboolean release_each(gpointer tid G_GNUC_UNUSED, gpointer samples, gpointer deferred)
{
	make_ready(deferred, samples, NULL);
	return true;
}

void deferred_release_all(struct deferred *deferred)
{
	g_hash_table_foreach_remove(deferred->waiting, release_each, deferred);
}

const struct sample *deferred_next(struct deferred *deferred)
{
	g_clear_pointer(&deferred->given, held_free);
	deferred->given = g_queue_pop_head(&deferred->ready);
	if (!deferred->given)
		return NULL;

	struct sample *sample = &deferred->given->sample;
	GBytes *frames = deferred->given->user_frames;

	sample->nr_ips = MIN(sample->nr_ips - 2, CHAIN_MAX - 1);
	if (!frames || !g_bytes_get_size(frames))
		return sample;

	memcpy(deferred->ips, sample->ips, sample->nr_ips * sizeof(uint64_t));
	deferred->ips[sample->nr_ips++] = PERF_CONTEXT_USER;
	memcpy(deferred->ips + sample->nr_ips, g_bytes_get_data(frames, NULL),
	       g_bytes_get_size(frames));
	sample->nr_ips += g_bytes_get_size(frames) / sizeof(uint64_t);
	sample->ips = deferred->ips;
	return sample;
}
