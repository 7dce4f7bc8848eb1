/*
 * Some threads and those that they go on to create, followed through a recording of the whole
 * machine. The ids are the kernel's own, as in the fields of tracepoints.
 */
#pragma once

#include "profiler/capture/target.h"
#include "profiler/perfdata/records.h"

/* The tracepoints that the recording must have; the last is NULL. */
extern const char *const task_family_events[];

typedef struct task_family TaskFamily;

/** With @inverted, the family is all threads but those that are added, and theirs. */
struct task_family *task_family_create(bool inverted);
void task_family_destroy(struct task_family *family);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TaskFamily, task_family_destroy)

void task_family_add(struct task_family *family, pid_t tid, enum follow follow);
/** The same for one thread, from when it next executes a program. */
void task_family_add_at_exec(struct task_family *family, pid_t tid, enum follow follow);

/** Call with the recording's header, and then task_family_follow() with each of its samples. */
void task_family_bind(struct task_family *family, const struct header *header);
void task_family_follow(struct task_family *family, const struct sample *sample);
bool task_family_has(const struct task_family *family, pid_t tid);
