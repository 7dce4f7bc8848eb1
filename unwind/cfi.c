#include "unwind/cfi_library.h"

struct cfi {
	struct binary *binary; /* NULL if it is for another architecture */
	const struct arch *arch;
	struct libunwind_tables *libunwind; /* either may be NULL */
	struct libdw_tables *libdw;
	GHashTable *rules; /* address -> struct cfi_rule, or NULL if there is none */
};

struct cfi *cfi_create(struct binary *binary, const struct arch *arch, unsigned int libraries)
{
	struct cfi *cfi = g_new0(struct cfi, 1);

	cfi->rules = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (binary_machine(binary) != arch->machine)
		return cfi;
	cfi->binary = binary;
	cfi->arch = arch;
	if (libraries & CFI_LIBUNWIND)
		cfi->libunwind = libunwind_open(binary, arch);
	if (libraries & CFI_LIBDW)
		cfi->libdw = libdw_open(binary, arch);
	return cfi;
}

void cfi_destroy(struct cfi *cfi)
{
	if (!cfi)
		return;
	g_hash_table_unref(cfi->rules);
	g_clear_pointer(&cfi->libunwind, libunwind_close);
	g_clear_pointer(&cfi->libdw, libdw_close);
	g_free(cfi);
}

/*
 * libunwind 1.6 takes a table's register numbers as array indexes, unchecked, and a damaged binary
 * then crashes it. So it gets only the addresses where libdw has seen nothing strange.
 */
static struct cfi_rule *read_rule(const struct cfi *cfi, uint64_t address)
{
	g_autofree struct cfi_rule *general = cfi->libdw ? libdw_find(cfi->libdw, address) : NULL;
	struct cfi_rule *native = NULL;

	if (cfi->libunwind && (!cfi->libdw || (general && libdw_registers_exist(general))))
		native = libunwind_find(cfi->libunwind, address);
	return native ?: g_steal_pointer(&general);
}

const struct cfi_rule *cfi_find(struct cfi *cfi, uint64_t address)
{
	void *rule = NULL;

	if (g_hash_table_lookup_extended(cfi->rules, GSIZE_TO_POINTER(address), NULL, &rule))
		return rule;
	if (cfi->binary)
		rule = read_rule(cfi, address) ?: plt_find(cfi->binary, cfi->arch, address);
	g_hash_table_insert(cfi->rules, GSIZE_TO_POINTER(address), rule);
	return rule;
}
