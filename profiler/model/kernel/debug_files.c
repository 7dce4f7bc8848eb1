#include "profiler/model/kernel/debug_files.h"

#include <string.h>

#include "symbols/elf/debug_file.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/kernel/module_file.h"
#include "symbols/kernel/running_kernel.h"

#define INSTALL_ADVICE                                                                          \
	"install the recorded kernel's debug package (linux-image-*-dbg or kernel-debuginfo), " \
	"or give --vmlinux"

/* A module's debug file, and the file that has its code. Either may be NULL. */
struct module_files {
	struct module_file *debug, *code;
};

struct kernel_debug {
	const struct kernel_layout *layout;
	struct debug_search search;
	GPtrArray *notes;
	bool sought, placed;
	struct binary *vmlinux;
	uint64_t slide;	     /* a recorded address less the linked one, once @placed */
	GHashTable *modules; /* struct kernel_module -> struct module_files */
};

static void module_files_destroy(void *data)
{
	struct module_files *files = data;

	module_file_destroy(files->debug);
	module_file_destroy(files->code);
	g_free(files);
}

struct kernel_debug *kernel_debug_create(const struct kernel_layout *layout,
					 const struct symbol_options *options, GPtrArray *notes)
{
	struct kernel_debug *debug = g_new0(struct kernel_debug, 1);

	debug->layout = layout;
	debug->search = (struct debug_search){ options->symfs, options->debuginfod };
	debug->notes = notes;
	debug->modules = g_hash_table_new_full(NULL, NULL, NULL, module_files_destroy);
	return debug;
}

void kernel_debug_destroy(struct kernel_debug *debug)
{
	g_hash_table_unref(debug->modules);
	binary_destroy(debug->vmlinux);
	g_free(debug);
}

void kernel_debug_use(struct kernel_debug *debug, struct binary *vmlinux)
{
	debug->vmlinux = vmlinux;
	debug->sought = true;
}

