#include "profiler/perfdata/container.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_SIZE (1 << 20)

/* Reads a stream on until the window reaches @end, and no further. */
static bool extend_window(struct container *container, uint64_t end)
{
	GByteArray *window = container->window;

	if (end < container->window_offset || end - container->window_offset > MAX_SECTION_SIZE)
		return false;
	while (window->len < end - container->window_offset) {
		size_t old = window->len;
		size_t wanted = MIN(end - container->window_offset - old, READ_SIZE);

		g_byte_array_set_size(window, old + wanted);

		ssize_t got = TEMP_FAILURE_RETRY(read(container->fd, window->data + old, wanted));

		g_byte_array_set_size(window, old + MAX(got, 0));
		if (got <= 0)
			return false;
	}
	return true;
}

/* A copy of a section. NULL if it is not all there, or is too large. */
static void *load(struct container *container, uint64_t offset, uint64_t size)
{
	uint64_t end;

	if (size > MAX_SECTION_SIZE || __builtin_add_overflow(offset, size, &end))
		return NULL;
	if (!size)
		return g_malloc0(1);
	if (!container->seekable) {
		if (offset < container->window_offset || !extend_window(container, end))
			return NULL;
		return g_memdup2(container->window->data + (offset - container->window_offset),
				 size);
	}
	if (end > container->size)
		return NULL;

	g_autofree void *data = g_malloc(size);

	if (pread(container->fd, data, size, offset) != (ssize_t)size)
		return NULL;
	return g_steal_pointer(&data);
}

static bool refuse_magic(const char *magic, GError **error)
{
	static const struct {
		const char *magic, *program;
	} packers[] = {
		{ "\x1f\x8b", "gzip" },
		{ "\xfd\x37zXZ", "xz" },
		{ "\x28\xb5\x2f\xfd", "zstd" },
		{ "BZh", "bzip2" },
	};

	if (!memcmp(magic, "2ELIFREP", MAGIC_SIZE))
		return fail(error, "it was recorded on a big-endian machine, and lprof reads only "
				   "little-endian recordings; use perf for this one");
	for (size_t i = 0; i < G_N_ELEMENTS(packers); i++) {
		if (!memcmp(magic, packers[i].magic, strlen(packers[i].magic)))
			return fail(error, "it is compressed; unpack it with `%s -d` first",
				    packers[i].program);
	}
	return fail(error, "not a perf.data file; make one with `lprof record` or `perf record`");
}

static bool fail_header(GError **error, const char *part)
{
	return fail(error,
		    "its %s is cut short or damaged, so no sample can be read; copy or "
		    "record it again",
		    part);
}

static bool load_header(struct container *container, size_t size)
{
	g_autofree void *bytes = load(container, 0, size);

	if (bytes)
		memcpy(&container->header, bytes, size);
	return bytes;
}

static bool read_header(struct container *container, GError **error)
{
	struct file_header *header = &container->header;

	if (!load_header(container, 1))
		return fail(error,
			    "it is empty; record again, and check that the recorder succeeds");
	if (!load_header(container, MAGIC_SIZE) ||
	    (memcmp(header->magic, FILE_MAGIC, MAGIC_SIZE) != 0 &&
	     memcmp(header->magic, FILE_MAGIC_V1, MAGIC_SIZE) != 0))
		return refuse_magic(header->magic, error);
	if (!load_header(container, PIPE_HEADER_SIZE))
		return fail_header(error, "header");

	container->pipe_form = header->size == PIPE_HEADER_SIZE;
	if (container->pipe_form)
		return true;
	/* The oldest files have no feature bits. */
	if (header->size < offsetof(struct file_header, features) ||
	    !load_header(container, MIN(header->size, sizeof(*header))) ||
	    header->data.offset < header->size ||
	    header->data.size > INT64_MAX - MIN(header->data.offset, INT64_MAX))
		return fail_header(error, "header");
	return true;
}

static bool read_event(struct container *container, struct metadata *metadata, const uint8_t *entry,
		       uint64_t *ids_left)
{
	size_t attr_size = container->header.attr_entry_size - sizeof(struct file_section);
	struct file_section section;

	memcpy(&section, entry + attr_size, sizeof(section));

	uint64_t count = section.size / sizeof(uint64_t);
	g_autofree void *ids =
		count <= *ids_left ? load(container, section.offset, section.size) : NULL;

	if (!ids)
		return false;
	*ids_left -= count;

	struct event *event = event_create(entry, attr_size, metadata->table.events->len);

	g_array_append_vals(event->ids, ids, count);
	metadata_add_event(metadata, event);
	event_release(event);
	return true;
}

static bool read_events(struct container *container, struct metadata *metadata, GError **error)
{
	const struct file_header *header = &container->header;
	uint64_t each = header->attr_entry_size, ids_left = MAX_IDS;

	if (each < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) || header->attrs.size < each)
		return fail_header(error, "list of events");
	if (header->attrs.size / each > MAX_EVENTS)
		return fail(error, "it is damaged, or has more than the %d events that lprof reads",
			    MAX_EVENTS);

	g_autofree uint8_t *entries = load(container, header->attrs.offset, header->attrs.size);

	for (uint64_t i = 0; i < header->attrs.size / each; i++) {
		if (!entries || !read_event(container, metadata, entries + i * each, &ids_left))
			return fail_header(error, "list of events");
	}
	return true;
}

