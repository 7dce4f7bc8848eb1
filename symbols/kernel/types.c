#include <bpf/libbpf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/kernel/types_private.h"

/* A type_id is a unit's index above BTF's own number, which has 20 bits. */
#define UNIT_SHIFT 20
#define UNITS_MAX (1U << (32 - UNIT_SHIFT))
#define AMBIGUOUS UINT32_MAX

/* The BTF of the kernel, or what a module adds to it. */
struct unit {
	struct btf *btf;
	uint32_t index;
	uint32_t first;			 /* a module's numbers go on from the kernel's */
	GHashTable *functions, *by_name; /* name -> type_id of a prototype, of a structure */
	GArray *structures;
};

static const struct unit *unit_of(const struct kernel_types *types, type_id id)
{
	return types->units->pdata[id >> UNIT_SHIFT < types->units->len ? id >> UNIT_SHIFT : 0];
}

static type_id id_in_unit(const struct unit *unit, uint32_t local)
{
	if (local >= btf__type_cnt(unit->btf))
		return 0;
	return local < unit->first ? local : unit->index << UNIT_SHIFT | local;
}

const struct btf_type *type_get(const struct kernel_types *types, type_id id)
{
	const struct btf *btf = unit_of(types, id)->btf;

	return btf__type_by_id(btf, id & ((1U << UNIT_SHIFT) - 1)) ?: btf__type_by_id(btf, 0);
}

type_id type_referred(const struct kernel_types *types, type_id from, uint32_t local)
{
	return id_in_unit(unit_of(types, from), local);
}

const char *type_string(const struct kernel_types *types, type_id from, uint32_t offset)
{
	return btf__name_by_offset(unit_of(types, from)->btf, offset) ?: "";
}

type_id type_plain(const struct kernel_types *types, type_id id, const char **name_ret)
{
	const char *name = "";

	for (unsigned int depth = 0; depth < TYPE_DEPTH_MAX; depth++) {
		const struct btf_type *type = type_get(types, id);

		if (type->name_off && !btf_is_type_tag(type))
			name = type_string(types, id, type->name_off);
		if (!btf_is_mod(type) && !btf_is_typedef(type)) {
			if (name_ret)
				*name_ret = name;
			return id;
		}
		id = type_referred(types, id, type->type);
	}
	if (name_ret)
		*name_ret = "";
	return 0;
}

static void index_name(GHashTable *index, const char *name, type_id id)
{
	type_id known = GPOINTER_TO_UINT(g_hash_table_lookup(index, name));

	g_hash_table_insert(index, (char *)name,
			    GUINT_TO_POINTER(known && known != id ? AMBIGUOUS : id));
}

static void unit_destroy(void *data)
{
	struct unit *unit = data;

	g_hash_table_destroy(unit->functions);
	g_hash_table_destroy(unit->by_name);
	g_array_unref(unit->structures);
	btf__free(unit->btf);
	g_free(unit);
}

/* Takes @btf. */
static struct unit *unit_add(struct kernel_types *types, struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);
	struct unit *unit;

	if (btf__type_cnt(btf) > 1U << UNIT_SHIFT || types->units->len == UNITS_MAX - 1) {
		btf__free(btf);
		return NULL;
	}
	unit = g_new(struct unit, 1);
	*unit = (struct unit){ btf,
			       types->units->len,
			       base ? btf__type_cnt(base) : 1,
			       g_hash_table_new(g_str_hash, g_str_equal),
			       g_hash_table_new(g_str_hash, g_str_equal),
			       g_array_new(false, false, sizeof(type_id)) };
	g_ptr_array_add(types->units, unit);
	for (uint32_t local = unit->first; local < btf__type_cnt(btf); local++) {
		const struct btf_type *type = btf__type_by_id(btf, local);
		type_id id = id_in_unit(unit, local);
		const char *name = type_string(types, id, type->name_off);

		if (btf_is_func(type)) {
			index_name(unit->functions, name, id_in_unit(unit, type->type));
		} else if (btf_is_struct(type) && *name) {
			index_name(unit->by_name, name, id);
			g_array_append_val(unit->structures, id);
		} else if (!base && btf_is_datasec(type) && g_str_equal(name, ".data..percpu")) {
			types->per_cpu = id;
		}
	}
	return unit;
}

