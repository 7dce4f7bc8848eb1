/* The threads and processes of a recording, as they stand at the record being read. */
#pragma once

#include "profiler/model/maps.h"

struct process {
	int32_t pid;
	unsigned int threads;
	struct maps *maps;
};

struct thread {
	int32_t tid;
	bool exited;
	const char *comm; /* interned; NULL if no record gave one */
	struct process *process;
};

struct tasks;

struct tasks *tasks_create(void);
void tasks_destroy(struct tasks *tasks);

/** Makes the thread if no record has. It is valid until the next call on @tasks. */
struct thread *tasks_get(struct tasks *tasks, int32_t pid, int32_t tid);

/** NULL if there is none. */
struct thread *tasks_find(const struct tasks *tasks, int32_t tid);

/* Each takes a record of its type. */
void tasks_comm(struct tasks *tasks, const struct sideband *record);
void tasks_fork(struct tasks *tasks, const struct sideband *record);
void tasks_exit(struct tasks *tasks, const struct sideband *record);

void tasks_map(struct tasks *tasks, int32_t pid, int32_t tid, const struct mapping *mapping);

/** Never NULL: ":123" stands for an unknown name, as in perf. */
const char *thread_comm(struct thread *thread);
