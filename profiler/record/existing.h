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

/** A process with its threads and its code. One that has exited is left out. */
void existing_process(struct existing *existing, pid_t pid);

void existing_cgroups(struct existing *existing);

/** The names of a /proc directory that are numbers, as pid_t. The caller releases it. */
GArray *existing_ids(const char *directory);
