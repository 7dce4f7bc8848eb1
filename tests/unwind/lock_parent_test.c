#include <criterion/criterion.h>

#include "unwind/lock_parent.h"

#define SPIN (LOCK_TEXT | LOCK_SPIN)

/* A chain is a string of these letters, leaf first, with '|' before its user frames. */
static const struct lock_role roles[128] = {
	['s'] = { SPIN, LOCK_SPINNING },
	['l'] = { SPIN, LOCK_ACQUIRE },
	['u'] = { SPIN, LOCK_RELEASE, true },
	['m'] = { LOCK_SLEEP, LOCK_ACQUIRE },
	['n'] = { LOCK_SLEEP, LOCK_RELEASE },
	['w'] = { LOCK_WRAPPER, LOCK_ACQUIRE },
	['h'] = { LOCK_HELPER },
	['o'] = { LOCK_SLEEP, LOCK_SPINNING },
	['i'] = { LOCK_INTERRUPT | LOCK_BOUNDARY },
	['b'] = { LOCK_BOUNDARY },
	['t'] = { LOCK_NOBODY },
	['x'] = { LOCK_FUTEX },
	['p'] = { LOCK_USER | LOCK_LIBC, LOCK_ACQUIRE },
	['c'] = { LOCK_LIBC },
	['f'] = { 0 },
};

static struct lock_role role_of(const void *context, unsigned int index)
{
	const char *text = context;

	return roles[(int)text[index + (index >= strcspn(text, "|"))]];
}

static struct lock_chain chain_of(const char *text)
{
	return (struct lock_chain){ strlen(text) - !!strchr(text, '|'), strcspn(text, "|"), role_of,
				    text };
}

static struct lock_part walk(const char *text, unsigned int classes)
{
	struct lock_chain chain = chain_of(text);

	return lock_part_find(&chain, classes);
}

/* The index of the frame that hides lock code, or -1. */
static int hider(const char *text, unsigned int classes)
{
	struct lock_chain chain = chain_of(text);
	struct lock_part part = lock_part_find(&chain, classes);
	unsigned int index;

	return lock_part_is_hidden(&chain, classes, &part, &index) ? (int)index : -1;
}

Test(lock_parent, four_frames_of_any_name_may_lie_below_a_waiting_function)
{
	cr_assert_eq(walk("ffffslf", SPIN).length, 6);
	cr_assert_eq(walk("ffthffhslf", SPIN).length, 9);
	cr_assert_eq(walk("ffffslf", SPIN).kind, LOCK_SPINNING);
	cr_assert_eq(walk("ffffslf", SPIN).inner, 4);
	cr_assert_eq(walk("fffffslf", SPIN).length, 0);
	cr_assert_eq(walk("flf", SPIN).length, 0);
	cr_assert_eq(walk("fslf", LOCK_TEXT).length, 0);
	cr_assert_eq(walk("lfomf", SPIN).length, 1);
	cr_assert_eq(walk("lfomf", SPIN | LOCK_SLEEP).length, 4);
	cr_assert_eq(walk("lfmf", SPIN | LOCK_SLEEP).length, 1);
}

Test(lock_parent, scheduler_and_softirqs_end_it_even_below_a_waiting_function)
{
	cr_assert_eq(walk("bomf", LOCK_KERNEL_CLASSES).length, 0);
	cr_assert_eq(walk("fbomf", LOCK_KERNEL_CLASSES).length, 0);
	cr_assert_eq(walk("slbomf", LOCK_KERNEL_CLASSES).length, 2);
}

Test(lock_parent, thunk_hides_no_lock_and_is_no_parent)
{
	cr_assert_eq(walk("ttlf", SPIN).length, 3);
	cr_assert_eq(walk("ltf", SPIN).length, 2);
	cr_assert_eq(walk("ltf", SPIN).outer, 0);
	cr_assert_eq(walk("tf", SPIN).length, 0);
	cr_assert(walk("lt", SPIN).cut_off);
}

