#include "symbols/memory/slab.h"

#include "symbols/memory/constants.h"

#define PAGE_STRUCT_MAX 256
#define CACHE_HEAD_MAX 256 /* of struct kmem_cache: what comes before its table of nodes */
#define DIRECT_MAP_MAX (1ull << 46)
#define SLAB_ORDER_MAX 11
#define GIB (1ull << 30)

/* The direct map from @memory on is described by the array of struct page at @pages. */
struct memory_map {
	uint64_t memory, pages;
};

struct slabs {
	const struct memory_view *view;
	struct memory_map map;
	uint32_t page_size; /* of struct page */
	uint32_t head, page_type, slab_cache;
	int64_t slab_type, slab_flag; /* PGTY_slab and PG_slab, or -1 */

	struct {
		uint32_t name, size, object_size, refcount, red_left_pad;
	} cache;
};

static uint64_t field(const uint8_t *copy, size_t copied, uint32_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset <= copied - size)
		memcpy(&value, copy + offset, size);
	return value;
}

/* A tail page has bit 0 set in a word that gives its head: by address, or lately as a mask. */
static uint64_t head_of(const struct slabs *slabs, uint64_t page)
{
	uint64_t word = view_word(slabs->view, page, slabs->head);

	if (!(word & 1))
		return page;
	return -word < (uint64_t)slabs->page_size << 20 ? page & word : word - 1;
}

/* A flag until Linux 6.9, then a cleared bit of the page's type, and from 6.12 its top byte. */
static bool is_slab(const struct slabs *slabs, const uint8_t *page)
{
	uint32_t type = field(page, slabs->page_size, slabs->page_type, sizeof(type));

	if (slabs->slab_type >= 0)
		return type >> 24 == slabs->slab_type;
	if (slabs->slab_flag >= 64)
		return type >> 31 && !(type & slabs->slab_flag);
	return slabs->slab_flag >= 0 &&
	       field(page, slabs->page_size, 0, sizeof(uint64_t)) >> slabs->slab_flag & 1;
}

static bool read_name(const struct memory_view *view, uint64_t address, struct slab_object *ret)
{
	if (!view->read(view->context, address, ret->cache, sizeof(ret->cache)))
		return false;
	ret->cache[sizeof(ret->cache) - 1] = 0;
	for (const char *c = ret->cache; *c; c++) {
		if (!g_ascii_isprint(*c))
			return false;
	}
	return *ret->cache;
}

static bool describe(const struct slabs *slabs, uint64_t address, uint64_t in_slab,
		     struct slab_object *ret)
{
	const struct memory_view *view = slabs->view;
	uint8_t cache[CACHE_HEAD_MAX];

	if (!view->read(view->context, address, cache, sizeof(cache)))
		return false;

	uint32_t size = field(cache, sizeof(cache), slabs->cache.size, 4);
	uint32_t pad = field(cache, sizeof(cache), slabs->cache.red_left_pad, 4);

	ret->object_size = field(cache, sizeof(cache), slabs->cache.object_size, 4);
	ret->merged = (int32_t)field(cache, sizeof(cache), slabs->cache.refcount, 4) > 1;
	if (!ret->object_size || ret->object_size > size || in_slab < pad)
		return false;
	ret->offset = (in_slab - pad) % size;
	return ret->offset < ret->object_size &&
	       read_name(view, field(cache, sizeof(cache), slabs->cache.name, 8), ret);
}

bool slabs_find(const struct slabs *slabs, uint64_t address, struct slab_object *ret)
{
	const struct memory_view *view = slabs->view;
	uint8_t copy[PAGE_STRUCT_MAX];

	if (address < slabs->map.memory)
		return false;

	uint64_t distance = address - slabs->map.memory;
	uint64_t page = slabs->map.pages + (distance >> view->page_shift) * slabs->page_size;
	uint64_t head = head_of(slabs, page);
	uint64_t first = (head - slabs->map.pages) / slabs->page_size << view->page_shift;

	return page - head < slabs->page_size << SLAB_ORDER_MAX &&
	       view->read(view->context, head, copy, slabs->page_size) && is_slab(slabs, copy) &&
	       describe(slabs, field(copy, slabs->page_size, slabs->slab_cache, 8),
			distance - first, ret);
}

bool slabs_in_page_array(const struct slabs *slabs, uint64_t address, uint32_t *offset_ret)
{
	uint64_t distance = address - slabs->map.pages;

	*offset_ret = distance % slabs->page_size;
	return address >= slabs->map.pages &&
	       distance / slabs->page_size < DIRECT_MAP_MAX >> slabs->view->page_shift &&
	       !constant_is_in_image(slabs->view, address);
}

