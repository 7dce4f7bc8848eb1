/* Live tasks, as /proc shows them. Any of them may be gone a moment later. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "symbols/error.h"

struct task_stat {
	pid_t id, parent;
	bool exited;	     /* this thread has; the rest of its process may live on */
	int threads;	     /* in its process, counting a leader that has exited */
	uint64_t start_time; /* tells a task from a later one with the same id */
};

/** False if there is no thread or process @id. */
bool task_stat_read(pid_t id, struct task_stat *stat);

/** The process that thread @tid belongs to, or 0. */
pid_t task_process(pid_t tid);

/* Arrays of pid_t, which the caller releases. */
GArray *task_processes(void);
GArray *task_threads(pid_t pid);

/** Appends the ids in @text, one a line, to @ids. Those of other namespaces, shown as 0, are not.
 */
void task_ids_parse(const char *text, GArray *ids);

/** Fails if /proc is not mounted. */
bool proc_check(GError **error);

/** Fails also if it was mounted for another pid namespace, so that its ids are not lprof's. */
bool task_ids_check(GError **error);
