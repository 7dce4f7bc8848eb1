#include "symbols/memory/cache_types.h"

#define CACHE_LINE 64

/* Caches with locks whose structure does not follow from their name and size. */
static const struct {
	const char *cache, *structure, *module;
} irregular[] = {
	{ "bdev_cache", "bdev_inode" },
	{ "eventpoll_epi", "epitem" },
	{ "file_lock_ctx", "file_lock_context" },
	{ "filp", "file" },
	{ "inode_cache", "inode" },
	{ "jbd2_journal_head", "journal_head", "jbd2" },
	{ "kioctx", "kioctx" },
	{ "mm_struct", "mm_struct" },
	{ "net_namespace", "net" },
	{ "nf_conntrack", "nf_conn", "nf_conntrack" },
	{ "pid", "pid" },
	{ "pid_2", "pid" },
	{ "posix_timers_cache", "k_itimer" },
	{ "sock_inode_cache", "socket_alloc" },
	{ "task_struct", "task_struct" },
	{ "TCP", "tcp_sock" },
	{ "TCPv6", "tcp6_sock", "ipv6" },
	{ "uid_cache", "user_struct" },
	{ "UDP", "udp_sock" },
	{ "UDPv6", "udp6_sock", "ipv6" },
	{ "UNIX", "unix_sock" },
	{ "UNIX-STREAM", "unix_sock" },
};

struct cache_types {
	const struct memory_view *view;
	GHashTable *structures; /* a cache's name -> GArray of type_id, with 0 for an unknown one */
};

struct cache_types *cache_types_create(const struct memory_view *view)
{
	struct cache_types *caches = g_new(struct cache_types, 1);

	caches->view = view;
	caches->structures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)g_array_unref);
	return caches;
}

void cache_types_destroy(struct cache_types *caches)
{
	g_hash_table_unref(caches->structures);
	g_free(caches);
}

/*
 * kmalloc's sizes are the powers of two, 96 and 192. Any other cache rounds its size up to a word,
 * and a merged one has the largest size among those that fill as many cache lines.
 */
uint32_t slab_object_size_above(const struct slab_object *object)
{
	uint32_t size = object->object_size;

	if (!strstr(object->cache, "kmalloc-"))
		return size - MIN(size, object->merged ? CACHE_LINE : sizeof(uint64_t));
	if (size == 128 || size == 256)
		return size / 4 * 3;
	return size == 96 || size == 192 ? size / 3 * 2 : size / 2;
}

static bool has_size_of(const struct memory_view *view, type_id type,
			const struct slab_object *object)
{
	uint32_t size = kernel_types_size(view->types, type);

	return size > slab_object_size_above(object) && size <= object->object_size;
}

/* "dentry", "files_cache" and "ext4_inode_cache" hold dentry, files_struct and ext4_inode_info. */
static type_id structure_of(const struct memory_view *view, const char *cache,
			    const struct slab_object *object)
{
	static const char *const endings[] = { "", "_struct", "_info" };
	g_autofree char *module = g_strndup(cache, strcspn(cache, "_"));
	int stem = strlen(cache) - (g_str_has_suffix(cache, "_cache") ? strlen("_cache") : 0);

	for (size_t i = 0; i < G_N_ELEMENTS(irregular); i++) {
		if (!strcmp(cache, irregular[i].cache))
			return kernel_types_struct(view->types, irregular[i].module,
						   irregular[i].structure);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		g_autofree char *name = g_strdup_printf("%.*s%s", stem, cache, endings[i]);
		type_id type = kernel_types_struct(view->types, module, name);

		if (type && has_size_of(view, type, object))
			return type;
	}
	return 0;
}

static char *link_target(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return g_file_read_link(path, NULL);
}

/* In sysfs, all the names of a merged cache are links to one folder. */
static void add_aliases(const struct memory_view *view, const struct slab_object *object,
			GArray *structures)
{
	g_autofree char *shared = link_target(view->slab_folder, object->cache);
	g_autoptr(GDir) folder = shared ? g_dir_open(view->slab_folder, 0, NULL) : NULL;

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *target = link_target(view->slab_folder, name);

		if (!g_strcmp0(target, shared))
			g_array_append_val(structures,
					   (type_id){ structure_of(view, name, object) });
	}
}

static const GArray *structures_of(struct cache_types *caches, const struct slab_object *object)
{
	/* A module that is loaded later may merge its cache into this one. */
	g_autofree char *key = g_strdup_printf("%s/%d", object->cache, object->merged);
	GArray *structures = g_hash_table_lookup(caches->structures, key);

	if (structures)
		return structures;
	structures = g_array_new(false, false, sizeof(type_id));
	if (object->merged)
		add_aliases(caches->view, object, structures);
	else
		g_array_append_val(structures,
				   (type_id){ structure_of(caches->view, object->cache, object) });
	g_hash_table_insert(caches->structures, g_steal_pointer(&key), structures);
	return structures;
}

/* NULL unless all those that have such a lock at that place give it one name. */
static const char *only_name(const struct memory_view *view, const GArray *structures,
			     const struct slab_object *object, enum lock_type lock)
{
	const char *found = NULL;

	for (unsigned int i = 0; i < structures->len; i++) {
		type_id type = g_array_index(structures, type_id, i);

		if (!type)
			return NULL;

		const char *name = kernel_types_lock_name(view->types, type, object->offset, lock);

		if (name && found && strcmp(name, found) != 0)
			return NULL;
		found = found ?: name;
	}
	return found;
}

const char *cache_types_lock_name(struct cache_types *caches, const struct slab_object *object,
				  enum lock_type lock)
{
	/* Where a spinlock is too large for struct page, as on PREEMPT_RT, it is an object. */
	if (!strcmp(object->cache, "page->ptl") && !object->merged && !object->offset)
		return kernel_types_struct(caches->view->types, NULL, "ptdesc") ? "ptdesc.ptl"
										: "page.ptl";
	return only_name(caches->view, structures_of(caches, object), object, lock);
}
