/* Keeps an ftrace buffer's two lists of pids in step with a target. */
#pragma once

#include "profiler/capture/target.h"
#include "profiler/capture/tracefs.h"

typedef struct ftrace_tasks FtraceTasks;

/**
 * Fills the lists of the buffer under @prefix, which must not be tracing yet. @command is the held
 * command's pid, if that is the target. The arguments must outlive the result.
 */
struct ftrace_tasks *ftrace_tasks_create(const struct tracefs *tracefs, const char *prefix,
					 struct target *target, pid_t command, bool include_self,
					 GError **error);
void ftrace_tasks_destroy(struct ftrace_tasks *tasks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FtraceTasks, ftrace_tasks_destroy)

/** While tracing: adds the tasks that the kernel does not follow itself, and drops any that left.
 */
bool ftrace_tasks_update(struct ftrace_tasks *tasks, GPtrArray *notes, GError **error);

/** Whether the named tasks and all that they started have exited. */
bool ftrace_tasks_exited(struct ftrace_tasks *tasks);
