#include "symbols/kernel/lock_ranges.h"

/* Most addresses are not lock code, and one bit for each 256 bytes of text says so at once. */
#define GRAIN_SHIFT 8
#define FILTER_BITS (1 << 17)

struct lock_ranges {
	struct symtab *functions;
	GArray *roles; /* struct lock_role, in the order of @functions */
	uint64_t filter[FILTER_BITS / 64];
};

static void add_functions(struct symtab *chosen, const struct symtab *table,
			  const struct kallsyms *kallsyms, const GRegex *extra)
{
	size_t count;
	const struct symbol *symbols = symtab_symbols(table, &count);

	for (const struct symbol *symbol = symbols; count--; symbol++) {
		bool in_text = kallsyms_in_lock_text(kallsyms, symbol->start);

		if (lock_role_kernel(symbol->name, in_text, extra).classes)
			symtab_add(chosen, symbol->start, symbol->end,
				   symtab_keep(chosen, symbol->name, strlen(symbol->name)));
	}
}

static void mark(struct lock_ranges *ranges, const struct symbol *symbol)
{
	uint64_t first = symbol->start >> GRAIN_SHIFT, last = (symbol->end - 1) >> GRAIN_SHIFT;

	for (uint64_t grain = first; grain <= last && grain - first < FILTER_BITS; grain++)
		ranges->filter[grain % FILTER_BITS / 64] |= 1ull << grain % 64;
}

struct lock_ranges *lock_ranges_create(const struct kallsyms *kallsyms, const GRegex *extra)
{
	struct lock_ranges *ranges = g_new0(struct lock_ranges, 1);
	size_t count;

	ranges->functions = symtab_create();
	ranges->roles = g_array_new(false, false, sizeof(struct lock_role));
	add_functions(ranges->functions, kallsyms->functions, kallsyms, extra);
	for (unsigned int i = 0; i < kallsyms->modules->len; i++) {
		const struct kallsyms_module *module = kallsyms->modules->pdata[i];

		add_functions(ranges->functions, module->functions, kallsyms, extra);
	}
	symtab_settle(ranges->functions);

	for (const struct symbol *symbol = symtab_symbols(ranges->functions, &count); count--;
	     symbol++) {
		struct lock_role role = lock_role_kernel(
			symbol->name, kallsyms_in_lock_text(kallsyms, symbol->start), extra);

		g_array_append_val(ranges->roles, role);
		mark(ranges, symbol);
	}
	return ranges;
}

void lock_ranges_destroy(struct lock_ranges *ranges)
{
	if (!ranges)
		return;
	symtab_destroy(ranges->functions);
	g_array_unref(ranges->roles);
	g_free(ranges);
}

struct lock_role lock_ranges_role(const struct lock_ranges *ranges, uint64_t address)
{
	uint64_t grain = address >> GRAIN_SHIFT;
	const struct symbol *symbol = NULL;
	size_t count;

	/* A zero word, or the byte before it. */
	if (address + 1 <= 1)
		return (struct lock_role){ LOCK_NOBODY };
	if (ranges->filter[grain % FILTER_BITS / 64] >> grain % 64 & 1)
		symbol = symtab_find(ranges->functions, address);
	if (!symbol)
		return (struct lock_role){ 0 };
	return g_array_index(ranges->roles, struct lock_role,
			     symbol - symtab_symbols(ranges->functions, &count));
}
