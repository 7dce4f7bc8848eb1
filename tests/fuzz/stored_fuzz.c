/* The symbols, lock facts, code and summed waits that a recording carries. */
#include "profiler/perfdata/lock_owners.h"
#include "symbols/kernel/stored.h"
#include "symbols/kernel/stored_code.h"
#include "tests/fuzz/fuzz.h"
#include "unwind/facts/lock_facts.h"

static void fuzz_kernel(const uint8_t *data, size_t size)
{
	g_autoptr(Kallsyms) kallsyms = stored_kernel_decode(data, size, NULL);
	const struct kallsyms_module *module;

	if (!kallsyms)
		return;
	kallsyms_find(kallsyms, kallsyms->lock_start, &module);
	kallsyms_find(kallsyms, kallsyms->etext, &module);
}

/* What could be read can be written, and read again. */
static void fuzz_lock_facts(GBytes *bytes)
{
	g_autoptr(LockFacts) facts = lock_facts_create(), again = lock_facts_create();
	const uint64_t path[] = { FUZZ_LOCK_SITE, FUZZ_LOCK_SITE + 1 };

	lock_facts_decode(facts, bytes, NULL);
	lock_facts_site(facts, path, 2);
	lock_facts_holds(facts, path, 2);
	lock_facts_span(facts, FUZZ_LOCK_SITE, 1, 2);

	g_autoptr(GBytes) written = lock_facts_encode(facts);

	g_assert_true(!written || lock_facts_decode(again, written, NULL));
}

static void fuzz_code(GBytes *bytes)
{
	g_autoptr(StoredCode) code = stored_code_decode(bytes, NULL);
	const void *found = stored_code_find(code, FUZZ_LOCK_SITE + 1, 2);

	g_free(g_memdup2(found, 2));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(StoredFiles) files = stored_files_decode(data, size, NULL);
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
	G_GNUC_UNUSED g_autoptr(LockWaits) waits = lock_waits_decode(bytes, NULL);
	G_GNUC_UNUSED g_autoptr(LockOwners) owners = lock_owners_decode(bytes, NULL);
	const struct stored_file *file = stored_files_find(files, "/bin/true");

	if (file)
		symtab_find(file->functions, 0x100);
	fuzz_kernel(data, size);
	fuzz_lock_facts(bytes);
	fuzz_code(bytes);
	return 0;
}
