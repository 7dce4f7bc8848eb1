#include "profiler/record/running/modules.h"

#include <inttypes.h>
#include <stdio.h>

#include "symbols/kernel/kallsyms.h"
#include "symbols/kernel/running_kernel.h"

GArray *modules_list(void)
{
	GArray *modules = g_array_new(false, false, sizeof(struct listed_module));
	g_autofree char *text = NULL;

	g_file_get_contents("/proc/modules", &text, NULL, NULL);
	for (char *rest = text; rest;) {
		struct listed_module module;

		if (sscanf(strsep(&rest, "\n"), "%63s %" SCNu64 " %*s %*s %*s %" SCNx64,
			   module.name, &module.size, &module.start) == 3 &&
		    module.start)
			g_array_append_val(modules, module);
	}
	return modules;
}

/* The size is not compared, for it shrinks once a module has started. */
bool modules_have(const GArray *modules, const struct listed_module *module)
{
	for (unsigned int i = 0; i < modules->len; i++) {
		const struct listed_module *other =
			&g_array_index(modules, struct listed_module, i);

		if (other->start == module->start && !strcmp(other->name, module->name))
			return true;
	}
	return false;
}

void modules_add_removed(GByteArray *records, const struct event *event, const GArray *before,
			 const GArray *now)
{
	for (unsigned int i = 0; i < before->len; i++) {
		const struct listed_module *module =
			&g_array_index(before, struct listed_module, i);

		if (modules_have(now, module))
			continue;

		g_autofree char *name = g_strdup_printf("[%s]", module->name);

		sideband_append(records, event, 0,
				&(struct sideband){ PERF_RECORD_KSYMBOL,
						    .ksymbol = { module->start, 1, true, name } });
	}
}

static void add_functions(GByteArray *records, const struct event *event,
			  const struct kallsyms_module *module)
{
	size_t count;

	for (const struct symbol *at = symtab_symbols(module->functions, &count); count--; at++) {
		g_autofree char *name = g_strdup_printf("%s [%s]", at->name, module->name);

		sideband_append(records, event, 0,
				&(struct sideband){
					PERF_RECORD_KSYMBOL,
					.ksymbol = { at->start, at->end - at->start, false, name },
				});
	}
}

void modules_add_loaded(GByteArray *records, const struct event *event, const GArray *before,
			const GArray *now)
{
	g_autoptr(Kallsyms) kallsyms = NULL;

	for (unsigned int i = 0; i < now->len; i++) {
		const struct listed_module *module = &g_array_index(now, struct listed_module, i);

		if (modules_have(before, module))
			continue;
		if (!kallsyms)
			kallsyms = kallsyms_read(RUNNING_KALLSYMS, NULL);
		for (unsigned int j = 0; kallsyms && j < kallsyms->modules->len; j++) {
			const struct kallsyms_module *named = kallsyms->modules->pdata[j];

			if (!strcmp(named->name, module->name))
				add_functions(records, event, named);
		}
	}
}
