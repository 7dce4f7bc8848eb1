#include "symbols/kernel/types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <criterion/criterion.h>

#include "tests/support/fake_kernel.h"

static struct kernel_types *types;

static void load(void)
{
	size_t size;
	const void *btf = fake_kernel_btf(&size);

	types = kernel_types_create(btf, size, NULL);
	cr_assert_not_null(types);
}

static void unload(void)
{
	kernel_types_destroy(types);
}

TestSuite(kernel_types, .init = load, .fini = unload);

static const char *name(const char *structure, uint64_t offset, enum lock_type lock)
{
	return kernel_types_lock_name(types, kernel_types_struct(types, NULL, structure), offset,
				      lock)
		       ?: "none";
}

Test(kernel_types, a_lock_is_named_from_the_structure_that_declares_it)
{
	cr_expect_str_eq(name("inode", 8, LOCK_TYPE_RWSEM), "inode.i_rwsem");
	cr_expect_str_eq(name("ext4_inode_info", 32, LOCK_TYPE_RWSEM), "inode.i_rwsem");
	cr_expect_str_eq(name("ext4_inode_info", 32, LOCK_TYPE_UNKNOWN), "inode.i_rwsem");
	cr_expect_str_eq(name("two_ways", 12, LOCK_TYPE_SPINLOCK), "two_ways.stripes[]");
	cr_expect_str_eq(name("two_ways", 24, LOCK_TYPE_RWLOCK), "two_ways.list_lock");
	cr_expect_str_eq(kernel_types_per_cpu_lock_name(types, 24, LOCK_TYPE_SPINLOCK),
			 "rq.__lock");
}

Test(kernel_types, a_structure_that_many_embed_is_only_a_part_of_the_name)
{
	cr_expect_str_eq(name("dentry", 8, LOCK_TYPE_SPINLOCK), "dentry.d_lockref.lock");
	cr_expect_str_eq(name("inode", 24, LOCK_TYPE_SPINLOCK), "inode.i_rwsem.wait_lock");
	cr_expect(kernel_types_lock_at(types, kernel_types_struct(types, NULL, "lockref"), 0,
				       LOCK_TYPE_SPINLOCK)
			  .partial);
}

Test(kernel_types, there_is_no_name_unless_exactly_such_a_lock_starts_there)
{
	cr_expect_str_eq(name("inode", 8, LOCK_TYPE_MUTEX), "none");
	cr_expect_str_eq(name("inode", 12, LOCK_TYPE_RWSEM), "none");
	cr_expect_str_eq(name("inode", 48, LOCK_TYPE_RWSEM), "none");
	cr_expect_str_eq(name("inode", -8, LOCK_TYPE_UNKNOWN), "none");
	cr_expect_str_eq(name("two_ways", 0, LOCK_TYPE_SPINLOCK), "none");
	cr_expect_str_eq(name("mutex", 0, LOCK_TYPE_MUTEX), "none");
	cr_expect_str_eq(name("absent", 0, LOCK_TYPE_MUTEX), "none");
}

Test(kernel_types, members_are_found_inside_anonymous_ones)
{
	type_id lockref = kernel_types_struct(types, NULL, "lockref");
	uint32_t offset;

	cr_assert(kernel_types_member(types, lockref, "count", &offset, NULL));
	cr_expect_eq(offset, 4);
	cr_expect_not(kernel_types_member(types, lockref, "val", &offset, NULL));
}

Test(kernel_types, types_that_contain_themselves_end_the_search)
{
	struct btf *btf = btf__new_empty();
	int loop = btf__add_union(btf, "", 64);
	g_autoptr(KernelTypes) bad = NULL;
	uint32_t size, offset;
	const void *raw;

	for (int i = 0; i < 100; i++)
		btf__add_field(btf, "", loop, 0, 0);
	btf__add_struct(btf, "outer", 64);
	btf__add_field(btf, "", loop, 0, 0);
	raw = btf__raw_data(btf, &size);
	bad = kernel_types_create(raw, size, NULL);
	btf__free(btf);
	cr_assert_eq(kernel_types_with_lock(bad, NULL, 0, LOCK_TYPE_MUTEX)->len, 0);
	cr_expect_not(kernel_types_member(bad, kernel_types_struct(bad, NULL, "outer"), "x",
					  &offset, NULL));
}

Test(kernel_types, what_is_not_btf_is_refused)
{
	g_autoptr(GError) error = NULL;

	cr_expect_null(
		kernel_types_create("this is not BTF, though it is long enough", 40, &error));
	cr_expect(strstr(error->message, "BTF is damaged"));
}
