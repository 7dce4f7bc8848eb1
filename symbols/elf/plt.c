/*
 * Linkers order and size their stubs in many ways. What they share is that a stub jumps through a
 * slot of the GOT, and that the slot's relocation names the target.
 */
#include "symbols/elf/plt.h"

#include "symbols/cursor.h"
#include "symbols/elf/elf_symbols.h"

#define STUB_NAMES_MAX (64 << 20) /* bytes; stubs can share one long name */

struct stub {
	uint64_t start, end;
	uint64_t slot;
	const char *target;
};

#define ARM64_BTI_C 0xd503245f

static void find_x86_stubs(GArray *stubs, const GElf_Shdr *section, const uint8_t *code)
{
	uint64_t size = section->sh_entsize == 8 ? 8 : 16;

	for (uint64_t at = 0; at + size <= section->sh_size; at += size) {
		/* jmp *SLOT(%rip), perhaps after endbr64 and a prefix */
		const uint8_t *jump = memmem(code + at, size - 4, "\xff\x25", 2);

		if (!jump)
			continue;

		struct cursor cur = cursor_over(jump + 2, 4);
		int32_t distance = GUINT32_FROM_LE(cursor_u32(&cur));
		struct stub stub = { section->sh_addr + at, section->sh_addr + at + size,
				     section->sh_addr + (cur.pos - code) + distance };

		g_array_append_val(stubs, stub);
	}
}

static void find_arm64_stubs(GArray *stubs, const GElf_Shdr *section, const uint8_t *code)
{
	struct cursor cur = cursor_over(code, section->sh_size);
	uint32_t before = 0, adrp = 0;

	while (cursor_left(&cur) >= 4) {
		uint64_t address = section->sh_addr + (cur.pos - code) - 4; /* of @adrp */
		uint32_t ldr = GUINT32_FROM_LE(cursor_u32(&cur));

		/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; br x17 */
		if ((adrp & 0x9f00001f) == 0x90000010 && (ldr & 0xffc003ff) == 0xf9400211) {
			uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

			pages -= (pages & 1 << 20) << 1;

			struct stub stub = { before == ARM64_BTI_C ? address - 4 : address,
					     address + 16,
					     ((address >> 12) + pages) << 12 | (ldr >> 10 & 0x1ff)
										       << 3 };

			g_array_append_val(stubs, stub);
		}
		before = adrp;
		adrp = ldr;
	}
}

static int compare_slots(const void *left, const void *right)
{
	const struct stub *a = left, *b = right;

	return (a->slot > b->slot) - (a->slot < b->slot);
}

static const char *relocation_target(const GElf_Rela *relocation, const struct elf_symbols *dynamic,
				     const struct symtab *functions)
{
	GElf_Sym symbol;

	/* With no symbol it is an indirect function of this file, known by its resolver. */
	if (!GELF_R_SYM(relocation->r_info)) {
		const struct symbol *resolver = symtab_find(functions, relocation->r_addend);

		return resolver ? resolver->name : NULL;
	}
	if (!gelf_getsym(dynamic->data, GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(dynamic->elf, dynamic->strings, symbol.st_name);
}

static bool is_relative(const GElf_Rela *relocation)
{
	return GELF_R_TYPE(relocation->r_info) == R_X86_64_RELATIVE ||
	       GELF_R_TYPE(relocation->r_info) == R_AARCH64_RELATIVE;
}

static void name_stubs(GArray *stubs, Elf *elf, const char *section_name,
		       const struct symtab *functions)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_section_named(elf, section_name, &header), NULL);
	struct elf_symbols dynamic = { 0 };
	GElf_Rela relocation;

	if (!data)
		return;
	elf_symbols_open(&dynamic, elf, SHT_DYNSYM);
	/* Linkers put the relative ones first, and a large library has a million of them. */
	for (int i = data->d_size / MAX(gelf_fsize(elf, ELF_T_RELA, 1, EV_CURRENT), 1);
	     gelf_getrela(data, --i, &relocation) && !is_relative(&relocation);) {
		struct stub key = { .slot = relocation.r_offset };
		struct stub *stub =
			bsearch(&key, stubs->data, stubs->len, sizeof(key), compare_slots);

		/* Some linkers name their stubs themselves. */
		if (stub && !symtab_find(functions, stub->start))
			stub->target = relocation_target(&relocation, &dynamic, functions);
	}
}

static void find_stubs(GArray *stubs, Elf *elf)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Ehdr file;
	GElf_Shdr header;

	for (size_t i = 0; i < G_N_ELEMENTS(sections) && gelf_getehdr(elf, &file); i++) {
		Elf_Data *data = elf_rawdata(elf_section_named(elf, sections[i], &header), NULL);

		if (!data || !data->d_buf || data->d_size != header.sh_size)
			continue;
		if (file.e_machine == EM_X86_64)
			find_x86_stubs(stubs, &header, data->d_buf);
		else if (file.e_machine == EM_AARCH64)
			find_arm64_stubs(stubs, &header, data->d_buf);
	}
}

struct symtab *plt_entries(Elf *elf, const struct symtab *functions)
{
	g_autoptr(GArray) stubs = g_array_new(false, false, sizeof(struct stub));
	g_autoptr(GString) name = g_string_new(NULL);
	struct symtab *entries = symtab_create();

	find_stubs(stubs, elf);
	if (!stubs->len)
		return entries;
	g_array_sort(stubs, compare_slots);
	name_stubs(stubs, elf, ".rela.plt", functions);
	name_stubs(stubs, elf, ".rela.dyn", functions);

	for (size_t i = 0, kept = 0; i < stubs->len && kept < STUB_NAMES_MAX; i++) {
		const struct stub *stub = &g_array_index(stubs, struct stub, i);

		if (!stub->target)
			continue;
		g_string_truncate(name, 0);
		g_string_append_len(name, stub->target, strcspn(stub->target, "@"));
		kept += g_string_append(name, "@plt")->len + strlen(stub->target);
		symtab_add(entries, stub->start, stub->end,
			   symtab_keep(entries, name->str, name->len));
	}
	symtab_settle(entries);
	return entries;
}
