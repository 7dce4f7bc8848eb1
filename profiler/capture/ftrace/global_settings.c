#include "profiler/capture/ftrace/global_settings.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* Like the settings, /run lasts until the next boot. */
#define JOURNAL "/run/lprof-ftrace.journal"

struct ftrace_shared {
	const struct tracefs *tracefs;
	const char *tracer;
	GPtrArray *notes;
	/* A group for each file, in the order of change, with its "old" and perhaps "new" value. */
	GKeyFile *journal;
	int lock_fd;
	bool claimed;
};

char *ftrace_setting(const struct tracefs *tracefs, const char *file, GError **error)
{
	g_autofree char *text = tracefs_read(tracefs, file, error);

	if (!text)
		return NULL;

	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	GString *value = g_string_new(NULL);

	for (char **line = lines; *line; line++) {
		/* A buffer that was never used reads "7 (expanded: 1408)". */
		const char *expanded = strstr(*line, "(expanded: ");
		const char *word = expanded ? strchr(expanded, ' ') + 1 : *line;

		if (*word && *word != '#' && strcmp(word, "no pid") != 0)
			g_string_append_printf(value, "%s%.*s", value->len ? "\n" : "",
					       (int)strcspn(word, " )"), word);
	}
	return g_string_free(value, false);
}

/* Whether @file has a value other than @value. A file that this kernel lacks has none. */
static bool differs(const struct tracefs *tracefs, const char *file, const char *value)
{
	g_autofree char *current = ftrace_setting(tracefs, file, NULL);

	return current && strcmp(current, value) != 0;
}

uint64_t ftrace_counter(const struct tracefs *tracefs, const char *prefix, const char *name)
{
	g_autofree char *pattern = g_strconcat(prefix, "per_cpu/*/stats", NULL);
	g_autofree char *label = g_strdup_printf("^%s: ([0-9]+)", name);
	g_autoptr(GRegex) regex = g_regex_new(label, G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GPtrArray) files = tracefs_glob(tracefs, pattern);
	uint64_t sum = 0;

	for (unsigned int i = 0; i < files->len; i++) {
		g_autofree char *stats = tracefs_read(tracefs, files->pdata[i], NULL);
		g_autoptr(GMatchInfo) match = NULL;
		int start;

		if (stats && g_regex_match(regex, stats, 0, &match) &&
		    g_match_info_fetch_pos(match, 1, &start, NULL))
			sum += g_ascii_strtoull(stats + start, NULL, 10);
	}
	return sum;
}

static bool changed_by_another(const struct ftrace_shared *shared, const char *file)
{
	g_autofree char *ours = g_key_file_get_string(shared->journal, file, "new", NULL);

	return ours && differs(shared->tracefs, file, ours);
}

static bool restore_file(const struct ftrace_shared *shared, const char *file)
{
	g_autofree char *old = g_key_file_get_string(shared->journal, file, "old", NULL);
	g_autofree char *line = g_strconcat(old, old && *old ? "\n" : "", NULL);
	g_autoptr(GError) error = NULL;

	/* An emptied list of pids reads like none, so it is written whatever it reads. */
	if (!old || changed_by_another(shared, file) ||
	    tracefs_write(shared->tracefs, file, line, &error))
		return true;
	note_add(shared->notes, "%s; the next 'lprof ftrace' will try again to put it back",
		 error->message);
	return false;
}

/* Backwards, and no further than a failure: a tracer must stop before its filters go. */
static bool restore(struct ftrace_shared *shared)
{
	size_t count;
	g_auto(GStrv) files = g_key_file_get_groups(shared->journal, &count);

	while (count--) {
		if (!restore_file(shared, files[count]))
			return false;
	}
	unlink(JOURNAL);
	return true;
}

/* Whether someone has made a killed run's settings into a trace of their own. */
static bool taken_over(const struct ftrace_shared *shared)
{
	g_auto(GStrv) files = g_key_file_get_groups(shared->journal, NULL);

	for (char **file = files; *file; file++) {
		if (changed_by_another(shared, *file))
			return differs(shared->tracefs, "current_tracer", "nop");
	}
	return false;
}

/* All mounts of tracefs share their inodes, so this lock holds across containers too. */
static bool lock(const struct ftrace_shared *shared, int operation)
{
	return !flock(shared->lock_fd, operation | LOCK_NB);
}

