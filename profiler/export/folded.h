/* Stacks as flame graph tools take them: "thread;outermost;...;leaf WEIGHT", one a line. */
#pragma once

#include <stdio.h>

#include "profiler/model/count/profile.h"

#define FOLDED_KEYS KEY_COMM

typedef struct folded Folded;

/** The weight is the number of samples, or with @by_period the sum of their periods. */
struct folded *folded_create(bool by_period);
void folded_destroy(struct folded *folded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folded, folded_destroy)

/** Entries merge by name, so they may come from several recordings. */
void folded_add(struct folded *folded, const struct profile_entry *entry);

/** The lines are sorted, name by name. */
void folded_write(struct folded *folded, FILE *out);
