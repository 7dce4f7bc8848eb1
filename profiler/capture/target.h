/* What to watch. It means the same for sampling, tracepoints and ftrace. */
#pragma once

#include "profiler/capture/cgroup.h"
#include "profiler/capture/cpus.h"

enum target_kind {
	TARGET_COMMAND, /* the command, from its exec on */
	TARGET_TASKS,	/* -p and -t */
	TARGET_CGROUPS, /* -G */
	TARGET_SYSTEM,	/* -a, -C alone, or no target and no command */
};

/* Which of the tasks that a task starts belong to the target too. */
enum follow {
	FOLLOW_NOTHING, /* -t */
	FOLLOW_THREADS, /* --no-inherit */
	FOLLOW_ALL,
};

struct task {
	pid_t pid, tid;
	enum follow follow;
	bool descendant; /* of a named process, and not named itself */
};

/* Starts zeroed. Owns all but the command. */
typedef struct target {
	/* What was asked for; an array is NULL if its option was not given. */
	GArray *pids, *tids; /* pid_t */
	GArray *cpu_list;    /* int */
	GPtrArray *cgroup_names;
	bool all;
	bool no_inherit;
	char **command; /* or NULL. Unless it is the target, it only sets the duration. */

	/* Set by target_check(). */
	GArray *cpus;	    /* int: @cpu_list, or all that are online */
	GPtrArray *cgroups; /* struct cgroup; none lies inside another */
	GHashTable *known;  /* private */
} Target;

void target_clear(struct target *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

enum target_kind target_kind(const struct target *target);
/** Whether any target option or a command was given. */
bool target_given(const struct target *target);

/** Fails on an unknown task, cgroup or CPU. Call it before anything starts, and before these. */
bool target_check(struct target *target, GError **error);

/**
 * The live tasks (struct task) of a TARGET_TASKS, each once: the named threads, and all threads of
 * the named processes and their descendants. A descendant that one call has found stays in the
 * target when it is orphaned. lprof and its own command are left out. The caller releases it.
 */
GArray *target_tasks(struct target *target);

/**
 * Whether the named tasks, and every descendant that target_tasks() has found, have exited. Never
 * true for another kind than TARGET_TASKS. Cheap enough to call many times a second.
 */
bool target_exited(struct target *target);

/** Whether @cpu is to be sampled. Unless CPUs were named, so is one that comes online later. */
static inline bool target_has_cpu(const struct target *target, int cpu)
{
	return !target->cpu_list || cpus_contain(target->cpus, cpu);
}
