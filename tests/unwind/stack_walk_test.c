/* Unwinds copies of this program's own stack, with backtrace() as the judge. */
#include "unwind/stack_walk.h"

#ifdef __x86_64__
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#define FRAMES 64

/* Criterion runs each test in a process of its own. */
static struct {
	struct registers regs;
	struct stack_copy copy;
	char bytes[1 << 16];
	void *expected[FRAMES];
	int expected_depth;
	struct stack_frame frames[FRAMES];
	struct user_stack stack;
} taken;

static __attribute__((noinline)) void take_sample(void)
{
	static const int numbers[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
				       REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
				       REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };
	static ucontext_t context;
	struct iovec to = { taken.bytes, sizeof(taken.bytes) }, from = to;

	getcontext(&context);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		register_set(&taken.regs, i, context.uc_mcontext.gregs[numbers[i]]);
	/* Like the kernel's own copy, this stops at the end of the stack. */
	from.iov_base = (void *)context.uc_mcontext.gregs[REG_RSP];
	taken.copy =
		(struct stack_copy){ (uintptr_t)from.iov_base,
				     syscall(SYS_process_vm_readv, getpid(), &to, 1, &from, 1, 0),
				     taken.bytes };
	taken.expected_depth = backtrace(taken.expected, FRAMES);
}

struct own_code {
	unsigned int libraries;
	GHashTable *tables; /* struct link_map -> struct cfi */
	GPtrArray *binaries;
};

static bool find_own_code(void *context, uint64_t address, struct cfi **cfi_ret,
			  uint64_t *linked_ret)
{
	struct own_code *own = context;
	struct link_map *object;
	Dl_info info;

	if (!dladdr1((void *)address, &info, (void **)&object, RTLD_DL_LINKMAP))
		return false;
	*linked_ret = address - object->l_addr;
	*cfi_ret = g_hash_table_lookup(own->tables, object);
	if (!*cfi_ret) {
		struct binary *binary = binary_open(
			*object->l_name ? object->l_name : "/proc/self/exe", NULL, NULL);

		g_ptr_array_add(own->binaries, binary);
		*cfi_ret = cfi_create(binary, arch_find("x86_64", false), own->libraries);
		g_hash_table_insert(own->tables, object, *cfi_ret);
	}
	return true;
}

static enum unwind_end walk(unsigned int libraries, unsigned int limit)
{
	g_autoptr(GPtrArray) binaries =
		g_ptr_array_new_with_free_func((GDestroyNotify)binary_destroy);
	g_autoptr(GHashTable) tables =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cfi_destroy);
	struct code_map map = { find_own_code, &(struct own_code){ libraries, tables, binaries } };
	struct stack_walker *walker = stack_walker_create(arch_find("x86_64", false));
	enum unwind_end end;

	taken.stack = (struct user_stack){ taken.frames, limit };
	end = stack_walk(walker, &map, &taken.regs, &taken.copy, &taken.stack);
	stack_walker_destroy(walker);
	return end;
}

/* backtrace() starts elsewhere in take_sample(), and under a sanitizer deeper still. */
static void assert_frames_are_expected(void)
{
	cr_assert_gt(taken.stack.depth, 3);
	cr_assert_leq(taken.expected_depth - taken.stack.depth, 1);
	for (unsigned int i = 1; i < taken.stack.depth; i++)
		cr_assert_eq(taken.frames[taken.stack.depth - i].address,
			     (uintptr_t)taken.expected[taken.expected_depth - i]);
}

static int compare_and_sample(G_GNUC_UNUSED const void *a, G_GNUC_UNUSED const void *b)
{
	take_sample();
	return 0;
}

static void sample_under_libc(void)
{
	qsort((int[]){ 1, 2 }, 2, sizeof(int), compare_and_sample);
}

Test(stack_walk, both_libraries_find_every_frame_through_the_c_library)
{
	sample_under_libc();
	for (unsigned int library = CFI_LIBUNWIND; library <= CFI_LIBDW; library++) {
		cr_assert_eq(walk(library, FRAMES), UNWIND_COMPLETE);
		assert_frames_are_expected();
	}
}

static void handle_signal(G_GNUC_UNUSED int number)
{
	take_sample();
	__asm__ volatile("");
}

Test(stack_walk, the_frames_on_both_sides_of_a_signal_are_exact)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle_signal }, NULL);
	raise(SIGUSR1);
	for (unsigned int library = CFI_LIBUNWIND; library <= CFI_LIBDW; library++) {
		cr_assert_eq(walk(library, FRAMES), UNWIND_COMPLETE);
		assert_frames_are_expected();
		for (unsigned int i = 0; i < taken.stack.depth; i++)
			cr_assert_eq(taken.frames[i].exact, i == 0 || i == 2 || i == 3);
	}
}

Test(stack_walk, a_short_copy_gives_the_first_frames_and_says_so)
{
	struct stack_frame whole[FRAMES];
	unsigned int depth;

	sample_under_libc();
	walk(CFI_ANY, FRAMES);
	memcpy(whole, taken.frames, sizeof(whole));
	depth = taken.stack.depth;
	for (taken.copy.size = 0;; taken.copy.size += taken.copy.size / 2 + 7) {
		enum unwind_end end = walk(CFI_LIBUNWIND, FRAMES);
		unsigned int found = taken.stack.depth;

		cr_assert_eq(end, found == depth ? UNWIND_COMPLETE : UNWIND_STACK_CUT);
		cr_assert_eq(taken.frames[found - 1].address, whole[found - 1].address);
		cr_assert_eq(walk(CFI_LIBDW, FRAMES), end);
		cr_assert_eq(taken.stack.depth, found);
		if (found == depth)
			break;
	}
}

Test(stack_walk, it_stops_at_the_limit)
{
	sample_under_libc();
	cr_assert_eq(walk(CFI_ANY, 2), UNWIND_LIMIT);
	cr_assert_eq(taken.stack.depth, 2);
}

void call_without_tables(void (*function)(void));
__asm__(".pushsection .text\n"
	"call_without_tables: push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret\n"
	".popsection");

Test(stack_walk, code_without_tables_ends_the_stack_although_it_has_a_frame_pointer)
{
	call_without_tables(take_sample);
	cr_assert_eq(walk(CFI_ANY, FRAMES), UNWIND_NO_TABLES);
	cr_assert_eq(taken.stack.depth, 2);
	cr_assert_lt(taken.frames[1].address - (uintptr_t)call_without_tables, 16);
}

Test(stack_walk, a_stack_of_garbage_gives_no_frames)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);

	sample_under_libc();
	for (size_t i = 0; i < taken.copy.size; i++)
		taken.bytes[i] = g_rand_int(random);
	cr_assert_eq(walk(CFI_ANY, FRAMES), UNWIND_NO_TABLES);
	cr_assert_eq(taken.stack.depth, 1);
}
#endif
