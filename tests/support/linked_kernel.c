#include "tests/support/linked_kernel.h"

#include <gelf.h>
#include <string.h>

#include "symbols/symtab.h"

#define KERNEL_BASE 0xffffffff81000000
#define MODULE_BASE 0xffffffff90000000
#define SECTION_ALIGNMENT 64

static struct linked_section *section_at(const struct linked_part *part, size_t index)
{
	return &g_array_index(part->sections, struct linked_section,
			      index < part->sections->len ? index : 0);
}

static const struct linked_part *part_at(const struct linked_kernel *kernel, uint64_t address)
{
	unsigned int low = 0, high = kernel->parts->len;

	while (high - low > 1) {
		unsigned int middle = (low + high) / 2;

		*(section_at(kernel->parts->pdata[middle], 0)->address <= address ? &low : &high) =
			middle;
	}
	return kernel->parts->pdata[low];
}

static bool copy_symbol(const struct symbol *symbol, struct symbol *ret)
{
	if (symbol)
		*ret = *symbol;
	return symbol;
}

static bool find_function(void *context, uint64_t address, struct symbol *ret,
			  const char **module_ret)
{
	*module_ret = part_at(context, address)->module;
	return copy_symbol(symtab_find(part_at(context, address)->functions, address), ret);
}

static bool find_variable(void *context, uint64_t address, struct symbol *ret)
{
	return copy_symbol(symtab_find(part_at(context, address)->variables, address), ret);
}

uint64_t linked_kernel_address(const struct linked_kernel *kernel, const char *name)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(kernel->addresses, name));
}

static uint64_t find_address(void *context, const char *name)
{
	return linked_kernel_address(context, name);
}

static bool read_bytes(void *context, uint64_t address, void *buffer, size_t size)
{
	const struct linked_part *part = part_at(context, address);

	for (unsigned int i = 0; i < part->sections->len; i++) {
		const struct linked_section *section = section_at(part, i);
		uint64_t offset = address - section->address;

		if (section->bytes && offset < section->size && size <= section->size - offset)
			return memcpy(buffer, section->bytes + offset, size);
	}
	return false;
}

static void part_destroy(void *data)
{
	struct linked_part *part = data;

	for (unsigned int i = 0; i < part->sections->len; i++)
		g_free(section_at(part, i)->bytes);
	g_array_unref(part->sections);
	symtab_destroy(part->functions);
	symtab_destroy(part->variables);
	g_free(part->module);
	g_free(part);
}

struct linked_kernel *linked_kernel_create(void)
{
	struct linked_kernel *kernel = g_new(struct linked_kernel, 1);

	*kernel = (struct linked_kernel){
		{ .unpatched = true,
		  find_function,
		  find_variable,
		  find_address,
		  read_bytes,
		  kernel,
		  KERNEL_BASE },
		g_ptr_array_new_with_free_func(part_destroy),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	return kernel;
}

void linked_kernel_destroy(struct linked_kernel *kernel)
{
	g_hash_table_destroy(kernel->addresses);
	g_ptr_array_unref(kernel->parts);
	g_free(kernel);
}

/* Section 0 is left as the range of them all. */
static void place_sections(struct linked_part *part, Elf *elf, uint64_t base, bool relocatable)
{
	uint64_t next = base;

	g_array_set_size(part->sections, 1);
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		const Elf64_Shdr *header = elf64_getshdr(scn);
		struct linked_section section = { relocatable ? next : header->sh_addr };

		if (header->sh_flags & SHF_ALLOC) {
			section.size = header->sh_size;
			next += (section.size / SECTION_ALIGNMENT + 1) * SECTION_ALIGNMENT;
		}
		if (section.size && header->sh_type == SHT_PROGBITS)
			section.bytes = g_memdup2(elf_getdata(scn, NULL)->d_buf, section.size);
		g_array_append_val(part->sections, section);
	}
	*section_at(part, 0) = (struct linked_section){ base, next - base };
}

static int compare_symbols(const void *a, const void *b)
{
	const Elf64_Sym *first = a, *second = b;

	return (first->st_value > second->st_value) - (first->st_value < second->st_value);
}

/* Of aliases, the first stays. */
static void add_symbol(struct symtab *table, const Elf64_Sym *symbol, const char *name)
{
	if (symbol->st_size && !symtab_find(table, symbol->st_value))
		symtab_add(table, symbol->st_value, symbol->st_value + symbol->st_size,
			   symtab_keep(table, name, strlen(name)));
}

