#include "profiler/record/kernel_symbols.h"

#include <inttypes.h>
#include <unistd.h>

#include "profiler/capture/perf_event.h"
#include "profiler/capture/tasks.h"
#include "profiler/record/running/code_state.h"
#include "profiler/record/running/modules.h"
#include "symbols/kernel/running_kernel.h"
#include "symbols/kernel/stored.h"

/* The owner of what several files may share. */
struct loaded_symbols {
	char *code_state; /* from before they were read, or NULL */
	struct kallsyms *kallsyms;
	struct lock_ranges *ranges;
	GBytes *encoded;
};

static void loaded_clear(void *data)
{
	struct loaded_symbols *loaded = data;

	g_free(loaded->code_state);
	g_clear_pointer(&loaded->encoded, g_bytes_unref);
	g_clear_pointer(&loaded->ranges, lock_ranges_destroy);
	g_clear_pointer(&loaded->kallsyms, kallsyms_destroy);
}

static void adopt(struct kernel_symbols *symbols, struct loaded_symbols *loaded)
{
	symbols->loaded = loaded;
	symbols->kallsyms = loaded->kallsyms;
	symbols->ranges = loaded->ranges;
	symbols->encoded = loaded->encoded ? g_bytes_ref(loaded->encoded) : NULL;
}

static void *load(void *data)
{
	struct kernel_symbols *symbols = data;
	struct loaded_symbols *loaded = g_rc_box_new0(struct loaded_symbols);

	symbols->modules = modules_list();
	loaded->code_state = kernel_code_state();
	loaded->kallsyms = kallsyms_read(RUNNING_KALLSYMS, NULL);
	if (loaded->kallsyms) {
		loaded->ranges = lock_ranges_create(loaded->kallsyms, symbols->lock_func);
		loaded->encoded = stored_kernel_encode(loaded->kallsyms);
	}
	adopt(symbols, loaded);
	return NULL;
}

void kernel_symbols_renew(struct kernel_symbols *symbols, const struct kernel_symbols *earlier)
{
	if (!earlier->loaded)
		return;

	g_autoptr(GArray) modules = modules_list();
	g_autofree char *now = kernel_code_state();

	symbols->lock_func = earlier->lock_func;
	if (!now || g_strcmp0(now, earlier->loaded->code_state) != 0) {
		load(symbols);
		return;
	}
	symbols->modules = g_steal_pointer(&modules);
	adopt(symbols, g_rc_box_acquire(earlier->loaded));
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
	if (symbols->loaded)
		g_rc_box_release_full(symbols->loaded, loaded_clear);
	*symbols = (struct kernel_symbols){ 0 };
}
