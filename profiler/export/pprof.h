/* One event's stacks as a pprof profile: a gzipped protocol buffer. */
#pragma once

#include <stdio.h>

#include "profiler/model/count/profile.h"

#define PPROF_KEYS (KEY_COMM | KEY_CGROUP | LOCK_KEYS)

typedef struct pprof Pprof;

struct pprof *pprof_create(void);
void pprof_destroy(struct pprof *pprof);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pprof, pprof_destroy)

/** Says whose entries follow. @recording is finished, and lives for as long as they do. */
void pprof_begin(struct pprof *pprof, struct recording *recording);
void pprof_add(struct pprof *pprof, const struct profile_entry *entry);

/** Call it once, after at least one entry. */
void pprof_write(struct pprof *pprof, FILE *out);