struct kernel_types *kernel_types_create(const void *btf, size_t size, GError **error)
{
	g_autoptr(KernelTypes) types = g_new0(struct kernel_types, 1);
	struct btf *parsed;

	types->units = g_ptr_array_new_with_free_func(unit_destroy);
	types->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	types->embedders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						 (GDestroyNotify)g_hash_table_destroy);
	types->names = g_string_chunk_new(4096);
	types->with_lock = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						 (GDestroyNotify)g_array_unref);
	libbpf_set_print(NULL); /* one error is enough */
	parsed = size <= INT32_MAX ? btf__new(btf, size) : NULL;
	if (!parsed || !unit_add(types, parsed)) {
		fail(error, "the kernel's BTF is damaged, or newer than libbpf %s",
		     libbpf_version_string());
		return NULL;
	}
	return g_steal_pointer(&types);
}

void kernel_types_destroy(struct kernel_types *types)
{
	if (!types)
		return;
	g_hash_table_destroy(types->with_lock);
	g_hash_table_destroy(types->embedders);
	g_string_chunk_free(types->names);
	g_hash_table_destroy(types->modules);
	g_ptr_array_unref(types->units);
	g_free(types);
}

void kernel_types_set_modules(struct kernel_types *types,
			      GBytes *(*load)(void *context, const char *module), void *context)
{
	types->load = load;
	types->load_context = context;
}

/* libbpf 1.1 declares btf__new_split(), but does not export it. It can read a file. */
static struct btf *parse_split(GBytes *bytes, struct btf *base)
{
	ssize_t size = g_bytes_get_size(bytes);
	int fd = memfd_create("btf", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct btf *btf = NULL;

	if (fd < 0)
		return NULL;
	if (write(fd, g_bytes_get_data(bytes, NULL), size) == size)
		btf = btf__parse_raw_split(path, base);
	close(fd);
	return btf;
}

static const struct unit *find_unit(struct kernel_types *types, const char *module)
{
	struct unit *kernel = types->units->pdata[0];
	void *unit = NULL;

	if (!module)
		return kernel;
	if (types->load && !g_hash_table_lookup_extended(types->modules, module, NULL, &unit)) {
		g_autoptr(GBytes) bytes = types->load(types->load_context, module);
		struct btf *btf = bytes ? parse_split(bytes, kernel->btf) : NULL;

		unit = btf ? unit_add(types, btf) : NULL;
		g_hash_table_insert(types->modules, g_strdup(module), unit);
	}
	return unit;
}

bool kernel_types_cover(struct kernel_types *types, const char *module)
{
	return find_unit(types, module);
}

const GArray *type_structures(struct kernel_types *types, const char *module)
{
	const struct unit *unit = find_unit(types, module);

	return unit ? unit->structures : NULL;
}

static type_id find_struct(const struct kernel_types *types, const struct unit *unit,
			   const char *name)
{
	type_id id = unit ? GPOINTER_TO_UINT(g_hash_table_lookup(unit->by_name, name)) : 0;

	id = id ?: GPOINTER_TO_UINT(g_hash_table_lookup(unit_of(types, 0)->by_name, name));
	return id == AMBIGUOUS ? 0 : id;
}

type_id kernel_types_struct(struct kernel_types *types, const char *module, const char *name)
{
	return find_struct(types, find_unit(types, module), name);
}

uint32_t kernel_types_size(const struct kernel_types *types, type_id type)
{
	const struct btf_type *plain = type_get(types, type_plain(types, type, NULL));
	int64_t size;

	if (btf_is_ptr(plain))
		return sizeof(uint64_t);
	if (btf_is_composite(plain) || btf_is_int(plain))
		return plain->size;
	size = btf__resolve_size(unit_of(types, type)->btf, type & ((1U << UNIT_SHIFT) - 1));
	return MAX(size, 0);
}

/* @budget bounds the search, since anonymous members of untrusted types can form a cycle. */
static bool find_member(const struct kernel_types *types, type_id id, const char *name,
			uint32_t *offset, type_id *type_ret, unsigned int *budget)
{
	const struct btf_type *type = type_get(types, id = type_plain(types, id, NULL));

	if (!btf_is_composite(type) || !*budget)
		return false;
	--*budget;
	for (unsigned int i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *own = type_string(types, id, member->name_off);

		*type_ret = type_referred(types, id, member->type);
		if (*own ? g_str_equal(own, name)
			 : find_member(types, *type_ret, name, offset, type_ret, budget)) {
			*offset += btf_member_bit_offset(type, i) / 8;
			return true;
		}
	}
	return false;
}

bool kernel_types_member(const struct kernel_types *types, type_id structure, const char *name,
			 uint32_t *offset_ret, type_id *type_ret)
{
	type_id unused;

	*offset_ret = 0;
	return find_member(types, structure, name, offset_ret, type_ret ?: &unused,
			   &(unsigned int){ 256 });
}

bool kernel_types_enum(const struct kernel_types *types, const char *name, int64_t *ret)
{
	for (type_id id = 1; id < btf__type_cnt(unit_of(types, 0)->btf); id++) {
		const struct btf_type *type = type_get(types, id);

		for (unsigned int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++) {
			const struct btf_enum *value = &btf_enum(type)[i];

			if (g_str_equal(type_string(types, id, value->name_off), name)) {
				*ret = btf_kflag(type) ? value->val : (int64_t)(uint32_t)value->val;
				return true;
			}
		}
	}
	return false;
}

bool kernel_types_pointer(struct kernel_types *types, type_id type, type_id *target_ret)
{
	const struct btf_type *pointer = type_get(types, type = type_plain(types, type, NULL));
	const char *name;

	if (!btf_is_ptr(pointer))
		return false;
	*target_ret = type_plain(types, type_referred(types, type, pointer->type), &name);
	if (btf_is_fwd(type_get(types, *target_ret)))
		*target_ret = find_struct(types, unit_of(types, type), name);
	return true;
}

bool kernel_types_function(struct kernel_types *types, const char *module, const char *name,
			   struct prototype *ret)
{
	const struct unit *unit = find_unit(types, module);
	type_id id = unit ? GPOINTER_TO_UINT(g_hash_table_lookup(unit->functions, name)) : 0;
	const struct btf_type *type = type_get(types, id == AMBIGUOUS ? 0 : id);

