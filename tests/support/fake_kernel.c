#include "tests/support/fake_kernel.h"

#include <elf.h>

#include "symbols/elf/elf_symbols.h"
#include "symbols/symtab.h"
#include "unwind/code/flow/function_flow.h"
#include "unwind/code/lock_flow.h"

#define CHANGE_SIZE 3

/* libelf wants them writable and aligned. */
#define ELF_FILE static __attribute__((aligned(8))) uint8_t
ELF_FILE x86_64_file[] = {
#include "tests/fixtures/fake_kernel/x86_64.elf.inc"
};
ELF_FILE arm64_file[] = {
#include "tests/fixtures/fake_kernel/arm64.elf.inc"
};
ELF_FILE module_file[] = {
#include "tests/fixtures/fake_kernel/module.elf.inc"
};
ELF_FILE types_file[] = {
#include "tests/fixtures/fake_kernel/types.bpf.inc"
};

static Elf *open_file(const void *file, size_t size)
{
	elf_version(EV_CURRENT);
	return elf_memory((char *)file, size);
}

const void *fake_kernel_btf(size_t *size_ret)
{
	Elf *elf = open_file(types_file, sizeof(types_file));
	GElf_Shdr section;

	g_assert_nonnull(elf_section_named(elf, ".BTF", &section));
	elf_end(elf);
	*size_ret = section.sh_size;
	return types_file + section.sh_offset;
}

static const void *file_of(unsigned int machine, bool module, size_t *size_ret)
{
	if (module) {
		*size_ret = sizeof(module_file);
		return module_file;
	}
	*size_ret = machine == EM_X86_64 ? sizeof(x86_64_file) : sizeof(arm64_file);
	return machine == EM_X86_64 ? x86_64_file : arm64_file;
}

struct linked_kernel *fake_kernel_create(unsigned int machine)
{
	struct linked_kernel *kernel = linked_kernel_create();

	for (unsigned int module = 0; module <= (machine == EM_X86_64); module++) {
		size_t size;
		const void *file = file_of(machine, module, &size);
		Elf *elf = open_file(file, size);

		linked_kernel_add(kernel, elf, module ? "xfs" : NULL);
		elf_end(elf);
	}
	return kernel;
}

static void ask_everything(struct lock_flow *flow, struct kernel_chain chain)
{
	g_autoptr(GArray) held = g_array_new(false, false, sizeof(struct held_lock));
	struct lock_identity lock = lock_flow_name(flow, &chain);
	struct lock_address address;

	g_assert_true(lock.name && (*lock.name == '[' || !lock.unnamed));
	g_assert_true(lock_flow_call(flow, &chain).parent < chain.depth);
	lock_flow_name_in_object(flow, &chain, 32, 64, 8);
	lock_flow_address(flow, &chain, &address);
	lock_flow_irq_unlock(flow, &chain, &lock);
	lock_flow_held(flow, &chain, held);
	for (unsigned int i = 0; i < held->len; i++) {
		const struct held_lock *one = &g_array_index(held, struct held_lock, i);

		g_assert_true(one->lock.name && one->frame < chain.depth);
	}
}

/* Each call of the kernel becomes a chain, under the call before it. */
static void ask_about_calls(const struct linked_kernel *kernel)
{
	const struct linked_part *part = kernel->parts->pdata[0];
	g_autoptr(LockFlow) flow = lock_flow_create(&kernel->code);
	const struct symbol *functions;
	struct program program;
	uint64_t before = 0;
	size_t count;

	g_assert_true(program_init(&program, &kernel->code));
	functions = symtab_symbols(part->functions, &count);
	for (size_t i = 0; i < count; i++) {
		const struct function_flow *code =
			function_flow(&program, program_function(&program, functions[i].start), 0);

		for (unsigned int n = 0; code && n < code->calls->len; n++) {
			const struct call *call = flow_call(code, n);
			uint64_t ips[] = { call->callee ? call->callee->symbol.start : 0, call->end,
					   before };

			ask_everything(flow,
				       (struct kernel_chain){ ips, 3, 1, n % 2 ? before : 0 });
			ask_everything(flow, (struct kernel_chain){ ips + 1, 2, n % 2 });
			before = call->end;
		}
	}
	function_flows_destroy(&program);
	program_deinit(&program);
}

void fake_kernel_torment(const uint8_t *changes, size_t size)
{
	g_autoptr(LinkedKernel) kernel =
		fake_kernel_create(size && *changes & 1 ? EM_AARCH64 : EM_X86_64);
	const struct linked_part *part = kernel->parts->pdata[0];
	const struct linked_section *text =
		&g_array_index(part->sections, struct linked_section, 0);
	g_autoptr(KernelTypes) types = NULL;
	size_t btf_size;
	const void *clean = fake_kernel_btf(&btf_size);
	g_autofree uint8_t *btf = g_memdup2(clean, btf_size);

	while (!text->bytes)
		text++;
	for (size_t i = 1; i + CHANGE_SIZE <= size; i += CHANGE_SIZE) {
		size_t offset = (changes[i] & 0x7f) << 8 | changes[i + 1];

		*(changes[i] & 0x80 ? &btf[offset % btf_size] : &text->bytes[offset % text->size]) =
			changes[i + 2];
	}
	types = kernel_types_create(btf, btf_size, NULL);
	kernel->code.types = types;
	ask_about_calls(kernel);
}
