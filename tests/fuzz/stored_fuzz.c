/* The symbols and the summed lock waits that a recording carries. */
#include "profiler/perfdata/lock_waits.h"
#include "symbols/kernel/stored.h"
#include "tests/fuzz/fuzz.h"

static void fuzz_kernel(const uint8_t *data, size_t size)
{
	g_autoptr(Kallsyms) kallsyms = stored_kernel_decode(data, size, NULL);
	const struct kallsyms_module *module;

	if (!kallsyms)
		return;
	kallsyms_find(kallsyms, kallsyms->lock_start, &module);
	kallsyms_find(kallsyms, kallsyms->etext, &module);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(StoredFiles) files = stored_files_decode(data, size, NULL);
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
	G_GNUC_UNUSED g_autoptr(LockWaits) waits = lock_waits_decode(bytes, NULL);
	const struct stored_file *file = stored_files_find(files, "/bin/true");

	if (file)
		symtab_find(file->functions, 0x100);
	fuzz_kernel(data, size);
	return 0;
}
