#include "profiler/perfdata/lock_waits.h"

#include "symbols/cursor.h"

/* docs/reference/file-format.md describes the layout. */
#define VERSION 1
#define FLAG_BY_ADDRESS 1

struct lock_waits *lock_waits_create(void)
{
	struct lock_waits *waits = g_new0(struct lock_waits, 1);

	waits->sums = g_array_new(false, false, sizeof(struct lock_wait_sum));
	return waits;
}

void lock_waits_destroy(struct lock_waits *waits)
{
	g_array_unref(waits->sums);
	g_free(waits);
}

#define APPEND(out, type, ...)                                                   \
	g_byte_array_append(out, (const uint8_t *)(const type[]){ __VA_ARGS__ }, \
			    sizeof((const type[]){ __VA_ARGS__ }))

GBytes *lock_waits_encode(const struct lock_waits *waits)
{
	GByteArray *out = g_byte_array_new();

	APPEND(out, uint32_t, VERSION, waits->by_address ? FLAG_BY_ADDRESS : 0);
	APPEND(out, uint64_t, waits->unmatched_starts, waits->unmatched_ends, waits->dropped,
	       waits->missed, waits->sums->len);
	for (unsigned int i = 0; i < waits->sums->len; i++) {
		const struct lock_wait_sum *sum =
			&g_array_index(waits->sums, struct lock_wait_sum, i);

		APPEND(out, uint64_t, sum->count, sum->total_ns, sum->min_ns, sum->max_ns,
		       sum->address);
		APPEND(out, uint32_t, sum->flags, sum->depth);
		g_byte_array_append(out, (const uint8_t *)sum->stack,
				    sum->depth * sizeof(*sum->stack));
	}
	return g_byte_array_free_to_bytes(out);
}

static void decode_sum(struct cursor *cur, struct lock_wait_sum *sum)
{
	sum->count = cursor_u64(cur);
	sum->total_ns = cursor_u64(cur);
	sum->min_ns = cursor_u64(cur);
	sum->max_ns = cursor_u64(cur);
	sum->address = cursor_u64(cur);
	sum->flags = cursor_u32(cur);
	sum->depth = cursor_u32(cur);
	if (!sum->count || sum->min_ns > sum->max_ns || sum->depth > LOCK_WAIT_FRAMES_MAX)
		cursor_fail(cur);
	for (unsigned int i = 0; i < sum->depth && !cur->failed; i++)
		sum->stack[i] = cursor_u64(cur);
}

struct lock_waits *lock_waits_decode(GBytes *bytes, GError **error)
{
	struct cursor cur = cursor_over_bytes(bytes);
	g_autoptr(LockWaits) waits = lock_waits_create();
	uint32_t version = cursor_u32(&cur);

	if (version > VERSION) {
		fail(error, "its summed lock waits are of version %u; use a newer lprof", version);
		return NULL;
	}
	waits->by_address = cursor_u32(&cur) & FLAG_BY_ADDRESS;
	waits->unmatched_starts = cursor_u64(&cur);
	waits->unmatched_ends = cursor_u64(&cur);
	waits->dropped = cursor_u64(&cur);
	waits->missed = cursor_u64(&cur);
	for (uint64_t left = cursor_u64(&cur); left && !cur.failed; left--) {
		struct lock_wait_sum sum = { 0 };

		decode_sum(&cur, &sum);
		g_array_append_val(waits->sums, sum);
	}
	if (cur.failed || !version) {
		fail(error, "its summed lock waits are damaged; record them again");
		return NULL;
	}
	return g_steal_pointer(&waits);
}
