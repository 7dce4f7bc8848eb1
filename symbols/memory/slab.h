/* From an address to its struct page, and on to the slab cache that has the page now. */
#pragma once

#include "symbols/memory/view.h"

struct slab_object {
	char cache[48];	      /* its name */
	uint32_t object_size; /* the largest of those that were merged */
	uint32_t offset;      /* of the address in its object */
	bool merged;	      /* it also serves other caches, under this name */
};

typedef struct slabs Slabs;

/**
 * @task is the address of a task_struct from the slab allocator, which proves the memory map.
 * NULL if no map fits it. @view must outlive the result.
 */
struct slabs *slabs_create(const struct memory_view *view, uint64_t task);
void slabs_destroy(struct slabs *slabs);

/** False unless @address is in an object of a slab, whether that is in use or free. */
bool slabs_find(const struct slabs *slabs, uint64_t address, struct slab_object *ret);

/** Whether @address lies in the array of struct page, and how far into one. */
bool slabs_in_page_array(const struct slabs *slabs, uint64_t address, uint32_t *offset_ret);
