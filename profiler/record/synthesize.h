/* The records that the kernel would have sent for what was there before the recording began. */
#pragma once

#include "profiler/perfdata/records.h"
#include "symbols/kernel/kallsyms.h"

struct synthesizer {
	GByteArray *records;	   /* to append to */
	const struct event *event; /* whose trailer they get */
	uint64_t time;		   /* as for sideband_append() */
	GHashTable *build_ids;	   /* private; starts NULL */
};

void synthesizer_clear(struct synthesizer *synthesizer);

/** The kernel, its modules and its BPF programs. */
void synthesize_kernel(struct synthesizer *synthesizer, const struct kallsyms *kallsyms);

/* Each gives whole processes, with their threads and their code. */
void synthesize_all_processes(struct synthesizer *synthesizer, pid_t except);
void synthesize_processes_of(struct synthesizer *synthesizer,
			     const GArray *tasks /* struct task */);

void synthesize_cgroups(struct synthesizer *synthesizer);
