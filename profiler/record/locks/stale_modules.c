#include "profiler/record/locks/stale_modules.h"

#include "profiler/record/running/modules.h"

#define LIST_INTERVAL_US 20000

struct stale_modules {
	const struct kallsyms *symbols;
	GArray *loaded;	    /* struct listed_module: those of @symbols that are still there */
	GPtrArray *removed; /* struct kallsyms_module */
	gint64 listed_us;
};

struct stale_modules *stale_modules_create(const struct kallsyms *symbols)
{
	struct stale_modules stale = { symbols, modules_list(), g_ptr_array_new() };

	return g_memdup2(&stale, sizeof(stale));
}

void stale_modules_destroy(struct stale_modules *stale)
{
	g_array_unref(stale->loaded);
	g_ptr_array_unref(stale->removed);
	g_free(stale);
}

static void mark_removed(struct stale_modules *stale, const char *name)
{
	for (unsigned int i = 0; i < stale->symbols->modules->len; i++) {
		struct kallsyms_module *module = stale->symbols->modules->pdata[i];

		if (!strcmp(module->name, name))
			g_ptr_array_add(stale->removed, module);
	}
}

static void look_for_removals(struct stale_modules *stale)
{
	if (!stale->loaded->len || g_get_monotonic_time() < stale->listed_us + LIST_INTERVAL_US)
		return;

	g_autoptr(GArray) now = modules_list();

	for (unsigned int i = stale->loaded->len; i--;) {
		const struct listed_module *module =
			&g_array_index(stale->loaded, struct listed_module, i);

		if (modules_have(now, module))
			continue;
		mark_removed(stale, module->name);
		g_array_remove_index_fast(stale->loaded, i);
	}
	stale->listed_us = g_get_monotonic_time();
}

bool stale_modules_have(struct stale_modules *stale, const uint64_t *addresses, unsigned int count)
{
	look_for_removals(stale);
	for (unsigned int i = 0; i < stale->removed->len; i++) {
		const struct kallsyms_module *module = stale->removed->pdata[i];

		for (const uint64_t *address = addresses; address < addresses + count; address++) {
			if (symtab_find(module->functions, *address) ||
			    symtab_find(module->variables, *address))
				return true;
		}
	}
	return false;
}
