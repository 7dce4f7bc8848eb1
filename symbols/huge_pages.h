/* Page faults are half of a small report's time in a virtual machine, unless pages are huge. */
#pragma once

#include <stddef.h>

/** Asks for huge pages under a big table that is read at random, and returns it. */
void *prefer_huge_pages(void *memory, size_t size);

/** Zeroed memory for such a table, all of which will be written. Free it with g_free(). */
void *huge_table(size_t size);

/**
 * Asks for huge pages under the next tens of MiB that this thread allocates. From then on the
 * process keeps that much freed memory for later.
 */
void heap_prefer_huge_pages(void);
