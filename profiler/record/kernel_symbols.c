#include "profiler/record/kernel_symbols.h"

#include <inttypes.h>
#include <unistd.h>

#include "profiler/capture/perf_event.h"
#include "profiler/capture/tasks.h"
#include "profiler/record/running/modules.h"
#include "symbols/kernel/running_kernel.h"
#include "symbols/kernel/stored.h"

static void *load(void *data)
{
	struct kernel_symbols *symbols = data;

	symbols->modules = modules_list();
	symbols->kallsyms = kallsyms_read(RUNNING_KALLSYMS, NULL);
	if (symbols->kallsyms) {
		symbols->ranges = lock_ranges_create(symbols->kallsyms, symbols->lock_func);
		symbols->encoded = stored_kernel_encode(symbols->kallsyms);
	}
	return NULL;
}

void kernel_symbols_load(struct kernel_symbols *symbols, const GRegex *lock_func)
{
	symbols->lock_func = lock_func;
	symbols->thread = g_thread_new("lprof-kallsyms", load, symbols);
}

void kernel_symbols_wait(struct kernel_symbols *symbols, GPtrArray *notes)
{
	g_autoptr(GError) cause = NULL;

	if (!symbols->thread)
		return;
	g_thread_join(g_steal_pointer(&symbols->thread));
	if (symbols->kallsyms)
		return;
	if (!proc_check(&cause))
		note_add(notes, "kernel functions will have no names: %s", cause->message);
	else if (access(RUNNING_KALLSYMS, R_OK))
		note_add(notes,
			 "kernel functions will have no names: %s cannot be read; it takes a "
			 "kernel with CONFIG_KALLSYMS, and a container that does not hide it",
			 RUNNING_KALLSYMS);
	else
		note_add(notes,
			 "kernel functions will have no names, and their chains stay untrimmed: "
			 "%s shows no addresses (kernel.kptr_restrict is %" PRId64
			 "); it takes 0 and kernel.perf_event_paranoid 1 or less, or 1 and root or "
			 "CAP_SYSLOG",
			 RUNNING_KALLSYMS, kernel_setting("kptr_restrict", 0));
}

void kernel_symbols_clear(struct kernel_symbols *symbols)
{
	g_clear_pointer(&symbols->thread, g_thread_join);
	g_clear_pointer(&symbols->modules, g_array_unref);
	g_clear_pointer(&symbols->encoded, g_bytes_unref);
	g_clear_pointer(&symbols->ranges, lock_ranges_destroy);
	g_clear_pointer(&symbols->kallsyms, kallsyms_destroy);
}
