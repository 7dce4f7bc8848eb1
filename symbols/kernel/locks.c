#include "symbols/kernel/locks.h"

#include <string.h>

#include "symbols/error.h"
#include "symbols/name.h"

/* Classes that only this file sees. */
enum {
	NAME_IDLE = 1 << 12,
	NAME_INLINE = 1 << 13,	  /* a wrapper that exists only inlined */
	NAME_CXX_CLASS = 1 << 14, /* its members with "lock" in their names are user locks */
	NAME_UNSEEN = NAME_IDLE | NAME_INLINE | NAME_CXX_CLASS,
};

#define NAME_MAX_LENGTH 63

#define RAW "_{,_}raw_{spin,read,write}_"

/*
 * Whole names, with braces as in the shell. There are no wildcards, because a function that only
 * uses a lock often has "lock" in its name. The names are those of Linux 5.10 to 7.x.
 */
/* clang-format off */
static const struct lock_names {
	struct lock_role role;
	const char *names;
} table[] = {
	/* Spinlocks. The slow paths are outside the lock section before 6.1. */
	{ { LOCK_SPIN, LOCK_SPINNING },
	  "{,native_,pv_,__pv_,resilient_,compat_}queued_spin_lock_slowpath "
	  "queued_{read,write}_lock_slowpath resilient_tas_spin_lock virt_spin_lock "
	  "pv_{wait_node,wait_head_or_lock,hybrid_queued_unfair_trylock} "
	  "rtlock_slowlock{,_locked}" },
	{ { LOCK_SPIN, LOCK_ACQUIRE },
	  RAW "{lock,trylock}{,_bh,_irq,_irqsave,_irq_disable,_nested,_irqsave_nested,_nest_lock} "
	  "do_raw_{spin,read,write}_{lock,trylock} queued_{spin,read,write}_{lock,trylock} "
	  "pv_{hash,kick_node} {,__}rt_{spin,read,write}_{lock,trylock}{,_bh,_nested,_nest_lock} "
	  "rt_spin_lock_unlock rtlock_lock" },
	{ { LOCK_SPIN, LOCK_RELEASE },
	  RAW "unlock{,_bh} do_raw_{spin,read,write}_unlock rt_{spin,read,write}_unlock "
	  "{,__raw_callee_save_}{,__}{pv,native}_queued_spin_unlock{,_slowpath,_traced} "
	  "queued_{spin,read,write}_unlock pv_unhash .slowpath" },
	{ { LOCK_SPIN, LOCK_RELEASE, true }, RAW "unlock_irq{,restore,_enable}" },

	/* Sleeping locks. Compilers inline rt_mutex's spinning into rt_mutex_slowlock_block(). */
	{ { LOCK_SLEEP, LOCK_SPINNING },
	  "osq_{lock,wait_next} {mutex,rwsem,rtmutex}_spin_on_owner {mutex,rwsem}_optimistic_spin "
	  "{mutex,rwsem}_can_spin_on_owner rt_mutex_slowlock_block" },
	{ { LOCK_SLEEP, LOCK_ACQUIRE },
	  "{,_,__}{,ww_,rt_,ww_rt_}mutex_lock{,_interruptible,_killable,_io}{,_nested,_slowpath} "
	  "{,_,__}{,ww_,rt_}mutex_{lock_common,lock_nest_lock,trylock,trylock_nest_lock} "
	  "__mutex_{trylock_common,trylock_fast,add_waiter,remove_waiter} "
	  "__ww_mutex_{add_waiter,check_waiters,check_kill,die,wound} osq_unlock "
	  "{,__}down_{read,write}{,_interruptible,_killable,_trylock}{,_nested} "
	  "__down_{read,write}_common _down_write_nest_lock down_read_non_owner "
	  "rwsem_down_{read,write}_slowpath rwsem_{read_trylock,write_trylock,try_write_lock} "
	  "{,__}rwbase_{read,write}_{lock,trylock} "
	  "{,__}rt_mutex_{slowlock,slowlock_locked,slowtrylock,futex_trylock} "
	  "{,__}rt_mutex_{start,wait,cleanup}_proxy_lock try_to_take_rt_mutex "
	  "task_blocks_on_rt_mutex remove_waiter "
	  "rt_mutex_{adjust_prio_chain,setprio,handle_deadlock,schedule,pre_schedule,post_schedule} "
	  "{,__}percpu_down_{read,read_trylock,write} __percpu_rwsem_trylock percpu_rwsem_wait "
	  "{,__}down{,_interruptible,_killable,_timeout,_trylock} {__,___}down_common" },
	{ { LOCK_SLEEP, LOCK_RELEASE },
	  "{,__}{,ww_,rt_}mutex_unlock{,_slowpath} __mutex_handoff {,__}up{,_read,_write} "
	  "up_read_non_owner {,__}downgrade_write rwsem_{wake,mark_wake,downgrade_wake} "
	  "{,__}rwbase_{read,write}_unlock {,__}rt_mutex_{slowunlock,futex_unlock,postunlock} "
	  "mark_wakeup_next_waiter percpu_up_write __percpu_up_read" },

	/* Functions that only take a lock for someone else. */
	{ { LOCK_WRAPPER, LOCK_ACQUIRE },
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
	{ { LOCK_WRAPPER, LOCK_RELEASE },
	  "raw_spin_rq_unlock {,__}task_rq_unlock double_rq_unlock futex_q_unlock queue_unlock "
	  "{,__}bpf_{,res_}spin_unlock{,_irqrestore} mmap_{read,write}_unlock pipe_unlock "
	  "cpus_{read,write}_unlock" },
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
	  "hv_qlock_{wait,kick} {,__raw_callee_save_}__{kvm,native}_vcpu_is_preempted "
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
	/* x86 has a function for each vector: see is_x86_interrupt_entry(). */
	{ { LOCK_INTERRUPT },
	  "{,xen_}asm_{common,spurious}_interrupt asm_fred_entrypoint_kernel end_repeat_nmi "
	  "el1{h,t}_64_{irq,fiq,sync,error} el1_{irq,sync,error}" },
	{ { NAME_IDLE },
	  "{default,arch_cpu,cpu_do,do,poll,io,mwait,amd_e400,psw}_idle {default,cpuidle}_idle_call "
	  "cpu_idle{,_poll} cpuidle_enter{,_state,_s2idle} cpu_startup_entry "
	  "intel_idle{,_irq,_ibrs,_xstate,_s2idle} mwait_idle_with_hints "
	  "acpi_{idle_do_entry,idle_enter,idle_enter_bm,safe_halt,processor_ffh_cstate_enter} "
	  "{,pv_}native_safe_halt {tdx,xen}_safe_halt xen_hypercall_sched_op" },
};
/* clang-format on */

/* One name can be in several rows, whose classes add up. */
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

static struct lock_role look_up(const char *name, size_t length)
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

static bool is_x86_interrupt_entry(const char *name)
{
	if (name[0] == 'x' && g_str_has_prefix(name, "xen_"))
		name += strlen("xen_");
	return name[0] == 'a' &&
	       (g_str_has_prefix(name, "asm_sysvec_") || g_str_has_prefix(name, "asm_exc_"));
}

/* A guard's destructor releases too. */
static bool name_says_release(const char *name)
{
	return strstr(name, "unlock") || strstr(name, "::~");
}

/* Adds a class that comes from outside the table. The name must then tell the kind. */
static void add_class(struct lock_role *role, unsigned int class, const char *name)
{
	if (!(role->classes & (LOCK_KERNEL_CLASSES | LOCK_USER))) {
		if (name_says_release(name))
			role->kind = LOCK_RELEASE;
		else if (class == LOCK_TEXT && strstr(name, "slowpath"))
			role->kind = LOCK_SPINNING;
	}
	role->classes |= class;
}

static void add_extra(struct lock_role *role, const char *name, const GRegex *extra)
{
	if (!extra || !*name)
		return;

	g_autofree char *valid = g_utf8_make_valid(name, -1);
	g_autofree char *stem = g_strndup(valid, name_stem_length(valid));

	if (g_regex_match(extra, valid, 0, NULL) || g_regex_match(extra, stem, 0, NULL))
		add_class(role, LOCK_EXTRA, name);
}

struct lock_role lock_role_kernel(const char *name, bool in_text, const GRegex *extra)
{
	name = name ?: "";

	struct lock_role role = look_up(name, name_stem_length(name));

	if (role.classes & (LOCK_USER | LOCK_LIBC))
		role = (struct lock_role){ 0 };
	role.classes &= ~NAME_UNSEEN;
	if (is_x86_interrupt_entry(name))
		role.classes |= LOCK_INTERRUPT;
	if (in_text)
		add_class(&role, LOCK_TEXT, name);
	add_extra(&role, name, extra);
	return role;
}

/* One function is pthread_mutex_lock@@GLIBC_2.2.5 and __GI___pthread_mutex_lock. */
static struct lock_role c_role(const char *name)
{
	const char *plain = g_str_has_prefix(name, "__GI_") ? name + strlen("__GI_") : name;

	plain += strspn(plain, "_");
	return look_up(plain, MIN(name_stem_length(plain), strcspn(plain, "@")));
}

/* @name follows "std::", and goes on with template arguments, an ABI tag or a member. */
static struct lock_role std_role(const char *name)
{
	/* libc++ keeps everything in an inline namespace. */
	if (g_str_has_prefix(name, "__1::"))
		name += strlen("__1::");

	g_autofree char *key = g_strdup_printf("std::%.*s", (int)strcspn(name, "<[:@."), name);
	struct lock_role role = look_up(key, strlen(key));
	g_autofree char *untagged =
		g_strndup(name, (g_strrstr(name, "[abi:") ?: strchr(name, 0)) - name);
	const char *member = g_strrstr(untagged, "::");

	if (role.classes & NAME_CXX_CLASS && member && strstr(member, "lock"))
		return (struct lock_role){ LOCK_USER, name_says_release(member) ? LOCK_RELEASE
										: LOCK_ACQUIRE };
	return role;
}

struct lock_role lock_role_user(const char *name, const GRegex *extra)
{
	name = name ?: "";

	g_autofree char *demangled = name_demangle(name);
	const char *plain = demangled ?: name;
	struct lock_role role = g_str_has_prefix(plain, "std::") ? std_role(plain + strlen("std::"))
								 : c_role(plain);

	if (!(role.classes & (LOCK_USER | LOCK_LIBC)))
		role = (struct lock_role){ 0 };
	add_extra(&role, name, extra);
	return role;
}

bool lock_classes_parse(const char *list, unsigned int *ret, GError **error)
{
	static const struct {
		const char *name;
		unsigned int classes;
	} classes[] = {
		{ "text", LOCK_TEXT },	 { "spin", LOCK_TEXT | LOCK_SPIN },
		{ "sleep", LOCK_SLEEP }, { "wrapper", LOCK_WRAPPER },
		{ "user", LOCK_USER },	 { "all", LOCK_KERNEL_CLASSES | LOCK_USER },
	};
	g_auto(GStrv) words = g_strsplit(*list ? list : " ", ",", 0);

	*ret = 0;
	for (char **word = words; *word; word++) {
		size_t i = 0;

		g_strstrip(*word);
		while (i < G_N_ELEMENTS(classes) && g_ascii_strcasecmp(*word, classes[i].name))
			i++;
		if (i == G_N_ELEMENTS(classes))
			return fail_usage(error,
					  "'%s' is not a lock class; --locks takes text, spin, "
					  "sleep, wrapper, user or all",
					  *word);
		*ret |= classes[i].classes;
	}
	return true;
}

bool function_is_idle(const char *name)
{
	return name && look_up(name, name_stem_length(name)).classes & NAME_IDLE;
}

/* Headers of the kernel and of libstdc++ that hold nothing but locking, guards included. */
static bool is_lock_header(const char *file)
{
	static const char *const headers[] = {
		"/linux/spinlock.h",	 "/linux/spinlock_api_smp.h",
		"/linux/spinlock_rt.h",	 "/linux/rwlock.h",
		"/linux/rwlock_rt.h",	 "/linux/rwlock_api_smp.h",
		"/linux/bit_spinlock.h", "/linux/local_lock_internal.h",
		"/linux/local_lock.h",	 "/linux/mutex.h",
		"/linux/rwsem.h",	 "/linux/percpu-rwsem.h",
		"/linux/mmap_lock.h",	 "/linux/seqlock.h",
		"/qspinlock.h",		 "/qrwlock.h",
		"/bits/std_mutex.h",	 "/bits/unique_lock.h",
		"/shared_mutex",	 "/mutex",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
		if (g_str_has_suffix(file, headers[i]))
			return true;
	}
	return false;
}

bool lock_inline_wrapper(const char *function, const char *file, const GRegex *extra)
{
	if (file && is_lock_header(file))
		return true;
	if (lock_role_user(function, extra).classes & (LOCK_USER | LOCK_EXTRA))
		return true;
	return function && look_up(function, name_stem_length(function)).classes &
				   (LOCK_KERNEL_CLASSES | NAME_INLINE);
}
