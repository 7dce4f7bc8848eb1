#include "profiler/locks/blocking.h"

#include <criterion/criterion.h>
#include <glib.h>

#define THREADS 6

Test(blocking, a_process_with_a_lock_of_its_own_blocks_no_other)
{
	for (int shared = 0; shared < 2; shared++) {
		struct blocking *blocking = blocking_create();
		double sibling = 0, stranger = 0;

		blocking_add_waiter(blocking, 1, 1, 0x1000, 40);
		blocking_add_holder(blocking, 1, 2, 50, &sibling);
		blocking_add_waiter(blocking, 7, 7, shared ? 0x1000 : 0x2000, 0);
		blocking_add_holder(blocking, 7, 7, 150, &stranger);
		blocking_settle(blocking);
		blocking_destroy(blocking);
		cr_assert_float_eq(sibling, shared ? 10 : 40, 1e-9);
		cr_assert_float_eq(stranger, shared ? 30 : 0, 1e-9);
	}
}

Test(blocking, no_holder_gets_more_than_the_others_spun_or_than_it_could_have_caused)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(12);

	for (int round = 0; round < 500; round++) {
		struct blocking *blocking = blocking_create();
		double blame[THREADS] = { 0 }, spun[THREADS], held[THREADS];
		double all_spun = 0, all_blame = 0;

		for (int i = 0; i < THREADS; i++) {
			spun[i] = g_rand_boolean(random) * g_rand_int_range(random, 0, 1000);
			held[i] = g_rand_int_range(random, 0, 1 << round % 12);
			all_spun += spun[i];
			blocking_add_waiter(blocking, 1, 1 + i, 0x1000, spun[i]);
			blocking_add_holder(blocking, 1, 1 + i, held[i], &blame[i]);
		}
		blocking_settle(blocking);
		blocking_destroy(blocking);
		for (int i = 0; i < THREADS; i++) {
			cr_assert_leq(blame[i], all_spun - spun[i] + 1e-6);
			cr_assert_leq(blame[i], held[i] * (THREADS - 1) + 1e-6);
			all_blame += blame[i];
		}
		cr_assert_leq(all_blame, all_spun + 1e-6);
	}
}
