/* The caller that arm64's frame records skip, in recordings of real kernels. */
#include "tests/support/shell.h"

#define RT_INPUT kernel_input("6.12-rt-arm64", "regs")
#define PLAIN_INPUT kernel_input("6.12-arm64", "regs")
#define REPORT "lprof report --only-locks --format json "

struct parent {
	const char *symbol;
	int64_t samples;
};

/* @parents ends with an empty one, and accounts for every lock sample. */
static void assert_parents(struct json_object *report, const struct parent *parents, int64_t total)
{
	cr_assert_eq(json_int(report, "/events/0/lock_samples"), total);
	for (; parents->symbol; total -= parents++->samples) {
		struct json_object *row =
			json_row(json_at(report, "/events/0/rows"), "symbol", parents->symbol);

		cr_assert(row && json_int(row, "/lock_samples") == parents->samples, "%s",
			  parents->symbol);
	}
	cr_assert_eq(total, 0);
}

/* The figures are the link registers that `perf report -D` prints, looked up in kallsyms. */
Test(arm64_callers, all_311_frameless_lock_samples_get_their_caller)
{
	static const struct parent parents[] = {
		{ "try_to_wake_up", 93 },
		{ "rtlock_slowlock_locked", 49 },
		{ "rt_mutex_slowunlock", 37 },
		{ "rt_spin_lock", 23 },
		{ "__rt_mutex_slowlock_locked.constprop.0", 19 },
		{ "rwbase_write_lock", 17 },
		{ "rt_mutex_slowlock_block.constprop.0", 13 },
		{ "rt_mutex_unlock", 12 },
		{ "rt_mutex_slowlock.constprop.0", 10 },
		{ "up_write", 8 },
		{ "kvfree_call_rcu", 5 },
		{ "downgrade_write", 4 },
		{ "swake_up_one", 3 },
		{ "__run_timer_base.part.0", 3 },
		{ "affine_move_task", 3 },
		{ "rcu_report_qs_rsp", 2 },
		{ "rcu_gp_init", 2 },
		{ "wake_up_new_task", 1 },
		{ "migration_cpu_stop", 1 },
		{ "note_gp_changes", 1 },
		{ "hrtimer_run_softirq", 1 },
		{ "prepare_to_swait_event", 1 },
		{ "worker_thread", 1 },
		{ "rcu_gp_cleanup", 1 },
		{ "__mod_timer", 1 },
		{ 0 },
	};

	assert_parents(sh_json(REPORT "--locks text %s", RT_INPUT), parents, 311);
}

Test(arm64_callers, lock_functions_that_have_a_frame_keep_their_caller)
{
	static const struct parent parents[] = {
		{ "file_close_fd", 14 },
		{ "futex_q_lock", 14 },
		{ "alloc_fd", 10 },
		{ 0 },
	};

	assert_parents(sh_json(REPORT "--locks text %s", PLAIN_INPUT), parents, 38);
}

/* In most samples the register is stale or repeats the chain, which would double a function. */
Test(arm64_callers, no_frame_is_doubled)
{
	const char *const inputs[] = { PLAIN_INPUT, RT_INPUT };

	for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
		sh_ok("lprof script -F ip,sym %s >chains", inputs[i]);
		cr_assert_gt(strtol(sh_ok("grep -c ' invoke_syscall$' chains"), NULL, 10), 1000);
		cr_assert_str_empty(sh_ok("awk '$1 ~ /^ffff/ && length($1) == 16 && $2 == last; "
					  "{ last = $2 }' chains"));
	}
}

Test(arm64_callers, a_recording_without_the_register_warns_of_grandparents)
{
	assert_lacks(sh(REPORT "%s", RT_INPUT).err, "grandparents");
	need_shared();
	assert_contains(sh("cd $SHARED/kernels/6.12-rt-arm64 && " REPORT
			   "-i full.perf.data --kallsyms kallsyms.xz")
				.err,
			"grandparents");
}
