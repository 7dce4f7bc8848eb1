/* Which structure a slab object is. The kernel does not say: a cache has only a name and a size. */
#pragma once

#include "symbols/memory/slab.h"

typedef struct cache_types CacheTypes;

/** @view must outlive the result. */
struct cache_types *cache_types_create(const struct memory_view *view);
void cache_types_destroy(struct cache_types *caches);

/** The lock's name by the names that its cache goes by, or NULL. It lives as long as the types. */
const char *cache_types_lock_name(struct cache_types *caches, const struct slab_object *object,
				  enum lock_type lock);

/** The structure is larger than this, and at most the object's size. */
uint32_t slab_object_size_above(const struct slab_object *object);
