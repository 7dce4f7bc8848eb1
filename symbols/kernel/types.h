/* A kernel's types, from BTF, and the one rule that makes a lock's name of them. */
#pragma once

#include <stdint.h>

#include "symbols/error.h"

/* Recordings store these numbers. */
enum lock_type {
	LOCK_TYPE_UNKNOWN,
	LOCK_TYPE_SPINLOCK, /* raw or not; on PREEMPT_RT also the kind that sleeps */
	LOCK_TYPE_RWLOCK,
	LOCK_TYPE_MUTEX,
	LOCK_TYPE_RWSEM,
	LOCK_TYPE_RT_MUTEX,
	LOCK_TYPE_SEMAPHORE,
	LOCK_TYPE_PERCPU_RWSEM,
	LOCK_TYPES,
};

/** "spinlock", "rwsem" and so on; "lock" if unknown. */
const char *lock_type_name(enum lock_type type);

/* A type of the kernel or of one of its modules. 0 is none, or void. */
typedef uint32_t type_id;

/* The strings and arrays that it hands out live as long as it does. */
typedef struct kernel_types KernelTypes;

/** Parses raw BTF, such as /sys/kernel/btf/vmlinux. It may be untrusted, and is copied. */
struct kernel_types *kernel_types_create(const void *btf, size_t size, GError **error);
void kernel_types_destroy(struct kernel_types *types);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelTypes, kernel_types_destroy)

/** @load gives a module's split BTF or NULL. It is asked once, when the module first matters. */
void kernel_types_set_modules(struct kernel_types *types,
			      GBytes *(*load)(void *context, const char *module), void *context);
/** Whether @module has BTF. NULL stands for the kernel proper, here and below. */
bool kernel_types_cover(struct kernel_types *types, const char *module);

/** The structure called @name in @module, or else in the kernel. 0 if two have that name. */
type_id kernel_types_struct(struct kernel_types *types, const char *module, const char *name);
/** In bytes; 0 if it has none. */
uint32_t kernel_types_size(const struct kernel_types *types, type_id type);
/** Looks into anonymous members too. False if there is no such member. @type_ret may be NULL. */
bool kernel_types_member(const struct kernel_types *types, type_id structure, const char *name,
			 uint32_t *offset_ret, type_id *type_ret);
/** The value of an enumerator of the kernel proper. */
bool kernel_types_enum(const struct kernel_types *types, const char *name, int64_t *ret);

/** Whether @type is a pointer. *@target_ret is then what it points to, without its typedefs. */
bool kernel_types_pointer(struct kernel_types *types, type_id type, type_id *target_ret);

#define PROTOTYPE_PARAMETERS_MAX 8

struct prototype {
	type_id result;
	unsigned int count;
	type_id parameters[PROTOTYPE_PARAMETERS_MAX]; /* the first ones */
};

/** False if BTF has no function of that name, or two that differ. */
bool kernel_types_function(struct kernel_types *types, const char *module, const char *name,
			   struct prototype *ret);

struct per_cpu_variable {
	const char *name;
	type_id type;
	uint32_t offset; /* in the kernel's per-CPU area */
};

bool kernel_types_per_cpu(const struct kernel_types *types, const char *variable,
			  uint32_t *offset_ret);
bool kernel_types_per_cpu_at(const struct kernel_types *types, uint64_t offset,
			     struct per_cpu_variable *ret);

struct member_lock {
	const char *name; /* NULL if there is none */
	enum lock_type type;
	bool partial; /* named from a structure that many embed, as in "wait_queue_head.lock" */
};

/**
 * The lock at @offset in a @structure, such as "inode.i_rwsem" for any structure that embeds an
 * inode. @lock tells a mutex from the spinlock inside it, and may be unknown: the outermost lock
 * that starts there is then named. None if a union has two.
 */
struct member_lock kernel_types_lock_at(struct kernel_types *types, type_id structure,
					uint64_t offset, enum lock_type lock);

static inline const char *kernel_types_lock_name(struct kernel_types *types, type_id structure,
						 uint64_t offset, enum lock_type lock)
{
	return kernel_types_lock_at(types, structure, offset, lock).name;
}

/** The same for @offset in the kernel's per-CPU area: "rq.__lock". */
const char *kernel_types_per_cpu_lock_name(struct kernel_types *types, uint64_t offset,
					   enum lock_type lock);

struct type_at {
	type_id type;
	int64_t offset;
};

/** A struct type_at for each structure of the kernel or @module with such a lock at @offset. */
const GArray *kernel_types_with_lock(struct kernel_types *types, const char *module,
				     uint64_t offset, enum lock_type lock);
