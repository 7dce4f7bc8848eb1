#include <criterion/criterion.h>
#include <glib.h>

#include "profiler/capture/duplicate_events.h"

Test(duplicate_events, each_hit_is_kept_once_however_many_copies_a_task_has)
{
	g_autofree struct duplicate_filter *duplicates = g_new0(struct duplicate_filter, 1);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int hit = 0; hit < 100000; hit++) {
		uint32_t tid = g_rand_int_range(random, 1, 3 * COPY_SLOTS);
		unsigned int event = g_rand_int_range(random, 0, 3), kept = 0;

		for (unsigned int copy = 0; copy <= tid % 5; copy++)
			kept += duplicate_filter_admit(duplicates, tid, event,
						       100 * event + copy + 1);
		cr_assert_eq(kept, 1);
	}
}

Test(duplicate_events, task_that_reuses_an_id_is_soon_heard)
{
	g_autofree struct duplicate_filter *duplicates = g_new0(struct duplicate_filter, 1);
	unsigned int kept = 0;

	cr_assert(duplicate_filter_admit(duplicates, 7, 0, 1));
	for (int hit = 0; hit < 100; hit++)
		kept += duplicate_filter_admit(duplicates, 7, 0, 2);
	cr_assert_eq(kept, 98);
}
