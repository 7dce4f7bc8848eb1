#include "symbols/elf/binary.h"

#include <elfutils/libdwelf.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "symbols/elf/debug_file.h"
#include "symbols/elf/dwarf_lines.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/go_functions.h"
#include "symbols/elf/plt.h"
#include "symbols/file.h"
#include "symbols/name.h"

struct binary {
	char *path;
	char *root;
	struct debug_search search;
	struct elf_file *file;
	Elf *elf; /* of @file */
	GElf_Ehdr header;
	struct build_id build_id;
	GArray *segments; /* GElf_Phdr, of type PT_LOAD */

	/* Read on first use. */
	bool sought_debug, sought_dwarf;
	struct binary *debug, *mini_debug;
	struct binary *supplement; /* what dwz moved out of several debug files */
	Dwarf *dwarf;
	struct dwarf_lines *lines;
	struct symtab *functions; /* by offset */
	struct symtab *plt;	  /* by address; it holds names for @functions */
};

/* Takes over @file, which may be NULL. */
static struct binary *binary_create(struct elf_file *file, const char *path,
				    const struct debug_search *search, GError **error)
{
	if (!file)
		return NULL;

	g_autoptr(Binary) binary = g_new0(struct binary, 1);
	Elf *elf = elf_file_elf(file);
	GElf_Phdr segment;
	const void *id;

	binary->file = file;
	binary->elf = elf;
	binary->path = g_strdup(path);
	binary->segments = g_array_new(false, false, sizeof(segment));
	if (search) {
		binary->root = g_strdup(search->root);
		binary->search = (struct debug_search){ binary->root, search->debuginfod };
	}
	if (!gelf_getehdr(elf, &binary->header)) {
		fail(error, "%s is not an ELF file", path);
		return NULL;
	}
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			g_array_append_val(binary->segments, segment);
	}

	ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);

	if (id_size > 0)
		binary->build_id = build_id_from_bytes(id, id_size);
	return g_steal_pointer(&binary);
}

void binary_destroy(struct binary *binary)
{
	if (!binary)
		return;
	symtab_destroy(binary->functions);
	symtab_destroy(binary->plt);
	dwarf_lines_destroy(binary->lines);
	dwarf_end(binary->dwarf);
	binary_destroy(binary->supplement);
	binary_destroy(binary->mini_debug);
	binary_destroy(binary->debug);
	elf_file_close(binary->file);
	g_array_unref(binary->segments);
	g_free(binary->root);
	g_free(binary->path);
	g_free(binary);
}

struct binary *binary_open_bytes(GBytes *bytes, const char *path, const struct debug_search *search,
				 GError **error)
{
	g_autoptr(GBytes) image = file_decompress(bytes, SYMBOL_FILE_MAX, error);

	if (!image) {
		g_prefix_error(error, "%s: ", path);
		return NULL;
	}
	/* libelf may write to an image in memory. */
	if (image == bytes) {
		g_bytes_unref(image);
		image = g_bytes_new(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	}
	return binary_create(elf_file_of_image(g_steal_pointer(&image), path, error), path, search,
			     error);
}

struct binary *binary_open_fd(int fd, const char *path, const struct debug_search *search,
			      GError **error)
{
	return binary_create(elf_file_open(fd, path, error), path, search, error);
}

struct binary *binary_open(const char *path, const struct debug_search *search, GError **error)
{
	int fd = file_open_regular(path, error);
	struct binary *binary;

	if (fd < 0)
		return NULL;
	/* Distributions compress their kernel modules. */
	if (g_str_has_suffix(path, ".xz") || g_str_has_suffix(path, ".zst") ||
	    g_str_has_suffix(path, ".gz")) {
		g_autoptr(GBytes) bytes = file_read(fd, error);

		binary = bytes ? binary_open_bytes(bytes, path, search, error) : NULL;
	} else {
		binary = binary_open_fd(fd, path, search, error);
	}
	close(fd);
	return binary;
}

struct binary *binary_open_vdso(const struct debug_search *search, GError **error)
{
	const Elf64_Ehdr *header = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));

	if (!header || header->e_ident[EI_CLASS] != ELFCLASS64) {
		fail(error, "this process has no 64-bit vdso");
		return NULL;
	}

	/* The section headers come last. */
	g_autoptr(GBytes) bytes =
		g_bytes_new_static(header, header->e_shoff + header->e_shnum * header->e_shentsize);

	return binary_open_bytes(bytes, "[vdso]", search, error);
}

const char *binary_path(const struct binary *binary)
{
	return binary->path;
}

const struct build_id *binary_build_id(const struct binary *binary)
{
	return &binary->build_id;
}

unsigned int binary_machine(const struct binary *binary)
{
	return binary->header.e_machine;
}

Elf *binary_elf(const struct binary *binary)
{
	return binary->elf;
}

struct elf_file *binary_file(const struct binary *binary)
{
	return binary->file;
}

static bool has_dwarf(const struct binary *binary)
{
	GElf_Shdr header;

	return elf_section_named(binary->elf, ".debug_info", &header) ||
	       elf_section_named(binary->elf, ".zdebug_info", &header);
}

Elf *binary_debug_elf(struct binary *binary)
{
	if (!binary->sought_debug && !has_dwarf(binary))
		binary->debug = debug_file_of(binary, &binary->search);
	binary->sought_debug = true;
	return binary->debug ? binary->debug->elf : NULL;
}

