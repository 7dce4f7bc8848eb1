#include "profiler/perfdata/write/writer.h"

#include <errno.h>
#include <unistd.h>

#include "profiler/perfdata/private_records.h"
#include "profiler/perfdata/write/compressor.h"
#include "profiler/perfdata/write/header_writer.h"

/* A recording holds kernel addresses, and may hold stacks and registers. */
#define WRITER_MODE 0600

struct writer {
	int zstd_level;
	const struct header *header;
	GAsyncQueue *compressors; /* those that no thread is using */

	GMutex lock;		    /* over the rest */
	struct destination *output; /* a stream gets the pipe form */
	struct file_header file;
	uint64_t size;
	GError *failure;
};

#define LOCKED(writer) \
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(writer)->lock)

static struct writer *writer_create(struct destination *output, int zstd_level)
{
	struct writer *writer = g_new0(struct writer, 1);

	writer->zstd_level = zstd_level;
	writer->compressors = g_async_queue_new();
	writer->output = output;
	g_mutex_init(&writer->lock);
	return writer;
}

struct writer *writer_open_fd(int fd, const char *name, int zstd_level)
{
	return writer_create(destination_of_fd(fd, name), zstd_level);
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	destination_destroy(writer->output);
	for (struct compressor *idle; (idle = g_async_queue_try_pop(writer->compressors));)
		compressor_destroy(idle);
	g_async_queue_unref(writer->compressors);
	g_clear_error(&writer->failure);
	g_mutex_clear(&writer->lock);
	g_free(writer);
}

struct writer *writer_open(const char *path, int zstd_level, GError **error)
{
	struct destination *output = destination_open(path, WRITER_MODE, error);

	if (output && isatty(output->fd)) {
		fail(error, "%s is a terminal; redirect it, or name a file with -o", output->name);
		g_clear_pointer(&output, destination_destroy);
	}
	return output ? writer_create(output, zstd_level) : NULL;
}

struct writer *writer_open_file(const char *path, int zstd_level, GError **error)
{
	struct destination *output = destination_open_file(path, WRITER_MODE, error);

	return output ? writer_create(output, zstd_level) : NULL;
}

/* These run under the lock. They do nothing after a failure, so callers check once. */

static bool succeeded(const struct writer *writer, GError **error)
{
	if (writer->failure)
		g_propagate_error(error, g_error_copy(writer->failure));
	return !writer->failure;
}

static void note_failure(struct writer *writer)
{
	bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;

	if (!writer->failure)
		fail(&writer->failure, "cannot write %s: %s%s", writer->output->name,
		     g_strerror(errno),
		     full ? "; free some space, or record less with -z, -F or --depth" : "");
}

static void rewrite_header(struct writer *writer)
{
	if (writer->output->place &&
	    pwrite(writer->output->fd, &writer->file, sizeof(writer->file), 0) < 0)
		note_failure(writer);
}

/* Leaves a file that ends with a whole record, and says so in its header. */
static void cut_back(struct writer *writer)
{
	note_failure(writer);
	if (writer->output->place && !ftruncate(writer->output->fd, writer->size) && writer->size)
		rewrite_header(writer);
}

static void write_bytes(struct writer *writer, const uint8_t *bytes, size_t size)
{
	for (size_t done = 0; done < size && !writer->failure;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(writer->output->fd, bytes + done, size - done));

		if (written < 0)
			cut_back(writer);
		done += written;
	}
	if (!writer->failure)
		writer->size += size;
}

static void write_records(struct writer *writer, const void *records, size_t size)
{
	write_bytes(writer, records, size);
	if (!writer->failure)
		writer->file.data.size += size;
}

static void publish(struct writer *writer)
{
	if (!writer->failure)
		destination_publish(writer->output, true, &writer->failure);
}

/* Features go before their bits, so that the file is valid at every moment. */
static void write_features(struct writer *writer)
{
	g_autoptr(GByteArray) out = g_byte_array_new();
	struct file_header file = writer->file;

	rewrite_header(writer);
	header_write_features(out, writer->header, writer->zstd_level, &file);
	write_bytes(writer, out->data, out->len);
	if (!writer->failure) {
		writer->file = file;
		rewrite_header(writer);
	}
}

bool writer_start(struct writer *writer, const struct header *header, GError **error)
{
	g_autoptr(GByteArray) out = g_byte_array_new();
	LOCKED(writer);

	writer->header = header;
	if (writer->output->place)
		header_write_file_start(out, header, writer->zstd_level, &writer->file);
	else
		header_write_pipe_start(out, header, writer->zstd_level, &writer->failure);
	write_bytes(writer, out->data, out->len);
	return succeeded(writer, error);
}

bool writer_publish(struct writer *writer, GError **error)
{
	LOCKED(writer);

	publish(writer);
	return succeeded(writer, error);
}

static bool append_plain(struct writer *writer, const void *records, size_t size, GError **error)
{
	LOCKED(writer);

	write_records(writer, records, size);
	return succeeded(writer, error);
}

bool writer_append(struct writer *writer, const void *records, size_t size, GError **error)
{
	if (!writer->zstd_level)
		return append_plain(writer, records, size, error);

	struct compressor *compressor =
		g_async_queue_try_pop(writer->compressors) ?: compressor_create(writer->zstd_level);
	const GByteArray *out = compressor_run(compressor, records, size);
	bool written = append_plain(writer, out->data, out->len, error);

	g_async_queue_push(writer->compressors, compressor);
	return written;
}

bool writer_append_private(struct writer *writer, enum private_kind kind, GBytes *payload,
			   GError **error)
{
	g_autoptr(GByteArray) out = g_byte_array_new();

	private_append(out, kind, g_bytes_get_data(payload, NULL), g_bytes_get_size(payload));
	return append_plain(writer, out->data, out->len, error);
}

bool writer_is_pipe(const struct writer *writer)
{
	return !writer->output->place;
}

bool writer_end_round(struct writer *writer, GError **error)
{
	const struct perf_event_header round = { RECORD_FINISHED_ROUND, 0, sizeof(round) };
	LOCKED(writer);

	write_records(writer, &round, sizeof(round));
	if (!writer->failure)
		rewrite_header(writer);
	return succeeded(writer, error);
}

bool writer_finish(struct writer *writer, GError **error)
{
	g_autoptr(GByteArray) out = g_byte_array_new();
	LOCKED(writer);

	publish(writer);
	header_write_closing(out, writer->header, writer->size);
	write_records(writer, out->data, out->len);
	if (writer->output->place && !writer->failure)
		write_features(writer);
	if (close(g_steal_fd(&writer->output->fd)))
		note_failure(writer);
	return succeeded(writer, error);
}

struct destination *writer_output(struct writer *writer)
{
	return writer->output;
}

uint64_t writer_size(struct writer *writer)
{
	LOCKED(writer);

	return writer->size;
}
