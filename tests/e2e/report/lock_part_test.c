/* Chains of machines that are not at hand. Their right answers are model-labelled. */
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define SLOW_PATH "native_queued_spin_lock_slowpath _raw_spin_lock "
#define REPORT "lprof report --lock-parent "

static struct fake_recording *of_cycles(void)
{
	struct fake_recording *fake = fake_create();

	fake_event(fake, "cycles");
	return fake;
}

/* Each chain ends in the caller. Its leaf is also sampled without any lock, before and after. */
static void expect_spinning(const char *options, const char *const *chains, size_t count)
{
	g_autoptr(FakeRecording) fake = of_cycles();

	for (size_t i = 0; i < count; i++) {
		g_autofree char *stack = g_strconcat(chains[i], " caller outer", NULL);
		g_autofree char *plain = g_strdup_printf("%.*s other outer",
							 (int)strcspn(chains[i], " "), chains[i]);

		for (int round = 0; round < 3; round++) {
			fake_sample(fake, .stack = plain, .repeat = 2000);
			fake_sample(fake, .stack = stack, .repeat = 100);
			fake_round(fake);
		}
	}
	fake_save(fake, "perf.data");

	static const char *const ways[] = { "--jobs 1", "-g", "--depth 2" };

	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		struct json_object *report =
			sh_json(REPORT "--format json %s %s", options, ways[i]);
		struct json_object *row =
			json_row(json_at(report, "/events/0/rows"), "symbol", "caller");

		cr_assert(row, "%s", ways[i]);
		cr_expect_eq(json_int(row, "/lock_period/spinning"),
			     (int64_t)count * 300 * FAKE_PERIOD, "%s", ways[i]);
	}
}

Test(lock_part, no_hypercall_clock_thunk_or_placeholder_hides_a_wait)
{
	static const char *const chains[] = {
		"xen_hypercall_sched_op xen_poll_irq xen_qlock_wait "
		"__pv_queued_spin_lock_slowpath _raw_spin_lock_bh",
		"xen_hypercall_hvm xen_poll_irq_timeout xen_poll_irq xen_qlock_wait "
		"__pv_queued_spin_lock_slowpath _raw_spin_lock",
		"next_years_hypercall a b c " SLOW_PATH,
		"srso_alias_safe_ret srso_alias_return_thunk a b c d kvm_wait " SLOW_PATH,
		"kasan_check_range __kasan_check_read " SLOW_PATH,
		"plpar_hcall_norets __spin_yield _raw_spin_lock_irqsave",
		"queued_spin_lock_slowpath _raw_spin_lock 0",
		"queued_spin_lock_slowpath 0 _raw_spin_lock_irqsave",
		"queued_spin_lock_slowpath 0 0 _raw_spin_lock",
		"arch_spin_lock_wait _raw_spin_lock",
		"kvm_lock_spinning __raw_callee_save_kvm_lock_spinning _raw_spin_lock",
		"__write_lock_failed _raw_write_lock",
	};

	expect_spinning("", chains, G_N_ELEMENTS(chains));
}

Test(lock_part, slow_paths_of_old_and_new_kernels_are_spinning)
{
	static const char *const chains[] = {
		"osq_lock rwsem_down_write_failed call_rwsem_down_write_failed down_write",
		"rwsem_spin_on_owner rwsem_down_write_failed call_rwsem_down_write_failed",
		"rwsem_down_read_failed call_rwsem_down_read_failed down_read",
		"mspin_lock __mutex_lock_slowpath mutex_lock",
		"rwsem_down_write_slowpath down_write",
		"native_sched_clock sched_clock rwsem_down_write_slowpath down_write",
		"_raw_spin_unlock_irq rwsem_down_read_slowpath down_read",
		"__mutex_lock.constprop.0 mutex_lock",
	};

	expect_spinning("--locks all", chains, G_N_ELEMENTS(chains));
}

Test(lock_part, wrappers_of_subsystems_and_modules_are_passed)
{
	static const char *const chains[] = {
		SLOW_PATH "__cgroup_rstat_lock",
		SLOW_PATH "nf_conntrack_lock",
		SLOW_PATH "os_acquire_spinlock",
		"osq_lock rwsem_down_write_slowpath down_write xfs_ilock",
		"osq_lock rwsem_down_write_slowpath down_write btrfs_tree_lock_nested",
	};

	expect_spinning("--locks all", chains, G_N_ELEMENTS(chains));
}

static struct json_object *event_of(struct fake_recording *fake, const char *options)
{
	fake_save(fake, "perf.data");
	return json_at(sh_json(REPORT "--format json %s", options), "/events/0");
}

Test(lock_part, interrupts_and_the_scheduler_are_not_lock_time)
{
	g_autoptr(FakeRecording) fake = of_cycles();

	fake_sample(fake, .stack = "tick asm_sysvec_apic_timer_interrupt " SLOW_PATH "caller");
	fake_sample(fake, .stack = "tick apic_timer_interrupt " SLOW_PATH "caller");
	fake_sample(fake, .stack = "net_rx_action __do_softirq " SLOW_PATH "caller");
	fake_sample(fake, .stack = "dequeue __schedule schedule rwsem_down_write_slowpath caller");
	cr_assert_eq(json_int(event_of(fake, "--locks all"), "/lock_samples"), 0);
	assert_lacks(sh_ok(REPORT "--locks all 2>&1"), "unlisted");
}

