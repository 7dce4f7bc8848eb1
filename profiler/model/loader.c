#include "profiler/model/loader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/error.h"
#include "symbols/file.h"
#include "symbols/huge_pages.h"

/* A kallsyms that every recording can read for itself. */
struct spool {
	int fd;
	char path[32];
};

struct job {
	const struct loader *loader;
	struct load load;
	GThread *thread; /* NULL unless it is being read ahead */
	void *result;
	GError *error;
};

void loads_add(GArray *loads, const GPtrArray *paths, const struct recording_options *options,
	       void *tag)
{
	for (unsigned int i = 0; i < paths->len; i++) {
		struct load load = { g_intern_string(paths->pdata[i]), *options, tag };

		g_array_append_val(loads, load);
	}
}

static void spool_destroy(gpointer spool)
{
	close(((struct spool *)spool)->fd);
	g_free(spool);
}

/* A pipe gives its bytes only once, so they are kept in memory, under a name. */
static bool spool_fill(struct spool *spool, const char *path, GError **error)
{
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
	if (spool->fd < 0 || write(spool->fd, data, size) != (ssize_t)size)
		return fail_errno(error, "cannot keep a copy of %s", path);
	g_snprintf(spool->path, sizeof(spool->path), "/proc/self/fd/%d", spool->fd);
	return true;
}

/* If *@path is a pipe, changes it to the name of its copy in @spools. */
static bool spool_pipe(GHashTable *spools, const char **path, GError **error)
{
	if (!*path || g_file_test(*path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
		return true;

	struct spool *spool = g_hash_table_lookup(spools, *path);

	if (!spool) {
		spool = g_memdup2(&(struct spool){ .fd = -1 }, sizeof(*spool));
		g_hash_table_insert(spools, (void *)*path, spool);
		if (!spool_fill(spool, *path, error))
			return false;
	}
	*path = spool->path;
	return true;
}

static void *job_read(void *data)
{
	struct job *job = data;

	job->result = job->loader->read(&job->load, job->loader->data, &job->error);
	return NULL;
}

/* Among many runs, an error must say which; and a spooled pipe goes by the name it was given. */
static void job_explain(const struct job *job, const struct load *given)
{
	GString *message = g_string_new(job->error->message);
	const char *kallsyms = job->load.options.symbols.kallsyms;

	if (kallsyms != given->options.symbols.kallsyms)
		g_string_replace(message, kallsyms, given->options.symbols.kallsyms, 1);
	if (!strstr(message->str, given->path))
		g_string_prepend(g_string_prepend(message, ": "), given->path);
	g_free(job->error->message);
	job->error->message = g_string_free(message, false);
}

/* Returns the first job that failed, or NULL. */
static struct job *run_jobs(struct job *jobs, unsigned int count, unsigned int readers)
{
	struct job *failed = NULL;
	unsigned int started = 0;

	for (unsigned int i = 0; i < (failed ? started : count); i++) {
		struct job *job = &jobs[i];

		for (; !failed && started < MIN(i + readers, count); started++) {
			if (started > i)
				jobs[started].thread =
					g_thread_try_new("load", job_read, &jobs[started], NULL);
		}
		if (job->thread)
			g_thread_join(job->thread);
		else if (!failed)
			job_read(job);

		if (failed) {
			g_clear_pointer(&job->result, job->loader->discard);
			g_clear_error(&job->error);
		} else if (job->result) {
			job->loader->take(&job->load, job->result, job->loader->data);
		} else {
			failed = job;
		}
	}
	return failed;
}

bool loader_run(const struct loader *loader, const GArray *loads, GError **error)
{
	const struct load *given = (const struct load *)loads->data;
	unsigned int threads = given->options.jobs ?: g_get_num_processors();
	unsigned int readers = MIN(threads, loads->len);
	g_autoptr(GHashTable) spools =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, spool_destroy);
	g_autofree struct job *jobs = g_new(struct job, loads->len);

	for (unsigned int i = 0; i < loads->len; i++) {
		struct recording_options *options = &jobs[i].load.options;

		jobs[i] = (struct job){ loader, given[i] };
		if (loads->len > 1 && !spool_pipe(spools, &options->symbols.kallsyms, error))
			return false;
		if (readers > 1)
			options->jobs = threads / readers;
		/* There is one progress bar, so one of each batch draws it. */
		if (readers > 1 && i % readers)
			options->progress = NULL;
	}
	/*
	 * GLib makes its C locale at the first use. A thread that waits for that can come back with
	 * errno set, and g_ascii_string_to_unsigned() then refuses a good number.
	 */
	g_ascii_strtoull("0", NULL, 10);
	heap_prefer_huge_pages();

	struct job *failed = run_jobs(jobs, loads->len, readers);

	if (!failed)
		return true;
	if (loads->len > 1)
		job_explain(failed, &given[failed - jobs]);
	g_propagate_error(error, failed->error);
	return false;
}
