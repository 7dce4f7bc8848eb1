/* A sample's call chain, split at its context markers. */
#pragma once

#include "profiler/perfdata/records.h"

/* The kernel's frames, or the program's. The first is an exact address, the rest are returns. */
struct chain_part {
	const unaligned_u64 *ips; /* in the sample */
	unsigned int count;
};

static inline bool chain_is_marker(uint64_t entry)
{
	return entry >= PERF_CONTEXT_MAX;
}

static inline unsigned int sample_mode(const struct sample *sample)
{
	return sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/** The addresses after @marker. A chain without markers is all in the sample's own mode. */
static inline struct chain_part sample_part(const struct sample *sample, uint64_t marker,
					    unsigned int mode)
{
	const unaligned_u64 *start = sample->ips, *end = start + sample->nr_ips, *ip;

	if (start < end && (chain_is_marker(*start) || sample_mode(sample) != mode)) {
		while (start < end && *start++ != marker)
			;
	}
	for (ip = start; ip < end && !chain_is_marker(*ip);)
		ip++;
	return (struct chain_part){ start, ip - start };
}

static inline struct chain_part sample_kernel_part(const struct sample *sample)
{
	struct chain_part part = sample_part(sample, PERF_CONTEXT_KERNEL, PERF_RECORD_MISC_KERNEL);

	/* Some kernels store a tracepoint's address, and then unwind from it. */
	if (sample->event->attr.type == PERF_TYPE_TRACEPOINT && part.count > 1 &&
	    part.ips[0] == part.ips[1])
		return (struct chain_part){ part.ips + 1, part.count - 1 };
	return part;
}

static inline struct chain_part sample_user_part(const struct sample *sample)
{
	return sample_part(sample, PERF_CONTEXT_USER, PERF_RECORD_MISC_USER);
}
