/*
 * Holds records back until their order is certain, and then merges their runs.
 *
 * A recorder drains one CPU's ring after another, and then ends a round. A record of the next
 * round may be older than some of this one, but none after that is.
 */
#pragma once

#include "profiler/perfdata/batch.h"

struct order;

/** With @merge_samples, samples are in order among themselves too. @pool is borrowed. */
struct order *order_create(struct pool *pool, size_t nr_files, bool merge_samples);
void order_destroy(struct order *order);

/**
 * Takes over @batch. Call it only when nothing is ready. @by_time is false for a recording in
 * which only samples have a time, since file order is then all that relates them to the rest.
 */
void order_add(struct order *order, struct batch *batch, bool by_time);
/** No batch follows, so everything is certain. */
void order_finish(struct order *order);

/** As source_read(), but 0 when it needs another batch. */
size_t order_next(struct order *order, const struct record **ret);

/** How many records came after a later one had been delivered. */
uint64_t order_late_records(const struct order *order);
