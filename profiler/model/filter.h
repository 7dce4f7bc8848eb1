/* Which samples a command looks at. A NULL set lets everything through. */
#pragma once

#include "profiler/model/frame.h"

struct filter {
	GHashTable *pids, *tids, *cpus;	    /* sets of GINT_TO_POINTER() */
	GHashTable *comms, *dsos, *symbols; /* sets of interned strings */
	bool by_callers;		    /* @dsos and @symbols may be met further up a chain */
	bool by_time;
	uint64_t from_ns, to_ns; /* both included */
};

/** Whether anything is asked of samples, and not only of frames. */
bool filter_tests_samples(const struct filter *filter);

/** All but @comms, which takes the model. */
bool filter_passes_sample(const struct filter *filter, const struct sample *sample);

/** A file may be given by its name or its path. */
bool filter_passes_frame(const struct filter *filter, const struct frame *frame);

bool filter_passes_trace(const struct filter *filter, const struct trace *trace);

/** A set for struct filter, or NULL if @ids, which are ints, is. The caller releases it. */
GHashTable *id_set(const GArray *ids);
