#include "profiler/capture/ftrace/ftrace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/capture/ftrace/global_settings.h"
#include "profiler/capture/ftrace/pid_filter.h"

#define INSTANCE_FORMAT "instances/lprof-%d-%08x/"
#define INSTANCE_GLOB "instances/lprof-[0-9]*-????????"

const char *const tracer_names[] = { "function", "function_graph", NULL };

struct ftrace {
	const struct tracefs *tracefs;
	GPtrArray *notes;
	enum tracer tracer;
	char *prefix; /* of the buffer's files: an instance's directory, or "" at the top level */
	struct ftrace_shared *shared;
	struct ftrace_tasks *tasks;
	int pipe_fd;
};

/* Whether a file belongs to the buffer, or exists only once for the whole system. */
enum scope {
	OF_BUFFER,
	OF_SYSTEM
};

static char *path_of(const struct ftrace *ftrace, enum scope scope, const char *file)
{
	return g_strconcat(scope == OF_BUFFER ? ftrace->prefix : "", file, NULL);
}

static bool check_kernel(const struct tracefs *tracefs, GError **error)
{
	int fd = openat(tracefs_fd(tracefs), "available_filter_functions", O_RDONLY | O_CLOEXEC);
	g_autofree char *enabled = NULL;

	if (fd < 0 && errno == ENOENT)
		return fail(error, "this kernel cannot trace functions; it needs "
				   "CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE");
	if (fd < 0 && errno == EACCES)
		return fail(error, "this user may not trace functions; run as root");
	if (fd < 0)
		return fail(
			error,
			"this kernel refuses function tracing (available_filter_functions: %s), "
			"as under lockdown; sample with 'lprof record', or boot another kernel",
			g_strerror(errno));
	close(fd);
	if (g_file_get_contents("/proc/sys/kernel/ftrace_enabled", &enabled, NULL, NULL) &&
	    *enabled == '0')
		return fail(error, "function tracing is switched off; "
				   "'sysctl kernel.ftrace_enabled=1' switches it on");
	return true;
}

char *ftrace_functions(const struct tracefs *tracefs, GError **error)
{
	if (!check_kernel(tracefs, error))
		return NULL;
	return tracefs_read(tracefs, "available_filter_functions", error);
}

static bool offers(const struct tracefs *tracefs, const char *prefix, enum tracer tracer)
{
	g_autofree char *file = g_strconcat(prefix, "available_tracers", NULL);
	g_autofree char *text = tracefs_read(tracefs, file, NULL);
	g_auto(GStrv) names = g_strsplit_set(text ?: "", " \n", -1);

	return g_strv_contains((const char *const *)names, tracer_names[tracer]);
}

static bool choose_tracer(struct ftrace *ftrace, enum tracer wanted, GError **error)
{
	if (wanted == TRACER_DEFAULT)
		wanted = offers(ftrace->tracefs, "", TRACER_GRAPH) ? TRACER_GRAPH : TRACER_FUNCTION;
	ftrace->tracer = wanted;
	if (offers(ftrace->tracefs, "", wanted))
		return true;
	return fail(error, "this kernel has no %s tracer; it needs CONFIG_FUNCTION%s_TRACER",
		    tracer_names[wanted], wanted == TRACER_GRAPH ? "_GRAPH" : "");
}

/* A live lprof has its trace_pipe open, so the kernel refuses to remove its instance. */
static void remove_stale_instances(const struct ftrace *ftrace)
{
	g_autoptr(GPtrArray) instances = tracefs_glob(ftrace->tracefs, INSTANCE_GLOB);

	for (unsigned int i = 0; i < instances->len; i++) {
		if (!unlinkat(tracefs_fd(ftrace->tracefs), instances->pdata[i], AT_REMOVEDIR))
			note_add(ftrace->notes, "removed the ftrace instance of a killed lprof");
	}
}

static void remove_instance(struct ftrace *ftrace)
{
	if (*ftrace->prefix &&
	    unlinkat(tracefs_fd(ftrace->tracefs), ftrace->prefix, AT_REMOVEDIR) && errno != ENOENT)
		note_add(ftrace->notes,
			 "cannot remove %s in tracefs (%s); the next run tries again",
			 ftrace->prefix, g_strerror(errno));
	*ftrace->prefix = '\0';
}

