#include <criterion/criterion.h>

#include "profiler/model/location.h"
#include "profiler/model/tasks.h"

#define SPACE 200
#define IN_FILE(n) ((location_t)(n) << REGION_SHIFT)

Test(maps, agree_with_a_plain_array_through_overlaps_and_forks)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	location_t plain[2][SPACE] = { 0 };
	struct maps *maps[2] = { NULL };

	for (int step = 1; step <= 5000; step++) {
		int side = g_rand_int_range(random, 0, 2),
		    start = g_rand_int_range(random, 0, SPACE);
		int length = g_rand_int_range(random, 1, step % 16 ? 8 : SPACE);
		struct mapping mapping = { start, MIN(start + length, SPACE),
					   step % 5 ? IN_FILE(step) : LOCATION_UNKNOWN };

		if (step % 50 == 0) {
			maps_unref(maps[side]);
			maps[side] = maps_ref(maps[!side]);
			memcpy(plain[side], plain[!side], sizeof(plain[side]));
		}
		maps[side] = maps_insert(maps[side], &mapping, step);
		for (uint64_t at = mapping.start; at < mapping.end; at++)
			plain[side][at] = mapping.location ? mapping.location + at - start : 0;

		for (int i = 0; i < 2 * SPACE; i++) {
			if (maps_locate(maps[i % 2], i / 2) != plain[i % 2][i / 2])
				cr_assert_fail("step %d, address %d", step, i / 2);
		}
	}
	maps_unref(maps[0]);
	maps_unref(maps[1]);
}

Test(tasks, exited_tasks_are_forgotten_but_not_at_once)
{
	struct tasks *tasks = tasks_create();

	for (int32_t pid = 2; pid < 100000; pid++) {
		struct sideband record = { .task = {
						   .pid = pid, .ppid = 1, .tid = pid, .ptid = 1 } };

		tasks_fork(tasks, &record);
		tasks_exit(tasks, &record);
	}
	cr_assert_null(tasks_find(tasks, 2));
	cr_assert_not_null(tasks_find(tasks, 99000));
	tasks_destroy(tasks);
}
