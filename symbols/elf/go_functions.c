#include "symbols/elf/go_functions.h"

#include "symbols/cursor.h"
#include "symbols/elf/elf_symbols.h"

#define TABLE_BYTES_MAX (256 << 20)
#define FUNCTIONS_MAX 2000000

/* Each is named after the release of Go that brought it. */
#define MAGIC_1_2 0xfffffffb
#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Words of the runtime's struct moduledata. */
#define MODULE_MAX_PC 21
#define MODULE_TEXT 22

/* Offsets are from the table's header. */
struct pclntab {
	const uint8_t *data;
	size_t size;
	unsigned int word; /* the size of a pointer */
	unsigned int
		field; /* of an address or offset in the list, and of a function's first field */
	bool relative; /* addresses count from @text */
	uint64_t count, text;
	uint64_t list, functions, names;
};

/* UINT64_MAX outside the table. */
static uint64_t number_at(const struct pclntab *table, uint64_t offset, unsigned int size)
{
	struct cursor cur = cursor_over(table->data, table->size);

	cursor_bytes(&cur, offset);

	uint64_t number = size == 8 ? cursor_u64(&cur) : cursor_u32(&cur);

	return cur.failed ? UINT64_MAX : number;
}

static uint64_t header_word(const struct pclntab *table, unsigned int index)
{
	return number_at(table, 8 + index * table->word, table->word);
}

/* The list has an address and an offset for each function, and then the end of the last. */
static uint64_t listed(const struct pclntab *table, uint64_t index)
{
	return number_at(table, table->list + index * table->field, table->field);
}

static bool read_header(struct pclntab *table)
{
	uint64_t magic = number_at(table, 0, 4);

	if (table->size < 8 || table->data[4] || table->data[5] ||
	    (table->data[7] != 4 && table->data[7] != 8))
		return false;
	table->word = table->field = table->data[7];
	table->count = header_word(table, 0);
	table->relative = magic == MAGIC_1_18 || magic == MAGIC_1_20;
	if (magic == MAGIC_1_2) {
		table->list = 8 + table->word;
		table->names = table->functions = 0;
	} else if (magic == MAGIC_1_16 || table->relative) {
		table->field = table->relative ? 4 : table->word;
		table->text = table->relative ? header_word(table, 2) : 0;
		table->names = header_word(table, 2 + table->relative);
		table->list = table->functions = header_word(table, 6 + table->relative);
	} else {
		return false;
	}
	return table->count && table->count <= FUNCTIONS_MAX && table->list < table->size &&
	       table->names < table->size && listed(table, 2 * table->count) != UINT64_MAX;
}

static bool read_section(const struct binary *binary, const char *name, struct pclntab *ret)
{
	GElf_Shdr header;

	if (!elf_section_named(binary_elf(binary), name, &header) ||
	    header.sh_size > TABLE_BYTES_MAX)
		return false;
	ret->data = binary_bytes(binary, header.sh_offset, header.sh_size);
	ret->size = header.sh_size;
	return ret->data;
}

/* A C linker merges the table of a position-independent program into other data. */
static bool find_table(const struct binary *binary, struct pclntab *table)
{
	GElf_Shdr header;

	if (read_section(binary, ".gopclntab", table) ||
	    read_section(binary, ".data.rel.ro.gopclntab", table))
		return read_header(table);
	if (!elf_section_named(binary_elf(binary), ".go.buildinfo", &header) ||
	    !read_section(binary, ".data.rel.ro", table))
		return false;
	for (; table->size > 8; table->data += 8, table->size -= 8) {
		if (read_header(table))
			return true;
	}
	return false;
}

/* Newer releases leave it out of the header. A guess that does not end where Go's code ends is
 * none. */
static bool find_text(const struct binary *binary, struct pclntab *table)
{
	uint64_t length = listed(table, 2 * table->count);
	struct pclntab module = { 0 };
	GElf_Shdr text;

	if (read_section(binary, ".go.module", &module)) {
		table->text = number_at(&module, MODULE_TEXT * table->word, table->word);
		if (number_at(&module, MODULE_MAX_PC * table->word, table->word) ==
		    table->text + length)
			return true;
	}
	if (!elf_section_named(binary_elf(binary), ".text", &text))
		return false;
	table->text = text.sh_addr;
	return text.sh_size - length < 16;
}

/* NULL if it is damaged. *@budget bounds the work, since all functions may share one long name. */
static const char *function_name(const struct pclntab *table, uint64_t index, size_t *budget)
{
	uint64_t function = table->functions + listed(table, 2 * index + 1);
	uint64_t offset = number_at(table, function + table->field, 4);

	if (number_at(table, function, table->field) != listed(table, 2 * index) ||
	    offset >= table->size - table->names)
		return NULL;

	const char *name = (const char *)table->data + table->names + offset;
	size_t room = MIN(table->size - table->names - offset, *budget);
	size_t length = strnlen(name, room);

	*budget -= length;
	return length && length < room ? name : NULL;
}

bool go_functions_add(struct symtab *table, const struct binary *binary)
{
	struct pclntab go = { 0 };

	if (!find_table(binary, &go) || (go.relative && !go.text && !find_text(binary, &go)))
		return false;

	size_t budget = go.size;

	for (uint64_t i = 0; i < go.count; i++) {
		const char *name = function_name(&go, i, &budget);

		if (name)
			symtab_add(table, go.text + listed(&go, 2 * i),
				   go.text + listed(&go, 2 * i + 2), name);
	}
	return true;
}
