/* What lies at a lock's address in a running kernel, at this moment. */
#pragma once

#include "symbols/memory/view.h"

struct address_name {
	const char *name; /* NULL if nothing is known; equal names are one pointer */
	bool named;	  /* else it is a description, such as "[kmalloc-cg-192+0]" */
	bool lasting;	  /* the memory is never freed, so the name held before and will hold */

	/* Of a slab object: the sizes that its structure can have, and the lock's place in it. */
	uint32_t size_above, size_max, offset;
};

typedef struct address_names AddressNames;

/** @view is copied, and what it points to must outlive the result. */
struct address_names *address_names_create(const struct memory_view *view);
void address_names_destroy(struct address_names *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressNames, address_names_destroy)

/** False if this kernel's memory map was not recognised, so that slab objects have no names. */
bool address_names_know_slabs(const struct address_names *names);

/**
 * Knows per-CPU variables, zones, the page array and slab objects; not globals, which are known by
 * their symbols. The name lives as long as @names.
 */
struct address_name address_names_find(struct address_names *names, uint64_t address,
				       enum lock_type type);
