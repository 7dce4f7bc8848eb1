#include "profiler/model/count/flame.h"

#include <criterion/criterion.h>

#define DEPTH_MAX 6

static struct flame *random_flame(GRand *random)
{
	static const char *const names[] = { "a", "b", "c" };
	struct flame *flame = flame_create();

	for (int count = g_rand_int_range(random, 1, 200); count--;) {
		unsigned int depth = g_rand_int_range(random, 1, DEPTH_MAX + 1);
		struct flame_amount amount = { .value = g_rand_int_range(random, 0, 9) };
		const char *path[DEPTH_MAX];

		amount.baseline = g_rand_int_range(random, 0, 9);
		for (unsigned int i = 0; i < depth; i++)
			path[i] = names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))];
		flame_add_path(flame, path, depth, g_rand_int_range(random, 0, depth), amount);
	}
	return flame;
}

/* Returns how many nodes below @whole are over @threshold. @pruned must have each, unchanged. */
static unsigned int check_heavy(const struct flame_node *whole, const struct flame_node *pruned,
				double threshold)
{
	unsigned int count = 0;

	cr_assert(pruned);
	cr_assert_arr_eq(&whole->amount, &pruned->amount, sizeof(whole->amount));
	cr_assert_arr_eq(&whole->locks, &pruned->locks, sizeof(whole->locks));
	for (const struct flame_node *child = whole->child; child; child = child->sibling) {
		const struct flame_node *twin = pruned->child;

		while (twin && (twin->name.symbol != child->name.symbol ||
				twin->name.kind != child->name.kind))
			twin = twin->sibling;
		if (flame_weight(&child->amount) > threshold)
			count += 1 + check_heavy(child, twin, threshold);
	}
	return count;
}

Test(flame, a_limited_tree_is_the_heavy_part_of_the_whole_one)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (unsigned int limit = 0; limit < 100; limit++) {
		g_autoptr(Flame) flame = random_flame(random);
		g_autoptr(FlameTree) whole = flame_tree_create(flame, UINT_MAX);
		g_autoptr(FlameTree) pruned = flame_tree_create(flame, limit);

		cr_assert_eq(whole->threshold, 0);
		cr_assert_leq(check_heavy(whole->root, pruned->root, pruned->threshold), limit);
		if (pruned->threshold)
			cr_assert_gt(check_heavy(whole->root, whole->root, pruned->threshold - 1),
				     limit);
	}
}