static struct binary *find_vmlinux(const struct kernel_debug *debug)
{
	/* The release goes between the two parts. */
	static const char *const places[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const struct build_id *id = kernel_layout_build_id(debug->layout);
	const char *release = debug->layout->header->os_release;
	struct binary *found = debug_file_at("vmlinux", id, &debug->search);

	for (size_t i = 0; !found && release && i < G_N_ELEMENTS(places); i++) {
		g_autofree char *path = g_strconcat(places[i][0], release, places[i][1], NULL);

		found = debug_file_at(path, id, &debug->search);
	}
	return found ?: debug_file_find(id, &debug->search) ?: debug_file_find_program(id, &debug->search);
}

struct binary *kernel_debug_vmlinux(struct kernel_debug *debug)
{
	if (!debug->sought)
		kernel_debug_use(debug, find_vmlinux(debug));
	return debug->vmlinux;
}

uint64_t kernel_debug_linked_address(struct kernel_debug *debug, uint64_t recorded)
{
	const char *reference = debug->layout->reference_is_stext ? "_stext" : "_text";
	struct elf_symbols symbols;
	struct elf_symbol symbol;

	if (!debug->placed && debug->layout->reference &&
	    (elf_symbols_open(&symbols, binary_elf(debug->vmlinux), SHT_SYMTAB) ||
	     elf_symbols_open(&symbols, binary_debug_elf(debug->vmlinux), SHT_SYMTAB))) {
		while (!debug->placed && elf_symbols_next(&symbols, &symbol)) {
			debug->placed = !strcmp(symbol.name, reference);
			debug->slide =
				debug->placed ? debug->layout->reference - symbol.address : 0;
		}
	}
	debug->placed = true;
	return recorded - debug->slide;
}

/* Looks through a build tree or an unpacked debug package for "virtio-blk.ko" and the like. */
static struct binary *search_tree(const char *folder, const struct kernel_module *module,
				  const struct build_id *id, unsigned int depth)
{
	g_autoptr(GDir) dir = depth ? g_dir_open(folder, 0, NULL) : NULL;
	struct binary *found = NULL;

	for (const char *entry; !found && dir && (entry = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(folder, entry, NULL);
		g_autofree char *name = g_strdelimit(g_strdup(entry), "-", '_');

		if (!strchr(entry, '.') && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
			found = search_tree(path, module, id, depth - 1);
		else if (g_str_has_prefix(name, module->name) &&
			 g_str_has_prefix(name + strlen(module->name), ".ko"))
			found = id->size ? debug_file_at(path, id, NULL)
					 : binary_open(path, NULL, NULL);
	}
	return found;
}

/* A module beside a vmlinux of the right build is trusted even if no build id was recorded. */
static struct binary *find_beside_vmlinux(struct kernel_debug *debug,
					  const struct kernel_module *module,
					  const struct build_id *id)
{
	enum {
		TREE_DEPTH = 8
	};

	if (!kernel_debug_vmlinux(debug))
		return NULL;

	g_autofree char *real = realpath(binary_path(debug->vmlinux), NULL);
	g_autofree char *folder = g_path_get_dirname(real ?: binary_path(debug->vmlinux));
	const char *release = debug->layout->header->os_release;
	g_autofree char *packaged =
		g_build_filename(folder, "../lib/modules", release ?: "-", NULL);
	g_autofree char *built = g_build_filename(folder, "modules.order", NULL);
	g_autofree char *installed = g_build_filename(folder, "kernel", NULL);
	bool holds_modules = g_file_test(built, G_FILE_TEST_EXISTS) ||
			     g_file_test(installed, G_FILE_TEST_IS_DIR);

	return search_tree(holds_modules ? folder : packaged, module, id, TREE_DEPTH);
}

static const struct module_files *module_files(struct kernel_debug *debug,
					       const struct kernel_module *module)
{
	struct module_files *files = g_hash_table_lookup(debug->modules, module);

	if (files)
		return files;

	const struct build_id *id = kernel_layout_module_id(debug->layout, module);
	struct binary *code = debug_file_at(module->path, id, &debug->search);
	struct binary *dwarf =
		debug_file_find(id, &debug->search) ?: find_beside_vmlinux(debug, module, id);

	/* A module that was built outside the kernel's tree has its own debug information. */
	if (!dwarf)
		dwarf = debug_file_at(module->path, id, &debug->search);
	files = g_new0(struct module_files, 1);
	files->code = code ? module_file_create(code) : NULL;
	files->debug = dwarf ? module_file_create(dwarf) : NULL;
	g_hash_table_insert(debug->modules, (void *)module, files);
	return files;
}

unsigned int kernel_debug_lines(struct kernel_debug *debug, const struct kernel_place *place,
				const struct source_line **ret)
{
	if (place->module) {
		struct module_file *file = module_files(debug, place->module)->debug;

		if (!file || !place->function.name)
			return 0;
		return module_file_lines(file, place->function.name,
					 place->address - place->function.start, ret);
	}
	if (!kernel_debug_vmlinux(debug) || !binary_dwarf(debug->vmlinux)) {
		note_add(debug->notes, "The kernel has no source lines: " INSTALL_ADVICE ".");
		return 0;
	}
	return binary_lines(debug->vmlinux, kernel_debug_linked_address(debug, place->address),
			    ret);
}

static const void *code_in_file(struct kernel_debug *debug, const struct kernel_place *place,
				size_t size)
{
	uint64_t offset = place->address - place->function.start;

	if (place->module) {
		const struct module_files *files = module_files(debug, place->module);
		struct module_file *file = files->code ?: files->debug;

		if (!file || !place->function.name)
			return NULL;
		return module_file_code(file, place->function.name, offset, size);
	}
	if (!kernel_debug_vmlinux(debug) ||
	    !binary_address_to_offset(debug->vmlinux,
				      kernel_debug_linked_address(debug, place->address), &offset))
		return NULL;
	return binary_bytes(debug->vmlinux, offset, size);
}

bool kernel_debug_code(struct kernel_debug *debug, const struct kernel_place *place, bool running,
		       void *buffer, size_t size, GError **error)
{
	/* Memory goes first, since it has the code as the kernel patched and relocated it. */
	if (running && running_kernel_read(place->address, buffer, size))
		return true;

	const void *code = code_in_file(debug, place, size);

	if (!code)
		return fail(error, "the kernel's code is not at hand: " INSTALL_ADVICE
				   "; /proc/kcore serves too, for root, until the next boot");
	memcpy(buffer, code, size);
	return true;
}
