/* Whole stacks from the outermost function in, with each lock part kept apart from its parent. */
#pragma once

#include "profiler/analysis/call_tree.h"
#include "profiler/model/profile.h"

/* Its names are interned: it outlives the recordings. */
typedef struct flame Flame;

struct flame *flame_create(void);
void flame_destroy(struct flame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flame, flame_destroy)

/**
 * Adds one run: the samples of the event called @event_name that are not idle. @profile needs
 * CHAIN_FULL. Every run gets the same weight, however long it was.
 */
void flame_add(struct flame *flame, const struct profile *profile, const char *event_name);
