/*
 * Finds the names of one recording's locks, and their holders, on a thread of its own so that
 * draining never waits for the analysis. It reads nothing of the kernel until a sample needs it.
 */
#pragma once

#include "profiler/capture/bpf/lock_sightings.h"
#include "profiler/perfdata/write/writer.h"
#include "profiler/record/locks/path.h"
#include "profiler/record/locks/registers.h"

/* Everything is borrowed, and must outlive the namer. */
struct lock_namer_setup {
	struct path_symbols symbols;
	bool holders;
	bool late;	     /* samples may be read long after they were taken */
	struct writer *news; /* if set, gets the facts as they are found, for a reader of a pipe */
	const GPtrArray *summed; /* struct lock_sightings, of programs that sum waits; or NULL */
};

struct lock_namer;

/** With .holders, this first analyses the lock functions. */
struct lock_namer *lock_namer_create(const struct lock_namer_setup *setup);
void lock_namer_destroy(struct lock_namer *namer);

/** False without .holders, and where the kernel's code cannot be read. */
bool lock_namer_finds_holders(const struct lock_namer *namer);

/* What one draining thread has seen. It belongs to the namer. */
struct lock_watch;

/** That of the draining thread with this number, which asks for it in each pass. */
struct lock_watch *lock_namer_watch(struct lock_namer *namer, unsigned int index);

/**
 * Takes a sample as the file will have it. If @registers were taken from it, this puts the address
 * of its lock, or 0, in @record.
 */
void lock_watch_sample(struct lock_watch *watch, struct perf_event_header *record,
		       const struct sample *sample, const struct taken_registers *registers);

/** Hands over what was seen since lock_namer_watch(), and does not wait. */
void lock_watch_flush(struct lock_watch *watch);

/** After the last flush: sets the header's lock facts and kernel code, and says what they lack. */
void lock_namer_finish(struct lock_namer *namer, struct header *header, GPtrArray *notes);
