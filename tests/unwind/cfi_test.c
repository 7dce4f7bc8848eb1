#include "unwind/cfi.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "tests/support/functions.h"
#include "tests/support/shell.h"

#define STACK_START 0x7f0000000000
#define STACK_WORDS 8192

/* Every register and every word points into the stack, each at a place of its own. */
struct thread {
	struct registers regs;
	struct stack_copy stack;
	uint64_t words[STACK_WORDS];
};

static struct thread *thread_create(const struct arch *arch)
{
	struct thread *thread = g_new0(struct thread, 1);

	for (unsigned int i = 0; i < STACK_WORDS; i++)
		thread->words[i] = STACK_START + 0x1000 + 8 * i;
	for (unsigned int i = 0; i < arch->count; i++)
		register_set(&thread->regs, i, STACK_START + (i == arch->sp ? 0 : 0x200 + 16 * i));
	thread->stack = (struct stack_copy){ STACK_START, sizeof(thread->words), thread->words };
	return thread;
}

static bool same_registers(const struct registers *a, const struct registers *b)
{
	for (unsigned int i = 0; i < REGISTERS_MAX; i++) {
		if (a->known >> i & 1 && a->values[i] != b->values[i])
			return false;
	}
	return a->known == b->known;
}

static bool rules_agree(const struct cfi_rule *a, const struct cfi_rule *b,
			const struct thread *thread)
{
	struct registers first = { 0 }, second = { 0 };

	if (!a || !b)
		return a == b;
	return a->signal == b->signal &&
	       a->step(a, &thread->regs, &thread->stack, &first) ==
		       b->step(b, &thread->regs, &thread->stack, &second) &&
	       same_registers(&first, &second);
}

Test(cfi, libunwind_and_libdw_agree_all_over_the_c_library)
{
	struct utsname host;
	Dl_info libc;

	uname(&host);
	cr_assert(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));

	const struct arch *arch = arch_find(host.machine, false);
	g_autoptr(Binary) binary = binary_open(libc.dli_fname, NULL, NULL);
	g_autoptr(Cfi) libunwind = cfi_create(binary, arch, CFI_LIBUNWIND);
	g_autoptr(Cfi) libdw = cfi_create(binary, arch, CFI_LIBDW);
	g_autofree struct thread *thread = thread_create(arch);
	size_t count, compared = 0;
	const struct symbol *functions = symtab_symbols(binary_functions(binary), &count);

	for (const struct symbol *function = functions; function < functions + count; function++) {
		/* Short functions are where the hand-written tables are. */
		uint64_t stride = 1 + (function->end - function->start) / 16, address;

		for (uint64_t offset = function->start; offset < function->end; offset += stride) {
			binary_offset_to_address(binary, offset, &address);
			if (!rules_agree(cfi_find(libunwind, address), cfi_find(libdw, address),
					 thread))
				cr_expect_fail("they differ at %s+%#" PRIx64, function->name,
					       offset - function->start);
			compared += cfi_find(libunwind, address) != NULL;
		}
	}
	cr_assert_gt(compared, 10000);
}

/* A library of one function, f, and the address of its label "here". */
static struct binary *assemble(const char *compiler, const char *text, uint64_t *here)
{
	scratch_enter();
	cr_assert(g_file_set_contents("f.s", text, -1, NULL));
	sh_ok("%s -shared -nostdlib -o f.so f.s", compiler);
	*here = g_ascii_strtoull(sh_ok("nm f.so | grep ' here$'"), NULL, 16);
	return binary_open("f.so", NULL, NULL);
}

static struct registers leave(struct cfi *cfi, uint64_t address, const struct thread *thread)
{
	const struct cfi_rule *rule = cfi_find(cfi, address);
	struct registers caller;

	cr_assert_not_null(rule);
	cr_assert_eq(rule->step(rule, &thread->regs, &thread->stack, &caller), STEP_DONE);
	return caller;
}

Test(cfi, libdw_reads_another_architecture_from_debug_frame)
{
	need_program("aarch64-linux-gnu-gcc");

	const struct arch *arch = arch_find("aarch64", false);
	g_autofree struct thread *thread = thread_create(arch);
	uint64_t here;
	g_autoptr(Binary) binary =
		assemble("aarch64-linux-gnu-gcc -g",
			 ".cfi_sections .debug_frame\n"
			 "f: .cfi_startproc; hint 25; .cfi_negate_ra_state\n"
			 "stp x29, x30, [sp, -32]!\n"
			 ".cfi_def_cfa_offset 32; .cfi_offset 29, -32; .cfi_offset 30, -24\n"
			 "here: nop; .cfi_endproc\n",
			 &here);
	g_autoptr(Cfi) libunwind = cfi_create(binary, arch, CFI_LIBUNWIND);
	g_autoptr(Cfi) any = cfi_create(binary, arch, CFI_ANY);
	struct registers entry = leave(any, here - 8, thread), body = leave(any, here, thread);

	cr_assert_null(cfi_find(libunwind, here));
	cr_assert_eq(entry.values[arch->pc], thread->regs.values[30]);
	cr_assert_eq(entry.values[arch->sp], STACK_START);
	cr_assert_eq(body.values[arch->pc], thread->words[1]);
	cr_assert_eq(body.values[arch->sp], STACK_START + 32);
	cr_assert_eq(body.values[29], thread->words[0]);
	cr_assert_eq(body.values[19], thread->regs.values[19]);
	cr_assert_null(cfi_find(any, here + 4));
}

