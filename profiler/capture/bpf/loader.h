/* Loads one of lprof's BPF objects, attaches its programs, and explains what the kernel refuses. */
#pragma once

#include <bpf/libbpf.h>

#include "symbols/error.h"

struct loader {
	struct bpf_object *object;
	GPtrArray *links;
};

/** @bytes is an embedded object file. Its maps can be sized until loader_load(). */
struct loader *loader_open(const void *bytes, size_t size, GError **error);
void loader_destroy(struct loader *loader);

/** Borrowed. The object has a map of that @name. */
struct bpf_map *loader_map(const struct loader *loader, const char *name);
int loader_map_fd(const struct loader *loader, const char *name);

bool loader_load(struct loader *loader, GError **error);

/** Attaches the programs that name a raw tracepoint. @missing is the error if there is none such.
 */
bool loader_attach(struct loader *loader, const char *missing, GError **error);

/** The kernel does not run a program on top of another. This is how often it says so. */
uint64_t loader_skipped(const struct loader *loader);

/** Turns the errno of a refused call into a cause and a remedy. Returns false. */
bool loader_refused(GError **error);
