#include "symbols/memory/address_names.h"

#include "symbols/memory/cache_types.h"
#include "symbols/memory/per_cpu.h"

#define PER_CPU_AREA_MAX (4 << 20)

struct address_names {
	struct memory_view view;
	GArray *per_cpu_areas;
	struct slabs *slabs; /* or NULL */
	struct cache_types *caches;
	GStringChunk *strings;

	type_id page, node;
	uint32_t zone_lock, zone_node;
};

struct address_names *address_names_create(const struct memory_view *view)
{
	struct address_names *names = g_new0(struct address_names, 1);

	names->view = *view;
	view = &names->view;
	names->per_cpu_areas = per_cpu_find_areas(view);
	names->slabs = slabs_create(view, per_cpu_find_task(view, names->per_cpu_areas));
	names->caches = cache_types_create(view);
	names->strings = g_string_chunk_new(4096);
	/* The only lock in the page array is that of a page table. */
	names->page = kernel_types_struct(view->types, NULL, "ptdesc")
			      ?: kernel_types_struct(view->types, NULL, "page");
	names->node = kernel_types_struct(view->types, NULL, "pglist_data");
	names->zone_lock = view_member(view, "zone", "lock");
	names->zone_node = view_member(view, "zone", "zone_pgdat");
	return names;
}

void address_names_destroy(struct address_names *names)
{
	if (!names)
		return;
	g_string_chunk_free(names->strings);
	cache_types_destroy(names->caches);
	slabs_destroy(names->slabs);
	g_array_unref(names->per_cpu_areas);
	g_free(names);
}

bool address_names_know_slabs(const struct address_names *names)
{
	return names->slabs;
}

static const char *per_cpu_name(const struct address_names *names, uint64_t address,
				enum lock_type type)
{
	uint64_t offset = PER_CPU_AREA_MAX;

	for (unsigned int i = 0; i < names->per_cpu_areas->len; i++)
		offset = MIN(offset, address - g_array_index(names->per_cpu_areas, uint64_t, i));
	return offset < PER_CPU_AREA_MAX
		       ? kernel_types_per_cpu_lock_name(names->view.types, offset, type)
		       : NULL;
}

static const char *page_table_name(const struct address_names *names, uint64_t address,
				   enum lock_type type)
{
	uint32_t offset;

	if (!names->slabs || !slabs_in_page_array(names->slabs, address, &offset))
		return NULL;
	return kernel_types_lock_name(names->view.types, names->page, offset, type);
}

/* A zone is known by its pointer to the node that it is part of. */
static const char *zone_name(const struct address_names *names, uint64_t address,
			     enum lock_type type)
{
	uint64_t zone = address - names->zone_lock;
	uint64_t offset = address - view_word(&names->view, zone, names->zone_node);

	if (offset >= kernel_types_size(names->view.types, names->node))
		return NULL;

	const char *name = kernel_types_lock_name(names->view.types, names->node, offset, type);

	return g_strcmp0(name, "zone.lock") ? NULL : name;
}

static const char *keep(struct address_names *names, const char *name)
{
	return name ? g_string_chunk_insert_const(names->strings, name) : NULL;
}

static struct address_name object_name(struct address_names *names,
				       const struct slab_object *object, enum lock_type type)
{
	const char *name = cache_types_lock_name(names->caches, object, type);
	char description[sizeof(object->cache) + 16];

	g_snprintf(description, sizeof(description), "[%s+%u]", object->cache, object->offset);
	return (struct address_name){
		keep(names, name ?: description), name != NULL,	       false,
		slab_object_size_above(object),	  object->object_size, object->offset
	};
}

struct address_name address_names_find(struct address_names *names, uint64_t address,
				       enum lock_type type)
{
	const char *name =
		per_cpu_name(names, address, type) ?: page_table_name(names, address, type);
	struct slab_object object;

	if (!name && names->slabs && slabs_find(names->slabs, address, &object))
		return object_name(names, &object, type);
	name = keep(names, name ?: zone_name(names, address, type));
	return (struct address_name){ name, name != NULL, name != NULL };
}
