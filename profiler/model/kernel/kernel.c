#include "profiler/model/kernel/kernel.h"

#include <string.h>

#include "profiler/model/kernel/module_loads.h"
#include "profiler/model/kernel/symbol_source.h"
#include "symbols/kernel/running_kernel.h"
#include "symbols/kernel/stored_code.h"
#include "symbols/shown_names.h"

struct kernel {
	struct kernel_layout layout;
	struct kernel_debug *debug;
	struct kernel_source *source;
	struct shown_names *names;
	struct stored_code *code; /* NULL until it is asked for */
	bool (*read)(uint64_t address, void *buffer, size_t size);
	GPtrArray *notes;

	struct kernel_choice choice;
	uint64_t slide;
	bool same_boot, preempt_rt;
	GHashTable *modules; /* struct kernel_module -> struct kallsyms_module, or NULL */
	struct module_loads *loads;

	/* Code made at run time, from KSYMBOL records. The table is built when it is asked. */
	GArray *generated; /* struct symbol */
	struct symtab *generated_table;
};

struct kernel *kernel_create(const struct header *header, const struct symbol_options *options,
			     GPtrArray *notes)
{
	struct kernel *kernel = g_new0(struct kernel, 1);

	kernel->layout.header = header;
	kernel->debug = kernel_debug_create(&kernel->layout, options, notes);
	kernel->source = kernel_source_create(&kernel->layout, kernel->debug, options, notes);
	kernel->names = shown_names_create(!options->no_demangle);
	kernel->notes = notes;
	kernel->loads = module_loads_create();
	kernel->modules = g_hash_table_new(NULL, NULL);
	kernel->generated = g_array_new(false, false, sizeof(struct symbol));
	return kernel;
}

void kernel_destroy(struct kernel *kernel)
{
	if (!kernel)
		return;
	symtab_destroy(kernel->generated_table);
	g_array_unref(kernel->generated);
	g_hash_table_unref(kernel->modules);
	module_loads_destroy(kernel->loads);
	kernel_choice_clear(&kernel->choice);
	stored_code_destroy(kernel->code);
	shown_names_destroy(kernel->names);
	kernel_source_destroy(kernel->source);
	kernel_debug_destroy(kernel->debug);
	kernel_layout_clear(&kernel->layout);
	g_free(kernel);
}

void kernel_apply(struct kernel *kernel, const struct sideband *record)
{
	if (record->type == PERF_RECORD_MMAP) {
		if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_GUEST_KERNEL)
			kernel_layout_add(&kernel->layout, record);
		return;
	}

	if (module_loads_apply(kernel->loads, record))
		return;

	/* A removal counts too: it may be all that is known of a program. */
	struct symbol symbol = { record->ksymbol.start,
				 record->ksymbol.start + record->ksymbol.length,
				 shown_names_keep(kernel->names, record->ksymbol.name) };

	g_array_append_val(kernel->generated, symbol);
	g_clear_pointer(&kernel->generated_table, symtab_destroy);
}

void kernel_prefetch(struct kernel *kernel)
{
	kernel_source_prefetch(kernel->source);
}

bool kernel_is_ready(const struct kernel *kernel)
{
	return kernel_source_is_ready(kernel->source);
}

bool kernel_needs_returns(const struct kernel *kernel)
{
	return kernel_source_needs_returns(kernel->source);
}

static bool has_function(const struct kallsyms *symbols, const char *name)
{
	size_t count;

	for (const struct symbol *symbol = symtab_symbols(symbols->functions, &count); count--;
	     symbol++) {
		if (symbol->name[0] == name[0] && !strcmp(symbol->name, name))
			return true;
	}
	return false;
}

bool kernel_load(struct kernel *kernel, const uint64_t *returns, size_t count, GError **error)
{
	if (!kernel_source_choose(kernel->source, returns, count, &kernel->choice, error)) {
		kernel_choice_clear(&kernel->choice);
		return false;
	}

	const struct kallsyms *symbols = kernel->choice.symbols;

	if (symbols) {
		kernel->slide = kernel_layout_slide(&kernel->layout, symbols);
		kernel->same_boot = kernel->choice.is_stored ||
				    kernel_layout_same_boot(&kernel->layout, symbols);
		kernel->preempt_rt = has_function(symbols, "rt_spin_lock");
	}
	return true;
}

