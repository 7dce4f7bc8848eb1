/* Finds cgroups, v2 or v1, wherever they are mounted. */
#pragma once

#include <sys/types.h>

#include "symbols/error.h"

typedef struct cgroup {
	char *path;	 /* of its directory */
	int fd;		 /* the directory, for PERF_FLAG_PID_CGROUP */
	bool v1;	 /* on a v1 hierarchy */
	bool can_sample; /* its hierarchy has the perf_event controller */
} Cgroup;

/** Where the hierarchy that perf events use is mounted: v1's perf_event, or else v2. */
char *cgroup_mount(GError **error);

/**
 * @name is a cgroup's directory, absolute or from "." or "..", or else a path under cgroup_mount()
 * as /proc/PID/cgroup gives it.
 */
struct cgroup *cgroup_open(const char *name, GError **error);
void cgroup_close(struct cgroup *cgroup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cgroup, cgroup_close)

/** Appends the ids (pid_t) of the threads in @cgroup and below it. A removed one has none. */
void cgroup_threads(const struct cgroup *cgroup, GArray *tids);
