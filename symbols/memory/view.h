/* A kernel whose data can be read: the running one, or a test's. */
#pragma once

#include "symbols/kernel/kallsyms.h"
#include "symbols/kernel/types.h"

/* Borrows all it points to. */
struct memory_view {
	unsigned int machine; /* EM_* */
	unsigned int page_shift;
	unsigned int cpus; /* possible ones */
	const struct kallsyms *symbols;
	struct kernel_types *types;
	const char *slab_folder; /* "/sys/kernel/slab" */

	bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
	void *context;
};

#define NO_MEMBER UINT32_MAX

/** The offset of @member in struct @structure, or NO_MEMBER. */
static inline uint32_t view_member(const struct memory_view *view, const char *structure,
				   const char *member)
{
	type_id type = kernel_types_struct(view->types, NULL, structure);
	uint32_t offset;

	return type && kernel_types_member(view->types, type, member, &offset, NULL) ? offset
										     : NO_MEMBER;
}

/** The number of @size bytes at @offset from @base, or 0 if it cannot be read. */
static inline uint64_t view_number(const struct memory_view *view, uint64_t base, uint32_t offset,
				   size_t size)
{
	uint64_t value = 0;

	return offset != NO_MEMBER && view->read(view->context, base + offset, &value, size) ? value
											     : 0;
}

static inline uint64_t view_word(const struct memory_view *view, uint64_t base, uint32_t offset)
{
	return view_number(view, base, offset, sizeof(uint64_t));
}
