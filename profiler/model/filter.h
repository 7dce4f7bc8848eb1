/* Which samples a command looks at. A NULL set lets everything through. */
#pragma once

#include "profiler/model/frame.h"

struct filter {
	GHashTable *pids, *tids, *cpus;	    /* sets of GINT_TO_POINTER() */
	GHashTable *comms, *dsos, *symbols; /* sets of interned strings */
	bool by_callers;		    /* @dsos and @symbols may be met further up a chain */
	bool hides_kernel, hides_user;	    /* by the frame that is charged */
	bool weighs_all;		    /* for recording_unfiltered_period() */
	bool by_time;
	bool by_percent; /* so the times are still to be worked out */
	double from_percent, to_percent;
	uint64_t from_ns, to_ns; /* both included */
};

/** Turns percentages into times, by the first and last samples of the recording at @path. */
bool filter_resolve_time(struct filter *filter, const char *path, GError **error);

/** Whether anything is asked of samples, and not only of frames. */
bool filter_tests_samples(const struct filter *filter);

/** All but @comms, which takes the model. */
bool filter_passes_sample(const struct filter *filter, const struct sample *sample);

/** A file may be given by its name or its path. */
bool filter_passes_frame(const struct filter *filter, const struct frame *frame);

bool filter_passes_trace(const struct filter *filter, const struct trace *trace);

/** A set for struct filter, or NULL if @ids, which are ints, is. The caller releases it. */
GHashTable *id_set(const GArray *ids);