static void recover(struct ftrace_shared *shared)
{
	g_autoptr(GKeyFile) journal = g_key_file_new();

	if (!lock(shared, LOCK_EX))
		return;
	shared->journal = journal;
	if (g_key_file_load_from_file(journal, JOURNAL, 0, NULL) && !taken_over(shared) &&
	    restore(shared))
		note_add(shared->notes,
			 "put back the ftrace settings that a killed lprof had left");
	lock(shared, LOCK_UN);
}

struct ftrace_shared *ftrace_shared_open(const struct tracefs *tracefs, const char *tracer,
					 GPtrArray *notes)
{
	struct ftrace_shared *shared = g_new(struct ftrace_shared, 1);

	*shared = (struct ftrace_shared){ .tracefs = tracefs, .tracer = tracer, .notes = notes };
	shared->lock_fd = openat(tracefs_fd(tracefs), ".", O_RDONLY | O_CLOEXEC);
	recover(shared);
	shared->journal = g_key_file_new();
	return shared;
}

void ftrace_shared_close(struct ftrace_shared *shared)
{
	if (!shared)
		return;
	if (shared->claimed)
		restore(shared);
	close(shared->lock_fd);
	g_key_file_unref(shared->journal);
	g_free(shared);
}

static bool fail_busy(GError **error, const char *what)
{
	return fail(
		error,
		"another trace is using ftrace (%s), and on this kernel lprof would have to "
		"change settings that it shares; end that trace, or use plain --tracer function",
		what);
}

static bool check_tracers(const struct ftrace_shared *shared, GError **error)
{
	g_autoptr(GPtrArray) files = tracefs_glob(shared->tracefs, "instances/*/current_tracer");

	g_ptr_array_add(files, g_strdup("current_tracer"));
	for (unsigned int i = 0; i < files->len; i++) {
		const char *file = files->pdata[i];
		g_autofree char *tracer = ftrace_setting(shared->tracefs, file, NULL);
		g_autofree char *what = g_strconcat(file, " is ", tracer, NULL);

		/* The function tracer has no setting in common with function_graph. */
		if (tracer && strcmp(tracer, "nop") != 0 &&
		    (strcmp(tracer, "function") != 0 || !strcmp(tracer, shared->tracer)))
			return fail_busy(error, what);
	}
	return true;
}

static bool claim(struct ftrace_shared *shared, GError **error)
{
	if (shared->claimed)
		return true;
	if (!lock(shared, LOCK_EX))
		return fail_busy(error, "another lprof");
	if (!check_tracers(shared, error))
		return false;
	if (!access(JOURNAL, F_OK))
		return fail_busy(error, "the settings in " JOURNAL " cannot be put back yet");
	shared->claimed = true;
	return true;
}

bool ftrace_shared_take_buffer(struct ftrace_shared *shared, GError **error)
{
	const struct tracefs *tracefs = shared->tracefs;
	g_autofree char *filter = ftrace_setting(tracefs, "set_ftrace_filter", error);

	if (!filter || !claim(shared, error))
		return false;
	if (differs(tracefs, "current_tracer", "nop"))
		return fail_busy(error, "current_tracer is not nop");
	if (differs(tracefs, "set_event", ""))
		return fail_busy(error, "set_event is not empty");
	if (differs(tracefs, "function_profile_enabled", "0"))
		return fail_busy(error, "function_profile_enabled is set");
	if (strchr(filter, ':'))
		return fail_busy(error, "set_ftrace_filter holds commands");
	if (ftrace_counter(tracefs, "", "entries"))
		return fail_busy(error, "its events are still in the file 'trace'");
	return true;
}

static bool record(struct ftrace_shared *shared, const char *file, const char *key, GError **error)
{
	g_autofree char *value = ftrace_setting(shared->tracefs, file, error);

	if (!value)
		return false;
	g_key_file_set_string(shared->journal, file, key, value);
	if (g_key_file_save_to_file(shared->journal, JOURNAL, NULL))
		return true;
	return fail(error, "cannot keep the old ftrace settings in " JOURNAL "; run as root");
}

bool ftrace_shared_save(struct ftrace_shared *shared, const char *file, GError **error)
{
	return claim(shared, error) && record(shared, file, "old", error);
}

bool ftrace_shared_settle(struct ftrace_shared *shared, const char *file, GError **error)
{
	return record(shared, file, "new", error);
}
