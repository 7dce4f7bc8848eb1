#include "profiler/model/maps.h"

#include "profiler/model/location.h"
#include "symbols/hash.h"

/*
 * A treap whose nodes are shared between processes. A child that maps one file after a fork copies
 * the path to it, and not its parent's thousands of mappings.
 */
struct node {
	struct mapping mapping;
	struct node *below, *above;
	unsigned int references, priority;
};

struct maps {
	unsigned int references;
	uint64_t version;
	struct mapping first, last_hit;
	struct node *root;
};

static struct node *node_create(struct mapping mapping, uint64_t version)
{
	struct node *node = g_new(struct node, 1);

	/* With the node's address in it, a recording cannot choose the tree's shape. */
	*node = (struct node){ mapping, .references = 1,
			       .priority = hash_mix(version, (uintptr_t)node) };
	return node;
}

static struct node *node_ref(struct node *node)
{
	if (node)
		node->references++;
	return node;
}

static void node_unref(struct node *node)
{
	if (!node || --node->references)
		return;
	node_unref(node->below);
	node_unref(node->above);
	g_free(node);
}

/* This and the next two take over the references that they are given. */
static struct node *make_private(struct node *node)
{
	if (node->references == 1)
		return node;

	struct node *copy = g_memdup2(node, sizeof(*node));

	node->references--;
	copy->references = 1;
	node_ref(copy->below);
	node_ref(copy->above);
	return copy;
}

/* Into the mappings that start before @address, and the rest. */
static void split(struct node *node, uint64_t address, struct node **below, struct node **above)
{
	while (node) {
		node = make_private(node);
		if (node->mapping.start < address) {
			*below = node;
			below = &node->above;
			node = node->above;
		} else {
			*above = node;
			above = &node->below;
			node = node->below;
		}
	}
	*below = *above = NULL;
}

static struct node *join(struct node *below, struct node *above)
{
	struct node *root, **link = &root;

	while (below && above) {
		if (below->priority > above->priority) {
			*link = below = make_private(below);
			link = &below->above;
			below = below->above;
		} else {
			*link = above = make_private(above);
			link = &above->below;
			above = above->below;
		}
	}
	*link = below ?: above;
	return root;
}

static struct node *highest(struct node *node)
{
	while (node && node->above)
		node = node->above;
	return node;
}

struct maps *maps_ref(struct maps *maps)
{
	if (maps)
		maps->references++;
	return maps;
}

void maps_unref(struct maps *maps)
{
	if (!maps || --maps->references)
		return;
	node_unref(maps->root);
	g_free(maps);
}

struct maps *maps_insert(struct maps *maps, const struct mapping *mapping, uint64_t version)
{
	struct node *below, *covered, *above;

	if (!maps || maps->references > 1) {
		struct maps copy = { 1, .root = maps ? node_ref(maps->root) : NULL };

		if (maps)
			copy.first = maps->first;
		maps_unref(maps);
		maps = g_memdup2(&copy, sizeof(copy));
	}
	maps->version = version;
	maps->last_hit = (struct mapping){ 0 };
	if (mapping->end <= mapping->start)
		return maps;
	if (!location_is_known(maps->first.location))
		maps->first = *mapping;

	split(maps->root, mapping->start, &below, &above);
	split(above, mapping->end, &covered, &above);

	/* split() has made both private, since they lie on its path. */
	struct node *before = highest(below), *last = highest(covered) ?: before;

	if (last && last->mapping.end > mapping->end) {
		struct mapping rest = { mapping->end, last->mapping.end,
					last->mapping.location +
						(mapping->end - last->mapping.start) };

		above = join(node_create(rest, version), above);
	}
	if (before)
		before->mapping.end = MIN(before->mapping.end, mapping->start);
	if (location_is_known(mapping->location))
		below = join(below, node_create(*mapping, version));
	node_unref(covered);
	maps->root = join(below, above);
	return maps;
}

const struct mapping *maps_find(struct maps *maps, uint64_t address)
{
	if (!maps)
		return NULL;
	if (address - maps->last_hit.start < maps->last_hit.end - maps->last_hit.start)
		return &maps->last_hit;

	for (const struct node *node = maps->root; node;
	     node = address < node->mapping.start ? node->below : node->above) {
		if (address - node->mapping.start < node->mapping.end - node->mapping.start) {
			maps->last_hit = node->mapping;
			return &maps->last_hit;
		}
	}
	return NULL;
}

const struct mapping *maps_first(const struct maps *maps)
{
	return &maps->first;
}

static bool copy_nodes(const struct node *node, struct mapping **next, const struct mapping *end)
{
	for (; node; node = node->above) {
		if (!copy_nodes(node->below, next, end) || *next == end)
			return false;
		*(*next)++ = node->mapping;
	}
	return true;
}

unsigned int maps_copy(const struct maps *maps, struct mapping *ret, unsigned int room)
{
	struct mapping *next = ret;

	return maps && copy_nodes(maps->root, &next, ret + room) ? next - ret : 0;
}

uint64_t maps_version(const struct maps *maps)
{
	return maps ? maps->version : 0;
}

location_t maps_locate(struct maps *maps, uint64_t address)
{
	const struct mapping *mapping = maps_find(maps, address);

	return mapping ? mapping->location + (address - mapping->start) : LOCATION_UNKNOWN;
}
