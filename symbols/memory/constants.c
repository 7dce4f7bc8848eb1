#include "symbols/memory/constants.h"

#define CODE_MAX 2048
#define IMAGE_MAX (512 << 20)

#define ARM64_ADRP_MASK 0x9f000000
#define ARM64_ADRP 0x90000000
#define ARM64_ADD_MASK 0xffc00000
#define ARM64_ADD 0x91000000

static void add(GArray *constants, uint64_t value)
{
	g_array_append_val(constants, value);
}

/* Any four bytes may be an address, or a distance from the instruction's end. */
static void scan_x86(const uint8_t *code, size_t size, uint64_t start, GArray *ret)
{
	int32_t value;

	for (size_t end = sizeof(value); end <= size; end++) {
		memcpy(&value, code + end - sizeof(value), sizeof(value));
		add(ret, (int64_t)value);
		add(ret, start + end + value);
	}
}

/* An address is a page from ADRP, and an offset that an ADD puts on the same register. */
static void scan_arm64(const uint32_t *code, size_t count, uint64_t start, GArray *ret)
{
	uint64_t pages[32] = { 0 };

	for (size_t i = 0; i < count; i++) {
		uint32_t word = code[i];
		uint64_t distance = (word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3);

		if ((word & ARM64_ADRP_MASK) == ARM64_ADRP)
			pages[word % 32] =
				((start + 4 * i) & ~0xfffull) + ((int64_t)(distance << 43) >> 31);
		else if ((word & ARM64_ADD_MASK) == ARM64_ADD && pages[word >> 5 & 31])
			add(ret, pages[word >> 5 & 31] + (word >> 10 & 0xfff));
	}
}

void constants_in_function(const struct memory_view *view, const char *function, GArray *ret)
{
	const struct symbol *symbol = symtab_find_name(view->symbols->functions, function);
	size_t size = symbol ? MIN(symbol->end - symbol->start, CODE_MAX) : 0;
	uint32_t code[CODE_MAX / 4];

	if (!symbol || !view->read(view->context, symbol->start, code, size))
		return;
	if (view->machine == EM_X86_64)
		scan_x86((const uint8_t *)code, size, symbol->start, ret);
	else
		scan_arm64(code, size / 4, symbol->start, ret);
}

bool constant_is_in_image(const struct memory_view *view, uint64_t address)
{
	return address - view->symbols->etext < IMAGE_MAX;
}
