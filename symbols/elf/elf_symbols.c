#include "symbols/elf/elf_symbols.h"

#include <string.h>

#include "symbols/name.h"
#include "symbols/radix_sort.h"

/* Symbols can share one long name, so the size of their table does not bound this. */
#define NAMES_MAX (512 << 20)
#define NAMES_AHEAD 8

bool elf_symbols_open(struct elf_symbols *symbols, Elf *elf, unsigned int type)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != type)
			continue;
		*symbols = (struct elf_symbols){ elf, elf_getdata(section, NULL), header.sh_link };
		return symbols->data;
	}
	return false;
}

static bool enter_section(struct elf_symbols *symbols, unsigned int index)
{
	if (index == SHN_UNDEF || index >= SHN_LORESERVE)
		return false;
	if (index != symbols->section &&
	    !gelf_getshdr(elf_getscn(symbols->elf, index), &symbols->section_header))
		return false;
	symbols->section = index;
	return symbols->section_header.sh_flags & SHF_ALLOC;
}

/* The names are in no order, so each is a cache miss. */
static void prefetch_name(const struct elf_symbols *symbols, int index)
{
	GElf_Sym symbol;

	if (gelf_getsym(symbols->data, index, &symbol))
		__builtin_prefetch(elf_strptr(symbols->elf, symbols->strings, symbol.st_name));
}

bool elf_symbols_next(struct elf_symbols *symbols, struct elf_symbol *ret)
{
	const GElf_Shdr *section = &symbols->section_header;
	GElf_Sym symbol;

	while (symbols->name_bytes < NAMES_MAX &&
	       gelf_getsym(symbols->data, symbols->next++, &symbol)) {
		const char *name = elf_strptr(symbols->elf, symbols->strings, symbol.st_name);
		size_t length = name ? strnlen(name, NAME_LENGTH_MAX + 1) : 0;

		prefetch_name(symbols, symbols->next + NAMES_AHEAD);
		symbols->name_bytes += length + sizeof(*ret);
		if (!length || length > NAME_LENGTH_MAX ||
		    GELF_ST_TYPE(symbol.st_info) == STT_SECTION ||
		    !enter_section(symbols, symbol.st_shndx))
			continue;
		*ret = (struct elf_symbol){
			.name = name,
			.address = symbol.st_value,
			.size = symbol.st_size,
			.section_end = section->sh_addr + section->sh_size,
			.section = symbol.st_shndx,
			.type = GELF_ST_TYPE(symbol.st_info),
			.binding = GELF_ST_BIND(symbol.st_info),
			.in_code = section->sh_flags & SHF_EXECINSTR,
		};
		return true;
	}
	return false;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header_ret)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, header_ret) && header_ret->sh_type != SHT_NOBITS &&
		    !g_strcmp0(elf_strptr(elf, names, header_ret->sh_name), name))
			return section;
	}
	return NULL;
}

/* Appends the symbols that can name code. False if @elf has no such table. */
static bool collect(GArray *found, Elf *elf, unsigned int type)
{
	struct elf_symbols symbols;
	struct elf_symbol symbol;
	GElf_Ehdr header;

	if (!elf_symbols_open(&symbols, elf, type) || !gelf_getehdr(elf, &header))
		return false;
	while (elf_symbols_next(&symbols, &symbol)) {
		/* ARM's mapping symbols and annobin's notes are labels that name nothing. */
		if (!symbol.in_code || (symbol.type == STT_NOTYPE && strchr("$.", symbol.name[0])))
			continue;
		if (header.e_machine == EM_ARM && symbol.type == STT_FUNC)
			symbol.address &= ~1ull; /* the Thumb bit */
		g_array_append_val(found, symbol);
	}
	return true;
}

#define PREFER_LARGER(a, b) ((a) > (b) ? -1 : (a) < (b))

/* Of two symbols at one address, perf would show the lesser. */
static int compare_aliases(const struct elf_symbol *a, const struct elf_symbol *b)
{
	return PREFER_LARGER(a->size > 0, b->size > 0) ?:
	       PREFER_LARGER(a->type != STT_NOTYPE, b->type != STT_NOTYPE) ?:
	       PREFER_LARGER(a->binding != STB_WEAK, b->binding != STB_WEAK) ?:
	       PREFER_LARGER(a->binding == STB_GLOBAL, b->binding == STB_GLOBAL) ?:
	       PREFER_LARGER(strspn(b->name, "_"), strspn(a->name, "_")) ?:
	       PREFER_LARGER(strlen(a->name), strlen(b->name));
}

/* Aliases, labels and entry points inside a function are part of it. */
static bool is_inside(const struct elf_symbol *inner, const struct elf_symbol *outer)
{
	uint64_t distance = inner->address - outer->address;

	return !distance || (distance < outer->size && inner->size <= outer->size - distance);
}

struct symtab *elf_functions(Elf *elf, Elf *debug, Elf *mini_debug)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct elf_symbol));
	struct symtab *table = symtab_create();

	/* .gnu_debugdata holds only what .dynsym lacks. */
	if (!collect(found, debug, SHT_SYMTAB) && !collect(found, elf, SHT_SYMTAB)) {
		collect(found, elf, SHT_DYNSYM);
		collect(found, mini_debug, SHT_SYMTAB);
	}

	g_autofree struct keyed *sorted = g_new(struct keyed, found->len);

	for (unsigned int i = 0; i < found->len; i++) {
		struct elf_symbol *symbol = &g_array_index(found, struct elf_symbol, i);

		sorted[i] = (struct keyed){ symbol->address, symbol };
	}
	radix_sort(sorted, found->len);
	for (unsigned int next = 0; next < found->len;) {
		const struct elf_symbol *symbol = sorted[next++].item;

		for (; next < found->len && sorted[next].key == symbol->address; next++) {
			if (compare_aliases(sorted[next].item, symbol) < 0)
				symbol = sorted[next].item;
		}

		uint64_t end = symbol->size ? symbol->address + symbol->size : symbol->section_end;

		while (next < found->len && is_inside(sorted[next].item, symbol))
			next++;
		if (next < found->len)
			end = MIN(end, sorted[next].key);
		symtab_add(table, symbol->address, end, symbol->name);
	}
	return table;
}
