/* Locks whose structure was renamed between two builds, as page.ptl became ptdesc.ptl. */
#pragma once

#include "profiler/compare/study.h"

/** A new table from such a lock's earlier name to its later one. Both are interned. */
GHashTable *lock_renames_find(const struct study *study);