/* In older kernels, such as 6.1, function_graph works only at the top level. */
static bool take_buffer(struct ftrace *ftrace, GError **error)
{
	static const char *const changing[] = { "tracing_on", "options/function-fork",
						"set_ftrace_pid", "set_ftrace_notrace_pid" };

	ftrace->prefix = g_strdup_printf(INSTANCE_FORMAT, getpid(), g_random_int());
	if (mkdirat(tracefs_fd(ftrace->tracefs), ftrace->prefix, 0700)) {
		*ftrace->prefix = '\0';
		return fail_errno(error, "cannot create an ftrace instance");
	}
	if (offers(ftrace->tracefs, ftrace->prefix, ftrace->tracer))
		return true;

	remove_instance(ftrace);
	if (!ftrace_shared_take_buffer(ftrace->shared, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(changing); i++) {
		if (!ftrace_shared_save(ftrace->shared, changing[i], error))
			return false;
	}
	return true;
}

static bool is_shared(const struct ftrace *ftrace, enum scope scope)
{
	return scope == OF_SYSTEM || !*ftrace->prefix;
}

static bool set(struct ftrace *ftrace, enum scope scope, const char *file, const char *value,
		GError **error)
{
	g_autofree char *path = path_of(ftrace, scope, file);
	bool shared = is_shared(ftrace, scope);

	return (!shared || ftrace_shared_save(ftrace->shared, path, error)) &&
	       tracefs_write(ftrace->tracefs, path, value, error) &&
	       (!shared || ftrace_shared_settle(ftrace->shared, path, error));
}

/* A setting that is at its default already is not touched, so other traces can run beside. */
static bool reset(struct ftrace *ftrace, enum scope scope, const char *file, const char *value,
		  GError **error)
{
	g_autofree char *path = path_of(ftrace, scope, file);
	g_autofree char *current = ftrace_setting(ftrace->tracefs, path, NULL);

	return !current || !strcmp(current, value) || set(ftrace, scope, file, value, error);
}

static bool set_number(struct ftrace *ftrace, enum scope scope, const char *file, uint64_t number,
		       GError **error)
{
	g_autofree char *value = g_strdup_printf("%" PRIu64, number);

	return (number ? set : reset)(ftrace, scope, file, value, error);
}

static bool set_filter(struct ftrace *ftrace, enum scope scope, const char *file,
		       const GPtrArray *globs, GError **error)
{
	g_autofree char *path = path_of(ftrace, scope, file);
	bool shared = is_shared(ftrace, scope);

	if (!globs)
		return reset(ftrace, scope, file, "", error);
	if ((shared && !ftrace_shared_save(ftrace->shared, path, error)) ||
	    !tracefs_write(ftrace->tracefs, path, "", error))
		return false;
	for (unsigned int i = 0; i < globs->len; i++) {
		/* Without the newline the kernel looks only on close, and reports no error. */
		g_autofree char *line = g_strconcat(globs->pdata[i], "\n", NULL);

		if (!tracefs_append(ftrace->tracefs, path, line, NULL))
			return fail(error,
				    "no function that can be traced matches '%s'; "
				    "'lprof ftrace -F' lists them",
				    (const char *)globs->pdata[i]);
	}
	return !shared || ftrace_shared_settle(ftrace->shared, path, error);
}

static bool set_cpus(struct ftrace *ftrace, const GArray *cpus, GError **error)
{
	g_autoptr(GString) mask = g_string_new(NULL);

	for (int word = g_array_index(cpus, int, cpus->len - 1) / 32; word >= 0; word--) {
		uint32_t bits = 0;

		for (int bit = 0; bit < 32; bit++)
			bits |= (uint32_t)cpus_contain(cpus, word * 32 + bit) << bit;
		g_string_append_printf(mask, mask->len ? ",%08x" : "%x", bits);
	}
	return set(ftrace, OF_BUFFER, "tracing_cpumask", mask->str, error);
}

/*
 * Before Linux 6.19 a tracer's options exist only once, although each instance shows them. Nothing
 * tells which it is, so the shared one is set first, and then the buffer's if it did not follow.
 */
static bool set_tracer_option(struct ftrace *ftrace, const char *file, const char *value,
			      GError **error)
{
	return set(ftrace, OF_SYSTEM, file, value, error) &&
	       reset(ftrace, OF_BUFFER, file, value, error);
}

static bool set_tracer_options(struct ftrace *ftrace, const struct ftrace_options *options,
			       GError **error)
{
	const struct {
		bool wanted;
		const char *file, *value;
	} flags[] = {
		{ options->no_sleep_time, "options/sleep-time", "0" },
		{ options->no_irqs, "options/funcgraph-irqs", "0" },
		{ options->verbose, "options/funcgraph-proc", "1" },
		{ options->verbose, "options/funcgraph-abstime", "1" },
		{ options->call_graph, "options/func_stack_trace", "1" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
		if (flags[i].wanted &&
		    !set_tracer_option(ftrace, flags[i].file, flags[i].value, error))
			return false;
	}
	return !options->irq_info || reset(ftrace, OF_BUFFER, "options/irq-info", "1", error);
}

/* Even where the graph tracer works in an instance, these exist only once. */
static bool set_graph(struct ftrace *ftrace, const struct ftrace_options *options, GError **error)
{
	GPtrArray *const *filters = options->filters;

	return set_number(ftrace, OF_SYSTEM, "max_graph_depth", options->depth, error) &&
	       set_number(ftrace, OF_SYSTEM, "tracing_thresh", options->threshold_us, error) &&
	       set_filter(ftrace, OF_SYSTEM, "set_graph_function", filters[FILTER_GRAPH], error) &&
	       set_filter(ftrace, OF_SYSTEM, "set_graph_notrace", filters[FILTER_NOGRAPH], error);
}

static bool configure(struct ftrace *ftrace, const struct ftrace_options *options,
		      const struct target *target, GError **error)
{
	GPtrArray *const *filters = options->filters;

	if (options->buffer_kb &&
	    !set_number(ftrace, OF_BUFFER, "buffer_size_kb", options->buffer_kb, error)) {
		g_prefix_error(error, "give a smaller --buffer-size, as each CPU gets that much: ");
		return false;
	}
	if (!set_cpus(ftrace, target->cpus, error) ||
	    !set_filter(ftrace, OF_BUFFER, "set_ftrace_filter", filters[FILTER_TRACE], error) ||
	    !set_filter(ftrace, OF_BUFFER, "set_ftrace_notrace", filters[FILTER_NOTRACE], error) ||
	    !set_tracer_options(ftrace, options, error))
		return false;
	return ftrace->tracer != TRACER_GRAPH || set_graph(ftrace, options, error);
}

static bool switch_tracing(const struct ftrace *ftrace, bool on, GError **error)
{
	g_autofree char *path = path_of(ftrace, OF_BUFFER, "tracing_on");

	return tracefs_write(ftrace->tracefs, path, on ? "1" : "0", error);
}

static bool open_pipe(struct ftrace *ftrace, GError **error)
{
	g_autofree char *path = path_of(ftrace, OF_BUFFER, "trace_pipe");

	ftrace->pipe_fd =
		openat(tracefs_fd(ftrace->tracefs), path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return ftrace->pipe_fd >= 0 || fail_errno(error, "cannot open %s in tracefs", path);
}

/* Linux 5.10 starts an instance's tracer without stacks, and heeds only a later change. */
static bool renew_stacks(const struct ftrace *ftrace, GError **error)
{
	g_autofree char *path = path_of(ftrace, OF_BUFFER, "options/func_stack_trace");

	return tracefs_write(ftrace->tracefs, path, "0", error) &&
	       tracefs_write(ftrace->tracefs, path, "1", error);
}

static bool set_up(struct ftrace *ftrace, const struct ftrace_options *options,
		   struct target *target, pid_t command, GError **error)
{
	const char *tracer = tracer_names[ftrace->tracer];

	remove_stale_instances(ftrace);
	ftrace->shared = ftrace_shared_open(ftrace->tracefs, tracer, ftrace->notes);
	if (!take_buffer(ftrace, error) || !switch_tracing(ftrace, false, error) ||
	    !configure(ftrace, options, target, error))
		return false;
	ftrace->tasks = ftrace_tasks_create(ftrace->tracefs, ftrace->prefix, target, command,
					    options->include_self, error);
	return ftrace->tasks && set(ftrace, OF_BUFFER, "current_tracer", tracer, error) &&
	       (!options->call_graph || renew_stacks(ftrace, error)) && open_pipe(ftrace, error);
}

static bool top_buffer_is_unused(const struct tracefs *tracefs)
{
	g_autofree char *size = tracefs_read(tracefs, "buffer_size_kb", NULL);

	return size && strstr(size, "expanded");
}

/*
 * The top-level buffer has a few kilobytes until its first use. Older kernels, such as 6.1, take an
 * instance's use for that, and would leave it so small for whoever comes next.
 */
static bool set_up_sparing_top(struct ftrace *ftrace, const struct ftrace_options *options,
			       struct target *target, pid_t command, GError **error)
{
	const struct tracefs *tracefs = ftrace->tracefs;
	g_autofree char *full_size = ftrace_setting(tracefs, "buffer_size_kb", NULL);
	bool was_unused = top_buffer_is_unused(tracefs);
	bool started = set_up(ftrace, options, target, command, error);

	if (full_size && was_unused && *ftrace->prefix && !top_buffer_is_unused(tracefs))
		tracefs_write(tracefs, "buffer_size_kb", full_size, NULL);
	return started;
}

struct ftrace *ftrace_start(const struct tracefs *tracefs, const struct ftrace_options *options,
			    struct target *target, pid_t command, GPtrArray *notes, GError **error)
{
	g_autoptr(Ftrace) ftrace = g_new(struct ftrace, 1);

	*ftrace = (struct ftrace){ .tracefs = tracefs, .notes = notes, .pipe_fd = -1 };
	if (!check_kernel(tracefs, error) || !choose_tracer(ftrace, options->tracer, error))
		return NULL;

	/* One lprof sets up at a time, so that none takes another's new instance for a stale one.
	 */
	int lock_fd = openat(tracefs_fd(tracefs), "instances", O_RDONLY | O_CLOEXEC);

	if (lock_fd < 0) {
		fail_errno(error, "cannot open instances in tracefs");
		return NULL;
	}
	flock(lock_fd, LOCK_EX);

	bool started = set_up_sparing_top(ftrace, options, target, command, error);

	close(lock_fd);
	return started ? g_steal_pointer(&ftrace) : NULL;
}

bool ftrace_enable(struct ftrace *ftrace, GError **error)
{
	return switch_tracing(ftrace, true, error);
}

void ftrace_stop(struct ftrace *ftrace)
{
	switch_tracing(ftrace, false, NULL);
}

static void note_losses(const struct ftrace *ftrace)
{
	uint64_t lost = ftrace_counter(ftrace->tracefs, ftrace->prefix, "overrun") +
			ftrace_counter(ftrace->tracefs, ftrace->prefix, "dropped events");

	if (lost)
		note_add(ftrace->notes,
			 "%" PRIu64 " events were lost; trace fewer functions (-T, --graph-funcs, "
			 "--graph-depth) or give a larger --buffer-size",
			 lost);
}

void ftrace_destroy(struct ftrace *ftrace)
{
	if (!ftrace)
		return;
	if (ftrace->pipe_fd >= 0) {
		ftrace_stop(ftrace);
		note_losses(ftrace);
		close(ftrace->pipe_fd);
	}
	if (ftrace->prefix)
		remove_instance(ftrace);
	ftrace_shared_close(ftrace->shared);
	ftrace_tasks_destroy(ftrace->tasks);
	g_free(ftrace->prefix);
	g_free(ftrace);
}

bool ftrace_read(struct ftrace *ftrace, GString *text)
{
	char buffer[16384];
	ssize_t size = read(ftrace->pipe_fd, buffer, sizeof(buffer));

	if (size > 0)
		g_string_append_len(text, buffer, size);
	return size > 0;
}

bool ftrace_update(struct ftrace *ftrace, bool *exited, GError **error)
{
	if (!ftrace_tasks_update(ftrace->tasks, ftrace->notes, error))
		return false;
	*exited = ftrace_tasks_exited(ftrace->tasks);
	return true;
}
