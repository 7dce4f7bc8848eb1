#include "profiler/record/locks/kernel_view.h"

#include <unistd.h>

#include "profiler/record/locks/machine.h"

#define BTF_FOLDER "/sys/kernel/btf"

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
	return kernel_memory_read(((struct kernel_view *)context)->memory, address, buffer, size);
}

static const struct kallsyms *symbols_of(const void *context)
{
	return ((const struct kernel_view *)context)->data.symbols;
}

static bool find_function(void *context, uint64_t address, struct symbol *ret,
			  const char **module_ret)
{
	const struct kallsyms_module *module;
	const struct symbol *function = kallsyms_find(symbols_of(context), address, &module);

	if (!function)
		return false;
	*ret = *function;
	*module_ret = module ? module->name : NULL;
	return true;
}

static bool find_variable(void *context, uint64_t address, struct symbol *ret)
{
	const struct symbol *variable = kallsyms_find_variable(symbols_of(context), address);

	if (variable)
		*ret = *variable;
	return variable;
}

static uint64_t address_of(void *context, const char *name)
{
	const struct kallsyms *symbols = symbols_of(context);
	const struct symbol *symbol = symtab_find_name(symbols->functions, name)
					      ?: symtab_find_name(symbols->variables, name);

	return symbol ? symbol->start : 0;
}

struct kernel_view *kernel_view_open(const struct kallsyms *symbols, GError **error)
{
	size_t count;

	if (THIS_MACHINE == EM_NONE) {
		fail(error, "lprof follows the kernel's code only on x86-64 and arm64");
		return NULL;
	}

	struct kernel_memory *memory = kernel_memory_open(
		symbols->lock_start ?: symtab_symbols(symbols->functions, &count)->start, error);

	if (!memory)
		return NULL;

	struct kernel_view *view = g_new(struct kernel_view, 1);

	view->memory = memory;
	view->code = (struct kernel_code){ .machine = THIS_MACHINE,
					   .function = find_function,
					   .variable = find_variable,
					   .address_of = address_of,
					   .read = read_memory,
					   .context = view,
					   .text_start = symbols->stext };
	view->data = (struct memory_view){ .machine = THIS_MACHINE,
					   .page_shift = g_bit_storage(sysconf(_SC_PAGESIZE) - 1),
					   .cpus = sysconf(_SC_NPROCESSORS_CONF),
					   .symbols = symbols,
					   .slab_folder = "/sys/kernel/slab",
					   .read = read_memory,
					   .context = view };
	return view;
}

void kernel_view_close(struct kernel_view *view)
{
	if (!view)
		return;
	g_clear_pointer(&view->code.types, kernel_types_destroy);
	kernel_memory_close(view->memory);
	g_free(view);
}

static GBytes *read_btf(G_GNUC_UNUSED void *context, const char *name)
{
	g_autofree char *path = g_build_filename(BTF_FOLDER, name, NULL);
	char *contents;
	size_t size;

	return g_file_get_contents(path, &contents, &size, NULL) ? g_bytes_new_take(contents, size)
								 : NULL;
}

bool kernel_view_load_types(struct kernel_view *view, GError **error)
{
	g_autoptr(GBytes) btf = read_btf(NULL, "vmlinux");

	if (!btf)
		return fail(error, "there is no " BTF_FOLDER "/vmlinux; build the kernel with "
				   "CONFIG_DEBUG_INFO_BTF");
	view->data.types = view->code.types =
		kernel_types_create(g_bytes_get_data(btf, NULL), g_bytes_get_size(btf), error);
	if (view->code.types)
		kernel_types_set_modules(view->code.types, read_btf, NULL);
	return view->code.types;
}
