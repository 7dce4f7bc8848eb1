#include <criterion/criterion.h>

#include "symbols/kernel/lock_ranges.h"

static void expect_kernel(const char *names, unsigned int classes, enum lock_kind kind)
{
	g_auto(GStrv) list = g_strsplit(names, " ", 0);

	for (char **name = list; *name; name++) {
		struct lock_role role = lock_role_kernel(*name, false, NULL);

		cr_expect(role.classes == classes && role.kind == kind,
			  "%s has classes %#x, kind %u", *name, role.classes, role.kind);
	}
}

Test(locks, kernel_functions_have_their_class_and_kind)
{
	expect_kernel("native_queued_spin_lock_slowpath __pv_queued_spin_lock_slowpath "
		      "queued_write_lock_slowpath rtlock_slowlock_locked",
		      LOCK_SPIN, LOCK_SPINNING);
	expect_kernel(
		"_raw_spin_lock do_raw_spin_lock rt_spin_lock __raw_write_lock_irq.constprop.0",
		LOCK_SPIN, LOCK_ACQUIRE);
	expect_kernel("_raw_read_unlock_bh __raw_callee_save___pv_queued_spin_unlock .slowpath",
		      LOCK_SPIN, LOCK_RELEASE);
	expect_kernel("osq_lock rwsem_spin_on_owner rwsem_down_write_slowpath "
		      "__mutex_lock.constprop.0 rwsem_down_read_failed mspin_lock "
		      "call_rwsem_down_write_failed_killable __mutex_lock_slowpath",
		      LOCK_SLEEP, LOCK_SPINNING);
	expect_kernel("mutex_lock down_write_killable rwbase_write_lock", LOCK_SLEEP, LOCK_ACQUIRE);
	expect_kernel("up_read rwsem_wake.isra.0 rt_mutex_slowunlock", LOCK_SLEEP, LOCK_RELEASE);
	expect_kernel("raw_spin_rq_lock_nested lockref_get futex_q_lock", LOCK_WRAPPER,
		      LOCK_ACQUIRE);
	expect_kernel("try_to_wake_up kvm_wait lock_acquire __traceiter_contention_begin",
		      LOCK_HELPER, 0);
	expect_kernel("asm_sysvec_apic_timer_interrupt el1h_64_irq", LOCK_INTERRUPT | LOCK_BOUNDARY,
		      0);
	expect_kernel("schedule __schedule schedule_rtlock __cond_resched preempt_schedule_thunk "
		      "handle_softirqs __do_softirq apic_timer_interrupt __sysvec_call_function "
		      "decrementer_common_virt ext_int_handler finish_task_switch.isra.0",
		      LOCK_BOUNDARY, 0);
	expect_kernel("srso_alias_safe_ret __x86_return_thunk __x86_indirect_thunk_rax "
		      "__asan_load4 __sanitizer_cov_trace_pc kasan_check_range",
		      LOCK_NOBODY, 0);
	expect_kernel("__x64_sys_futex do_futex", LOCK_FUTEX, 0);
	cr_assert(lock_role_kernel("_raw_spin_unlock_irqrestore", true, NULL).enables_irqs);
	cr_assert_not(lock_role_kernel("_raw_spin_unlock", true, NULL).enables_irqs);
}

Test(locks, users_of_locks_are_ordinary)
{
	expect_kernel(
		"hugetlb_fault_mutex_hash btrfs_lock_root_node tty_write_lock "
		"lock_mm_and_find_vma lock_vma_under_rcu __mutex_init genpd_lock_spin "
		"down_spin wake_up_new_task rt_spin_lock_user pthread_mutex_lock default_idle",
		0, 0);
}

Test(locks, wrappers_that_a_recorder_did_not_know_are_told_apart)
{
	g_autofree char *now = lock_wrappers_now();
	g_autoptr(GHashTable) none = lock_wrappers_since(now), later = lock_wrappers_since(NULL);
	g_autoptr(GHashTable) most = lock_wrappers_since("xfs_ilock unheard_of");

	cr_assert_eq(g_hash_table_size(none), 0);
	cr_assert(lock_wrappers_contain(later, "xfs_ilock.part.0"));
	cr_assert_not(lock_wrappers_contain(later, "futex_q_lock"));
	cr_assert(lock_wrappers_contain(most, "futex_q_lock"));
	cr_assert_not(lock_wrappers_contain(most, "xfs_ilock"));
}

Test(locks, unknown_function_in_the_lock_section_is_text)
{
	cr_assert_eq(lock_role_kernel("vendor_unlock", true, NULL).classes, LOCK_TEXT);
	cr_assert_eq(lock_role_kernel("vendor_unlock", true, NULL).kind, LOCK_RELEASE);
	cr_assert_eq(lock_role_kernel("vendor_slowpath", true, NULL).kind, LOCK_SPINNING);
	cr_assert_eq(lock_role_kernel(NULL, true, NULL).classes, LOCK_TEXT);
}

