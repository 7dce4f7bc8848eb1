/* Finding the files that belong to a build. Each result is checked, and NULL if there is none. */
#pragma once

#include "symbols/elf/binary.h"

/** @path under the search's root, or else under "/", if it has the build id @id. */
struct binary *debug_file_at(const char *path, const struct build_id *id,
			     const struct debug_search *search);

/** The program or library itself, from perf's cache, /usr/lib/debug or debuginfod. */
struct binary *debug_file_find_program(const struct build_id *id,
				       const struct debug_search *search);

/** The debug information of a build, from the same places. */
struct binary *debug_file_find(const struct build_id *id, const struct debug_search *search);

/** The same for a file at hand, whose path and .gnu_debuglink are followed too. */
struct binary *debug_file_of(const struct binary *binary, const struct debug_search *search);

/** The folder of perf's build-id cache for @id. Free it. */
char *debug_file_perf_cache(const struct build_id *id);