static unsigned int count_features(const struct file_header *header)
{
	unsigned int count = 0;

	for (size_t i = 0; i < sizeof(header->features); i++)
		count += __builtin_popcount(header->features[i]);
	return count;
}

static bool read_features(struct container *container, struct metadata *metadata)
{
	const struct file_header *header = &container->header;
	g_autofree struct file_section *table =
		load(container, header->data.offset + header->data.size,
		     count_features(header) * sizeof(*table));
	const struct file_section *section = table;
	bool whole = table;

	for (unsigned int feature = 0; table && feature < MAX_FEATURES; feature++) {
		if (!(header->features[feature / 8] & 1 << feature % 8))
			continue;

		/* The last byte of an unknown feature is enough to show that it is there. */
		uint64_t skip =
			feature > FEATURE_LAST_KNOWN && section->size ? section->size - 1 : 0;
		g_autofree void *data =
			load(container, section->offset + skip, section->size - skip);

		if (data)
			metadata_add_feature(metadata, feature, data, section->size - skip);
		else
			whole = false;
		section++;
	}
	return whole;
}

static void finish_features(struct container *container, struct metadata *metadata)
{
	if (!read_features(container, metadata) && !container->incomplete)
		container->incomplete = "the description at its end is cut short or damaged";
}

/* Reads the own records that end a finished recording, and leaves them out of the rest. */
static void read_tail(struct container *container, struct metadata *metadata)
{
	struct file_section *records = &container->records;
	uint64_t end = records->offset + records->size;
	g_autofree struct private_tail *tail =
		records->size >= sizeof(*tail) ? load(container, end - sizeof(*tail), sizeof(*tail))
					       : NULL;

	if (!tail || !private_record(&tail->record.header) || tail->record.kind != PRIVATE_TAIL ||
	    tail->start < records->offset || tail->start >= end)
		return;

	g_autofree void *data = load(container, tail->start, end - tail->start);
	struct cursor cur = cursor_over(data, data ? end - tail->start : 0);
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	do {
		const struct unaligned_header *record = cursor_bytes(&cur, sizeof(*record));

		if (!record || !cursor_bytes(&cur, record->size - sizeof(*record)) ||
		    !private_record(record))
			return;
		g_ptr_array_add(found, (void *)record);
	} while (cursor_left(&cur));

	for (unsigned int i = 0; i < found->len; i++)
		metadata_add_record(metadata, found->pdata[i]);
	records->size = tail->start - records->offset;
}

/* perf sets data.size last, and lprof the feature bits. Until then, records go on to the end. */
static bool open_file_form(struct container *container, struct metadata *metadata, GError **error)
{
	const struct file_header *header = &container->header;
	bool finished = header->data.size && count_features(header);

	if (!container->seekable && header->attrs.offset >= header->data.offset)
		return fail(error,
			    "its events are described after its samples, so it cannot be read "
			    "from a pipe; give the file's name to -i");
	if (!read_events(container, metadata, error))
		return false;
	if (container->seekable ? header->data.offset > container->size
				: !extend_window(container, header->data.offset) ||
					  container->window->len != header->data.offset)
		return fail_header(error, "header");

	container->records.offset = header->data.offset;
	if (finished)
		container->records.size = header->data.size;
	if (!header->data.size)
		container->incomplete = "its recorder was killed, or is still running";
	else if (container->seekable && header->data.offset + header->data.size > container->size)
		container->incomplete = "it is cut short";

	if (finished && container->seekable)
		finish_features(container, metadata);
	container->features_follow = finished && !container->seekable;
	return true;
}

bool container_open(struct container *container, int fd, struct metadata *metadata, GError **error)
{
	struct file_section *records = &container->records;
	struct stat info;

	*container = (struct container){
		.fd = fd,
		.records = { PIPE_HEADER_SIZE, UNTIL_THE_END },
		.window = g_byte_array_new(),
	};
	if (fstat(fd, &info))
		return fail_errno(error, "cannot read it");
	if (isatty(fd))
		return fail(error, "it is a terminal; pipe a recording in, or give its name to -i");
	container->seekable = S_ISREG(info.st_mode) && !lseek(fd, 0, SEEK_CUR);
	container->size = container->seekable ? info.st_size : 0;
	metadata->header->modified = container->seekable ? info.st_mtim : (struct timespec){ 0 };

	if (!read_header(container, error) ||
	    (!container->pipe_form && !open_file_form(container, metadata, error)))
		return false;
	if (container->seekable) {
		records->size = MIN(records->size, container->size - records->offset);
		read_tail(container, metadata);
		lseek(fd, records->offset, SEEK_SET);
	}
	return true;
}

void container_finish(struct container *container, struct metadata *metadata)
{
	if (!container->features_follow)
		return;
	g_byte_array_set_size(container->window, 0);
	container->window_offset = container->records.offset + container->records.size;
	finish_features(container, metadata);
}

void container_clear(struct container *container)
{
	g_clear_pointer(&container->window, g_byte_array_unref);
}
