#include "tests/support/browser.h"
#include "tests/support/fake_locks.h"

#define SPIN "native_queued_spin_lock_slowpath _raw_spin_lock "
#define RWSEM "rwsem_spin_on_owner rwsem_down_write_slowpath down_write "
#define MMAP_LOCK "mm_struct.mmap_lock", LOCK_TYPE_RWSEM
#define HERE 0xffff888000001000
#define WAITER 101
#define HOLDER 102

/* The samples of both threads span 25 ms, which is 100 periods. */
static struct fake_locks make_mprotect(void)
{
	struct fake_locks locks = fake_locks_create(true);
	struct fake_recording *fake = locks.fake;

	fake_site(&locks, "munmap", MMAP_LOCK);
	fake_site(&locks, "mmap", MMAP_LOCK);
	fake_site(&locks, "ioctl", "[spinlock in ioctl]");
	fake_holds(&locks, "change_protection mprotect syscall", { MMAP_LOCK, .frame = 1 });
	fake_holds(&locks, "flush_tlb mprotect syscall", { MMAP_LOCK, .frame = 1 });
	fake_holds(&locks, "walk madvise",
		   { MMAP_LOCK, .frame = 1, .may_hold = true, .shared = true });

	fake_sample(fake, .stack = RWSEM "munmap syscall", .tid = WAITER, .addr = HERE,
		    .repeat = 60, .time = 1000000);
	fake_sample(fake, .stack = RWSEM "mmap syscall", .tid = WAITER, .addr = HERE, .repeat = 20);
	fake_sample(fake, .stack = "_raw_spin_lock ioctl", .tid = WAITER, .repeat = 20);
	fake_sample(fake, .stack = "change_protection mprotect syscall", .tid = HOLDER,
		    .repeat = 60);
	fake_sample(fake, .stack = "flush_tlb mprotect syscall", .tid = HOLDER, .repeat = 20);
	fake_sample(fake, .stack = "walk madvise", .tid = HOLDER, .repeat = 10);
	fake_sample(fake, .stack = "chacha getrandom", .tid = HOLDER, .repeat = 9);
	fake_sample(fake, .stack = "chacha getrandom", .tid = HOLDER, .time = 26000000);
	return locks;
}

static void setup(void)
{
	g_auto(FakeLocks) locks = make_mprotect();

	fake_locks_save(&locks, "perf.data");
}

TestSuite(locks, .init = setup);

Test(locks, first_screen_names_the_lock_its_waiters_and_its_holder)
{
	const char *screen = sh_ok("lprof locks");

	assert_contains(screen, "Named: 80.0% of the lock samples; described only: 20 (");
	assert_contains(screen,
			"\nmm_struct.mmap_lock   rwsem, 1 instance   40.0% of the time, 40.0% "
			"spinning; held 80% of the run\n"
			"  waits     munmap 75%, mmap 25%\n"
			"  holds     mprotect 89% (blocks 89%), doing change_protection 75%, "
			"flush_tlb 25%\n"
			"  may hold  madvise 11% as a reader (blocks 11%), doing walk 100%\n"
			"\n[spinlock in ioctl]   spinlock   10.0% of the time, 0.0% spinning\n");
	assert_lacks(screen, "getrandom");
}

Test(locks, json_has_the_fields_of_the_contract)
{
	struct json_object *report = sh_json("lprof locks --format json");
	struct json_object *lock = json_at(report, "/locks/0");

	cr_assert_eq(json_int(report, "/schema"), 1);
	cr_assert_eq(json_int(report, "/samples"), 200);
	cr_assert_eq(json_int(report, "/lock_samples"), 100);
	cr_assert_eq(json_int(report, "/named_samples"), 80);
	cr_assert_str_eq(json_string(report, "/complete"), "true");
	cr_assert_str_eq(json_string(lock, "/lockname"), "mm_struct.mmap_lock");
	cr_assert_str_eq(json_string(lock, "/named"), "true");
	cr_assert_str_eq(json_string(lock, "/kind"), "rwsem");
	cr_assert_eq(json_int(lock, "/instances"), 1);
	cr_assert_eq(json_int(lock, "/samples"), 80);
	cr_assert_eq(json_int(lock, "/period"), 80 * FAKE_PERIOD);
	cr_assert_eq(json_int(lock, "/spinning_period"), 80 * FAKE_PERIOD);
	cr_assert_eq(json_int(lock, "/held_period"), 80 * FAKE_PERIOD);
	cr_assert_str_eq(json_string(lock, "/waiters/0/symbol"), "munmap");
	cr_assert_eq(json_int(lock, "/waiters/0/samples"), 60);
	cr_assert_str_eq(json_string(lock, "/holders/0/symbol"), "mprotect");
	cr_assert_str_eq(json_string(lock, "/holders/0/certain"), "true");
	cr_assert_str_eq(json_string(lock, "/holders/0/doing/0/symbol"), "change_protection");
	cr_assert_str_eq(json_string(lock, "/holders/1/certain"), "false");
	cr_assert_str_eq(json_string(report, "/locks/1/named"), "false");
}

