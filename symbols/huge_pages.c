#include "symbols/huge_pages.h"

#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 << 20)
#define HEAP_AHEAD (30 << 20)
/* Larger blocks get mappings of their own, which grow without a copy and go back when freed. */
#define HEAP_BLOCK_MAX (4 << 20)

void *prefer_huge_pages(void *memory, size_t size)
{
	size_t skipped = -(uintptr_t)memory % HUGE_PAGE;

	if (size >= skipped + HUGE_PAGE)
		madvise((char *)memory + skipped, (size - skipped) & -HUGE_PAGE, MADV_HUGEPAGE);
	return memory;
}

/* Fresh pages that calloc() leaves alone would fault twice: when read, and when written. */
void *huge_table(size_t size)
{
	void *memory = NULL;

	if (size < HUGE_PAGE || posix_memalign(&memory, HUGE_PAGE, size))
		return g_malloc0(size);
	return memset(prefer_huge_pages(memory, size), 0, size);
}

void heap_prefer_huge_pages(void)
{
	/* A block that comes from the heap, and is freed at once, is where the next ones will be.
	 */
	mallopt(M_TRIM_THRESHOLD, 2 * HEAP_AHEAD);
	mallopt(M_MMAP_THRESHOLD, HEAP_AHEAD + HUGE_PAGE);
	g_free(prefer_huge_pages(g_malloc(HEAP_AHEAD), HEAP_AHEAD));
	mallopt(M_MMAP_THRESHOLD, HEAP_BLOCK_MAX);
}
