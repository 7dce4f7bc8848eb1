/*
 * Some threads and those that they go on to create, followed through a recording of the whole
 * machine. The ids are the kernel's own, as in the fields of tracepoints.
 */
#pragma once

#include "profiler/capture/target.h"
#include "profiler/perfdata/records.h"

/* The recording must have this tracepoint. */
#define FAMILY_EVENT "task:task_newtask"

typedef struct task_family TaskFamily;

/** With @inverted, the family is all threads but those that are added, and theirs. */
struct task_family *task_family_create(bool inverted);
void task_family_destroy(struct task_family *family);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TaskFamily, task_family_destroy)

void task_family_add(struct task_family *family, pid_t tid, enum follow follow);
/** Takes a sample of FAMILY_EVENT. */
void task_family_grow(struct task_family *family, const struct sample *sample);
bool task_family_has(const struct task_family *family, pid_t tid);
