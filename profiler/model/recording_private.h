/* Shared by the parts of a recording: recording.c, recording_chains.c and shortcuts.c. */
#pragma once

#include "profiler/model/chain.h"
#include "profiler/model/counters.h"
#include "profiler/model/deferred.h"
#include "profiler/model/kernel/return_addresses.h"
#include "profiler/model/namer.h"
#include "profiler/model/recording.h"

struct recording {
	char *name;
	struct recording_options options;
	struct source *source;
	GPtrArray *notes;
	GPtrArray *event_names;
	GError *error;

	/* Samples that were read and not yet given. */
	const struct record *next, *end;
	/* Those that recording_skip() left come first, while the rest wait. */
	struct record left[PEEK_MAX];
	const struct record *rest, *rest_end;
	struct sample parsed, counted;
	const struct sample *current;
	const struct sample *reading; /* whose counters are being given */
	struct counters counters;
	struct deferred *deferred; /* NULL until a sample waits */
	bool started, ended, paused, filtering;

	struct machine machine;
	struct chain_builder builder;
	struct namer *namer;
	struct trace_options tracing;
	struct return_addresses returns;
	bool wants_returns, kernel_loaded;

	struct recording_stats stats;
	uint64_t lost_in_rings, lost_by_events;
	uint64_t progress_due;
};

bool recording_needs_user_frames(const struct recording *recording, enum chain_need need);

/** Derives from the options what the walk is told. */
void recording_configure_tracing(struct recording *recording);

/** Does nothing the second time. A failure is kept for recording_finish(). */
void recording_load_kernel(struct recording *recording);
