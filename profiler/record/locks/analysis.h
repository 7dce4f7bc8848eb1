/* Turns sightings into what a recording stores about its locks. Not for two threads at once. */
#pragma once

#include "profiler/record/locks/kernel_view.h"
#include "profiler/record/locks/path.h"
#include "profiler/record/locks/sighting.h"
#include "profiler/record/locks/stale_modules.h"
#include "symbols/kernel/stored_code.h"
#include "unwind/facts/lock_facts.h"

/* Everything is borrowed, and must outlive the analysis. */
struct analysis_setup {
	struct kernel_view *view; /* with its types, if it has any */
	struct path_symbols symbols;
	struct stale_modules *stale;
	bool holders;
	struct lock_facts *facts; /* to fill */
	struct stored_code *code; /* likewise */
};

struct lock_analysis;

struct lock_analysis *lock_analysis_create(const struct analysis_setup *setup);
void lock_analysis_destroy(struct lock_analysis *analysis);

/** Looks at the locks' memory. It is urgent, as objects are freed. */
void lock_analysis_add_uses(struct lock_analysis *analysis, const struct sighting_batch *batch);
/** Follows the code of one new chain. It can wait. */
void lock_analysis_add_chain(struct lock_analysis *analysis, const struct kernel_chain *chain);

/** Call it after the last sighting. */
void lock_analysis_finish(struct lock_analysis *analysis);
