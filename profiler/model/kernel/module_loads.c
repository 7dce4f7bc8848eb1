#include "profiler/model/kernel/module_loads.h"

#include "symbols/symtab.h"

/* Modules that come after so many changes have no names. */
#define LOADS_MAX 4096
#define NEVER UINT_MAX

struct load {
	char *module;
	struct symtab *functions;
	uint64_t end;		  /* of the last function */
	unsigned int from, until; /* epochs */
};

struct module_loads {
	GPtrArray *list;     /* struct load, the oldest first */
	GHashTable *present; /* module -> struct load */
	GHashTable *removed; /* module -> the first epoch without the one that was there at first */
	unsigned int epoch;
};

static void load_destroy(void *data)
{
	struct load *load = data;

	symtab_destroy(load->functions);
	g_free(load->module);
	g_free(load);
}

struct module_loads *module_loads_create(void)
{
	struct module_loads *loads = g_new0(struct module_loads, 1);

	loads->list = g_ptr_array_new_with_free_func(load_destroy);
	loads->present = g_hash_table_new(g_str_hash, g_str_equal);
	loads->removed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return loads;
}

void module_loads_destroy(struct module_loads *loads)
{
	g_hash_table_unref(loads->removed);
	g_hash_table_unref(loads->present);
	g_ptr_array_unref(loads->list);
	g_free(loads);
}

static void remove_module(struct module_loads *loads, const char *module)
{
	struct load *load = g_hash_table_lookup(loads->present, module);

	if (load) {
		load->until = ++loads->epoch;
		g_hash_table_remove(loads->present, module);
	} else if (!g_hash_table_contains(loads->removed, module) &&
		   g_hash_table_size(loads->removed) < LOADS_MAX) {
		g_hash_table_insert(loads->removed, g_strdup(module),
				    GUINT_TO_POINTER(++loads->epoch));
	}
}

/* A module's functions come in ascending order. */
static void add_function(struct module_loads *loads, const char *module, struct symbol function,
			 size_t name_length)
{
	struct load *load = g_hash_table_lookup(loads->present, module);

	if (!load && loads->list->len < LOADS_MAX) {
		load = g_new(struct load, 1);
		*load = (struct load){ g_strdup(module), symtab_create(), 0, ++loads->epoch,
				       NEVER };
		g_ptr_array_add(loads->list, load);
		g_hash_table_insert(loads->present, load->module, load);
	}
	if (!load || function.start < load->end || function.end <= function.start)
		return;
	load->end = function.end;
	symtab_add(load->functions, function.start, function.end,
		   symtab_keep(load->functions, function.name, name_length));
}

bool module_loads_apply(struct module_loads *loads, const struct sideband *record)
{
	const char *name = record->ksymbol.name, *bracket = strrchr(name, '[');
	uint64_t start = record->ksymbol.start;

	if (!bracket || !g_str_has_suffix(bracket, "]"))
		return false;

	g_autofree char *module = g_strndup(bracket + 1, strlen(bracket) - 2);

	if (record->ksymbol.removed)
		remove_module(loads, module);
	else if (bracket > name + 1)
		add_function(loads, module,
			     (struct symbol){ start, start + record->ksymbol.length, name },
			     bracket - 1 - name);
	return true;
}

unsigned int module_loads_epoch(const struct module_loads *loads)
{
	return loads->epoch;
}

bool module_loads_kept(const struct module_loads *loads, const char *module, unsigned int epoch)
{
	unsigned int removed = GPOINTER_TO_UINT(g_hash_table_lookup(loads->removed, module));

	return !removed || epoch < removed;
}

/* Of two that are present the later counts: it has the memory of the other's start-up code. */
const struct symbol *module_loads_find(struct module_loads *loads, uint64_t address,
				       unsigned int epoch, bool or_next, const char **module_ret)
{
	const struct symbol *found = NULL;

	for (unsigned int i = 0; i < loads->list->len; i++) {
		const struct load *load = loads->list->pdata[i];

		if (load->from > epoch && (found || !or_next))
			break;

		const struct symbol *function =
			epoch < load->until ? symtab_find(load->functions, address) : NULL;

		if (function) {
			found = function;
			*module_ret = load->module;
		}
	}
	return found;
}