Test(lock_part, lock_code_that_stays_hidden_gets_a_line_if_it_matters)
{
	g_autoptr(FakeRecording) fake = of_cycles();

	fake_sample(fake, .stack = "a b c d vendor_wait " SLOW_PATH "caller", .repeat = 30);
	fake_sample(fake, .stack = "work", .repeat = 70);
	fake_save(fake, "perf.data");
	assert_contains(sh_ok(REPORT "2>&1"), "30.0% of the samples are under lock code");
	assert_contains(sh_ok(REPORT "2>&1"), "vendor_wait");
	cr_assert_eq(json_int(event_of(fake, "--lock-func '^(vendor_wait|d)$'"), "/lock_samples"),
		     30);
	fake_sample(fake, .stack = "work", .repeat = 10000);
	fake_save(fake, "perf.data");
	assert_lacks(sh_ok(REPORT "2>&1"), "unlisted");
}

Test(lock_part, chain_that_an_earlier_table_trimmed_is_charged_to_its_wrapper)
{
	g_autoptr(FakeRecording) fake = of_cycles();

	fake->header->identity->depth = 2;
	fake->header->identity->lock_reserve = 5;
	fake_sample(fake, .stack = SLOW_PATH "xfs_ilock", .repeat = 7);
	fake_sample(fake, .stack = SLOW_PATH "futex_q_lock", .repeat = 3);

	struct json_object *event = event_of(fake, "--locks all");

	cr_assert_str_eq(json_string(event, "/rows/0/symbol"), "xfs_ilock");
	cr_assert_eq(json_int(event, "/rows/0/lock_samples"), 7);
	cr_assert_eq(json_int(event, "/cut_off"), 3);

	fake->header->identity->wrappers = g_strdup("xfs_ilock");
	cr_assert_eq(json_int(event_of(fake, "--locks all"), "/cut_off"), 7);
}

static void save_runs(const char *folder, const char *stack, const char *wrappers)
{
	sh_ok("mkdir %s", folder);
	for (int run = 0; run < 5; run++) {
		g_autoptr(FakeRecording) fake = of_cycles();
		g_autofree char *path = g_strdup_printf("%s/%d.data", folder, run);

		fake->header->identity->depth = 2;
		fake->header->identity->lock_reserve = 5;
		fake->header->identity->wrappers = g_strdup(wrappers);
		fake_sample(fake, .stack = stack, .repeat = 400 + 2 * run);
		fake_sample(fake, .stack = "work", .repeat = 600 - run);
		fake_save(fake, path);
	}
}

Test(lock_part, comparison_with_such_chains_treats_both_sides_alike)
{
	const char *diff =
		"lprof diff --lock-parent --locks all --fail-on-regression --format json";

	save_runs("old", SLOW_PATH "xfs_ilock", NULL);
	save_runs("new", SLOW_PATH "xfs_ilock caller", "xfs_ilock");
	save_runs("inlined", SLOW_PATH "caller", NULL);
	cr_assert_null(json_row(json_at(sh_json("%s old new", diff), "/rows"), "symbol", "caller"));
	cr_assert_null(
		json_row(json_at(sh_json("%s inlined new", diff), "/rows"), "symbol", "xfs_ilock"));
}

Test(lock_part, a_plain_report_points_to_sleeping_locks_too)
{
	g_autoptr(FakeRecording) fake = of_cycles();

	fake_sample(fake, .stack = "rwsem_spin_on_owner down_write vm_mmap_pgoff");
	fake_save(fake, "perf.data");
	assert_contains(sh_ok("lprof report"), "sleeping locks: --lock-parent --locks spin,sleep");
}

Test(lock_part, halting_for_a_lock_on_the_idle_task_is_not_idle)
{
	g_autoptr(FakeRecording) fake = of_cycles();

	fake_sample(fake, .stack = "pv_native_safe_halt default_idle do_idle", .idle = true,
		    .repeat = 6);
	fake_sample(fake, .idle = true, .repeat = 4,
		    .stack = "pv_native_safe_halt kvm_wait __pv_queued_spin_lock_slowpath "
			     "_raw_spin_lock caller handle_softirqs asm_common_interrupt");
	cr_assert_eq(json_int(event_of(fake, ""), "/idle_period"), 6 * FAKE_PERIOD);
	cr_assert_eq(json_int(event_of(fake, "--locks text"), "/idle_period"), 6 * FAKE_PERIOD);
	cr_assert_eq(json_int(sh_json("lprof report --format json"), "/events/0/idle_period"),
		     6 * FAKE_PERIOD);
}

Test(lock_part, parent_that_a_precise_event_may_have_run_past_is_doubtful)
{
	g_autoptr(FakeRecording) fake = of_cycles();

	fake_sample(fake, .ip = "_raw_spin_lock+0x10", .stack = "_raw_spin_lock alloc_fd");
	fake_sample(fake, .ip = "_raw_spin_lock", .stack = SLOW_PATH "alloc_fd");
	fake_sample(fake, .ip = "_find_next_zero_bit", .stack = SLOW_PATH "alloc_fd");

	struct json_object *event = event_of(fake, "");

	cr_assert_eq(json_int(event, "/lock_samples"), 2);
	assert_lacks(sh_ok(REPORT "2>&1"), "(?)");

	fake_sample(fake, .ip = "_raw_spin_lock", .stack = "_find_next_zero_bit alloc_fd");
	fake_save(fake, "perf.data");
	assert_contains(sh_ok(REPORT), "(?) _find_next_zero_bit");
	assert_contains(sh_ok(REPORT "2>&1"), "plain -e cycles");
}
