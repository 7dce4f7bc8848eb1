#include <criterion/criterion.h>

#include "symbols/packed.h"
#include "unwind/facts/lock_facts.h"

#define TEXT 0xffffffff81000000
#define OBJECT 0xffff888001000040
#define PATH(...) (const uint64_t[]){ __VA_ARGS__ }, G_N_ELEMENTS(((uint64_t[]){ __VA_ARGS__ }))

static struct lock_facts *reread(GBytes *bytes)
{
	struct lock_facts *facts = lock_facts_create();

	cr_assert(lock_facts_decode(facts, bytes, NULL));
	g_bytes_unref(bytes);
	return facts;
}

static void add_span(struct lock_facts *facts, const char *name, uint64_t first, uint64_t last)
{
	lock_facts_add_span(facts, &(struct lock_span){ OBJECT, first, last, name, true });
}

static const char *name_during(const struct lock_facts *facts, uint64_t first, uint64_t last)
{
	const struct lock_span *span = lock_facts_span(facts, OBJECT, first, last);

	return span ? span->name : "none";
}

Test(lock_facts, the_longest_path_names_a_site)
{
	g_autoptr(LockFacts) facts = lock_facts_create();

	lock_facts_add_site(facts, PATH(TEXT + 1),
			    &(struct lock_site){ { "[spinlock in f]", LOCK_UNNAMED_ARGUMENT } });
	lock_facts_add_site(facts, PATH(TEXT + 1, TEXT + 2), &(struct lock_site){ { "a.lock" } });

	cr_assert_str_eq(lock_facts_site(facts, PATH(TEXT + 1, TEXT + 2, TEXT + 9))->lock.name,
			 "a.lock");
	cr_assert(lock_facts_site(facts, PATH(TEXT + 1, TEXT + 3))->lock.unnamed);
	cr_assert_null(lock_facts_site(facts, PATH(TEXT + 2)));
	cr_assert(lock_facts_path_goes_on(facts, TEXT + 1));
	cr_assert_not(lock_facts_path_goes_on(facts, TEXT + 2));
}

Test(lock_facts, a_reused_address_has_a_name_only_within_one_objects_time)
{
	g_autoptr(LockFacts) facts = lock_facts_create();

	add_span(facts, "dentry.d_lock", 10, 20);
	add_span(facts, "dentry.d_lock", 30, 40);
	add_span(facts, "inode.i_lock", 60, 70);
	add_span(facts, "dentry.d_lock", 80, 90);
	add_span(facts, NULL, 85, 85);

	g_autoptr(LockFacts) copy = reread(lock_facts_encode(facts));

	cr_assert_str_eq(name_during(copy, 15, 35), "dentry.d_lock");
	cr_assert_str_eq(name_during(copy, 60, 70), "inode.i_lock");
	cr_assert_str_eq(name_during(copy, 80, 84), "dentry.d_lock");
	cr_assert_str_eq(name_during(copy, 5, 15), "none");
	cr_assert_str_eq(name_during(copy, 50, 50), "none");
	cr_assert_str_eq(name_during(copy, 15, 82), "none");
	cr_assert_str_eq(name_during(copy, 80, 90), "none");
}

/* Whatever order they come in, and however often the address changes hands. */
Test(lock_facts, no_sample_ever_gets_another_objects_name)
{
	static const char *const names[] = { "a.lock", "b.lock", "c.lock" };
	g_autoptr(GRand) random = g_rand_new_with_seed(12);
	unsigned int answers = 0;

	for (int round = 0; round < 500; round++) {
		g_autoptr(LockFacts) facts = lock_facts_create(), live = lock_facts_create();
		const char *truth[40];
		int times[20], count = g_rand_int_range(random, 1, G_N_ELEMENTS(times));

		for (size_t t = 0; t < G_N_ELEMENTS(truth); t++)
			truth[t] = t && g_rand_int_range(random, 0, 8)
					   ? truth[t - 1]
					   : names[g_rand_int_range(random, 0, 3)];
		for (int i = 0; i < count; i++) {
			times[i] = g_rand_int_range(random, 0, G_N_ELEMENTS(truth));
			add_span(facts, truth[times[i]], times[i], times[i]);

			g_autoptr(GBytes) news = lock_facts_encode_news(facts);

			cr_assert(!news || lock_facts_decode(live, news, NULL));
		}
		for (int i = 0; i < 2 * count; i++) {
			int time = times[i / 2];
			const char *name = name_during(i % 2 ? live : facts, time, time);

			answers += strcmp(name, "none") != 0;
			cr_assert(!strcmp(name, "none") || !strcmp(name, truth[time]));
		}
	}
	cr_assert_gt(answers, 1000);
}

