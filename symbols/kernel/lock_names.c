#include "symbols/kernel/lock_names.h"

#include <string.h>

#define NAME_MAX_LENGTH 63

#define RAW "_{,_}raw_{,q}{spin,read,write}_"

/*
 * Whole names, with braces as in the shell. There are no wildcards, because a function that only
 * uses a lock often has "lock" in its name. The names are those of Linux 3.10 to 7.x.
 */
/* clang-format off */
static const struct lock_names {
	struct lock_role role;
	const char *names;
} table[] = {
	/* Spinlocks. The slow paths are outside the lock section before 6.1. */
	{ { LOCK_SPIN, LOCK_SPINNING },
	  "{,native_,pv_,__pv_,resilient_,compat_,__cna_}queued_spin_lock_slowpath "
	  "queue{,d}_{read,write}_lock_slowpath resilient_tas_spin_lock virt_spin_lock "
	  "pv_{wait_node,wait_head_or_lock,hybrid_queued_unfair_trylock} "
	  "rtlock_slowlock{,_locked} rt_spin_lock_slowlock{,_locked} __spin_lock_debug "
	  /* x86 before queued locks */
	  "__{read,write}_lock_failed {,__raw_callee_save_}{kvm,xen}_lock_spinning "
	  "xen_spin_lock_slow "
	  /* powerpc */
	  "{__,splpar_}{spin,rw}_yield queued_spin_lock_mcs_queue try_to_steal_lock yield_to_prev "
	  "{yield,__yield,yield_head}_to_locked_owner "
	  /* s390 */
	  "arch_spin_lock_{wait,wait_flags,queued,classic} arch_spin_relax "
	  "{arch,_raw}_{read,write}_lock_wait{,_flags}" },
	{ { LOCK_SPIN, LOCK_ACQUIRE },
	  RAW "{lock,trylock}{,_bh,_irq,_irqsave,_irq_disable,_nested,_irqsave_nested,_nest_lock} "
	  "do_raw_{spin,read,write}_{lock,trylock} queued_{spin,read,write}_{lock,trylock} "
	  "pv_{hash,kick_node} {,__}rt_{spin,read,write}_{lock,trylock}{,_bh,_nested,_nest_lock} "
	  "rt_spin_lock_unlock rtlock_lock {,__}ticket_spin_{lock,trylock} "
	  "default_spin_lock_flags xen_spin_{lock,lock_flags,trylock} arch_spin_trylock_retry" },
	{ { LOCK_SPIN, LOCK_RELEASE },
	  RAW "unlock{,_bh} do_raw_{spin,read,write}_unlock rt_{spin,read,write}_unlock "
	  "{,__raw_callee_save_}{,__}{pv,native}_queued_spin_unlock{,_slowpath,_traced} "
	  "queued_{spin,read,write}_unlock pv_unhash .slowpath rt_spin_lock_slowunlock "
	  "{,__}ticket_spin_unlock __ticket_unlock_slowpath {kvm,xen}_unlock_kick "
	  "xen_spin_unlock{,_slow}" },
	{ { LOCK_SPIN, LOCK_RELEASE, true }, RAW "unlock_irq{,restore,_enable}" },

	/* Sleeping locks. Whoever is on a CPU in one of their slow paths is spinning. */
	{ { LOCK_SLEEP, LOCK_SPINNING },
	  "osq_{lock,wait_next} {mspin,mcs_spin}_lock {mutex,rwsem,rtmutex}_spin_on_owner "
	  "{mutex,rwsem}_{optimistic_spin,can_spin_on_owner} "
	  "__{,ww_}mutex_lock{,_common} __{,ww_}mutex_lock{,_interruptible,_killable}_slowpath "
	  "rwsem_down_{read,write}_slowpath __rwbase_read_lock "
	  "{,__,call_}rwsem_down_{read_,write_,}failed{,_killable,_common} "
	  "{,__}rt_mutex_slowlock{,_locked,_block} __percpu_down_read percpu_rwsem_wait "
	  "__down{,_interruptible,_killable,_timeout} {__,___}down_common" },
	{ { LOCK_SLEEP, LOCK_ACQUIRE },
	  "{,_,__}{,ww_,rt_,ww_rt_}mutex_lock{,_interruptible,_killable,_io}{,_nested,_slowpath} "
	  "{,_,__}{,ww_,rt_}mutex_{lock_common,lock_nest_lock,trylock,trylock_nest_lock} "
	  "__mutex_{trylock_common,trylock_fast,trylock_slowpath,add_waiter,remove_waiter} "
	  "__ww_mutex_{add_waiter,check_waiters,check_kill,die,wound} "
	  "{osq,mspin,mcs_spin}_unlock "
	  "{,__}down_{read,write}{,_interruptible,_killable,_trylock}{,_nested} "
	  "__down_{read,write}_common _down_write_nest_lock down_read_non_owner "
	  "rwsem_{read_trylock,write_trylock,try_write_lock,try_write_lock_unqueued} "
	  "{,__}rwbase_{read,write}_{lock,trylock} {,__}rt_mutex_{slowtrylock,futex_trylock} "
	  "{,__}rt_mutex_{start,wait,cleanup,finish}_proxy_lock {,__}try_to_take_rt_mutex "
	  "task_blocks_on_rt_mutex remove_waiter "
	  "rt_mutex_{adjust_prio_chain,setprio,handle_deadlock,schedule,pre_schedule,post_schedule} "
	  "{,__}percpu_down_{read,read_trylock,write} __percpu_rwsem_trylock "
	  "{,__}down{,_interruptible,_killable,_timeout,_trylock}" },
	{ { LOCK_SLEEP, LOCK_RELEASE },
	  "{,__}{,ww_,rt_}mutex_unlock{,_slowpath} __mutex_{handoff,unlock_common_slowpath} "
	  "{,__}up{,_read,_write} up_read_non_owner {,__}downgrade_write "
	  "{,call_}rwsem_{wake,downgrade_wake} {,__}rwsem_{mark,do}_wake "
	  "{,__}rwbase_{read,write}_unlock {,__}rt_mutex_{slowunlock,futex_unlock,postunlock} "
	  "{,mark_}wakeup_next_waiter percpu_up_{read,write} __percpu_up_read" },

	/*
	 * Functions that only take a lock for someone else. These two rows stand for the table that
	 * trimmed the first release's recordings, so they never change.
	 */
	{ { LOCK_WRAPPER | NAME_FIRST_WRAPPER, LOCK_ACQUIRE },
	  "{,_}raw_spin_rq_{lock,lock_nested,lock_irqsave,trylock} {,_,__,___}task_rq_lock "
	  "double_{rq_lock,lock_balance} "
	  "lockref_{get,get_not_dead,get_not_zero,get_or_lock,mark_dead} "
	  "lockref_put_{not_zero,or_lock,return} {,_}atomic_dec_and_{,raw_,mutex_}lock{,_irqsave} "
	  "refcount_dec_and_{,mutex_,rtnl_}lock{,_irqsave} "
	  "{folio_lruvec_lock,lock_page_lruvec,lruvec_lock}{,_irq,_irqsave} "
	  "{,__}pte_offset_map_lock lock_{timer,hrtimer}_base futex_q_lock queue_lock "
	  "{,__}lock_task_sighand {,__}bpf_{,res_}spin_lock{,_irqsave} "
	  "mmap_{read,write}_{lock,lock_killable,lock_nested,trylock} pipe_{lock,double_lock} "
	  "rtnl_{lock,lock_killable,trylock} cpus_{read,write}_lock lock_sock_nested "
	  "{,raw_}spin_lock_irqsave_{check,sdp,ssp}_contention" },
	{ { LOCK_WRAPPER | NAME_FIRST_WRAPPER, LOCK_RELEASE },
	  "raw_spin_rq_unlock {,__}task_rq_unlock double_rq_unlock futex_q_unlock queue_unlock "
	  "{,__}bpf_{,res_}spin_unlock{,_irqrestore} mmap_{read,write}_unlock pipe_unlock "
	  "cpus_{read,write}_unlock" },
	/* Listed since. Each recording names the wrappers that its recorder knew. */
	{ { LOCK_WRAPPER, LOCK_ACQUIRE },
	  "__{cgroup,css}_rstat_lock _{cgroup,css}_rstat_cpu_lock xfs_ilock{,_nowait} "
	  "{,__}btrfs_tree_{,read_}lock{,_nested} btrfs_try_tree_{read,write}_lock "
	  "nf_conntrack_{lock,double_lock} os_acquire_{spinlock,mutex,rwlock_read,rwlock_write} "
	  "lg_{local_lock,local_lock_cpu,global_lock,double_lock}" },
	{ { LOCK_WRAPPER, LOCK_RELEASE },
	  "__{cgroup,css}_rstat_unlock _{cgroup,css}_rstat_cpu_unlock xfs_iunlock "
	  "btrfs_tree_{,read_}unlock nf_conntrack_double_unlock "
	  "os_release_{spinlock,mutex,rwlock_read,rwlock_write} "
	  "lg_{local_unlock,local_unlock_cpu,global_unlock,double_unlock}" },
	/* From scripts/find-lock-wrappers: those that a busy machine may call often. */
	{ { LOCK_WRAPPER, LOCK_ACQUIRE },
	  "compact_lock_irqsave double_pt_lock hugetlb_vma_{lock_read,lock_write,trylock_write} "
	  "filemap_invalidate_lock_two lock_rename{,_child} lock_two_{directories,nondirectories} "
	  "lock_for_kill super_trylock_shared btrfs_inode_lock fuse_lock_inode rgrp_lock_local "
	  "ext4_double_down_write_data_sem xfs_dqlock2 reiserfs_write_lock{,_nested} "
	  "{,nested_}down_write_ref_node ksmbd_conn_lock dm_bufio_lock drm_gem_lock "
	  "{genl,nfnl,ovs,devl}_lock devl_trylock htab_lock_bucket perf_lock_task_context "
	  "cgroup_attach_lock cpuset_{lock,callback_lock_irq} timer_lock_remote_bases "
	  "lock_vector_lock irq_lock_sparse msi_lock_descs jump_label_lock cpu_maps_update_begin "
	  "tty_{lock,lock_slave,buffer_lock_exclusive} console_list_lock "
	  "clk_{enable,prepare}_lock regmap_lock_{mutex,spinlock,raw_spinlock} "
	  "acpi_os_acquire_lock i2c_adapter_{lock,trylock}_bus audit_ctl_lock mlx5_ib_lock_cqs "
	  "dmz_lock_{map,metadata,flush} nd_region_acquire_lane" },
	{ { LOCK_WRAPPER, LOCK_RELEASE },
	  "double_pt_unlock hugetlb_vma_unlock_{read,write} filemap_invalidate_unlock_two "
	  "unlock_{rename,two_nondirectories} btrfs_inode_unlock fuse_unlock_inode "
	  "rgrp_unlock_local ext4_double_up_write_data_sem xfs_iunlock2_{io_mmap,remapping} "
	  "reiserfs_write_unlock{,_nested} ksmbd_conn_unlock dm_bufio_unlock drm_gem_unlock "
	  "{genl,nfnl,ovs,devl}_unlock perf_ctx_unlock cgroup_attach_unlock "
	  "cpuset_{unlock,callback_unlock_irq} timer_unlock_remote_bases unlock_vector_lock "
	  "irq_unlock_sparse msi_unlock_descs jump_label_unlock cpu_maps_update_done "
	  "console_list_unlock clk_{enable,prepare}_unlock acpi_os_release_lock "
	  "regmap_unlock_{mutex,spinlock,raw_spinlock} i2c_adapter_unlock_bus audit_ctl_unlock "
	  "mlx5_ib_unlock_cqs dmz_unlock_{map,metadata,flush} nd_region_release_lane" },
	{ { NAME_INLINE },
	  "{,raw_,arch_,bit_}{spin,read,write}_{lock,trylock,unlock}"
	  "{,_bh,_irq,_irqsave,_irqrestore,_nested} "
	  "write_seq{lock,unlock}{,_bh,_irq} read_seq{lock,unlock}_excl{,_bh,_irq} "
	  "{task,rq,inode,hlist_bl,pmd,pud}_{lock,unlock}{,_irq,_irqsave,_irqrestore} "
	  "inode_{lock,unlock}_{shared,nested} raw_spin_rq_{lock,unlock}_irq{,restore} "
	  "{i_mmap,anon_vma}_{lock,unlock}_{read,write} lock_sock __netif_tx_{lock,unlock}{,_bh} "
	  "__pipe_{lock,unlock} unlock_page_lruvec{,_irq,_irqrestore}" },

	/* What lock code calls: waking, preemption, paravirtual waits, debugging and tracing. */
	{ { LOCK_HELPER },
	  "try_to_wake_up wake_up_{q,process,state} wake_q_add{,_safe} {,__}put_task_struct "
	  "{,__}migrate_{disable,enable} __rcu_read_{lock,unlock} rcu_read_unlock_strict "
	  "preempt_count_{add,sub} __local_bh_{disable,enable}_ip in_lock_functions "
	  "kvm_{wait,kick_cpu} {,pv_}native_{safe_halt,halt} xen_qlock_{wait,kick} "
	  "hv_qlock_{wait,kick} {,__raw_callee_save_}{__kvm,__native,xen,hv}_vcpu_is_preempted "
	  "{,__raw_callee_save_}xen_vcpu_stolen xen_send_IPI_one notify_remote_via_irq "
	  "xen_hypercall_{event_channel_op,hvm,pv,amd,intel} hv_send_ipi{,_one} __send_ipi_one "
	  "smp_yield_cpu plpar_hcall_norets{,_notrace} arch_local_irq_{restore,save} "
	  "xen_{save_fl,restore_fl,irq_disable,irq_enable}{,_direct} "
	  "{__,}local_bh_{disable,enable} local_bh_enable_ip {add,sub}_preempt_count "
	  "{,__}delay delay_{tsc,loop,halt,mwaitx} "
	  "{,pv_}native_{save_fl,restore_fl,irq_disable,irq_enable} "
	  "{,__}lock_{acquire,release,acquired,contended,is_held_type} validate_chain mark_lock "
	  "mark_held_locks check_{prev_add,chain_key,flags} register_lock_class "
	  "look_up_lock_class match_held_lock find_held_lock hlock_class "
	  "lockdep_{hardirqs,softirqs}_{on,off,on_prepare} trace_hardirqs_{on,off} "
	  "trace_preempt_{on,off} debug_smp_processor_id check_preemption_disabled "
	  "debug_lockdep_rcu_enabled rcu_is_watching "
	  "debug_{,rt_}mutex_{lock_common,add_waiter,remove_waiter,wake_waiter,free_waiter,unlock} "
	  "{,__,___}might_{sleep,resched} "
	  "{__traceiter,__probestub,trace,__do_trace,perf_trace,__bpf_trace,trace_event_raw_event}_"
	  "{contention_begin,contention_end,contended_release,lock_acquire,lock_release,"
	  "lock_acquired,lock_contended} bpf_trace_run{1,2}" },

	/* glibc's names, without their leading underscores. */
	{ { LOCK_USER, LOCK_SPINNING }, "pthread_spin_lock" },
	{ { LOCK_USER, LOCK_ACQUIRE },
	  "pthread_mutex_{lock,trylock,timedlock,clocklock}{,64,_full,_common} "
	  "pthread_rwlock_{,try,timed,clock}{rd,wr}lock{,64,_full,_full64} "
	  "pthread_spin_trylock mtx_{lock,trylock,timedlock}" },
	{ { LOCK_USER, LOCK_RELEASE },
	  "pthread_mutex_unlock{,_full,_usercnt} pthread_rwlock_{,rd,wr}unlock "
	  "pthread_spin_unlock mtx_unlock" },
	/* What they call. In a static program, no file says that this is the C library. */
	{ { LOCK_LIBC },
	  "lll_{lock_wait,lock_wake,unlock_wake}{,_private} lll_{clocklock,timedlock}_wait "
	  "lll_{lock,trylock,clocklock,unlock}_elision futex_{lock_pi,clocklock}64 "
	  "futex_abstimed_wait{,_common}{,64} clock_gettime{,64} timedwait{,_cp}" },
	/* libstdc++ and libc++ reach them through these, which -O0 does not inline. */
	{ { LOCK_USER, LOCK_ACQUIRE },
	  "gthread_{,recursive_}mutex_{lock,trylock,timedlock} "
	  "std::__glibcxx_rwlock_{,try,timed}{rd,wr}lock "
	  "std::__libcpp_{,recursive_}mutex_{lock,trylock}" },
	{ { LOCK_USER, LOCK_RELEASE },
	  "gthread_{,recursive_}mutex_unlock "
	  "std::__{glibcxx_rwlock,libcpp_mutex,libcpp_recursive_mutex}_unlock" },
	{ { NAME_CXX_CLASS },
	  "std::{,recursive_,shared_}{,timed_}mutex std::{unique,shared,scoped}_lock "
	  "std::lock_guard std::__{shared_mutex_pthread,shared_mutex_base,timed_mutex_impl}" },

	{ { LOCK_FUTEX },
	  "do_futex __{x64,ia32,arm64,riscv,s390x,se,do}_sys_futex{,_time32,_wait,_wake}" },

	/* What ends a lock part. See also families[]. */
	{ { LOCK_INTERRUPT | LOCK_BOUNDARY },
	  "{,xen_}asm_{common,spurious}_interrupt asm_fred_entrypoint_kernel end_repeat_nmi "
	  "el1{h,t}_64_{irq,fiq,sync,error} el1_{irq,sync,error}" },
	{ { LOCK_BOUNDARY },
	  "{,__,io_}schedule schedule_{preempt_disabled,rtlock,idle} __schedule_loop "
	  "{,io_}schedule_timeout schedule_hrtimeout{,_range,_range_clock} {,_,__}cond_resched "
	  "context_switch finish_task_switch {,_,__}switch{,_to,_to_asm} cpu_switch_to "
	  "{,__,____,call_}do_softirq do_softirq_own_stack {call,invoke}_softirq handle_softirqs "
	  "{,__}irq_{enter,exit}{,_rcu} {,__}do_{IRQ,irq} {,do_,default_do_}nmi "
	  "{,do_,__do_,async_,do_async_,trace_}page_fault "
	  /* x86 */
	  "{irq,spurious}_entries_start {error,paranoid}_{entry,exit} error_return sync_regs "
	  "interrupt_entry ret_from_intr retint_kernel restore_regs_and_{iret,return_to_kernel} "
	  "restore_{args,c_regs_and_iret} native_{iret,irq_return_iret} irq_return "
	  "asm_call_{,irq_,sysvec_}on_stack {xen_hvm,hyperv}_callback_vector hv_stimer0_callback_vector "
	  "xen_{,do_}hypervisor_callback "
	  /* arm, arm64, RISC-V, LoongArch */
	  "__{irq,dabt,pabt,fiq}_svc ret_to_kernel call_on_irq_stack gic_handle_irq vectors "
	  "do_interrupt_handler handle_riscv_irq {handle,do}_vint "
	  /* powerpc, s390 */
	  "{decrementer,hardware_interrupt,h_virt_irq,h_doorbell,doorbell_super}_common{,_virt} "
	  "{performance_monitor,data_access,data_access_slb}_common{,_virt} "
	  "{,__}replay_soft_interrupts {ext,io,mcck}_int_handler pgm_check_handler do_{ext,io}_irq" },
	{ { LOCK_NOBODY },
	  "__x86_return_{thunk,skl} {retbleed,its,call_depth,zen}_return_thunk "
	  "{retbleed,zen,entry}_untrain_ret __fentry__ {,_}mcount "
	  "{,__}{kasan,kcsan}_check_{read,write,range,access} check_memory_region{,_inline} "
	  "check_region_inline kcsan_setup_watchpoint check_kcov_mode write_comp_data" },
	{ { NAME_IDLE },
	  "{default,arch_cpu,cpu_do,do,poll,io,mwait,amd_e400,psw}_idle {default,cpuidle}_idle_call "
	  "cpu_idle{,_poll} cpuidle_enter{,_state,_s2idle} cpu_startup_entry "
	  "intel_idle{,_irq,_ibrs,_xstate,_s2idle} mwait_idle_with_hints "
	  "acpi_{idle_do_entry,idle_enter,idle_enter_bm,safe_halt,processor_ffh_cstate_enter} "
	  "{,pv_}native_safe_halt {tdx,xen}_safe_halt xen_hypercall_sched_op" },
};
/* clang-format on */

