#include "profiler/model/kernel/symbol_source.h"

#include <sys/stat.h>
#include <time.h>

#include "symbols/elf/debug_file.h"
#include "symbols/huge_pages.h"
#include "symbols/kernel/running_kernel.h"
#include "symbols/kernel/stored.h"

#define GIVE_ADVICE "Give the recorded kernel's /proc/kallsyms to --kallsyms, or its --vmlinux."

/* Reading one table, perhaps on a thread. It has a @path or @stored bytes. */
struct reading {
	char *path;
	GBytes *stored;
	GThread *thread;
	int done; /* atomic */
	struct kallsyms *symbols;
	GError *error;
};

struct kernel_source {
	const struct kernel_layout *layout;
	struct kernel_debug *debug;
	const struct symbol_options *options;
	GPtrArray *notes;
	struct reading ahead;
	bool started;
	const uint64_t *returns; /* while choosing */
	size_t count;
};

void kernel_choice_clear(struct kernel_choice *choice)
{
	kallsyms_destroy(choice->symbols);
	g_free(choice->origin);
	g_free(choice->why_none);
	*choice = (struct kernel_choice){ 0 };
}

static void *reading_run(void *data)
{
	struct reading *reading = data;

	if (reading->path)
		reading->symbols = kallsyms_read_once(reading->path, &reading->error);
	else
		reading->symbols =
			stored_kernel_decode(g_bytes_get_data(reading->stored, NULL),
					     g_bytes_get_size(reading->stored), &reading->error);
	g_atomic_int_set(&reading->done, true);
	return NULL;
}

static void *reading_main(void *reading)
{
	heap_prefer_huge_pages();
	return reading_run(reading);
}

/* Waits for the result, and leaves @reading empty. */
static struct kallsyms *reading_finish(struct reading *reading, GError **error)
{
	if (reading->thread)
		g_thread_join(reading->thread);

	struct kallsyms *symbols = reading->symbols;

	if (reading->error)
		g_propagate_error(error, reading->error);
	g_free(reading->path);
	g_bytes_unref(reading->stored);
	*reading = (struct reading){ 0 };
	return symbols;
}

/* The table at @path, or the stored one if that is NULL. */
static struct kallsyms *read_table(struct kernel_source *source, const char *path, GError **error)
{
	if (source->ahead.thread && !g_strcmp0(source->ahead.path, path))
		return reading_finish(&source->ahead, error);

	GBytes *stored = source->layout->header->payloads[PRIVATE_KERNEL_SYMBOLS];
	struct reading reading = { g_strdup(path), path ? NULL : g_bytes_ref(stored) };

	reading_run(&reading);
	return reading_finish(&reading, error);
}

struct kernel_source *kernel_source_create(const struct kernel_layout *layout,
					   struct kernel_debug *debug,
					   const struct symbol_options *options, GPtrArray *notes)
{
	struct kernel_source source = { layout, debug, options, notes };

	return g_memdup2(&source, sizeof(source));
}

void kernel_source_destroy(struct kernel_source *source)
{
	kallsyms_destroy(reading_finish(&source->ahead, NULL));
	g_free(source);
}

/* Only a file that the user named may be a pipe. */
static bool is_regular(const char *path)
{
	return path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool samples_kernel(const struct header *header)
{
	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *event = header->events->pdata[i];

		if (!event->attr.exclude_kernel)
			return true;
	}
	return !header->events->len;
}

/* Whether the running kernel is the recorded build, as far as the header tells. */
static enum match running_matches(const struct kernel_layout *layout)
{
	const struct build_id *recorded = kernel_layout_build_id(layout);
	struct build_id running = running_kernel_build_id();
	const char *release = layout->header->os_release;

	if (recorded->size && running.size)
		return build_id_equal(recorded, &running) ? MATCH_YES : MATCH_NO;
	return release && !running_kernel_has_release(release) ? MATCH_NO : MATCH_UNKNOWN;
}

static char *perf_copy_path(const struct kernel_layout *layout)
{
	g_autofree char *cache = debug_file_perf_cache(kernel_layout_build_id(layout));

	return g_build_filename(cache, "kallsyms", NULL);
}

