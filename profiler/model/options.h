/* How a recording is to be read. Nothing changes these once it is open. */
#pragma once

#include "profiler/model/filter.h"
#include "symbols/options.h"

/* Whether traces have frames for inlined functions. */
enum inlines {
	INLINES_NONE,
	INLINES_IF_CHEAP, /* where DWARF is in use anyway: in copied stacks, and with --vmlinux */
	INLINES_ALL,
};

/* What lock parent means to one caller. */
struct lock_options {
	bool parent;		  /* charge lock time to the lock's caller */
	unsigned int classes;	  /* enum lock_class; 0 for the default, spin */
	bool only_spinning;	  /* acquiring and releasing are not lock time */
	GHashTable *not_wrappers; /* names that are not to count as wrappers, or NULL; borrowed */
};

/* The options that mean the same in every command that reads a recording. Pointers are borrowed. */
struct recording_options {
	struct symbol_options symbols;
	struct filter filter;
	struct lock_options locks;
	bool lock_time_only;   /* so code that cannot be in a lock part may stay unknown */
	bool lock_classes_all; /* so LOCK_USER applies only where stacks allow it */
	GRegex *lock_func;
	unsigned int depth; /* 0 keeps every frame */
	enum inlines inlines;
	bool ordered;	   /* deliver samples in time order */
	bool live;	   /* recording_next() also returns NULL as each round ends */
	unsigned int jobs; /* the most threads to use; 0 for one for each CPU */
	/* Called now and then from the reading thread. @total is 0 for a pipe. */
	void (*progress)(uint64_t done, uint64_t total);
};