/* How the names of a family begin, after their leading underscores. */
static const struct family {
	const char *prefix;
	unsigned int classes;
} families[] = {
	{ "asm_sysvec_", LOCK_INTERRUPT | LOCK_BOUNDARY },
	{ "asm_exc_", LOCK_INTERRUPT | LOCK_BOUNDARY },
	{ "xen_asm_sysvec_", LOCK_INTERRUPT | LOCK_BOUNDARY },
	{ "xen_asm_exc_", LOCK_INTERRUPT | LOCK_BOUNDARY },
	{ "sysvec_", LOCK_BOUNDARY },
	{ "exc_", LOCK_BOUNDARY },
	{ "fred_", LOCK_BOUNDARY },
	{ "irqentry_", LOCK_BOUNDARY },
	{ "el1", LOCK_BOUNDARY },
	{ "preempt_schedule", LOCK_BOUNDARY },
	{ "x86_indirect_", LOCK_NOBODY },
	{ "s390_indirect_", LOCK_NOBODY },
	{ "srso_", LOCK_NOBODY },
	{ "SCT__", LOCK_NOBODY },
	{ "asan_", LOCK_NOBODY },
	{ "hwasan_", LOCK_NOBODY },
	{ "tsan_", LOCK_NOBODY },
	{ "msan_", LOCK_NOBODY },
	{ "sanitizer_cov_", LOCK_NOBODY },
};

