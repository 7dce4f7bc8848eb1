/*
 * Decides when a name that was read from memory may be given to a sample. Memory is read some
 * milliseconds after the sample, and by then the page may serve another cache. So a name counts
 * only once the call site has borne it out: one address had it both before and after a sample, or
 * most of the site's addresses have it, on several pages.
 */
#pragma once

#include "symbols/memory/address_names.h"
#include "unwind/facts/lock_facts.h"

/* What was found at a lock's address. */
struct look {
	struct lock_span span; /* the times are those of the samples; the name may be NULL */
	uint64_t site;	       /* stands for the code that used the lock */
	gint64 since_us;       /* before the samples */
	gint64 looked_us;      /* after the look */
};

typedef struct span_keeper SpanKeeper;

/** Adds its spans to @facts, which must outlive it. */
struct span_keeper *span_keeper_create(struct lock_facts *facts);
void span_keeper_destroy(struct span_keeper *keeper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpanKeeper, span_keeper_destroy)

/** The name must outlive @keeper. */
void span_keeper_add(struct span_keeper *keeper, const struct look *look);

/** Counts a use of @site that has the name that its code gives, and so needs no span. */
void span_keeper_outvote(struct span_keeper *keeper, uint64_t site);

/** Marks the times of the looks that were never borne out as unknown. */
void span_keeper_finish(struct span_keeper *keeper);
