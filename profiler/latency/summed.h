/* The result for lock waits that the kernel has summed. */
#pragma once

#include "profiler/latency/match.h"
#include "profiler/latency/waited_locks.h"

/** Whether only some of the recorded waits are wanted, which sums cannot tell apart. */
bool latency_is_filtered(const struct rule *rule, const struct latency_options *options,
			 const struct recording_options *reading);

/** The result points into @chain. */
struct contention contention_of_sum(struct recording *recording, const struct lock_wait_sum *sum,
				    struct chain *chain);

/**
 * Fails unless sums can answer what is asked, before or after they are taken. Sets *@by_address
 * if they must be kept for each lock.
 */
bool latency_check_summable(const struct rule *rule, const struct latency_options *options,
			    const struct recording_options *reading, bool *by_address,
			    GError **error);

/** The recordings must be finished. It is an error if one of them has no sums. */
struct latency *latency_from_sums(const struct rule *rule, const struct latency_input *inputs,
				  unsigned int count, const struct latency_options *options,
				  GError **error);