/* 0 if there is no such file. */
static time_t modified(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_mtime;
}

/* perf's copy of the running kernel's list, if it is of this boot: it reads five times as fast. */
static char *fresh_copy_path(const struct kernel_layout *layout)
{
	struct timespec uptime;

	if (running_matches(layout) != MATCH_YES || clock_gettime(CLOCK_BOOTTIME, &uptime))
		return NULL;

	g_autofree char *path = perf_copy_path(layout);

	if (!is_regular(path) || modified(path) <= time(NULL) - uptime.tv_sec)
		return NULL;
	return g_steal_pointer(&path);
}

/* A module's folder in sysfs is never older than its loading. */
static bool modules_unchanged_since(const struct kallsyms *symbols, time_t copied)
{
	for (unsigned int i = 0; i < symbols->modules->len; i++) {
		const char *name =
			((const struct kallsyms_module *)symbols->modules->pdata[i])->name;

		if (!strcmp(name, "bpf") || g_str_has_prefix(name, "__builtin__"))
			continue;

		g_autofree char *folder = g_build_filename("/sys/module", name, NULL);
		time_t loaded = modified(folder);

		if (!loaded || loaded >= copied)
			return false;
	}
	return true;
}

void kernel_source_prefetch(struct kernel_source *source)
{
	const struct header *header = source->layout->header;
	struct reading *ahead = &source->ahead;

	if (source->started)
		return;
	source->started = true;
	if (source->options->kallsyms)
		ahead->path = g_strdup(source->options->kallsyms);
	else if (header->payloads[PRIVATE_KERNEL_SYMBOLS])
		ahead->stored = g_bytes_ref(header->payloads[PRIVATE_KERNEL_SYMBOLS]);
	else if (is_regular(header->kallsyms_path))
		ahead->path = g_strdup(header->kallsyms_path);
	else if (samples_kernel(header) && running_matches(source->layout) != MATCH_NO)
		ahead->path = fresh_copy_path(source->layout) ?: g_strdup(RUNNING_KALLSYMS);
	else
		return;
	ahead->thread = g_thread_try_new("kallsyms", reading_main, ahead, NULL);
}

bool kernel_source_is_ready(const struct kernel_source *source)
{
	return !source->ahead.thread || g_atomic_int_get(&source->ahead.done);
}

bool kernel_source_needs_returns(const struct kernel_source *source)
{
	const struct header *header = source->layout->header;

	if (header->payloads[PRIVATE_KERNEL_SYMBOLS])
		return false;
	if (source->options->kallsyms || header->kallsyms_path)
		return true;
	if (source->options->vmlinux)
		return !kernel_layout_build_id(source->layout)->size;
	return samples_kernel(header) && running_matches(source->layout) == MATCH_UNKNOWN;
}

static enum match judge(const struct kernel_source *source, const struct kallsyms *symbols,
			GError **error)
{
	return kernel_layout_judge(source->layout, symbols, source->returns, source->count, error);
}

/* Takes over @symbols. */
static void choose(struct kernel_choice *choice, struct kallsyms *symbols, const char *origin,
		   enum match match)
{
	static const char *const remarks[] = { [MATCH_UNKNOWN] = " (unverified)",
					       [MATCH_YES] = "",
					       [MATCH_NO] = " (does not match)" };

	kernel_choice_clear(choice);
	choice->symbols = symbols;
	choice->origin = g_strconcat(origin, remarks[match], NULL);
}

static void try_stored(struct kernel_source *source, struct kernel_choice *choice)
{
	g_autoptr(GError) error = NULL;

	if (!source->layout->header->payloads[PRIVATE_KERNEL_SYMBOLS])
		return;

	struct kallsyms *symbols = read_table(source, NULL, &error);

	if (error) {
		note_add(source->notes, "The recording's own kernel symbols cannot be read: %s.",
			 error->message);
		return;
	}
	choose(choice, symbols, "stored in the recording", MATCH_YES);
	choice->is_stored = true;
}

