/* The kernel's tracing file system, mounted or not, and the tracepoints in it. */
#pragma once

#include <stdint.h>

#include "symbols/error.h"

typedef struct tracefs Tracefs;

/** Where tracefs is not mounted, makes a mount that no other process sees and that ends with it. */
struct tracefs *tracefs_open(GError **error);
void tracefs_close(struct tracefs *tracefs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracefs, tracefs_close)

/** The top directory, for openat(). Borrowed. */
int tracefs_fd(const struct tracefs *tracefs);

/** The text of a file such as "events/header_page" or "printk_formats". The caller frees it. */
char *tracefs_read(const struct tracefs *tracefs, const char *file, GError **error);
/** Replaces the contents of @file. */
bool tracefs_write(const struct tracefs *tracefs, const char *file, const char *text,
		   GError **error);
bool tracefs_append(const struct tracefs *tracefs, const char *file, const char *text,
		    GError **error);

/** The paths, from the top, that match @pattern. The caller releases them. */
GPtrArray *tracefs_glob(const struct tracefs *tracefs, const char *pattern);

/**
 * The sorted "subsystem:event" names that @pattern matches, which has a glob on each side of its
 * colon. No match is an empty array, not an error. The caller releases it.
 */
GPtrArray *tracepoint_names(const struct tracefs *tracefs, const char *pattern);

typedef struct tracepoint {
	char *system, *name;
	uint64_t id;  /* for perf_event_attr.config */
	char *format; /* for event_format_parse() */
} Tracepoint;

/** @name is "subsystem:event", without globs. */
struct tracepoint *tracepoint_load(const struct tracefs *tracefs, const char *name, GError **error);
void tracepoint_destroy(struct tracepoint *tracepoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracepoint, tracepoint_destroy)