Test(locks, glibc_aliases_are_one_user_lock)
{
	static const char *const names[] = { "pthread_mutex_lock", "___pthread_mutex_lock",
					     "__GI___pthread_mutex_lock",
					     "pthread_mutex_lock@@GLIBC_2.2.5",
					     "pthread_mutex_lock@plt" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		cr_expect_eq(lock_role_user(names[i], NULL).classes, LOCK_USER, "%s", names[i]);
	cr_assert_eq(lock_role_user("pthread_mutex_init", NULL).classes, 0);
	cr_assert_eq(lock_role_user("mutex_lock", NULL).classes, 0);
}

Test(locks, cxx_wrappers_are_user_locks_mangled_or_not)
{
	static const char *const acquire[] = {
		"__gthread_mutex_lock",
		"_ZL20__gthread_mutex_lockP15pthread_mutex_t",
		"std::lock_guard<std::mutex>::lock_guard",
		"std::shared_mutex::lock_shared",
		"std::__1::mutex::lock@plt",
		"std::__1::unique_lock<std::__1::mutex>::unique_lock[abi:v15]",
	};
	static const char *const release[] = {
		"_ZNSt5mutex6unlockEv",
		"std::unique_lock<std::mutex>::~unique_lock",
		"std::__glibcxx_rwlock_unlock",
	};
	static const char *const neither[] = {
		"std::mutex::mutex",
		"std::mutex",
		"std::",
		"shop::mutex::lock",
		"std::weak_ptr<std::mutex>::lock",
		"std::unique_lock<my::lock>::swap",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(acquire); i++) {
		cr_expect_eq(lock_role_user(acquire[i], NULL).classes, LOCK_USER, "%s", acquire[i]);
		cr_expect_eq(lock_role_user(acquire[i], NULL).kind, LOCK_ACQUIRE, "%s", acquire[i]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(release); i++)
		cr_expect_eq(lock_role_user(release[i], NULL).kind, LOCK_RELEASE, "%s", release[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(neither); i++)
		cr_expect_eq(lock_role_user(neither[i], NULL).classes, 0, "%s", neither[i]);
}

Test(locks, a_pattern_covers_inlined_wrappers_and_a_guards_destructor_releases)
{
	g_autoptr(GRegex) extra = g_regex_new("^Guard::", 0, 0, NULL);

	cr_assert(lock_inline_wrapper("Guard::Guard", "guard.h", extra));
	cr_assert_not(lock_inline_wrapper("Guard::Guard", "guard.h", NULL));
	cr_assert_eq(lock_role_user("Guard::~Guard", extra).kind, LOCK_RELEASE);
}

Test(locks, pattern_matches_without_suffixes)
{
	g_autoptr(GRegex) extra = g_regex_new("^my_(un)?lock$", 0, 0, NULL);

	cr_assert_eq(lock_role_kernel("my_lock.isra.0", false, extra).classes, LOCK_EXTRA);
	cr_assert_eq(lock_role_user("my_unlock", extra).kind, LOCK_RELEASE);
	cr_assert_eq(lock_role_user("my_lock\xff", extra).classes, 0);
}

Test(locks, classes_are_parsed_or_refused)
{
	unsigned int classes;

	cr_assert(lock_classes_parse("spin, Sleep", &classes, NULL));
	cr_assert_eq(classes, LOCK_TEXT | LOCK_SPIN | LOCK_SLEEP);
	cr_assert_not(lock_classes_parse("spin,mutex", &classes, NULL));
	cr_assert_not(lock_classes_parse("", &classes, NULL));
}

Test(locks, inlined_wrappers_are_known_by_name_or_header)
{
	cr_assert(lock_inline_wrapper("spin_lock", NULL, NULL));
	cr_assert(lock_inline_wrapper("class_spinlock_constructor", "include/linux/spinlock.h",
				      NULL));
	cr_assert(lock_inline_wrapper("std::mutex::lock", "/usr/include/c++/12/bits/std_mutex.h",
				      NULL));
	cr_assert_not(lock_inline_wrapper("pick_file", "fs/file.c", NULL));
	cr_assert_not(
		lock_inline_wrapper("files_lookup_fd_locked", "include/linux/fdtable.h", NULL));
}

Test(locks, ranges_give_each_address_the_role_of_its_function)
{
	static const char text[] = "ffffffff81000000 T _text\n"
				   "ffffffff81000000 T alloc_fd\n"
				   "ffffffff81000110 T osq_lock\n"
				   "ffffffff81000520 T close_fd\n"
				   "ffffffff81000600 T __lock_text_start\n"
				   "ffffffff81000600 T vendor_lock\n"
				   "ffffffff81000640 T __lock_text_end\n"
				   "ffffffff81000640 T after\n"
				   "ffffffff81000700 T _etext\n";
	g_autoptr(Kallsyms) kallsyms = kallsyms_parse(text, strlen(text), NULL);
	g_autoptr(LockRanges) ranges = lock_ranges_create(kallsyms, NULL);

	for (uint64_t offset = 0; offset < 0x800; offset++) {
		unsigned int want = offset >= 0x110 && offset < 0x520	? LOCK_SLEEP
				    : offset >= 0x600 && offset < 0x640 ? LOCK_TEXT
									: 0;

		if (lock_ranges_role(ranges, kallsyms->text + offset).classes != want)
			cr_assert_fail("at %#lx", offset);
	}
}