/* One name can be in several rows. Their classes add up, and the first gives the kind. */
static void index_name(GHashTable *index, const char *name, struct lock_role role)
{
	struct lock_role *known = g_hash_table_lookup(index, name);

	if (known)
		known->classes |= role.classes;
	else
		g_hash_table_insert(index, g_strdup(name), g_memdup2(&role, sizeof(role)));
}

/* Indexes all that the first word of @pattern stands for, after the @length bytes of @name. */
static void index_pattern(GHashTable *index, char *name, size_t length, const char *pattern,
			  struct lock_role role)
{
	size_t plain = strcspn(pattern, "{ ");

	g_assert(length + plain <= NAME_MAX_LENGTH);
	memcpy(name + length, pattern, plain);
	length += plain;
	if (pattern[plain] != '{') {
		name[length] = '\0';
		index_name(index, name, role);
		return;
	}

	const char *close = strchr(pattern, '}');

	for (const char *choice = pattern + plain + 1; choice <= close;) {
		size_t size = strcspn(choice, ",}");

		g_assert(length + size <= NAME_MAX_LENGTH);
		memcpy(name + length, choice, size);
		index_pattern(index, name, length + size, close + 1, role);
		choice += size + 1;
	}
}

/* The table by name. It is built once, and never changes. */
static GHashTable *name_index(void)
{
	static GHashTable *index;

	if (g_once_init_enter(&index)) {
		GHashTable *built = g_hash_table_new(g_str_hash, g_str_equal);
		char name[NAME_MAX_LENGTH + 1];

		for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
			for (const char *word = table[i].names; *word; word += strspn(word, " ")) {
				index_pattern(built, name, 0, word, table[i].role);
				word += strcspn(word, " ");
			}
		}
		g_once_init_leave(&index, built);
	}
	return index;
}

