/* Who owned the sleeping locks that were waited for, from the sums that a recording carries. */
#pragma once

#include "profiler/latency/match.h"

/**
 * Fills in latency.owners from those of the finished @inputs that have such sums. If the waits were
 * @filtered, which sums cannot be, it only says so.
 */
void latency_add_owners(struct latency *latency, const struct latency_input *inputs,
			unsigned int count, bool filtered);
