/* The batches of all the files of a recording, optionally read on a thread of their own. */
#pragma once

#include "profiler/perfdata/scanner.h"

struct feed;

/** Borrows the descriptors and @pool. @events are those that are known already. */
struct feed *feed_create(const struct scan_input *inputs, size_t count, const GPtrArray *events,
			 struct pool *pool, bool read_ahead);
/** Does not wait for input. */
void feed_destroy(struct feed *feed);

/** A batch of the file that is furthest behind in time, or NULL at the end. */
struct batch *feed_next(struct feed *feed);

/** After the end: why one of the files ended early, or NULL. */
const char *feed_damage(const struct feed *feed);