Test(locks, csv_has_a_line_for_each_lock)
{
	cr_assert_str_eq(sh_ok("lprof locks --format csv"),
			 "lockname,named,kind,instances,samples,period,percent,spinning_period,"
			 "held_period,waiters,holders,may_hold\n"
			 "mm_struct.mmap_lock,true,rwsem,1,80,20000000,40.0000,20000000,20000000,"
			 "munmap=60 mmap=20,mprotect=80,madvise=10\n"
			 "[spinlock in ioctl],false,spinlock,,20,5000000,10.0000,0,0,ioctl=20,,\n");
}

Test(locks, g_shows_the_paths_to_waiters_and_holders)
{
	const char *screen = sh_ok("lprof locks -g");

	assert_contains(screen, "munmap 75%\n              `- 100.00% syscall\n");
	assert_contains(screen, "flush_tlb 25%\n              `- 100.00% syscall\n");
	cr_assert_str_eq(json_string(sh_json("lprof locks -g --format json"),
				     "/locks/0/holders/0/branches/0/branches/0/symbol"),
			 "syscall");
}

Test(locks, filters_classes_and_several_recordings)
{
	const char *count =
		"--format json | jq -c '[.samples, [.locks[] | .samples, .held_period]]'";

	cr_assert_str_eq(sh_ok("lprof locks -i perf.data -t %d %s", WAITER, count),
			 "[100,[80,0,20,0]]\n");
	cr_assert_str_eq(sh_ok("lprof locks --locks spin %s", count), "[200,[20,0]]\n");
	cr_assert_str_eq(
		sh_ok("lprof locks -i perf.data -i - <perf.data --percent-limit 20 %s", count),
		"[400,[160,40000000]]\n");
}

Test(locks, a_holder_that_blocks_outranks_one_that_holds_longer)
{
	g_auto(FakeLocks) locks = fake_locks_create(true);

	fake_site(&locks, "alloc_fd+0x10", "files_struct.file_lock");
	fake_holds(&locks, "alloc_fd+0x40", { "files_struct.file_lock" });
	fake_holds(&locks, "dup_fd", { "files_struct.file_lock" });
	fake_sample(locks.fake, .stack = SPIN "alloc_fd+0x10", .tid = WAITER, .repeat = 20);
	fake_sample(locks.fake, .stack = "alloc_fd+0x40", .tid = WAITER, .repeat = 50);
	fake_sample(locks.fake, .stack = "dup_fd", .tid = HOLDER, .repeat = 25);
	fake_locks_save(&locks, "perf.data");

	assert_contains(sh_ok("lprof locks"),
			"  holds     dup_fd 33% (blocks 100%), doing dup_fd 100%\n"
			"            alloc_fd 67%, doing alloc_fd 100%\n");
}

/* The short holder is spun on, while the long one's waiter soon goes to sleep. */
Test(locks, a_long_hold_of_a_sleeping_lock_outranks_a_little_more_spinning)
{
	g_auto(FakeLocks) locks = fake_locks_create(true);

	fake_site(&locks, "mmap+0x10", MMAP_LOCK);
	fake_site(&locks, "mprotect+0x10", MMAP_LOCK);
	fake_holds(&locks, "mmap+0x40", { MMAP_LOCK });
	fake_holds(&locks, "mprotect+0x40", { MMAP_LOCK });
	fake_sample(locks.fake, .stack = RWSEM "mmap+0x10", .tid = WAITER, .repeat = 10);
	fake_sample(locks.fake, .stack = RWSEM "mprotect+0x10", .tid = HOLDER, .repeat = 15);
	fake_sample(locks.fake, .stack = "mmap+0x40", .tid = WAITER, .repeat = 20);
	fake_sample(locks.fake, .stack = "mprotect+0x40", .tid = HOLDER, .repeat = 180);
	fake_locks_save(&locks, "perf.data");

	assert_contains(sh_ok("lprof locks"), "  holds     mprotect 90% (blocks 40%)");
}

Test(locks, only_a_lock_that_itself_turns_interrupts_off_hides_its_holders)
{
	g_auto(FakeLocks) locks = fake_locks_create(true);

	fake_site(&locks, "mmap", MMAP_LOCK);
	fake_site(&locks, "eventfd_write", "eventfd_ctx.wqh.lock");
	fake_holds(&locks, "mprotect", { MMAP_LOCK });
	fake_sample(locks.fake, .stack = "_raw_spin_unlock_irqrestore rwsem_wake up_write mmap");
	fake_sample(locks.fake, .stack = "_raw_spin_unlock_irqrestore eventfd_write");
	fake_sample(locks.fake, .stack = "mprotect");
	fake_locks_save(&locks, "perf.data");

	const char *screen = sh_ok("lprof locks");

	assert_contains(screen, "mmap 100%\n  holds     mprotect 100%");
	assert_contains(screen, "eventfd_write 100%\n  holds     with interrupts off");
}

