#include "profiler/perfdata/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/perfdata/container.h"
#include "profiler/perfdata/feed.h"
#include "profiler/perfdata/order.h"

/* A roomy pipe lets both ends work in large steps. */
#define PIPE_SIZE (1 << 20)
#define MAX_PARTS 65536

struct source {
	char *name;
	bool can_reopen, lacks_parts;
	GArray *inputs; /* struct scan_input; the first is the container's */
	struct metadata metadata;
	struct container container;
	struct source_stats stats;
	uint64_t unknown_kernel_records;

	struct pool *pool;
	struct feed *feed;
	struct order *order;
	bool ended;
	bool live, owes_round;

	/* What was ready when the source was opened. */
	const struct record *first;
	size_t first_count;
};

static void close_input(void *input)
{
	close(((struct scan_input *)input)->fd);
}

void source_destroy(struct source *source)
{
	if (!source)
		return;
	g_clear_pointer(&source->feed, feed_destroy);
	g_clear_pointer(&source->order, order_destroy);
	pool_destroy(source->pool);
	container_clear(&source->container);
	metadata_clear(&source->metadata);
	g_array_unref(source->inputs);
	g_free(source->name);
	g_free(source);
}

static void settle(struct source *source)
{
	metadata_settle(&source->metadata);
	source->stats.unknown_features = source->metadata.unknown_features;
	source->stats.unknown_records =
		source->metadata.unknown_records + source->unknown_kernel_records;
}

static void absorb(struct source *source, struct batch *batch)
{
	struct metadata *metadata = &source->metadata;
	const struct header *header = metadata->header;

	for (unsigned int i = 0; i < batch->events->len; i++)
		metadata_add_event(metadata, batch->events->pdata[i]);
	for (unsigned int i = 0; i < batch->tool_records->len; i++)
		metadata_add_record(metadata, batch->tool_records->pdata[i]);
	if (batch->tracing_data)
		metadata_add_feature(metadata, FEATURE_TRACING_DATA,
				     g_bytes_get_data(batch->tracing_data, NULL),
				     g_bytes_get_size(batch->tracing_data));

	source->stats.bytes_read += batch->bytes_read;
	source->stats.rounds += batch->ends_round;
	source->owes_round = source->live && batch->ends_round;
	source->stats.stray_samples += batch->stray_samples;
	source->unknown_kernel_records += batch->unknown_records;
	settle(source);
	order_add(source->order, batch,
		  !header->events->len || header_event(header, 0)->attr.sample_id_all);
}

static const char *why_incomplete(const struct source *source)
{
	const struct header *header = source->metadata.header;

	if (source->container.incomplete)
		return source->container.incomplete;
	if (feed_damage(source->feed))
		return feed_damage(source->feed);
	if (header->identity && !header->closing)
		return "its recorder was killed, ran out of space or is still running";
	if (source->lacks_parts)
		return "some of the files data.0, data.1... of its directory are missing";
	if (source->metadata.has_parts && source->inputs->len == 1)
		return "its samples are in the files data.0, data.1... of its directory";
	return NULL;
}

static void finish(struct source *source)
{
	source->ended = true;
	if (!feed_damage(source->feed))
		container_finish(&source->container, &source->metadata);
	settle(source);
	source->stats.incomplete = why_incomplete(source);
	order_finish(source->order);
}

static size_t next_records(struct source *source, const struct record **ret)
{
	static const struct unaligned_header round = { RECORD_FINISHED_ROUND, 0, sizeof(round) };
	static const struct record round_record = { .data = &round };

	for (;;) {
		size_t count = order_next(source->order, ret);

		if (count || source->ended)
			return count;
		if (source->owes_round) {
			source->owes_round = false;
			*ret = &round_record;
			return 1;
		}

		struct batch *batch = feed_next(source->feed);

		if (batch)
			absorb(source, batch);
		else
			finish(source);
	}
}

ssize_t source_read(struct source *source, const struct record **ret, GError **error)
{
	size_t count = source->first_count;

	*ret = source->first;
	source->first_count = 0;
	if (!count)
		count = next_records(source, ret);
	source->stats.late_records = order_late_records(source->order);
	if (source->ended && !source->metadata.header->events->len) {
		fail(error,
		     "%s: it ends before it describes any event; check that the recorder "
		     "succeeds",
		     source->name);
		return -1;
	}
	return count;
}

/* Whether @name is "data.N", one of the files of `perf record --threads`. */
static bool is_part(const char *name, guint64 *number)
{
	return g_str_has_prefix(name, "data.") &&
	       g_ascii_string_to_unsigned(name + strlen("data."), 10, 0, MAX_PARTS - 1, number,
					  NULL);
}

static unsigned int count_parts(GDir *directory)
{
	guint64 count = 0, number;

	for (const char *name; (name = g_dir_read_name(directory));) {
		if (is_part(name, &number))
			count = MAX(count, number + 1);
	}
	return count;
}