const char *kernel_origin(const struct kernel *kernel)
{
	return kernel->choice.origin ?: "none";
}

bool kernel_has_symbols(const struct kernel *kernel)
{
	return kernel->choice.symbols;
}

bool kernel_is_preempt_rt(const struct kernel *kernel)
{
	return kernel->preempt_rt;
}

struct binary *kernel_vmlinux(struct kernel *kernel, uint64_t *slide_ret)
{
	struct binary *vmlinux = kernel_debug_vmlinux(kernel->debug);

	*slide_ret = vmlinux ? -kernel_debug_linked_address(kernel->debug, 0) : 0;
	return vmlinux;
}

/* False if no program was ever there. The name is NULL if two were. */
static bool find_generated(struct kernel *kernel, uint64_t address, struct symbol *ret)
{
	const struct symbol *all = (const void *)kernel->generated->data;

	if (!kernel->generated_table) {
		kernel->generated_table = symtab_create();
		for (unsigned int i = 0; i < kernel->generated->len; i++)
			symtab_add(kernel->generated_table, all[i].start, all[i].end, all[i].name);
		symtab_settle(kernel->generated_table);
	}

	const struct symbol *found = symtab_find(kernel->generated_table, address);

	if (found)
		*ret = *found;
	for (unsigned int i = 0; !found && i < kernel->generated->len; i++) {
		if (all[i].start <= address && address < all[i].end) {
			note_add(kernel->notes,
				 "Some BPF code has no name, because several programs "
				 "used its addresses in turn.");
			return true;
		}
	}
	return found;
}

static struct symbol moved(const struct symbol *symbol, uint64_t slide)
{
	if (!symbol)
		return (struct symbol){ 0 };
	return (struct symbol){ symbol->start + slide, symbol->end + slide, symbol->name };
}

/* A module can be rebuilt and loaded again while the kernel stays the same. */
static bool module_was_replaced(struct kernel *kernel, const struct kernel_module *module)
{
	const struct build_id *recorded = kernel_layout_module_id(&kernel->layout, module);

	if (!kernel->choice.is_running || !recorded->size)
		return false;

	struct build_id running = running_module_build_id(module->name);

	if (!running.size || build_id_equal(recorded, &running))
		return false;
	note_add(kernel->notes, "Module %s has no names: another build of it is loaded now.",
		 module->name);
	return true;
}

static const struct kallsyms_module *module_symbols(struct kernel *kernel,
						    const struct kernel_module *module)
{
	const void *listed = NULL;

	if (!kernel->choice.symbols ||
	    g_hash_table_lookup_extended(kernel->modules, module, NULL, (void **)&listed))
		return listed;
	if (!module_was_replaced(kernel, module))
		listed = kernel_module_symbols(module, kernel->choice.symbols);
	g_hash_table_insert(kernel->modules, (void *)module, (void *)listed);
	return listed;
}

/* Each boot places each module anew. */
static struct symbol find_in_module(struct kernel *kernel, const struct kernel_module *module,
				    uint64_t address)
{
	const struct kallsyms_module *listed = module_symbols(kernel, module);

	if (!listed)
		return (struct symbol){ 0 };

	uint64_t slide = kernel->same_boot ? 0 : module->start - listed->base;

	return moved(symtab_find(listed->functions, address - slide), slide);
}

/* *@owner_ret is the name of a module, or NULL for the kernel proper. */
static struct kernel_place locate(struct kernel *kernel, uint64_t address, const char **owner_ret)
{
	const struct kallsyms *symbols = kernel->choice.symbols;
	struct kernel_place place = { address };
	const struct kallsyms_module *listed;

	*owner_ret = NULL;
	if (symbols)
		place.function = moved(symtab_find(symbols->functions, address - kernel->slide),
				       kernel->slide);
	if (place.function.name)
		return place;
	if (find_generated(kernel, address, &place.function)) {
		if (!place.function.name || g_str_has_prefix(place.function.name, "bpf_"))
			*owner_ret = "bpf";
		return place;
	}

	place.module = kernel_layout_module(&kernel->layout, address);
	if (place.module) {
		*owner_ret = place.module->name;
		place.function = find_in_module(kernel, place.module, address);
	}
	if (place.function.name || !kernel->same_boot)
		return place;

	/* What has no record. BPF programs come and go, so today's say nothing about the past. */
	const struct symbol *symbol = kallsyms_find(symbols, address, &listed);

