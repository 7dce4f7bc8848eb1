/* A mapped file, and where its names come from: the recording, the ELF file or a JIT map. */
#pragma once

#include "profiler/perfdata/records.h"
#include "symbols/options.h"

struct binary;
struct dso;
struct dsos;

/** All three arguments must outlive the result. Mismatches and the like go to @notes. */
struct dsos *dsos_create(const struct header *header, const struct symbol_options *options,
			 GPtrArray *notes);
void dsos_destroy(struct dsos *dsos);

/**
 * The file behind a user mapping: one object for each path and identity, which lives as long as
 * @dsos. No file is opened here, for this runs once for each MMAP record. Anonymous code is
 * addressed by its run-time address, and @offset_ret is then the mapping's start; it is one
 * object for each process, and past many processes one for all that have no JIT map.
 */
struct dso *dsos_get(struct dsos *dsos, const struct sideband *mmap, uint64_t *offset_ret);

/**
 * The key under which a recording stores the functions of a mapping: one for each path and
 * identity, and for anonymous code one for each process. Free it.
 */
char *dso_key(const struct sideband *mmap);
/** Whether a mapping of this name is memory, whose code only a JIT map can name. */
bool dso_path_is_anonymous(const char *path);

const char *dso_path(const struct dso *dso);
/** What reports show: "libc.so.6", "[vdso]". */
const char *dso_name(const struct dso *dso);
/** Whether it is JIT code, which no file holds. */
bool dso_is_generated(const struct dso *dso);
const struct build_id *dso_build_id(const struct dso *dso);

/**
 * The function at a file offset, demangled, with its bounds as file offsets. False if there is
 * none, or the file is missing or is another build. The name lives as long as @dso.
 */
bool dso_symbol(struct dso *dso, uint64_t offset, struct symbol *ret);

/**
 * Source lines at a file offset, the innermost inlined function first and the real one last.
 * Returns how many, 0 without debug information. They live as long as @dso.
 */
unsigned int dso_lines(struct dso *dso, uint64_t offset, const struct source_line **ret);

/** Has another thread read the file's functions, which will be needed. It changes no result. */
void dso_read_ahead(struct dso *dso);

/** The matching ELF file, opened on first use and owned by @dso. NULL if there is none. */
struct binary *dso_binary(struct dso *dso);