/* A copy that perf made of the recorded kernel's kallsyms. */
static void try_copy(struct kernel_source *source, const char *path, struct kernel_choice *choice)
{
	g_autoptr(GError) error = NULL;

	if (!is_regular(path))
		return;

	g_autoptr(Kallsyms) symbols = read_table(source, path, &error);

	if (error)
		note_add(source->notes, "Not using %s.", error->message);
	else if (judge(source, symbols, &error) == MATCH_NO)
		note_add(source->notes, "Not using %s, which is another kernel's: %s.", path,
			 error->message);
	else
		choose(choice, g_steal_pointer(&symbols), path, MATCH_YES);
}

static bool try_fresh_copy(struct kernel_source *source, struct kernel_choice *choice)
{
	g_autofree char *path = fresh_copy_path(source->layout);
	g_autoptr(Kallsyms) symbols = path ? read_table(source, path, NULL) : NULL;

	if (!symbols || !symbols->etext || !kernel_layout_same_boot(source->layout, symbols) ||
	    !kernel_layout_modules_listed(source->layout, symbols) ||
	    !modules_unchanged_since(symbols, modified(path)))
		return false;
	choose(choice, g_steal_pointer(&symbols), RUNNING_KALLSYMS ", as perf copied it",
	       MATCH_YES);
	choice->is_running = true;
	return true;
}

static bool try_running(struct kernel_source *source, struct kernel_choice *choice, GError **error)
{
	const struct kernel_layout *layout = source->layout;
	const char *release = layout->header->os_release;
	enum match match = running_matches(layout);

	if (match == MATCH_NO) {
		const struct build_id *id = kernel_layout_build_id(layout);

		return fail(error, "the recorded kernel (%s%s%s) is not the one that is running",
			    release ?: "unknown release", id->size ? ", build id " : "",
			    build_id_text(id).hex);
	}

	g_autoptr(Kallsyms) symbols = read_table(source, RUNNING_KALLSYMS, error);

	if (!symbols)
		return false;
	if (match == MATCH_UNKNOWN)
		match = judge(source, symbols, error);
	if (match == MATCH_NO) {
		g_prefix_error(error, "the running kernel is another build: ");
		return false;
	}
	/* A file that was cut short has no release, but it has the kernel's place and size. */
	if (match == MATCH_UNKNOWN && !release &&
	    (layout->reference != symbols->text ||
	     (layout->end != symbols->etext && layout->end != symbols->edata)))
		return fail(error, "the recording does not say which kernel it is from");
	choose(choice, g_steal_pointer(&symbols), RUNNING_KALLSYMS, match);
	choice->is_running = true;
	return true;
}

static struct kallsyms *read_vmlinux(struct binary *vmlinux, GError **error)
{
	struct kallsyms *symbols =
		kallsyms_from_elf(binary_debug_elf(vmlinux) ?: binary_elf(vmlinux), error);

	if (!symbols)
		g_prefix_error(error, "%s: ", binary_path(vmlinux));
	return symbols;
}

static void try_found_vmlinux(struct kernel_source *source, struct kernel_choice *choice)
{
	struct binary *vmlinux = kernel_debug_vmlinux(source->debug);
	struct kallsyms *symbols = vmlinux ? read_vmlinux(vmlinux, NULL) : NULL;

	if (symbols)
		choose(choice, symbols, binary_path(vmlinux), MATCH_YES);
}

static void try_others(struct kernel_source *source, struct kernel_choice *choice)
{
	const struct build_id *id = kernel_layout_build_id(source->layout);
	g_autoptr(GError) error = NULL;

	try_copy(source, source->layout->header->kallsyms_path, choice);
	if (choice->symbols || try_fresh_copy(source, choice) ||
	    try_running(source, choice, &error))
		return;
	if (id->size) {
		g_autofree char *path = perf_copy_path(source->layout);

		try_copy(source, path, choice);
	}
	if (!choice->symbols && !source->options->vmlinux)
		try_found_vmlinux(source, choice);
	if (!choice->symbols)
		choice->why_none = g_strdup_printf(
			"Kernel functions have no names: %s. " GIVE_ADVICE, error->message);
}

