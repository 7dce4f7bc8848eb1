/* The events that can be recorded on this machine. */
#pragma once

#include "symbols/error.h"

/* @alias may be NULL. */
typedef void event_visitor(void *context, const char *name, const char *kind, const char *alias);

/**
 * Visits those that match one of @words: a kind, a glob or a part of a name. NULL matches all.
 * Fails, and says why, if there is none.
 */
bool event_list(char **words, event_visitor *visit, void *context, GPtrArray *notes,
		GError **error);
