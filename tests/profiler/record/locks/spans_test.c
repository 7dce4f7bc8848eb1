#include <criterion/criterion.h>

#include "profiler/record/locks/spans.h"

#define SLAB(n) (0xffff888001000000 + (n)*0x8000ull)

static struct lock_facts *facts;
static struct span_keeper *keeper;

static void set_up(void)
{
	facts = lock_facts_create();
	keeper = span_keeper_create(facts);
}

static void tear_down(void)
{
	span_keeper_destroy(keeper);
	lock_facts_destroy(facts);
}

TestSuite(lock_spans, .init = set_up, .fini = tear_down);

/* A sample at @time, from rings that were last read 10 before, and a look 10 after. */
static void look(uint64_t site, uint64_t address, uint64_t time, const char *name)
{
	span_keeper_add(
		keeper,
		&(struct look){ { address, time, time, name, true }, site, time - 10, time + 10 });
}

static const char *name_at(uint64_t address, uint64_t time)
{
	const struct lock_span *span = lock_facts_span(facts, address, time, time);

	return span ? span->name : "none";
}

Test(lock_spans, an_object_that_was_there_before_and_after_a_sample_is_named_from_its_first)
{
	look(1, SLAB(0), 100, "pipe.mutex");
	look(1, SLAB(0), 115, "pipe.mutex");
	cr_assert_str_eq(name_at(SLAB(0), 100), "none");
	look(1, SLAB(0), 130, "pipe.mutex");
	cr_assert_str_eq(name_at(SLAB(0), 100), "pipe.mutex");
	cr_assert_str_eq(name_at(SLAB(0), 130), "pipe.mutex");
}

Test(lock_spans, short_lived_objects_are_named_once_several_slabs_agree)
{
	look(1, SLAB(0), 100, "file.f_lock");
	look(1, SLAB(0) + 256, 100, "file.f_lock");
	look(1, SLAB(1), 100, "file.f_lock");
	cr_assert_str_eq(name_at(SLAB(0), 100), "none");
	look(1, SLAB(2), 100, "file.f_lock");
	cr_assert_str_eq(name_at(SLAB(0), 100), "file.f_lock");
}

Test(lock_spans, pages_that_went_to_another_cache_before_the_look_give_no_name)
{
	for (int i = 0; i < 8; i++)
		look(1, SLAB(i), 100, "file.f_lock");
	for (int i = 8; i < 12; i++)
		look(1, SLAB(i), 200, "sighand_struct.siglock");
	span_keeper_finish(keeper);
	for (int i = 8; i < 12; i++)
		cr_assert_str_eq(name_at(SLAB(i), 200), "none");
}

Test(lock_spans, a_name_does_not_reach_across_a_time_when_something_else_was_there)
{
	for (uint64_t address = SLAB(0); address <= SLAB(1); address += SLAB(1) - SLAB(0)) {
		look(1, address, 100, "file.f_lock");
		look(1, address, 200, "file.f_lock");
		look(2, address, 300, address == SLAB(0) ? NULL : "inode.i_lock");
		look(1, address, 400, "file.f_lock");
	}
	span_keeper_finish(keeper);
	cr_assert_str_eq(name_at(SLAB(0), 300), "none");
	cr_assert_str_eq(name_at(SLAB(1), 300), "none");
	cr_assert_str_eq(name_at(SLAB(1), 400), "file.f_lock");
}

Test(lock_spans, a_few_reused_pages_do_not_overrule_the_name_by_type)
{
	for (int i = 0; i < 4; i++) {
		span_keeper_outvote(keeper, 1);
		look(1, SLAB(i), 100, "sighand_struct.siglock");
	}
	cr_assert_str_eq(name_at(SLAB(3), 100), "none");
}
