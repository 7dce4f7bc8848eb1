/* Errors travel up as GError and gain context; only main() prints them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define LPROF_ERROR (lprof_error_quark())
GQuark lprof_error_quark(void);

/* The codes are the exit statuses. */
enum lprof_error {
	LPROF_ERROR_FAILED = 1,
	LPROF_ERROR_USAGE = 2,
};

/* These set @error and return false. A message names the cause, then the remedy. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/** Appends ": " and the text of errno, which it preserves. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/**
 * Adds a sentence to @notes, an array that owns its strings, unless it is there already. Notes
 * are what degraded without failing; commands print them once, on standard error.
 */
void note_add(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
void notes_merge(GPtrArray *notes, const GPtrArray *more);
