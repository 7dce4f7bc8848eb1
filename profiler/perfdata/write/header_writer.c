#include "profiler/perfdata/write/header_writer.h"

#include "profiler/perfdata/feature.h"
#include "profiler/perfdata/private_records.h"

static void put_private(GByteArray *out, enum private_kind kind, GBytes *payload)
{
	if (payload)
		private_append(out, kind, g_bytes_get_data(payload, NULL),
			       g_bytes_get_size(payload));
}

static void put_identity(GByteArray *out, const struct header *header)
{
	g_autoptr(GByteArray) identity = g_byte_array_new();

	if (header->identity)
		identity_encode(identity, header->identity);
	private_append(out, PRIVATE_IDENTITY, identity->data, identity->len);
	put_private(out, PRIVATE_KERNEL_SYMBOLS, header->payloads[PRIVATE_KERNEL_SYMBOLS]);
}

static void put_early_features(GByteArray *out, const struct header *header, int zstd_level)
{
	g_autoptr(GByteArray) list = g_byte_array_new();

	for (unsigned int feature = FEATURE_TRACING_DATA + 1; feature <= FEATURE_LAST_KNOWN;
	     feature++) {
		g_autoptr(GByteArray) section = g_byte_array_new();

		if (feature_encode(section, feature, header, zstd_level))
			tagged_append(list, feature, section->data, section->len);
	}
	private_append(out, PRIVATE_FEATURES, list->data, list->len);
	put_private(out, PRIVATE_TRACING_DATA, header->tracing_data);
}

void header_write_file_start(GByteArray *out, const struct header *header, int zstd_level,
			     struct file_header *ret)
{
	g_autoptr(GByteArray) attrs = g_byte_array_new();

	*ret = (struct file_header){
		.size = sizeof(*ret),
		.attr_entry_size = WRITTEN_ATTR_SIZE + sizeof(struct file_section),
	};
	memcpy(ret->magic, FILE_MAGIC, MAGIC_SIZE);
	g_byte_array_set_size(out, sizeof(*ret));
	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);
		struct file_section ids = { out->len, event->ids->len * sizeof(uint64_t) };

		put_bytes(out, event->ids->data, ids.size);
		put_attr(attrs, &event->attr);
		put_bytes(attrs, &ids, sizeof(ids));
	}
	ret->attrs = (struct file_section){ out->len, attrs->len };
	put_bytes(out, attrs->data, attrs->len);

	ret->data.offset = out->len;
	put_identity(out, header);
	put_early_features(out, header, zstd_level);
	ret->data.size = out->len - ret->data.offset;
	memcpy(out->data, ret, sizeof(*ret));
}

static bool put_attr_record(GByteArray *out, const struct event *event, size_t nr_ids)
{
	size_t start = record_begin(out, RECORD_ATTR, 0);

	put_attr(out, &event->attr);
	put_bytes(out, event->ids->data, nr_ids * sizeof(uint64_t));
	return record_end(out, start);
}

static void put_name_record(GByteArray *out, const struct event *event)
{
	if (!event->ids->len)
		return;

	size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);

	put_u64(out, EVENT_UPDATE_NAME);
	put_u64(out, g_array_index(event->ids, uint64_t, 0));
	put_string(out, event->name);
	record_end(out, start);
}

/* One that is too long for a record is left out. Names also go in records of their own. */
static void put_feature_record(GByteArray *out, unsigned int feature, const struct header *header,
			       int zstd_level)
{
	size_t start = record_begin(out, RECORD_FEATURE, 0);

	put_u64(out, feature);
	if (feature_encode(out, feature, header, zstd_level))
		record_end(out, start);
	else
		g_byte_array_set_size(out, start);
}

static void put_tracing_record(GByteArray *out, GBytes *tracing_data)
{
	size_t size, start = record_begin(out, RECORD_TRACING_DATA, 0);
	const void *data = g_bytes_get_data(tracing_data, &size);

	put_u32(out, (size + 7) & ~7);
	record_end(out, start);
	put_bytes(out, data, size);
	put_padding(out, start);
}

bool header_write_pipe_start(GByteArray *out, const struct header *header, int zstd_level,
			     GError **error)
{
	put_bytes(out, FILE_MAGIC, MAGIC_SIZE);
	put_u64(out, PIPE_HEADER_SIZE);
	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);

		/* A lone event needs no ids to be found. */
		if (!put_attr_record(out, event, event->ids->len) &&
		    (header->events->len > 1 || !put_attr_record(out, event, 1)))
			return fail(error,
				    "%s is open %u times, which is more than a pipe can "
				    "describe; record to a file, or whole CPUs",
				    event->name, event->ids->len);
	}
	for (unsigned int feature = FEATURE_BUILD_ID + 1; feature <= FEATURE_LAST_KNOWN; feature++)
		put_feature_record(out, feature, header, zstd_level);
	if (header->tracing_data)
		put_tracing_record(out, header->tracing_data);
	for (unsigned int i = 0; i < header->events->len; i++)
		put_name_record(out, header_event(header, i));
	/* This section is a series of records already. */
	feature_encode(out, FEATURE_BUILD_ID, header, zstd_level);
	put_identity(out, header);
	return true;
}

void header_write_closing(GByteArray *out, const struct header *header, uint64_t offset)
{
	g_autoptr(GByteArray) closing = g_byte_array_new();

	put_private(out, PRIVATE_USER_SYMBOLS, header->payloads[PRIVATE_USER_SYMBOLS]);
	put_private(out, PRIVATE_LOCK_WAITS, header->payloads[PRIVATE_LOCK_WAITS]);
	put_private(out, PRIVATE_LOCK_OWNERS, header->payloads[PRIVATE_LOCK_OWNERS]);
	put_private(out, PRIVATE_LOCK_FACTS, header->payloads[PRIVATE_LOCK_FACTS]);
	put_private(out, PRIVATE_KERNEL_CODE, header->payloads[PRIVATE_KERNEL_CODE]);
	if (header->closing)
		closing_encode(closing, header->closing);
	private_append(out, PRIVATE_CLOSING, closing->data, closing->len);
	private_append_tail(out, offset);
}

void header_write_features(GByteArray *out, const struct header *header, int zstd_level,
			   struct file_header *file)
{
	g_autoptr(GByteArray) sections = g_byte_array_new();
	struct file_section table[FEATURE_LAST_KNOWN];
	size_t count = 0;

	for (unsigned int feature = 1; feature <= FEATURE_LAST_KNOWN; feature++) {
		size_t start = sections->len;

		if (!feature_encode(sections, feature, header, zstd_level))
			continue;
		table[count++] = (struct file_section){ start, sections->len - start };
		file->features[feature / 8] |= 1 << feature % 8;
	}
	for (size_t i = 0; i < count; i++)
		table[i].offset += file->data.offset + file->data.size + count * sizeof(*table);
	put_bytes(out, table, count * sizeof(*table));
	put_bytes(out, sections->data, sections->len);
}
