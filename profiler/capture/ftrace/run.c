#include "profiler/capture/ftrace/run.h"

#include <errno.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "profiler/capture/stop_signals.h"
#include "profiler/output/terminal.h"

/* Waiting on the trace itself would put the kernel's work of waking lprof into the trace. */
#define IDLE_MS 10
#define UPDATE_US 50000
#define MODULE_MARK ":mod:"

enum phase {
	TRACING,
	DRAINING, /* printing what was traced before the end */
	DONE,
};

struct run {
	struct ftrace *ftrace;
	struct workload *workload; /* or NULL */
	int signal_fd;
	enum phase phase;
	GString *raw;	  /* the start of a line */
	GString *safe;	  /* whole lines, not yet written */
	gint64 enable_us; /* when the delay ends; 0 once it has */
	bool traced_any;
	bool ended_by_lprof; /* before the command ended, and not by a signal */
};

static void advance(struct run *run)
{
	if (run->phase++ == TRACING)
		ftrace_stop(run->ftrace);
}

static void read_lines(struct run *run)
{
	while (!run->safe->len && ftrace_read(run->ftrace, run->raw)) {
		char *line = run->raw->str;

		for (char *end; (end = strchr(line, '\n')); line = end + 1) {
			*end = '\0';
			text_append(run->safe, line);
			g_string_append_c(run->safe, '\n');
		}
		g_string_erase(run->raw, 0, line - run->raw->str);
		run->traced_any = true;
	}
}

/* No more than a pipe is sure to take: a stalled reader must not keep lprof from its target. */
static bool write_lines(struct run *run, GError **error)
{
	ssize_t size = write(STDOUT_FILENO, run->safe->str, MIN(run->safe->len, PIPE_BUF));

	if (size >= 0) {
		g_string_erase(run->safe, 0, size);
	} else if (errno == EPIPE) {
		run->ended_by_lprof |= run->phase == TRACING;
		run->phase = DONE;
	} else if (errno != EAGAIN && errno != EINTR) {
		return fail_errno(error, "cannot write to standard output");
	}
	return true;
}

static bool step(struct run *run, GError **error)
{
	read_lines(run);
	if (!run->safe->len && run->phase == DRAINING) {
		advance(run);
		return true;
	}

	struct pollfd fds[] = {
		{ run->safe->len ? STDOUT_FILENO : -1, POLLOUT },
		{ run->signal_fd, POLLIN },
		{ run->workload && run->phase == TRACING ? run->workload->exit_fd : -1, POLLIN },
	};

	poll(fds, G_N_ELEMENTS(fds), IDLE_MS);
	if ((fds[1].revents && stop_signals_read(run->signal_fd, run->workload)) || fds[2].revents)
		advance(run);
	return !fds[0].revents || write_lines(run, error);
}

static bool enable_when_due(struct run *run, GError **error)
{
	if (!run->enable_us || run->phase != TRACING || g_get_monotonic_time() < run->enable_us)
		return true;
	run->enable_us = 0;
	return ftrace_enable(run->ftrace, error);
}

static bool pump(struct run *run, GError **error)
{
	gint64 update_us = 0;

	while (run->phase != DONE) {
		if (run->phase == TRACING && g_get_monotonic_time() >= update_us) {
			if (!ftrace_update(run->ftrace, &run->ended_by_lprof, error))
				return false;
			if (run->ended_by_lprof)
				advance(run);
			update_us = g_get_monotonic_time() + UPDATE_US;
		}
		if (!enable_when_due(run, error) || !step(run, error))
			return false;
	}
	return true;
}

static bool trace(struct run *run, const struct ftrace_options *options, struct target *target,
		  GPtrArray *notes, GError **error)
{
	g_autoptr(Tracefs) tracefs = tracefs_open(error);
	pid_t command = run->workload ? run->workload->pid : 0;
	g_autoptr(Ftrace) ftrace =
		tracefs ? ftrace_start(tracefs, options, target, command, notes, error) : NULL;

	run->ftrace = ftrace;
	run->enable_us = g_get_monotonic_time() + options->delay_ns / 1000;
	if (!ftrace || !enable_when_due(run, error) ||
	    (run->workload && !workload_release(run->workload, error)))
		return false;
	if (!run->workload)
		say("tracing; Ctrl-C ends it");
	if (!pump(run, error))
		return false;
	if (run->enable_us)
		note_add(notes, "the trace ended before --delay was over");
	else if (!run->traced_any)
		note_add(notes, "the target called none of the chosen functions");
	return true;
}

static int finish_command(const struct run *run, const struct target *target)
{
	bool only_a_timer = run->ended_by_lprof && target_kind(target) != TARGET_COMMAND;

	if (only_a_timer)
		workload_signal(run->workload, SIGTERM);

	int signal = stop_signals_wait(run->signal_fd, run->workload);

	if (signal)
		return 128 + signal;

	int status = workload_wait(run->workload);

	return only_a_timer ? 0 : status;
}

static bool check_target(struct target *target, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (target_check(target, &cause))
		return true;

	bool in_cgroups = target->cgroup_names && target->cgroups;

	return fail(error, "%s%s", cause->message,
		    in_cgroups ? " (perf ftrace's -G is --graph-funcs here)" : "");
}

int ftrace_run(const struct ftrace_options *options, struct target *target, GError **error)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) raw = g_string_new(NULL), safe = g_string_new(NULL);
	g_autoptr(Workload) workload = NULL;

	if (!check_target(target, error))
		return 0;
	/* First, so that the command holds none of ftrace's files and is not taken for lprof. */
	if (target->command) {
		workload = workload_create(target->command, WORKLOAD_TO_STDERR, error);
		if (!workload)
			return 0;
	}

	struct run run = {
		.workload = workload,
		.signal_fd = stop_signals_open(error),
		.raw = raw,
		.safe = safe,
	};

	if (run.signal_fd < 0)
		return 0;

	bool traced = trace(&run, options, target, notes, error);

	say_notes(notes);

	int status = traced && workload ? finish_command(&run, target) : 0;

	stop_signals_close(run.signal_fd);
	return status;
}

/* A line is "function" or "function [module]". */
static bool line_matches(const char *line, char **globs)
{
	g_auto(GStrv) words = g_strsplit_set(line, "[]", 3);

	/* The kernel keeps placeholders for weak functions that were overridden. */
	if (!words[0] || g_str_has_prefix(line, "__ftrace_invalid_address__"))
		return false;
	g_strchomp(words[0]);
	for (; *globs; globs++) {
		const char *mod = strstr(*globs, MODULE_MARK);
		g_autofree char *function =
			g_strndup(*globs, mod ? (size_t)(mod - *globs) : strlen(*globs));

		if (!fnmatch(function, words[0], 0) &&
		    (!mod || (words[1] && !fnmatch(mod + strlen(MODULE_MARK), words[1], 0))))
			return true;
	}
	return false;
}

bool ftrace_list(const char *glob, GError **error)
{
	g_auto(GStrv) globs = g_strsplit(glob, ",", -1);
	g_autoptr(Tracefs) tracefs = tracefs_open(error);
	g_autofree char *text = tracefs ? ftrace_functions(tracefs, error) : NULL;
	bool any = false;

	if (!text)
		return false;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (line_matches(line, globs)) {
			g_autofree char *safe = text_safe(line);

			puts(safe);
			any = true;
		}
	}
	return any || fail(error, "no function that can be traced matches '%s'", glob);
}
