#include "symbols/kernel/module_file.h"

#include <elfutils/libdwfl.h>

#include "symbols/elf/dwarf_lines.h"
#include "symbols/elf/elf_symbols.h"

struct module_file {
	struct binary *binary;
	GHashTable *functions; /* name -> struct elf_symbol, or NULL if several have the name */

	/* libdwfl lays the sections out and relocates the DWARF, on first use. */
	Dwfl *session;
	Dwfl_Module *module;
	struct dwarf_lines *lines;
};

struct module_file *module_file_create(struct binary *binary)
{
	struct module_file *file = g_new0(struct module_file, 1);
	struct elf_symbols symbols;
	struct elf_symbol symbol;

	file->binary = binary;
	file->functions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	if (!elf_symbols_open(&symbols, binary_elf(binary), SHT_SYMTAB))
		return file;
	while (elf_symbols_next(&symbols, &symbol)) {
		bool repeated = g_hash_table_contains(file->functions, symbol.name);

		if (symbol.in_code)
			g_hash_table_insert(file->functions, (char *)symbol.name,
					    repeated ? NULL : g_memdup2(&symbol, sizeof(symbol)));
	}
	return file;
}

void module_file_destroy(struct module_file *file)
{
	if (!file)
		return;
	dwarf_lines_destroy(file->lines);
	dwfl_end(file->session);
	g_hash_table_unref(file->functions);
	binary_destroy(file->binary);
	g_free(file);
}

static int find_nothing(G_GNUC_UNUSED Dwfl_Module *module, G_GNUC_UNUSED void **data,
			G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr base,
			G_GNUC_UNUSED const char *path, G_GNUC_UNUSED const char *link,
			G_GNUC_UNUSED GElf_Word crc, G_GNUC_UNUSED char **path_ret)
{
	return -1;
}

static void open_dwarf(struct module_file *file)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_nothing,
						  .section_address = dwfl_offline_section_address };
	Dwarf_Addr bias;

	file->session = dwfl_begin(&callbacks);
	file->module = dwfl_report_offline(file->session, "", binary_path(file->binary), -1);
	dwfl_report_end(file->session, NULL, NULL);

	Dwarf *dwarf = dwfl_module_getdwarf(file->module, &bias);

	if (dwarf)
		file->lines = dwarf_lines_create(dwarf, binary_path(file->binary),
						 elf_file_owner(binary_file(file->binary)));
}

unsigned int module_file_lines(struct module_file *file, const char *function, uint64_t offset,
			       const struct source_line **ret)
{
	const struct elf_symbol *symbol = g_hash_table_lookup(file->functions, function);
	GElf_Shdr section;
	GElf_Addr bias;

	if (!file->session)
		open_dwarf(file);
	if (!symbol || !file->lines)
		return 0;

	Elf *placed = dwfl_module_getelf(file->module, &bias);

	if (!gelf_getshdr(elf_getscn(placed, symbol->section), &section))
		return 0;
	return dwarf_lines_find(file->lines, section.sh_addr + symbol->address + offset, ret);
}

const void *module_file_code(struct module_file *file, const char *function, uint64_t offset,
			     size_t size)
{
	const struct elf_symbol *symbol = g_hash_table_lookup(file->functions, function);
	GElf_Shdr section;

	if (!symbol ||
	    !gelf_getshdr(elf_getscn(binary_elf(file->binary), symbol->section), &section) ||
	    section.sh_type != SHT_PROGBITS)
		return NULL;
	return binary_bytes(file->binary, section.sh_offset + symbol->address + offset, size);
}