static void add_map(GArray *maps, uint64_t memory, uint64_t pages)
{
	g_array_append_val(maps, ((struct memory_map){ memory, pages }));
}

/* With KASLR, kfree() loads both bases from variables. Each is a multiple of 1 GiB. */
static void guess_x86(const struct memory_view *view, GArray *maps)
{
	g_autoptr(GArray) constants = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GArray) bases = g_array_new(false, false, sizeof(uint64_t));

	constants_in_function(view, "kfree", constants);
	for (unsigned int i = 0; i < constants->len; i++) {
		uint64_t address = g_array_index(constants, uint64_t, i);
		uint64_t base = address % sizeof(base) || !constant_is_in_image(view, address)
					? 0
					: view_word(view, address, 0);

		if (base >> 56 == 0xff && !(base % GIB))
			g_array_append_val(bases, base);
	}
	for (unsigned int i = 0; i < bases->len * bases->len; i++)
		add_map(maps, g_array_index(bases, uint64_t, i / bases->len),
			g_array_index(bases, uint64_t, i % bases->len));
	add_map(maps, 0xffff888000000000, 0xffffea0000000000);
}

/* Both are constants, which follow from the width of addresses: see asm/memory.h. */
static void guess_arm64(const struct slabs *slabs, GArray *maps)
{
	static const struct {
		unsigned int bits, least;
	} widths[] = { { 48, 48 }, { 39, 39 }, { 42, 42 }, { 47, 47 }, { 52, 48 }, { 52, 47 } };
	unsigned int shift = slabs->view->page_shift;

	for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
		uint64_t whole = 1ull << widths[i].bits;
		uint64_t mapped = whole - (1ull << (widths[i].least - 1));
		uint64_t array = (mapped >> shift) * slabs->page_size;

		add_map(maps, -whole, -GIB - array);			     /* from 6.9 */
		add_map(maps, -whole, -(whole >> shift) * slabs->page_size); /* from 5.11 */
		add_map(maps, -whole, -array - (2 << 20));
	}
}

static int64_t enumerator(const struct memory_view *view, const char *name)
{
	int64_t value;

	return kernel_types_enum(view->types, name, &value) ? value : -1;
}

/* Each pair is a member's newer place and its older one. */
static void find_layout(struct slabs *slabs)
{
	const struct memory_view *view = slabs->view;

	slabs->page_size =
		kernel_types_size(view->types, kernel_types_struct(view->types, NULL, "page"));
	slabs->head = MIN(view_member(view, "page", "compound_info"),
			  view_member(view, "page", "compound_head"));
	slabs->slab_cache = MIN(view_member(view, "slab", "slab_cache"),
				view_member(view, "page", "slab_cache"));
	slabs->page_type = view_member(view, "page", "page_type");
	slabs->slab_type = enumerator(view, "PGTY_slab");
	slabs->slab_flag = enumerator(view, "PG_slab");
	slabs->cache.name = view_member(view, "kmem_cache", "name");
	slabs->cache.size = view_member(view, "kmem_cache", "size");
	slabs->cache.object_size = view_member(view, "kmem_cache", "object_size");
	slabs->cache.refcount = view_member(view, "kmem_cache", "refcount");
	slabs->cache.red_left_pad = view_member(view, "kmem_cache", "red_left_pad");
}

struct slabs *slabs_create(const struct memory_view *view, uint64_t task)
{
	g_autoptr(GArray) maps = g_array_new(false, false, sizeof(struct memory_map));
	struct slabs slabs = { view };
	struct slab_object object;

	find_layout(&slabs);
	if (slabs.page_size < sizeof(uint64_t) || slabs.page_size > PAGE_STRUCT_MAX)
		return NULL;
	if (view->machine == EM_X86_64)
		guess_x86(view, maps);
	else
		guess_arm64(&slabs, maps);
	for (unsigned int i = 0; i < maps->len; i++) {
		slabs.map = g_array_index(maps, struct memory_map, i);
		if (slabs_find(&slabs, task, &object) && !object.offset &&
		    (object.merged || !strcmp(object.cache, "task_struct")))
			return g_memdup2(&slabs, sizeof(slabs));
	}
	return NULL;
}

void slabs_destroy(struct slabs *slabs)
{
	g_free(slabs);
}
