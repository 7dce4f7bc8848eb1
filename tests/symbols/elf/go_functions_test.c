#include "symbols/elf/go_functions.h"
#include "tests/support/shell.h"

#define TEXT 0x1000

static void put(GByteArray *out, uint64_t value, unsigned int size)
{
	g_byte_array_append(out, (const uint8_t *)&value, size);
}

/* Two functions, in the layout that the release 1.@release of Go brought. */
static GByteArray *make_table(int release)
{
	static const char names[16] = "main.a\0main.b";
	GByteArray *out = g_byte_array_new();
	unsigned int words = release == 2 ? 1 : release == 16 ? 7 : 8, field = release > 16 ? 4 : 8;
	uint64_t list = 8 + 8 * words, base = release == 2 ? list : 0;
	uint64_t text = release > 16 ? 0 : TEXT, names_at = list + 5 * field + 2 * (field + 4);

	put(out, release == 2 ? 0xfffffffb : release == 16 ? 0xfffffffa : 0xfffffff1, 4);
	put(out, 0x08010000, 4);
	put(out, 2, 8);
	for (unsigned int i = 1; i < words; i++)
		put(out, i == words - 1 ? list : i == words - 5 ? names_at : TEXT, 8);
	for (unsigned int i = 0; i < 5; i++)
		put(out, i % 2 ? base + 5 * field + i / 2 * (field + 4) : text + 8 * i, field);
	for (unsigned int i = 0; i < 2; i++) {
		put(out, text + 16 * i, field);
		put(out, (release == 2 ? names_at : 0) + 7 * i, 4);
	}
	return g_byte_array_append(out, (const uint8_t *)names, sizeof(names));
}

/* The path of an ELF file that has @table as its section. */
static const char *make_file(const GByteArray *table)
{
	scratch_enter();
	cr_assert(g_file_set_contents("table", (const char *)table->data, table->len, NULL));
	sh_ok("objcopy --add-section .gopclntab=table /bin/true program");
	return "program";
}

Test(go_functions, each_layout_of_the_table_is_read)
{
	static const int releases[] = { 2, 16, 20 };

	need_program("objcopy");
	for (size_t i = 0; i < G_N_ELEMENTS(releases); i++) {
		g_autoptr(GByteArray) bytes = make_table(releases[i]);
		g_autoptr(Binary) binary = binary_open(make_file(bytes), NULL, NULL);
		g_autoptr(Symtab) table = symtab_create();

		cr_assert(go_functions_add(table, binary), "1.%d", releases[i]);
		cr_assert_str_eq(symtab_find(table, TEXT + 15)->name, "main.a");
		cr_assert_str_eq(symtab_find(table, TEXT + 16)->name, "main.b");
		cr_assert_null(symtab_find(table, TEXT + 32));
	}
}

Test(go_functions, damaged_table_gives_no_name_from_outside_it)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GByteArray) bytes = make_table(20);
	g_autofree char *image = NULL;
	size_t size, count;

	need_program("objcopy");
	cr_assert(g_file_get_contents(make_file(bytes), &image, &size, NULL));

	char *section = memmem(image, size, bytes->data, bytes->len);

	for (int round = 0; round < 3000; round++) {
		memcpy(section, bytes->data, bytes->len);
		for (int i = 0; i <= round % 8; i++)
			section[g_rand_int_range(random, 0, bytes->len)] =
				g_rand_int(random) >> round % 32;

		g_autoptr(GBytes) file = g_bytes_new_static(image, size);
		g_autoptr(Binary) binary = binary_open_bytes(file, "program", NULL, NULL);
		g_autoptr(Symtab) table = symtab_create();

		go_functions_add(table, binary);
		for (const struct symbol *at = symtab_symbols(table, &count); count--; at++) {
			if (!memmem(section, bytes->len, at->name, strlen(at->name) + 1))
				cr_assert_fail("round %d", round);
		}
	}
}