Test(locks, the_run_is_as_long_as_the_time_that_was_chosen)
{
	const char *duration = "--format json | jq .duration_ns";

	cr_assert_str_eq(sh_ok("lprof locks %s", duration), "25000000\n");
	cr_assert_str_eq(sh_ok("lprof locks --time 0,0.011 %s", duration), "10000000\n");
}

Test(locks, many_instances_and_long_names_fit_100_columns)
{
	g_auto(FakeLocks) locks = fake_locks_create(true);

	for (int i = 0; i < 30; i++) {
		g_autofree char *parent = g_strdup_printf("a_function_with_a_long_name_%d", i);
		g_autofree char *stack = g_strconcat(SPIN, parent, NULL);
		g_autofree char *holding =
			g_strconcat(parent, " a_holder_whose_name_is_longer_than_most", NULL);

		fake_site(&locks, parent, "some_long_structure.with_a_member.and_its_lock");
		fake_sample(locks.fake, .stack = stack, .addr = HERE + 64 * i,
			    .repeat = i ? 1 : 71);
		fake_holds(&locks, holding,
			   { "some_long_structure.with_a_member.and_its_lock", .frame = 1 });
		fake_sample(locks.fake, .stack = holding, .tid = HOLDER);
	}
	fake_locks_save(&locks, "perf.data");

	assert_contains(sh_ok("lprof locks"), "spinlock, 30 instances, the hottest has 71%");
	cr_assert_leq(atoi(sh_ok("lprof locks | wc -L")), 100);
}

Test(locks, what_was_not_recorded_is_null_and_is_said)
{
	g_auto(FakeLocks) locks = fake_locks_create(false);

	fake_site(&locks, "alloc_fd", "files_struct.file_lock");
	lock_facts_add_caveat(locks.facts, "The kernel has no BTF.");
	fake_sample(locks.fake, .stack = SPIN "alloc_fd");
	fake_locks_save(&locks, "perf.data");

	const char *screen = sh_ok("lprof locks");

	assert_contains(screen, "Note: The kernel has no BTF.");
	assert_contains(screen, "lprof record --holders");
	assert_lacks(screen, "  holds");
	cr_assert_str_eq(
		sh_ok("lprof locks --format json | jq -c '.locks[0] | [.instances, .held_period]'"),
		"[null,null]\n");
}

Test(locks, wrong_use_gets_one_clear_error)
{
	static const struct {
		const char *arguments, *message;
		int status;
	} cases[] = {
		{ "-i perf.data -- true", "-i reads a recording", 2 },
		{ "-g --format csv", "CSV cannot hold paths", 2 },
		{ "-o - -- true", "-o takes a regular file", 2 },
		{ "-e cycles", "the events are cpu-clock", 1 },
		{ "-i missing.data", "missing.data", 1 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome = sh("lprof locks %s", cases[i].arguments);

		cr_assert_eq(outcome.status, cases[i].status, "%s", cases[i].arguments);
		assert_contains(outcome.err, cases[i].message);
		cr_assert_str_empty(outcome.out);
	}
	assert_contains(sh("rm perf.data; lprof locks").err, "give a command or -a");
}

Test(locks, page_opens_on_the_locks_and_unfolds_each)
{
	g_autoptr(Browser) browser = browser_create();

	sh_ok("lprof export --format html -o page.html");
	browser_open(browser, "page.html");
	assert_page(
		browser, "texts('.answer')",
		"40.00% of the time goes to mm_struct.mmap_lock, mostly while mprotect holds it.");
	assert_page(browser, "one('section').id", "locks");
	assert_page(browser, "texts('.lock[open] .name')", "munmap|mmap|mprotect|madvise");
	assert_page(browser, "texts('.lock[open] .number')",
		    "40.00%|40.00% spinning|Lock time|Spinning|30.00%|30.00%|10.00%|10.00%|"
		    "Holding|Blocks|40.00%|35.56%|5.00%|4.44%");
	assert_page_has(browser, "one('#callers tbody tr').textContent", "munmap30.00%");
	assert_page_has(browser, "texts('.frame.lock')", "rwsem_spin_on_owner");
	assert_page_has(browser, "texts('#timeline div')", "50.0% overall");
	browser_click(browser, "one('.lock summary', 'ioctl')");
	assert_page(browser, "texts('.lock[open] .name')", "munmap|mmap|mprotect|madvise|ioctl");
	browser_click(browser, "one('.lock .name', 'mprotect')");
	assert_page(browser, "texts('.match')", "mprotect");
	assert_lacks(sh_ok("cat page.html"), "ffff8880");

	g_auto(FakeLocks) plain = fake_locks_create(false);

	fake_site(&plain, "munmap", MMAP_LOCK);
	fake_sample(plain.fake, .stack = RWSEM "munmap syscall");
	fake_sample(plain.fake, .stack = SPIN "ioctl");
	fake_locks_save(&plain, "plain.data");
	sh_ok("lprof export --format html -i plain.data -o plain.html");
	browser_open(browser, "plain.html");
	assert_page_has(browser, "texts('h2')", "Locks|Spinlock callers");
	assert_page(browser, "texts('#callers .name')", "ioctl");
}
