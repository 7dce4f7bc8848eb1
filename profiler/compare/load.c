#include "profiler/compare/load.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/compare/run.h"
#include "profiler/model/runs.h"
#include "symbols/file.h"

struct job {
	enum side side;
	const char *path;
	struct recording_options reading;
	struct run *run;
	GError *error;
};

/* A kallsyms that every run can read for itself. */
typedef struct spool {
	int fd;
	char *path; /* NULL if there was no need */
} Spool;

static void spool_clear(struct spool *spool)
{
	if (spool->path)
		close(spool->fd);
	g_free(spool->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spool, spool_clear)

/* A pipe gives its bytes only once, so they are kept in memory, under a name. */
static bool spool_pipe(struct spool *spool, const char *path, GError **error)
{
	if (!path || g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
		return true;

	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail_errno(error, "cannot open %s", path);

	g_autoptr(GBytes) bytes = file_read(fd, error);

	close(fd);
	if (!bytes) {
		g_prefix_error(error, "%s: ", path);
		return false;
	}

	size_t size;
	const void *data = g_bytes_get_data(bytes, &size);

	spool->fd = memfd_create("kallsyms", MFD_CLOEXEC);
	if (spool->fd >= 0)
		spool->path = g_strdup_printf("/proc/self/fd/%d", spool->fd);
	if (spool->fd < 0 || write(spool->fd, data, size) != (ssize_t)size)
		return fail_errno(error, "cannot keep a copy of %s", path);
	return true;
}

static void job_clear(gpointer data)
{
	struct job *job = data;

	g_clear_pointer(&job->run, run_destroy);
	g_clear_error(&job->error);
}

static bool add_jobs(GArray *jobs, enum side side, const struct set_input *input,
		     const char *kallsyms, GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	if (!runs_list(input->path, paths, error))
		return false;
	for (unsigned int i = 0; i < paths->len; i++) {
		struct job job = { side, g_intern_string(paths->pdata[i]), input->reading };

		job.reading.symbols.kallsyms = kallsyms ?: job.reading.symbols.kallsyms;
		g_array_append_val(jobs, job);
	}
	return true;
}

static void run_job(gpointer data, gpointer options)
{
	struct job *job = data;

	job->run = run_read(job->path, &job->reading, options, &job->error);
}

static void run_jobs(GArray *jobs, unsigned int threads, const struct compare_options *options)
{
	unsigned int readers = MIN(threads, jobs->len);
	GThreadPool *pool = g_thread_pool_new(run_job, (void *)options, readers, true, NULL);

	/*
	 * GLib makes its C locale at the first use. A thread that waits for that can come back with
	 * errno set, and g_ascii_string_to_unsigned() then refuses a good number.
	 */
	g_ascii_strtoull("0", NULL, 10);
	for (unsigned int i = 0; i < jobs->len; i++) {
		struct job *job = &g_array_index(jobs, struct job, i);

		job->reading.jobs = threads / readers;
		/* There is one progress bar, so one of each batch draws it. */
		if (i % readers)
			job->reading.progress = NULL;
		g_thread_pool_push(pool, job, NULL);
	}
	g_thread_pool_free(pool, false, true);
}

/* Among many runs, an error must say which; and a spooled pipe goes by the name it was given. */
static void fail_job(const struct job *job, const char *kallsyms, GError **error)
{
	g_autoptr(GString) message = g_string_new(job->error->message);

	if (kallsyms != job->reading.symbols.kallsyms)
		g_string_replace(message, job->reading.symbols.kallsyms, kallsyms, 1);
	if (!strstr(message->str, job->path))
		g_string_prepend(g_string_prepend(message, ": "), job->path);
	g_set_error_literal(error, job->error->domain, job->error->code, message->str);
}

static struct study *compare_jobs(GArray *jobs, const struct set_input inputs[SIDES],
				  const struct compare_options *options, GPtrArray *notes,
				  GError **error)
{
	g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)set_destroy);

	for (int s = 0; s < SIDES; s++)
		g_ptr_array_add(sets, set_create(inputs[s].path, side_names[s]));
	for (unsigned int i = 0; i < jobs->len; i++) {
		struct job *job = &g_array_index(jobs, struct job, i);

		if (!job->run) {
			fail_job(job, inputs[job->side].reading.symbols.kallsyms, error);
			return NULL;
		}
		for (unsigned int n = 0; n < job->run->notes->len; n++)
			note_add(notes, "%s", (const char *)job->run->notes->pdata[n]);
		g_ptr_array_add(((struct run_set *)sets->pdata[job->side])->runs,
				g_steal_pointer(&job->run));
	}
	return study_create(sets, options, error);
}

struct study *study_load(const struct set_input inputs[SIDES],
			 const struct compare_options *options, GPtrArray *notes, GError **error)
{
	const char *base_kallsyms = inputs[BASE].reading.symbols.kallsyms;
	const char *new_kallsyms = inputs[NEW].reading.symbols.kallsyms;
	bool shared = !g_strcmp0(base_kallsyms, new_kallsyms);
	g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(struct job));
	g_auto(Spool) base = { 0 }, new = { 0 };

	g_array_set_clear_func(jobs, job_clear);
	if (!spool_pipe(&base, base_kallsyms, error) ||
	    !spool_pipe(&new, shared ? NULL : new_kallsyms, error) ||
	    !add_jobs(jobs, BASE, &inputs[BASE], base.path, error) ||
	    !add_jobs(jobs, NEW, &inputs[NEW], shared ? base.path : new.path, error))
		return NULL;
	run_jobs(jobs, inputs[BASE].reading.jobs ?: g_get_num_processors(), options);

	struct study *diff = compare_jobs(jobs, inputs, options, notes, error);
	const struct filter *filter = &inputs[BASE].reading.filter;

	if (diff && !diff->rows->len && (filter->symbols || filter->dsos))
		note_add(diff->warnings,
			 "%s matches no row on either side. Check the names in a diff without it.",
			 filter->symbols ? "--symbols" : "--dsos");
	return diff;
}