/* Judges a table that the user named, against the stored one if there is one. */
static enum match judge_given(const struct kernel_source *source, const struct kallsyms *symbols,
			      const struct kernel_choice *choice, GError **error)
{
	if (!choice->is_stored)
		return judge(source, symbols, error);
	if (kallsyms_same_build(symbols, choice->symbols) ||
	    kallsyms_same_build(choice->symbols, symbols))
		return MATCH_YES;
	fail(error, "its functions are not where the symbols stored in the recording have them");
	return MATCH_NO;
}

/* A mismatch is an error, or with --force a note. */
static bool allow_mismatch(const struct kernel_source *source, const char *path, const GError *why,
			   GError **error)
{
	if (!source->options->force)
		return fail(error,
			    "%s does not match the recorded kernel: %s; give the file of the "
			    "recorded build, or --force to use this one anyway",
			    path, why->message);
	note_add(source->notes,
		 "%s does not match the recorded kernel: %s. Names are likely wrong.", path,
		 why->message);
	return true;
}

static bool use_kallsyms(struct kernel_source *source, struct kernel_choice *choice, GError **error)
{
	const char *path = source->options->kallsyms;
	g_autoptr(Kallsyms) symbols = read_table(source, path, error);
	g_autoptr(GError) why = NULL;

	if (!symbols)
		return false;

	enum match match = judge_given(source, symbols, choice, &why);

	if (match == MATCH_NO && !allow_mismatch(source, path, why, error))
		return false;
	if (match == MATCH_UNKNOWN)
		note_add(source->notes,
			 "%s is unverified: the recording has too few call chains to tell whether "
			 "it is the recorded kernel's.",
			 path);
	if (symbols->stext && !symbols->etext)
		note_add(source->notes, "%s has no _etext, so it may have been cut short.", path);
	else if (!symbols->lock_start || !symbols->lock_end)
		note_add(source->notes,
			 "%s lacks __lock_text_start or __lock_text_end, so lock code is known by "
			 "name alone.",
			 path);
	choose(choice, g_steal_pointer(&symbols), path, match);
	return true;
}

static bool use_vmlinux(struct kernel_source *source, struct kernel_choice *choice, GError **error)
{
	const struct symbol_options *options = source->options;
	struct debug_search search = { options->symfs, options->debuginfod };
	struct binary *vmlinux = binary_open(options->vmlinux, &search, error);

	if (!vmlinux) {
		g_prefix_error(error, "--vmlinux takes the uncompressed kernel: ");
		return false;
	}
	kernel_debug_use(source->debug, vmlinux);

	const struct build_id *recorded = kernel_layout_build_id(source->layout);
	const struct build_id *id = binary_build_id(vmlinux);
	enum match match = MATCH_UNKNOWN;
	g_autoptr(GError) why = NULL;

	if (recorded->size && id->size)
		match = build_id_equal(recorded, id) ? MATCH_YES : MATCH_NO;
	if (match == MATCH_NO) {
		fail(&why, "its build id is %s, and the recorded one %s", build_id_text(id).hex,
		     build_id_text(recorded).hex);
		if (!allow_mismatch(source, options->vmlinux, why, error))
			return false;
	}
	/* Other tables are better, for they have the modules too. */
	if (match == MATCH_YES && !choice->symbols)
		try_others(source, choice);
	if (match == MATCH_YES && choice->symbols)
		return true;

	g_autoptr(Kallsyms) symbols = read_vmlinux(vmlinux, error);

	if (!symbols)
		return false;
	if (match == MATCH_UNKNOWN) {
		match = judge_given(source, symbols, choice, &why);
		if (match == MATCH_NO && !allow_mismatch(source, options->vmlinux, why, error))
			return false;
	}
	if (!choice->symbols || (match == MATCH_NO && !options->kallsyms))
		choose(choice, g_steal_pointer(&symbols), options->vmlinux, match);
	return true;
}

bool kernel_source_choose(struct kernel_source *source, const uint64_t *returns, size_t count,
			  struct kernel_choice *ret, GError **error)
{
	source->started = true;
	source->returns = returns;
	source->count = count;
	try_stored(source, ret);
	if (source->options->kallsyms && !use_kallsyms(source, ret, error))
		return false;
	if (source->options->vmlinux)
		return use_vmlinux(source, ret, error);
	if (!ret->symbols && samples_kernel(source->layout->header))
		try_others(source, ret);
	return true;
}
