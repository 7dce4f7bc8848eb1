/* Finds the file behind code that a process moved to anonymous memory before lprof came. */
#pragma once

#include "profiler/perfdata/records.h"

/**
 * @anonymous and @file are mappings of one live process, and @file starts a segment of the file
 * @fd. If
 * @anonymous lies where that file has code, sets *@ret to a mapping of that code.
 */
bool running_text_find(const struct sideband *anonymous, const struct sideband *file, int fd,
		       struct sideband *ret);