/* Returns the symbol table, with addresses as values. */
static GArray *link_symbols(struct linked_kernel *kernel, struct linked_part *part, Elf *elf,
			    Elf_Scn *scn, bool relocatable)
{
	const Elf_Data *data = elf_getdata(scn, NULL);
	GArray *symbols = g_array_new(false, false, sizeof(Elf64_Sym));
	g_autoptr(GArray) sorted = NULL;
	size_t strings = elf64_getshdr(scn)->sh_link;

	g_array_append_vals(symbols, data->d_buf, data->d_size / sizeof(Elf64_Sym));
	for (unsigned int i = 0; i < symbols->len; i++) {
		Elf64_Sym *symbol = &g_array_index(symbols, Elf64_Sym, i);
		const char *name = elf_strptr(elf, strings, symbol->st_name);

		if (symbol->st_shndx == SHN_UNDEF) {
			symbol->st_value = linked_kernel_address(kernel, name);
			continue;
		}
		if (relocatable && symbol->st_shndx < SHN_LORESERVE)
			symbol->st_value += section_at(part, symbol->st_shndx)->address;
		if (*name && (ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL ||
			      !linked_kernel_address(kernel, name)))
			g_hash_table_insert(kernel->addresses, g_strdup(name),
					    GSIZE_TO_POINTER(symbol->st_value));
	}
	sorted = g_array_copy(symbols);
	g_array_sort(sorted, compare_symbols);
	for (unsigned int i = 0; i < sorted->len; i++) {
		const Elf64_Sym *symbol = &g_array_index(sorted, Elf64_Sym, i);

		if (symbol->st_shndx != SHN_UNDEF)
			add_symbol(ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ? part->functions
									      : part->variables,
				   symbol, elf_strptr(elf, strings, symbol->st_name));
	}
	return symbols;
}

static void relocate(uint8_t *place, uint64_t address, unsigned int type, uint64_t target)
{
	uint64_t distance = target - address, pages = (target >> 12) - (address >> 12);
	uint32_t word;

	memcpy(&word, place, sizeof(word));
	switch (type) {
	case R_X86_64_64:
		memcpy(place, &target, sizeof(target));
		return;
	case R_X86_64_32S:
		word = target;
		break;
	case R_X86_64_PC32:
	case R_X86_64_PLT32:
	case R_AARCH64_PREL32:
		word = distance;
		break;
	case R_AARCH64_CALL26:
	case R_AARCH64_JUMP26:
		word |= distance >> 2 & 0x3ffffff;
		break;
	case R_AARCH64_ADR_PREL_PG_HI21:
		word |= (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5;
		break;
	case R_AARCH64_ADD_ABS_LO12_NC:
		word |= (target & 0xfff) << 10;
		break;
	default:
		return;
	}
	memcpy(place, &word, sizeof(word));
}

static void relocate_section(const struct linked_part *part, Elf_Scn *scn, const GArray *symbols)
{
	const struct linked_section *section = section_at(part, elf64_getshdr(scn)->sh_info);
	Elf_Data *data = section->bytes ? elf_getdata(scn, NULL) : NULL;
	GElf_Rela rela;

	for (int i = 0; data && gelf_getrela(data, i, &rela); i++)
		relocate(section->bytes + rela.r_offset, section->address + rela.r_offset,
			 GELF_R_TYPE(rela.r_info),
			 g_array_index(symbols, Elf64_Sym, GELF_R_SYM(rela.r_info)).st_value +
				 rela.r_addend);
}

const struct linked_part *linked_kernel_add(struct linked_kernel *kernel, Elf *elf,
					    const char *module)
{
	const struct linked_section *last =
		kernel->parts->len > 1 ? section_at(kernel->parts->pdata[kernel->parts->len - 1], 0)
				       : NULL;
	struct linked_part *part = g_new(struct linked_part, 1);
	bool relocatable = elf64_getehdr(elf)->e_type == ET_REL;
	g_autoptr(GArray) symbols = NULL;

	*part = (struct linked_part){ g_strdup(module), symtab_create(), symtab_create(),
				      g_array_new(false, true, sizeof(struct linked_section)) };
	kernel->code.machine = elf64_getehdr(elf)->e_machine;
	place_sections(part, elf,
		       last	? last->address + last->size
		       : module ? MODULE_BASE
				: KERNEL_BASE,
		       relocatable);
	g_ptr_array_add(kernel->parts, part);
	for (Elf_Scn *scn = NULL; !symbols && (scn = elf_nextscn(elf, scn));) {
		if (elf64_getshdr(scn)->sh_type == SHT_SYMTAB)
			symbols = link_symbols(kernel, part, elf, scn, relocatable);
	}
	for (Elf_Scn *scn = NULL; relocatable && symbols && (scn = elf_nextscn(elf, scn));) {
		if (elf64_getshdr(scn)->sh_type == SHT_RELA)
			relocate_section(part, scn, symbols);
	}
	return part;
}