	if (!btf_is_func_proto(type))
		return false;
	ret->result = type_referred(types, id, type->type);
	ret->count = MIN(btf_vlen(type), PROTOTYPE_PARAMETERS_MAX);
	for (unsigned int i = 0; i < ret->count; i++)
		ret->parameters[i] = type_referred(types, id, btf_params(type)[i].type);
	return true;
}

static struct per_cpu_variable per_cpu_variable(const struct kernel_types *types,
						const struct btf_var_secinfo *info)
{
	const struct btf_type *variable = type_get(types, type_referred(types, 0, info->type));

	return (struct per_cpu_variable){
		type_string(types, 0, variable->name_off),
		btf_is_var(variable) ? type_referred(types, 0, variable->type) : 0,
		info->offset,
	};
}

bool kernel_types_per_cpu(const struct kernel_types *types, const char *variable,
			  uint32_t *offset_ret)
{
	const struct btf_type *section = type_get(types, types->per_cpu);

	for (unsigned int i = 0; i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *info = &btf_var_secinfos(section)[i];

		if (g_str_equal(per_cpu_variable(types, info).name, variable)) {
			*offset_ret = info->offset;
			return true;
		}
	}
	return false;
}

bool kernel_types_per_cpu_at(const struct kernel_types *types, uint64_t offset,
			     struct per_cpu_variable *ret)
{
	const struct btf_type *section = type_get(types, types->per_cpu);

	for (unsigned int i = 0; i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *info = &btf_var_secinfos(section)[i];

		if (offset - info->offset < info->size) {
			*ret = per_cpu_variable(types, info);
			return true;
		}
	}
	return false;
}
