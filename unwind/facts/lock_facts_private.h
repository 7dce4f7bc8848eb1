/* The inside of struct lock_facts, for this folder. */
#pragma once

#include "unwind/facts/lock_facts.h"

/* No lock is passed down through more frames than this. */
#define SITE_DEPTH_MAX 12
#define PATH_DEPTH_MAX 512

struct path {
	const uint64_t *ips;
	unsigned int depth;
};

/* One allocation each, which ends with the path's addresses. */
struct site_entry {
	struct path path;
	struct lock_site site;
};

struct holds_entry {
	struct path path;
	const struct lock_holds *holds;
};

/* The spans of one address, in the order in which they came. */
struct address_entry {
	uint64_t address;
	GPtrArray *spans; /* struct lock_span */
};

/* Entries of each kind, in the order in which they came or changed. */
struct fact_lists {
	GPtrArray *sites, *holds, *spans, *caveats;
};

struct lock_facts {
	GHashTable *sites, *holds, *addresses; /* sets of entries, which they own */
	GHashTable *inner_frames;	       /* of sites' paths */
	GHashTable *irq_unlocks;	       /* the first frames of such sites */
	GHashTable *distinct_holds;	       /* GBytes of a struct lock_holds */
	GStringChunk *strings;
	struct fact_lists all, news;
	bool keeps_news;
	size_t frames; /* in all paths */
	bool full;
};