static bool open_part(struct source *source, const char *path, GError **error)
{
	struct stat info;

	if (stat(path, &info) || !S_ISREG(info.st_mode)) {
		source->lacks_parts = true;
		return true;
	}

	struct scan_input part = { open(path, O_RDONLY | O_CLOEXEC), { 0, info.st_size } };

	if (part.fd < 0)
		return fail_errno(error, "cannot open %s", path);
	g_array_append_val(source->inputs, part);
	source->stats.bytes_total += info.st_size;
	return true;
}

/* Adds what stands beside "data": kallsyms, and the parts. */
static bool open_directory(struct source *source, const char *path, GError **error)
{
	g_autofree char *kallsyms = g_build_filename(path, "kcore_dir", "kallsyms", NULL);
	g_autoptr(GDir) directory = g_dir_open(path, 0, error);

	if (!directory)
		return false;
	if (g_file_test(kallsyms, G_FILE_TEST_IS_REGULAR))
		source->metadata.header->kallsyms_path = g_steal_pointer(&kallsyms);
	for (unsigned int i = 0, count = count_parts(directory); i < count; i++) {
		g_autofree char *part = g_strdup_printf("%s/data.%u", path, i);

		if (!open_part(source, part, error))
			return false;
	}
	return true;
}

static bool open_container(struct source *source, int fd, GError **error)
{
	struct container *container = &source->container;
	bool opened = container_open(container, fd, &source->metadata, error);
	struct scan_input input = { fd, container->records, !container->seekable,
				    container->pipe_form };

	g_array_append_val(source->inputs, input);
	if (container->seekable)
		source->stats.bytes_total = container->records.size;
	else
		fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
	if (!opened)
		g_prefix_error(error, "%s: ", source->name);
	return opened;
}

static bool start(struct source *source, const struct source_options *options, GError **error)
{
	settle(source);
	source->live = options->live;
	source->order = order_create(source->pool, source->inputs->len, options->ordered);
	source->feed =
		feed_create((const void *)source->inputs->data, source->inputs->len,
			    source->metadata.header->events, source->pool, options->read_ahead);
	if (!source->container.seekable)
		return true;

	/* This brings in the records that describe the recording. */
	const struct record *first;
	ssize_t count = source_read(source, &first, error);

	source->first = first;
	source->first_count = MAX(count, 0);
	return count >= 0;
}

static struct source *source_create(const char *name)
{
	struct source *source = g_new0(struct source, 1);

	source->name = g_strdup(name);
	source->inputs = g_array_new(false, false, sizeof(struct scan_input));
	g_array_set_clear_func(source->inputs, close_input);
	source->pool = pool_create();
	metadata_init(&source->metadata);
	return source;
}

struct source *source_open_fd(int fd, const char *name, const struct source_options *options,
			      GError **error)
{
	g_autoptr(Source) source = source_create(name);

	if (!open_container(source, fd, error) || !start(source, options, error))
		return NULL;
	return g_steal_pointer(&source);
}

static bool fail_open(const char *path, GError **error)
{
	const char *remedy =
		errno == ENOENT	  ? "; check the name, or make a recording with `lprof record`"
		: errno == EACCES ? "; recordings are private to the user who made them"
				  : "";

	return fail(error, "cannot open %s: %s%s", path, g_strerror(errno), remedy);
}

/* A part has no header, and would be refused as something else than a recording. */
static void explain_part(const char *path, const char *directory, GError **error)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *data = g_build_filename(directory, "data", NULL);

	if (!is_part(name, NULL) || !g_file_test(data, G_FILE_TEST_IS_REGULAR))
		return;
	g_clear_error(error);
	fail(error, "%s is one part of a recording; name its directory, %s", path, directory);
}

struct source *source_open(const char *path, const struct source_options *options, GError **error)
{
	if (!strcmp(path, "-"))
		return source_open_fd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input",
				      options, error);

	bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
	g_autofree char *file = g_build_filename(path, is_directory ? "data" : NULL, NULL);
	g_autofree char *directory = g_path_get_dirname(file);
	g_autofree char *base = g_path_get_basename(file);
	g_autoptr(Source) source = source_create(path);
	int fd = open(file, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		fail_open(file, error);
		return NULL;
	}
	if (!open_container(source, fd, error)) {
		explain_part(file, directory, error);
		return NULL;
	}
	is_directory |= source->metadata.directory && !strcmp(base, "data");
	if ((is_directory && !open_directory(source, directory, error)) ||
	    !start(source, options, error))
		return NULL;
	source->can_reopen = source->container.seekable;
	return g_steal_pointer(&source);
}

const struct header *source_header(const struct source *source)
{
	return source->metadata.header;
}

const struct source_stats *source_stats(const struct source *source)
{
	return &source->stats;
}

bool source_can_reopen(const struct source *source)
{
	return source->can_reopen;
}

const struct event *source_event(const struct source *source, uint64_t id)
{
	return event_table_find(&source->metadata.table, id);
}
