#include <criterion/criterion.h>
#include <glib.h>

#include "profiler/capture/copies.h"

Test(copies, each_hit_is_kept_once_however_many_copies_a_task_has)
{
	g_autofree struct copies *copies = g_new0(struct copies, 1);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int hit = 0; hit < 100000; hit++) {
		uint32_t tid = g_rand_int_range(random, 1, 3 * COPY_SLOTS);
		unsigned int event = g_rand_int_range(random, 0, 3), kept = 0;

		for (unsigned int copy = 0; copy <= tid % 5; copy++)
			kept += copies_admit(copies, tid, event, 100 * event + copy + 1);
		cr_assert_eq(kept, 1);
	}
}

Test(copies, task_that_reuses_an_id_is_soon_heard)
{
	g_autofree struct copies *copies = g_new0(struct copies, 1);
	unsigned int kept = 0;

	cr_assert(copies_admit(copies, 7, 0, 1));
	for (int hit = 0; hit < 100; hit++)
		kept += copies_admit(copies, 7, 0, 2);
	cr_assert_eq(kept, 98);
}
