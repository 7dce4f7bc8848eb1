#include "profiler/model/kernel/vmlinux_code.h"

#include "symbols/elf/elf_symbols.h"
#include "symbols/kernel/kallsyms.h"

struct vmlinux_code {
	struct binary *vmlinux;
	struct kallsyms *symbols;
	struct kernel_types *types;
	GError *no_types;
	struct lock_flow *flow;
};

static bool find_symbol(const struct symtab *table, uint64_t address, struct symbol *ret)
{
	const struct symbol *symbol = table ? symtab_find(table, address) : NULL;

	if (symbol)
		*ret = *symbol;
	return symbol;
}

static bool find_function(void *context, uint64_t address, struct symbol *ret,
			  const char **module_ret)
{
	const struct vmlinux_code *code = context;

	*module_ret = NULL;
	return find_symbol(code->symbols->functions, address, ret);
}

static bool find_variable(void *context, uint64_t address, struct symbol *ret)
{
	const struct vmlinux_code *code = context;

	return find_symbol(code->symbols->variables, address, ret);
}

static uint64_t find_address(void *context, const char *name)
{
	const struct vmlinux_code *code = context;
	struct elf_symbols symbols;
	struct elf_symbol symbol;

	if (!elf_symbols_open(&symbols, binary_elf(code->vmlinux), SHT_SYMTAB))
		return 0;
	while (elf_symbols_next(&symbols, &symbol)) {
		if (!strcmp(symbol.name, name))
			return symbol.address;
	}
	return 0;
}

static bool read_bytes(void *context, uint64_t address, void *buffer, size_t size)
{
	const struct vmlinux_code *code = context;
	const void *bytes = NULL;
	uint64_t offset;

	if (binary_address_to_offset(code->vmlinux, address, &offset))
		bytes = binary_bytes(code->vmlinux, offset, size);
	if (bytes)
		memcpy(buffer, bytes, size);
	return bytes;
}

static struct kernel_types *read_types(const struct binary *vmlinux, GError **error)
{
	GElf_Shdr section;
	const void *btf = elf_section_named(binary_elf(vmlinux), ".BTF", &section)
				  ? binary_bytes(vmlinux, section.sh_offset, section.sh_size)
				  : NULL;

	if (btf)
		return kernel_types_create(btf, section.sh_size, error);
	fail(error, "it was built without CONFIG_DEBUG_INFO_BTF");
	return NULL;
}

struct vmlinux_code *vmlinux_code_create(struct binary *vmlinux, GError **error)
{
	struct kallsyms *symbols = kallsyms_from_elf(binary_elf(vmlinux), error);

	if (!symbols)
		return NULL;

	struct vmlinux_code *code = g_new0(struct vmlinux_code, 1);

	code->vmlinux = vmlinux;
	code->symbols = symbols;
	code->types = read_types(vmlinux, &code->no_types);
	code->flow = lock_flow_create(&(struct kernel_code){
		.machine = binary_machine(vmlinux),
		.types = code->types,
		.unpatched = true,
		.function = find_function,
		.variable = find_variable,
		.address_of = find_address,
		.read = read_bytes,
		.context = code,
		.text_start = symbols->stext,
	});
	if (code->flow)
		return code;
	vmlinux_code_destroy(code);
	fail(error, "only x86-64 and arm64 code can be followed");
	return NULL;
}

void vmlinux_code_destroy(struct vmlinux_code *code)
{
	g_clear_pointer(&code->flow, lock_flow_destroy);
	g_clear_pointer(&code->types, kernel_types_destroy);
	g_clear_error(&code->no_types);
	kallsyms_destroy(code->symbols);
	g_free(code);
}

struct lock_flow *vmlinux_code_flow(const struct vmlinux_code *code)
{
	return code->flow;
}

const char *vmlinux_code_problem(const struct vmlinux_code *code)
{
	return code->no_types ? code->no_types->message : NULL;
}
