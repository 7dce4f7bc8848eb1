/* The records that the kernel would have sent for what was there before the recording began. */
#pragma once

#include "profiler/perfdata/records.h"
#include "symbols/kallsyms.h"

struct existing {
	GByteArray *records;	   /* to append to */
	const struct event *event; /* whose trailer they get */
	GHashTable *build_ids;	   /* private; starts NULL */
};

void existing_clear(struct existing *existing);

/** The kernel, its modules and its BPF programs. */
void existing_kernel(struct existing *existing, const struct kallsyms *kallsyms);

/** False after `unshare --pid` without a new /proc, whose numbers then mean other processes. */
bool existing_processes_are_visible(void);
/* Each gives whole processes, with their threads and their code. */
void existing_all_processes(struct existing *existing, pid_t except);
void existing_processes_of(struct existing *existing, const GArray *tasks /* struct task */);

void existing_cgroups(struct existing *existing);