	if (!symbol || !listed || !g_strcmp0(listed->name, *owner_ret) ||
	    (kernel->choice.is_running && !strcmp(listed->name, "bpf")))
		return place;
	*owner_ret = listed->name;
	return (struct kernel_place){ address, NULL, *symbol };
}

unsigned int kernel_module_epoch(const struct kernel *kernel)
{
	return module_loads_epoch(kernel->loads);
}

bool kernel_has_address(const struct kernel *kernel, uint64_t address)
{
	return kernel->layout.start <= address && address < kernel->layout.end;
}

static struct symbol find_in_epoch(struct kernel *kernel, uint64_t address, unsigned int epoch,
				   const char **owner_ret)
{
	struct symbol first = locate(kernel, address, owner_ret).function;

	if (*owner_ret && !module_loads_kept(kernel->loads, *owner_ret, epoch)) {
		first = (struct symbol){ 0 };
		*owner_ret = NULL;
	}

	const struct symbol *later =
		module_loads_find(kernel->loads, address, epoch, !first.name, owner_ret);

	return later ? *later : first;
}

/* Lines and code are looked for by the modules that were there at first. */
static bool is_in_later_module(struct kernel *kernel, uint64_t address)
{
	const char *module;

	return module_loads_find(kernel->loads, address, 0, true, &module);
}

struct kernel_function kernel_function(struct kernel *kernel, uint64_t address)
{
	return kernel_function_in(kernel, address, 0);
}

struct kernel_function kernel_function_in(struct kernel *kernel, uint64_t address,
					  unsigned int epoch)
{
	const struct kallsyms *symbols = kernel->choice.symbols;
	const char *owner;
	struct kernel_function function = { find_in_epoch(kernel, address, epoch, &owner),
					    KERNEL_DSO };

	if (kernel->choice.why_none) {
		note_add(kernel->notes, "%s", kernel->choice.why_none);
		g_clear_pointer(&kernel->choice.why_none, g_free);
	}
	if (owner) {
		g_autofree char *dso = g_strdup_printf("[%s]", owner);

		function.dso = shown_names_keep(kernel->names, dso);
	}
	function.symbol.name = shown_name(kernel->names, function.symbol.name);
	function.in_lock_text = symbols && kallsyms_in_lock_text(symbols, address - kernel->slide);
	return function;
}

unsigned int kernel_lines(struct kernel *kernel, uint64_t address, const struct source_line **ret)
{
	const char *owner;
	struct kernel_place place = locate(kernel, address, &owner);
	unsigned int count = (owner && !place.module) || is_in_later_module(kernel, address)
				     ? 0
				     : kernel_debug_lines(kernel->debug, &place, ret);

	if (count)
		*ret = shown_lines(kernel->names, *ret, count, place.function.name);
	return count;
}

static const void *find_stored_code(struct kernel *kernel, uint64_t address, size_t size)
{
	GBytes *bytes = kernel->layout.header->payloads[PRIVATE_KERNEL_CODE];
	g_autoptr(GError) error = NULL;

	if (bytes && !kernel->code)
		kernel->code = stored_code_decode(bytes, &error) ?: stored_code_create();
	if (error)
		note_add(kernel->notes, "The recording's kernel functions are left out: %s.",
			 error->message);
	return stored_code_find(kernel->code, address, size);
}

bool kernel_code(struct kernel *kernel, uint64_t address, void *buffer, size_t size, GError **error)
{
	const struct identity *identity = kernel->layout.header->identity;
	const char *owner;
	struct kernel_place place = locate(kernel, address, &owner);
	bool running = identity && identity->boot_id
			       ? running_kernel_has_boot_id(identity->boot_id)
			       : kernel->choice.is_running && kernel->same_boot;

	if (is_in_later_module(kernel, address))
		return fail(error, "a module was loaded there during the recording; load it first, "
				   "and record again");
	const void *stored = find_stored_code(kernel, address, size);

	if (stored) {
		memcpy(buffer, stored, size);
		return true;
	}
	return (running && kernel->read && kernel->read(address, buffer, size)) ||
	       kernel_debug_code(kernel->debug, &place, running, buffer, size, error);
}

void kernel_set_reader(struct kernel *kernel,
		       bool (*read)(uint64_t address, void *buffer, size_t size))
{
	kernel->read = read;
}