struct lock_role lock_names_find(const char *name, size_t length)
{
	char stem[NAME_MAX_LENGTH + 1];
	struct lock_role role = { 0 };

	if (length > NAME_MAX_LENGTH)
		return role;
	memcpy(stem, name, length);
	stem[length] = '\0';

	const struct lock_role *found = g_hash_table_lookup(name_index(), stem);

	return found ? *found : role;
}

static bool ends_in(const char *name, size_t length, const char *suffix)
{
	return length >= strlen(suffix) &&
	       !memcmp(name + length - strlen(suffix), suffix, strlen(suffix));
}

unsigned int lock_names_family(const char *name, size_t length)
{
	const char *plain = name + strspn(name, "_");

	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		if (*plain == *families[i].prefix && g_str_has_prefix(plain, families[i].prefix))
			return families[i].classes;
	}
	/* Entry code on every architecture, and on x86 before 5.8 one for each vector. */
	if (ends_in(name, length, "_interrupt") || ends_in(name, length, "_exception"))
		return LOCK_BOUNDARY;
	return 0;
}

char *lock_names_list(unsigned int class)
{
	g_autoptr(GList) names =
		g_list_sort(g_hash_table_get_keys(name_index()), (GCompareFunc)strcmp);
	GString *list = g_string_new(NULL);

	for (const GList *name = names; name; name = name->next) {
		if (lock_names_find(name->data, strlen(name->data)).classes & class)
			g_string_append_printf(list, "%s%s", list->len ? " " : "",
					       (char *)name->data);
	}
	return g_string_free(list, false);
}
