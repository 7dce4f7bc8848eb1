/* Objects whose types are known, because the test reaches them from its own task_struct. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <unistd.h>

#include "profiler/record/locks/kernel_view.h"
#include "symbols/kernel/running_kernel.h"
#include "symbols/memory/address_names.h"
#include "symbols/memory/per_cpu.h"
#include "tests/support/needs.h"

static struct kallsyms *symbols;
static struct kernel_view *kernel;
static struct address_names *names;
static GArray *areas;

static void set_up(void)
{
	g_autoptr(GError) error = NULL;

	need_lock_names();
	symbols = kallsyms_read(RUNNING_KALLSYMS, NULL);
	kernel = kernel_view_open(symbols, &error);
	cr_assert(kernel && kernel_view_load_types(kernel, &error), "%s", error->message);
	names = address_names_create(&kernel->data);
	areas = per_cpu_find_areas(&kernel->data);
}

static void tear_down(void)
{
	g_clear_pointer(&areas, g_array_unref);
	address_names_destroy(names);
	kernel_view_close(kernel);
	kallsyms_destroy(symbols);
}

TestSuite(live_address_names, .fini = tear_down);

static uint64_t member(uint64_t object, const char *structure, const char *name)
{
	uint32_t offset = view_member(&kernel->data, structure, name);

	cr_assert_neq(offset, NO_MEMBER, "%s.%s", structure, name);
	return object + offset;
}

static uint64_t follow(uint64_t object, const char *structure, const char *name)
{
	return view_word(&kernel->data, member(object, structure, name), 0);
}

/* By its name, since its pid may be of a namespace. New tasks are at the end of the list. */
static uint64_t own_task(void)
{
	uint64_t first = per_cpu_find_task(&kernel->data, areas), task = first;
	char name[16] = { 0 }, found[16];

	g_snprintf(name, sizeof(name), "own-%x", g_random_int());
	pthread_setname_np(pthread_self(), name);
	do {
		task = follow(member(task, "task_struct", "tasks"), "list_head", "prev") -
		       member(0, "task_struct", "tasks");
		cr_assert(
			kernel->data.read(kernel, member(task, "task_struct", "comm"), found, 16));
	} while (task != first && strcmp(found, name) != 0);
	cr_assert_neq(task, first);
	return task;
}

static uint64_t file_of(uint64_t task, int fd)
{
	uint64_t table = follow(follow(task, "task_struct", "files"), "files_struct", "fdt");

	return view_word(&kernel->data, follow(table, "fdtable", "fd"), fd * sizeof(uint64_t));
}

/* Where the kernel has merged its cache with one of unknown objects, it may be only described. */
static void expect_lock(uint64_t object, const char *structure, const char *lock,
			enum lock_type type)
{
	g_autofree char *expected = g_strconcat(structure, ".", lock, NULL);
	struct address_name found =
		address_names_find(names, member(object, structure, lock), type);

	cr_assert_not_null(found.name, "%s", expected);
	cr_expect_not(found.lasting);
	cr_log_info("%s: %s", expected, found.name);
	if (found.named || found.size_max - found.size_above <= sizeof(uint64_t))
		cr_expect_str_eq(found.name, expected);
}

Test(live_address_names, slab_objects_are_named_by_their_cache)
{
	set_up();

	uint64_t task = own_task();
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	uint64_t file = file_of(task, fd);

	expect_lock(task, "task_struct", "pi_lock", LOCK_TYPE_SPINLOCK);
	expect_lock(follow(task, "task_struct", "mm"), "mm_struct", "mmap_lock", LOCK_TYPE_RWSEM);
	expect_lock(follow(task, "task_struct", "files"), "files_struct", "file_lock",
		    LOCK_TYPE_SPINLOCK);
	expect_lock(follow(task, "task_struct", "sighand"), "sighand_struct", "siglock",
		    LOCK_TYPE_SPINLOCK);
	expect_lock(follow(task, "task_struct", "signal"), "signal_struct", "cred_guard_mutex",
		    LOCK_TYPE_MUTEX);
	expect_lock(file, "file", "f_pos_lock", LOCK_TYPE_MUTEX);
	expect_lock(follow(file, "file", "f_inode"), "inode", "i_rwsem", LOCK_TYPE_RWSEM);
	close(fd);
}

Test(live_address_names, memory_from_kmalloc_is_described_and_not_named)
{
	int ends[2];

	set_up();
	cr_assert(!pipe(ends));

	uint64_t pipe = follow(file_of(own_task(), ends[0]), "file", "private_data");
	struct address_name found = address_names_find(
		names, member(pipe, "pipe_inode_info", "mutex"), LOCK_TYPE_MUTEX);
	uint32_t size =
		kernel_types_size(kernel->data.types,
				  kernel_types_struct(kernel->data.types, NULL, "pipe_inode_info"));

	cr_assert(found.name && !found.named);
	cr_expect(g_pattern_match_simple("[*kmalloc-*+0]", found.name), "%s", found.name);
	cr_expect(found.size_above < size && size <= found.size_max);
}

Test(live_address_names, run_queues_have_names_that_last)
{
	uint32_t offset;

	set_up();
	cr_assert_eq(areas->len, kernel->data.cpus);
	cr_assert(kernel_types_per_cpu(kernel->data.types, "runqueues", &offset));
	for (unsigned int cpu = 0; cpu < areas->len; cpu++) {
		uint64_t queue = g_array_index(areas, uint64_t, cpu) + offset;
		struct address_name found = address_names_find(names, member(queue, "rq", "__lock"),
							       LOCK_TYPE_SPINLOCK);

		cr_expect(found.lasting && !g_strcmp0(found.name, "rq.__lock"), "%s", found.name);
	}
}

Test(live_address_names, what_is_no_lock_has_no_name)
{
	set_up();

	uint64_t task = own_task();
	const uint64_t places[] = { member(task, "task_struct", "comm"),
				    follow(task, "task_struct", "stack") + 64,
				    symbols->stext,
				    0,
				    -8ull,
				    0x7f0000000000 };

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
		cr_expect_not(address_names_find(names, places[i], LOCK_TYPE_SPINLOCK).named, "%zu",
			      i);
	cr_expect_not(
		address_names_find(names, member(task, "task_struct", "pi_lock"), LOCK_TYPE_RWSEM)
			.named);
}
