/* What the files behind types.h share. */
#pragma once

#include <bpf/btf.h>

#include "symbols/kernel/types.h"

/* No walk through untrusted types goes deeper. */
#define TYPE_DEPTH_MAX 32

struct kernel_types {
	GPtrArray *units;    /* the kernel's BTF, then that of modules */
	GHashTable *modules; /* name -> its unit, or NULL if it has no BTF */
	GBytes *(*load)(void *context, const char *module);
	void *load_context;
	type_id per_cpu; /* the section */
	GStringChunk *names;
	GHashTable
		*embedders; /* for each module or "": a type -> the structures it is a member of */
	GHashTable *with_lock; /* the answers of kernel_types_with_lock() */
};

/** Never NULL: a bad @id gives void. */
const struct btf_type *type_get(const struct kernel_types *types, type_id id);
/** The type that @from refers to as @local. */
type_id type_referred(const struct kernel_types *types, type_id from, uint32_t local);
/** A string of the BTF that defines @from. Never NULL. */
const char *type_string(const struct kernel_types *types, type_id from, uint32_t offset);
/** Without typedefs and qualifiers. *@name_ret is its own name, or else the last typedef's. */
type_id type_plain(const struct kernel_types *types, type_id id, const char **name_ret);
/** The type_id of each structure that @module itself defines, or NULL. */
const GArray *type_structures(struct kernel_types *types, const char *module);
