/* To have their code on huge pages, programs put a copy of it in its place. */
#pragma once

#include "profiler/model/maps.h"
#include "profiler/perfdata/records.h"

/** Whether @mmap is of the kinds of memory that such a copy is put in. */
bool moved_text_may_be(const struct sideband *mmap);

/**
 * The mapping of which @mmap is such a copy, if that mapping is a file's, which the caller must
 * check. Else NULL. Valid until @maps changes.
 */
const struct mapping *moved_text_origin(struct maps *maps, const struct sideband *mmap);