/* libdw inflates every section that it knows at once, so those about variables are hidden. */
static Dwarf *open_dwarf(const struct binary *binary)
{
	static const char *const unused[] = { ".debug_loc", ".debug_loclists", ".debug_macro",
					      ".debug_macinfo", ".debug_pubnames" };
	Elf *elf = binary->elf;
	GElf_Shdr header;

	for (size_t i = 0; i < G_N_ELEMENTS(unused); i++) {
		Elf_Scn *section = elf_section_named(elf, unused[i], &header);

		header.sh_type = SHT_NOBITS;
		if (section)
			gelf_update_shdr(section, &header);
	}
	if (elf_file_has_changed(binary->file) || !elf_file_dwarf_fits(binary->file))
		return NULL;
	return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

/* libdw would look for it too, but not under --symfs. */
static void attach_supplement(struct binary *binary)
{
	const char *name;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(binary->dwarf, &name, &bytes);

	if (size <= 0)
		return;

	struct build_id id = build_id_from_bytes(bytes, size);
	g_autofree char *real = realpath((binary->debug ?: binary)->path, NULL);
	g_autofree char *folder = g_path_get_dirname(real ?: ".");
	g_autofree char *path =
		g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL);

	binary->supplement =
		debug_file_at(path, &id, &binary->search) ?: debug_file_find(&id, &binary->search);
	if (!binary->supplement) {
		if (file_is_special(path)) /* libdw would open it, and a FIFO would block that */
			dwarf_end(g_steal_pointer(&binary->dwarf));
		return;
	}
	binary->supplement->dwarf = open_dwarf(binary->supplement);
	if (binary->supplement->dwarf)
		dwarf_setalt(binary->dwarf, binary->supplement->dwarf);
}

Dwarf *binary_dwarf(struct binary *binary)
{
	if (!binary->sought_dwarf) {
		binary->sought_dwarf = true;
		binary->dwarf = open_dwarf(binary_debug_elf(binary) ? binary->debug : binary);
		if (binary->dwarf)
			attach_supplement(binary);
	}
	return binary->dwarf;
}

bool binary_offset_to_address(const struct binary *binary, uint64_t offset, uint64_t *ret)
{
	for (unsigned int i = 0; i < binary->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);

		if (offset - segment->p_offset < segment->p_filesz) {
			*ret = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool binary_address_to_offset(const struct binary *binary, uint64_t address, uint64_t *ret)
{
	for (unsigned int i = 0; i < binary->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);

		if (address - segment->p_vaddr < segment->p_filesz) {
			*ret = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

const void *binary_bytes(const struct binary *binary, uint64_t offset, size_t size)
{
	return elf_file_bytes(binary->file, offset, size);
}

static Elf *open_mini_debug(struct binary *binary)
{
	GElf_Shdr header;
	const void *data = elf_section_named(binary->elf, ".gnu_debugdata", &header)
				   ? binary_bytes(binary, header.sh_offset, header.sh_size)
				   : NULL;

	if (!data)
		return NULL;

	g_autoptr(GBytes) bytes = g_bytes_new_static(data, header.sh_size);

	binary->mini_debug = binary_open_bytes(bytes, binary->path, NULL, NULL);
	return binary->mini_debug ? binary->mini_debug->elf : NULL;
}

/* Merges two tables that are by address. */
static struct symtab *by_offset(const struct binary *binary, const struct symtab *first,
				const struct symtab *second)
{
	struct symtab *table = symtab_create();
	size_t a_left, b_left;
	const struct symbol *a = symtab_symbols(first, &a_left),
			    *b = symtab_symbols(second, &b_left);
	uint64_t offset, end = 0;
	bool sorted = true;

	while (a_left || b_left) {
		bool from_a = !b_left || (a_left && a->start < b->start);
		const struct symbol *symbol = from_a ? a++ : b++;

		--*(from_a ? &a_left : &b_left);
		if (!binary_address_to_offset(binary, symbol->start, &offset))
			continue;
		sorted = sorted && offset >= end;
		end = offset + (symbol->end - symbol->start);
		symtab_add(table, offset, end, symbol->name);
	}
	if (!sorted)
		symtab_settle(table);
	return table;
}

const struct symtab *binary_functions(struct binary *binary)
{
	if (binary->functions)
		return binary->functions;

	Elf *debug = binary_debug_elf(binary);
	g_autoptr(Symtab) listed =
		elf_functions(binary->elf, debug, debug ? NULL : open_mini_debug(binary));

	if (!debug && !elf_section_named(binary->elf, ".symtab", &(GElf_Shdr){ 0 }) &&
	    go_functions_add(listed, binary))
		symtab_settle_latest(listed);
	binary->plt = plt_entries(binary->elf, listed);
	binary->functions = elf_file_has_changed(binary->file) ||
					    (debug && elf_file_has_changed(binary->debug->file))
				    ? symtab_create()
				    : by_offset(binary, listed, binary->plt);
	return binary->functions;
}

const char *binary_lines_problem(const struct binary *binary)
{
	if (binary->sought_dwarf && !binary->dwarf && has_dwarf(binary->debug ?: binary))
		return "its debug information is damaged, over 2 GiB, or compressed in a way that "
		       "this libelf "
		       "cannot read; 'objcopy --decompress-debug-sections' may help";
	if (binary->lines && dwarf_lines_lack_split_unit(binary->lines))
		return "a .dwo file is missing, so inlined functions are not known; put it back "
		       "where it was built";
	return NULL;
}

unsigned int binary_lines(struct binary *binary, uint64_t address, const struct source_line **ret)
{
	if (!binary_dwarf(binary))
		return 0;
	if (!binary->lines)
		binary->lines = dwarf_lines_create(binary->dwarf, (binary->debug ?: binary)->path,
						   elf_file_owner((binary->debug ?: binary)->file));
	return dwarf_lines_find(binary->lines, address, ret);
}