/* The stub through which the library calls g(). */
static uint64_t plt_stub(struct binary *binary)
{
	const struct symbol *stub = binary_function_named(binary, "g@plt");
	uint64_t address;

	cr_assert(stub && binary_offset_to_address(binary, stub->start, &address));
	return address;
}

Test(cfi, an_arm64_plt_stub_returns_to_the_link_register)
{
	need_program("aarch64-linux-gnu-gcc");

	const struct arch *arch = arch_find("aarch64", false);
	g_autofree struct thread *thread = thread_create(arch);
	uint64_t here;
	g_autoptr(Binary) binary = assemble("aarch64-linux-gnu-gcc", "here: bl g\n", &here);
	g_autoptr(Cfi) cfi = cfi_create(binary, arch, CFI_ANY);
	struct registers caller = leave(cfi, plt_stub(binary) + 12, thread);

	cr_assert_eq(caller.values[arch->pc], thread->regs.values[30]);
	cr_assert_eq(caller.values[arch->sp], STACK_START);
	cr_assert_null(cfi_find(cfi, here));
}

#ifdef __x86_64__
Test(cfi, an_x86_plt_stub_without_a_table_is_unwound_until_it_pushes)
{
	need_program("gcc");

	const struct arch *arch = arch_find("x86_64", false);
	g_autofree struct thread *thread = thread_create(arch);
	uint64_t here;
	g_autoptr(Binary) binary =
		assemble("gcc -Wl,--no-ld-generated-unwind-info", "here: call g@plt\n", &here);
	g_autoptr(Cfi) cfi = cfi_create(binary, arch, CFI_ANY);
	struct registers caller = leave(cfi, plt_stub(binary), thread);

	cr_assert_eq(caller.values[arch->pc], thread->words[0]);
	cr_assert_eq(caller.values[arch->sp], STACK_START + 8);
	cr_assert_null(cfi_find(cfi, plt_stub(binary) + 11));
}

Test(cfi, a_register_that_the_epilogue_has_popped_keeps_its_value)
{
	need_program("gcc");

	const struct arch *arch = arch_find("x86_64", false);
	g_autofree struct thread *thread = thread_create(arch);
	uint64_t here;
	g_autoptr(Binary) binary =
		assemble("gcc",
			 "f: .cfi_startproc\n"
			 "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset 6, -16\n"
			 "pop %rbp; .cfi_def_cfa_offset 8\n"
			 "here: ret; .cfi_endproc\n",
			 &here);

	for (unsigned int library = CFI_LIBUNWIND; library <= CFI_LIBDW; library++) {
		g_autoptr(Cfi) cfi = cfi_create(binary, arch, library);
		struct registers caller = leave(cfi, here, thread);
		uint64_t rbp;

		cr_assert_eq(caller.values[arch->pc], thread->words[0]);
		cr_assert(register_get(&caller, 6, &rbp));
		cr_assert_eq(rbp, thread->regs.values[6]);
	}
}

Test(cfi, damaged_tables_fail_without_a_crash_or_a_hang)
{
	static const char *const damage[] = {
		".cfi_register 16, 100000000", ".cfi_return_column 200",
		".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff", /* an expression that jumps to itself */
	};
	const struct arch *arch = arch_find("x86_64", false);
	g_autofree struct thread *thread = thread_create(arch);

	need_program("gcc");
	for (size_t i = 0; i < G_N_ELEMENTS(damage); i++) {
		g_autofree char *text = g_strdup_printf(
			"f: .cfi_startproc; %s; here: nop; .cfi_endproc\n", damage[i]);
		uint64_t here;
		g_autoptr(Binary) binary = assemble("gcc", text, &here);
		g_autoptr(Cfi) cfi = cfi_create(binary, arch, CFI_ANY);
		const struct cfi_rule *rule = cfi_find(cfi, here);
		struct registers caller;

		cr_assert(!rule || rule->step(rule, &thread->regs, &thread->stack, &caller), "%s",
			  damage[i]);
	}
}

Test(cfi, a_32_bit_program_has_4_byte_words)
{
	need_program("gcc");

	const struct arch *arch = arch_find("x86_64", true);
	uint32_t words[] = { 0x1111, 0x2222, 0x3333 };
	g_autofree struct thread *thread = thread_create(arch);
	uint64_t here;
	g_autoptr(Binary) binary = assemble("gcc -m32",
					    "f: .cfi_startproc\n"
					    "push %ebp; .cfi_def_cfa_offset 8; .cfi_offset 5, -8\n"
					    "here: nop; .cfi_endproc\n",
					    &here);
	g_autoptr(Cfi) cfi = cfi_create(binary, arch, CFI_ANY);
	g_autoptr(Cfi) other = cfi_create(binary, arch_find("x86_64", false), CFI_ANY);
	struct registers caller;

	thread->stack = (struct stack_copy){ 0xffff0000, sizeof(words), words };
	register_set(&thread->regs, arch->sp, thread->stack.start);
	caller = leave(cfi, here, thread);
	cr_assert_eq(caller.values[5], 0x1111);
	cr_assert_eq(caller.values[arch->pc], 0x2222);
	cr_assert_eq(caller.values[arch->sp], 0xffff0008);
	cr_assert_null(cfi_find(other, here));
}
#endif
