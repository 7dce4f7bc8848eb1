#include "profiler/export/timeline.h"

#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define MS UINT64_C(1000000)

/* More samples than one batch holds, so the slices widen both inside and between batches. */
Test(timeline, every_sample_is_in_the_slice_of_its_time)
{
	g_autoptr(FakeRecording) fake = fake_create();
	const uint64_t start_ms = 1001, end_ms = 4001, locked_ms = 3500;
	uint64_t samples = 0;

	for (uint64_t ms = start_ms; ms < end_ms; ms++) {
		fake_sample(fake, .time = ms * MS, .cpu = 5, .repeat = 100,
			    .stack = ms == locked_ms ? "_raw_spin_lock alloc_fd" : "work");
		fake_round(fake);
	}
	fake_save(fake, "perf.data");

	g_autoptr(Recording) recording =
		recording_open("perf.data", &(struct recording_options){ 0 }, NULL);
	g_autoptr(Timeline) timeline =
		timeline_create(recording, &recording_options(recording)->locks);

	for (const struct sample *sample; (sample = recording_next(recording));)
		timeline_add(timeline, sample);
	cr_assert(recording_finish(recording, NULL));
	timeline_finish(timeline);
	cr_assert_eq(timeline->slice_ns, 16 * MS);

	g_autoptr(GList) cells = g_hash_table_get_keys(timeline->cells);

	for (const GList *link = cells; link; link = link->next) {
		const struct timeline_cell *cell = link->data;
		uint64_t from = MAX(cell->slice * 16, start_ms),
			 to = MIN(cell->slice * 16 + 16, end_ms);

		cr_assert(cell->cpu == 5 || cell->cpu == NO_CPU);
		cr_assert_eq(cell->samples, (to - from) * 100);
		cr_assert_eq(cell->lock_period,
			     cell->slice == locked_ms / 16 ? 100 * FAKE_PERIOD : 0);
		samples += cell->samples;
	}
	cr_assert_eq(samples, 2 * (end_ms - start_ms) * 100);
}