Test(lock_parent, lock_code_behind_unlisted_frames_is_noticed)
{
	cr_assert_eq(hider("fffffhslf", SPIN), 4);
	cr_assert_eq(hider("flf", SPIN), 0);
	cr_assert_eq(hider("ofmf", SPIN | LOCK_SLEEP), 1);
	cr_assert_eq(hider("fslf", SPIN), -1);
	cr_assert_eq(hider("fislf", SPIN), -1);
	cr_assert_eq(hider("fhhnf", SPIN | LOCK_SLEEP), -1);
	cr_assert_eq(hider("fwf", LOCK_KERNEL_CLASSES), -1);
	cr_assert_eq(hider("flf", LOCK_TEXT), -1);
}

Test(lock_parent, is_the_frame_above_the_last_lock_function)
{
	cr_assert_eq(walk("slf", SPIN).length, 2);
	cr_assert_eq(walk("uhf", SPIN).length, 1);
	cr_assert_eq(walk("uhhnf", SPIN | LOCK_SLEEP).length, 4);
	cr_assert_eq(walk("hlf", SPIN).length, 2);
}

Test(lock_parent, text_has_no_helpers)
{
	cr_assert_eq(walk("hlf", LOCK_TEXT).length, 0);
	cr_assert_eq(walk("uhlf", LOCK_TEXT).length, 1);
}

Test(lock_parent, interrupt_on_top_of_a_lock_is_not_lock_time)
{
	cr_assert_eq(walk("fislf", SPIN).length, 0);
	cr_assert_eq(walk("hislf", SPIN).length, 0);
}

Test(lock_parent, is_never_guessed)
{
	cr_assert(walk("sl", SPIN).cut_off);
	cr_assert(walk("sl|ff", SPIN).cut_off);
	cr_assert_not(walk("slf", SPIN).cut_off);
}

Test(lock_parent, kind_comes_from_the_whole_lock_part)
{
	cr_assert_eq(walk("slf", SPIN).kind, LOCK_SPINNING);
	cr_assert_eq(walk("umf", SPIN | LOCK_SLEEP).kind, LOCK_ACQUIRE);
	cr_assert_eq(walk("lnf", SPIN | LOCK_SLEEP).kind, LOCK_RELEASE);
	cr_assert_eq(walk("uomf", SPIN | LOCK_SLEEP).kind, LOCK_SPINNING);
	cr_assert(walk("uf", SPIN).irqs_off);
	cr_assert_not(walk("umf", SPIN | LOCK_SLEEP).irqs_off);
}

Test(lock_parent, user_locks_reach_down_through_futex_alone)
{
	cr_assert_eq(walk("|cpf", LOCK_USER).length, 2);
	cr_assert_eq(walk("slfxf|cpf", LOCK_USER | SPIN).length, 7);
	cr_assert_eq(walk("slfxf|ccf", LOCK_USER | SPIN).length, 2);
	cr_assert_eq(walk("fi|pf", LOCK_USER).length, 0);
	cr_assert_eq(walk("fifx|pf", LOCK_USER).length, 0);
}

Test(lock_parent, depth_two_names_the_same_parent_for_any_classes)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 100000; round++) {
		char full[13] = "", kept[13] = "";
		int depth = g_rand_int_range(random, 1, sizeof(full));
		unsigned int classes = g_rand_int_range(random, 1, LOCK_KERNEL_CLASSES + 1);

		for (int i = 0; i < depth; i++)
			full[i] = "slumnowhhtbifffff"[g_rand_int_range(random, 0, 17)];

		struct lock_part all = walk(full, LOCK_KERNEL_CLASSES);

		memcpy(kept, full, depth_keep(&all, depth, 2));

		struct lock_part want = walk(full, classes), got = walk(kept, classes);

		if (got.length != want.length || got.cut_off != want.cut_off ||
		    got.kind != want.kind)
			cr_assert_fail("%s cut to %s, classes %u", full, kept, classes);
	}
}
