/* Symbols as text: kallsyms, System.map and JIT maps. Whatever parses must also survive storing. */
#include "symbols/elf/jit_map.h"
#include "symbols/kernel/stored.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(Kallsyms) kallsyms = kallsyms_parse(data, size, NULL);
	struct jit_flaws flaws;
	size_t before, after;

	symtab_destroy(jit_map_parse(data, size, &flaws));
	if (!kallsyms)
		return 0;

	g_autoptr(GBytes) stored = stored_kernel_encode(kallsyms);
	g_autoptr(Kallsyms) copy = stored_kernel_decode(g_bytes_get_data(stored, NULL),
							g_bytes_get_size(stored), NULL);

	g_assert_nonnull(copy);
	symtab_symbols(kallsyms->functions, &before);
	symtab_symbols(copy->functions, &after);
	g_assert_true(before == after);
	return 0;
}
