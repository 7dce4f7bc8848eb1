/*
 * Most samples are like an earlier one. These caches lead from a sample's bytes straight to where
 * that one was counted, so that it is neither parsed nor located.
 */
#pragma once

#include "profiler/model/reader.h"

#define NO_SHORTCUT SIZE_MAX

/* Where some samples lead. Their places are the caller's own numbers. */
struct destinations {
	size_t places[PEEK_MAX]; /* or NO_SHORTCUT */
	uint64_t periods[PEEK_MAX];
	unsigned int unknown_count;
	uint16_t unknown[PEEK_MAX]; /* the indexes of those with NO_SHORTCUT, rising */
};

struct namer;

typedef struct shortcuts Shortcuts;

/** @machine must outlive the result. */
struct shortcuts *shortcuts_create(const struct machine *machine, struct namer *namer);
void shortcuts_destroy(struct shortcuts *shortcuts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shortcuts, shortcuts_destroy)

/** @records are what reader_peek() gave. */
void shortcuts_follow(struct shortcuts *shortcuts, const struct record *records, unsigned int count,
		      struct destinations *ret);

/**
 * Starts a shortcut for samples like @sample, whose chain is @chain. The caller stores its place
 * through the result, in the order of the calls and before it follows any. NULL if there can be
 * none.
 */
size_t *shortcuts_add(struct shortcuts *shortcuts, const struct sample *sample,
		      const struct chain *chain);
