#include "unwind/code/flow/lock_api.h"

#include <fnmatch.h>
#include <string.h>

#include "symbols/kernel/locks.h"
#include "symbols/name.h"
#include "unwind/code/lock_flow.h"

#define SPIN "@(_raw|__raw|do_raw|rt|__rt)_"

/* Only names that the table of lock code knows get here. The first match counts. */
static const struct lock_api functions[] = {
	{ "rt_spin_lock_unlock", LOCK_TYPE_SPINLOCK },
	{ SPIN "spin_lock*", LOCK_TYPE_SPINLOCK, ACTION_TAKE },
	{ SPIN "spin_trylock*", LOCK_TYPE_SPINLOCK, ACTION_TRY },
	{ SPIN "spin_unlock*", LOCK_TYPE_SPINLOCK, ACTION_DROP },
	{ SPIN "read_lock*", LOCK_TYPE_RWLOCK, ACTION_TAKE, true },
	{ SPIN "read_trylock*", LOCK_TYPE_RWLOCK, ACTION_TRY, true },
	{ SPIN "write_lock*", LOCK_TYPE_RWLOCK, ACTION_TAKE },
	{ SPIN "write_trylock*", LOCK_TYPE_RWLOCK, ACTION_TRY },
	{ SPIN "@(read|write)_unlock*", LOCK_TYPE_RWLOCK, ACTION_DROP },
	{ "resilient_*", LOCK_TYPE_SPINLOCK },
	{ "*queued_spin_lock_slowpath", LOCK_TYPE_SPINLOCK, ACTION_TAKE },
	{ "*queued_spin_unlock", LOCK_TYPE_SPINLOCK, ACTION_DROP },
	{ "*queued_spin_unlock_*", LOCK_TYPE_SPINLOCK },
	{ "queued_read_lock_slowpath", LOCK_TYPE_RWLOCK, ACTION_TAKE, true },
	{ "queued_write_lock_slowpath", LOCK_TYPE_RWLOCK, ACTION_TAKE },
	{ "rtlock_*", LOCK_TYPE_SPINLOCK },

	{ "?(_)mutex_lock?(_io)?(_nested|_nest_lock)", LOCK_TYPE_MUTEX, ACTION_TAKE },
	{ "?(_)mutex_lock_@(interruptible|killable)*", LOCK_TYPE_MUTEX, ACTION_TAKE_OR_FAIL },
	{ "ww_mutex_lock*", LOCK_TYPE_MUTEX, ACTION_TAKE_OR_FAIL },
	{ "?(_|ww_)mutex_trylock*", LOCK_TYPE_MUTEX, ACTION_TRY },
	{ "?(ww_)mutex_unlock", LOCK_TYPE_MUTEX, ACTION_DROP },
	{ "__?(ww_)mutex_@(lock|unlock|trylock)*", LOCK_TYPE_MUTEX },
	{ "mutex_@(spin_on_owner|optimistic_spin)", LOCK_TYPE_MUTEX },

	{ "down_read?(_nested|_non_owner)", LOCK_TYPE_RWSEM, ACTION_TAKE, true },
	{ "down_read_trylock", LOCK_TYPE_RWSEM, ACTION_TRY, true },
	{ "down_read_*", LOCK_TYPE_RWSEM, ACTION_TAKE_OR_FAIL, true },
	{ "?(_)down_write?(_nested|_nest_lock)", LOCK_TYPE_RWSEM, ACTION_TAKE },
	{ "down_write_trylock", LOCK_TYPE_RWSEM, ACTION_TRY },
	{ "down_write_*", LOCK_TYPE_RWSEM, ACTION_TAKE_OR_FAIL },
	{ "up_@(read|write)*", LOCK_TYPE_RWSEM, ACTION_DROP },
	{ "?(__)@(down_read|down_write|up_read|up_write|downgrade_write)*", LOCK_TYPE_RWSEM },
	{ "rwsem_@(down_*|spin_on_owner|optimistic_spin|wake)", LOCK_TYPE_RWSEM },

	{ "rt_mutex_lock?(_nested)", LOCK_TYPE_RT_MUTEX, ACTION_TAKE },
	{ "rt_mutex_lock_*", LOCK_TYPE_RT_MUTEX, ACTION_TAKE_OR_FAIL },
	{ "rt_mutex_trylock", LOCK_TYPE_RT_MUTEX, ACTION_TRY },
	{ "rt_mutex_unlock", LOCK_TYPE_RT_MUTEX, ACTION_DROP },
	/* PREEMPT_RT builds every sleeping lock on these. */
	{ "?(__)@(rt_mutex_@(slow*|futex_*|*_proxy_lock)|rwbase_*)", LOCK_TYPE_UNKNOWN },

	{ "percpu_down_write", LOCK_TYPE_PERCPU_RWSEM, ACTION_TAKE },
	{ "percpu_up_write", LOCK_TYPE_PERCPU_RWSEM, ACTION_DROP },
	{ "?(__)percpu_*", LOCK_TYPE_PERCPU_RWSEM },
	{ "*(_)@(up|down?(_interruptible|_killable|_timeout|_trylock|_common))",
	  LOCK_TYPE_SEMAPHORE },
};

static const struct lock_api *find_by_stem(const char *name)
{
	g_autofree char *stem = NULL;

	if (!(lock_role_kernel(name, false, NULL).classes & (LOCK_SPIN | LOCK_SLEEP)))
		return NULL;
	stem = g_strndup(name, name_stem_length(name));
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		if (!fnmatch(functions[i].pattern, stem, FNM_EXTMATCH))
			return &functions[i];
	}
	return NULL;
}

const struct lock_api *lock_api_find(const char *name)
{
	/* These clones may take other arguments. */
	return strstr(name, ".isra") || strstr(name, ".part") ? NULL : find_by_stem(name);
}

enum lock_type lock_type_of_function(const char *name)
{
	const struct lock_api *api = name ? find_by_stem(name) : NULL;

	return api ? api->type : LOCK_TYPE_UNKNOWN;
}