Test(lock_facts, every_field_survives_the_file)
{
	g_autoptr(LockFacts) facts = lock_facts_create();
	struct lock_identity lock = { "[rwsem in f]",  LOCK_UNNAMED_UNTYPED,
				      LOCK_TYPE_RWSEM, true,
				      OBJECT,	       TEXT + 7 };

	lock_facts_add_site(facts, PATH(TEXT + 7), &(struct lock_site){ lock, TEXT + 99 });
	lock_facts_add_holds(facts, PATH(0xffffffffc0000010, TEXT + 7),
			     &(struct held_lock){ lock, 1, .certain = true, .shared = true }, 1,
			     false);
	lock_facts_add_caveat(facts, "no BTF");

	g_autoptr(LockFacts) copy = reread(lock_facts_encode(facts));
	const struct lock_site *site = lock_facts_site(copy, PATH(TEXT + 7));
	const struct lock_holds *holds = lock_facts_holds(copy, PATH(0xffffffffc0000010, TEXT + 7));

	cr_assert_str_eq(site->lock.name, lock.name);
	cr_assert(site->lock.unnamed == lock.unnamed && site->lock.type == lock.type &&
		  site->lock.partial && site->lock.address == OBJECT &&
		  site->lock.site == TEXT + 7);
	cr_assert_eq(site->via, TEXT + 99);
	cr_assert(holds->count == 1 && !holds->complete && holds->locks->frame == 1);
	cr_assert(holds->locks->certain && holds->locks->shared && !holds->locks->by_link);
	cr_assert_eq(holds->locks->lock.name, site->lock.name);
	cr_assert_null(lock_facts_holds(copy, PATH(0xffffffffc0000010)));
	cr_assert_str_eq(lock_facts_caveats(copy)->pdata[0], "no BTF");
}

static bool decode_body(struct lock_facts *facts, const char *bytes, size_t size)
{
	g_autoptr(GString) body = g_string_new_len(bytes, size);
	g_autoptr(GBytes) packed = pack(body);

	return lock_facts_decode(facts, packed, NULL);
}

#define DECODE(facts, literal) decode_body(facts, literal, sizeof(literal) - 1)

Test(lock_facts, later_kinds_and_fields_are_passed_over_and_damage_is_not)
{
	g_autoptr(LockFacts) facts = lock_facts_create();

	cr_assert(DECODE(facts, "\x63\x02??"
				"\x04\x05hi\0??"));
	cr_assert_str_eq(lock_facts_caveats(facts)->pdata[0], "hi");
	cr_assert_not(DECODE(facts, "\x04\x05hi"));
	/* Its holder is frame 1 of a path of one. */
	cr_assert_not(DECODE(facts, "\x02\x0d\x01\x01x\0\0\0\0\0\0\0\x01\x01\x02"));
	cr_assert(DECODE(facts, "\x02\x0d\x01\x01x\0\0\0\0\0\0\0\0\x01\x02"));
}

Test(lock_facts, a_full_table_says_so_and_stays_within_two_mebibytes)
{
	g_autoptr(LockFacts) facts = lock_facts_create();
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct held_lock held = { { "mm_struct.mmap_lock", .site = TEXT + 0x5000 }, 3 };

	for (uint64_t i = 0; !lock_facts_is_full(facts); i++) {
		uint64_t leaf = TEXT + g_rand_int_range(random, 0, 1 << 24);

		lock_facts_add_holds(facts,
				     PATH(leaf, TEXT + i % 997 * 64, TEXT + i % 31, TEXT + 0x5000),
				     &held, 1, true);
	}

	g_autoptr(GBytes) bytes = lock_facts_encode(facts);

	cr_assert_lt(g_bytes_get_size(bytes), 2 << 20);
}
