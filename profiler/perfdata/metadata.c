#include "profiler/perfdata/metadata.h"

#include "profiler/perfdata/feature.h"
#include "profiler/perfdata/format.h"
#include "profiler/perfdata/tracing_data.h"

void metadata_init(struct metadata *metadata)
{
	*metadata = (struct metadata){ .header = header_create() };
	event_table_init(&metadata->table);
}

void metadata_clear(struct metadata *metadata)
{
	header_destroy(metadata->header);
	event_table_clear(&metadata->table);
	private_assembly_clear(&metadata->assembly);
	g_bytes_unref(metadata->event_names);
}

void metadata_add_event(struct metadata *metadata, struct event *event)
{
	g_ptr_array_add(metadata->header->events, g_atomic_rc_box_acquire(event));
	event_table_add(&metadata->table, event);
	metadata->unsettled = true;
}

void metadata_add_feature(struct metadata *metadata, uint64_t feature, const void *data,
			  size_t size)
{
	struct cursor cur = cursor_over(data, size);

	/* perf ends a pipe's features with an empty one, which has the next free number. */
	if (!size)
		return;
	if (!feature || feature > FEATURE_LAST_KNOWN) {
		metadata->unknown_features++;
	} else if (feature == FEATURE_DIR_FORMAT) {
		metadata->directory = true;
		metadata->has_parts = cursor_u64(&cur) != 0;
	} else if (feature == FEATURE_EVENT_DESC && !metadata->event_names) {
		metadata->event_names = g_bytes_new(data, size);
		metadata->unsettled = true;
	} else {
		metadata->unsettled |=
			feature == FEATURE_TRACING_DATA && !metadata->header->tracing_data;
		feature_decode(metadata->header, feature, cur);
	}
}

static void apply_private(struct metadata *metadata, enum private_kind kind, struct cursor cur)
{
	struct cursor value;
	uint32_t feature;

	if (kind == PRIVATE_IDENTITY)
		metadata->header->identity = identity_decode(cur);
	else if (kind == PRIVATE_CLOSING)
		metadata->header->closing = closing_decode(cur);
	else if (kind == PRIVATE_TRACING_DATA)
		metadata_add_feature(metadata, FEATURE_TRACING_DATA, cur.pos, cursor_left(&cur));
	while (kind == PRIVATE_FEATURES && tagged_next(&cur, &feature, &value))
		metadata_add_feature(metadata, feature, value.pos, cursor_left(&value));
}

static void add_lock_news(struct metadata *metadata, const struct private_record *record)
{
	GBytes *news = private_assemble(&metadata->assembly, record);

	if (news)
		g_ptr_array_add(metadata->header->lock_news, news);
}

static void add_private(struct metadata *metadata, const struct private_record *record)
{
	GBytes **payloads = metadata->header->payloads;

	if (!private_is_known(record)) {
		metadata->unknown_records++;
	} else if (record->kind == PRIVATE_LOCK_NEWS) {
		add_lock_news(metadata, record);
	} else if (!payloads[record->kind]) {
		payloads[record->kind] = private_assemble(&metadata->assembly, record);
		if (payloads[record->kind])
			apply_private(metadata, record->kind,
				      cursor_over_bytes(payloads[record->kind]));
	}
}

static void update_event(struct metadata *metadata, struct cursor *cur)
{
	uint64_t what = cursor_u64(cur);
	struct event *event = event_table_find(&metadata->table, cursor_u64(cur));
	const char *name = cursor_string(cur);

	if (what == EVENT_UPDATE_NAME && event && !event->named && *name)
		event_set_name(event, g_strdup(name));
}

void metadata_add_record(struct metadata *metadata, const struct unaligned_header *record)
{
	struct cursor cur = cursor_over(record + 1, record->size - sizeof(*record));
	const struct private_record *own = private_record(record);

	if (own) {
		add_private(metadata, own);
	} else if (record->type == RECORD_FEATURE) {
		uint64_t feature = cursor_u64(&cur);

		metadata_add_feature(metadata, feature, cur.pos, cursor_left(&cur));
	} else if (record->type == RECORD_BUILD_ID) {
		metadata_add_feature(metadata, FEATURE_BUILD_ID, record, record->size);
	} else if (record->type == RECORD_EVENT_UPDATE) {
		update_event(metadata, &cur);
	} else if (record->type == RECORD_TRACING_DATA ||
		   record->type == RECORD_SIMPLEPERF_TRACING_DATA) {
		uint32_t size = cursor_u32(&cur);

		if (size <= cursor_left(&cur))
			metadata_add_feature(metadata, FEATURE_TRACING_DATA, cur.pos, size);
	} else if (record->type > RECORD_LAST_KNOWN) {
		metadata->unknown_records++;
	}
}

void metadata_settle(struct metadata *metadata)
{
	if (!metadata->unsettled)
		return;
	if (metadata->event_names)
		feature_name_events(&metadata->table, cursor_over_bytes(metadata->event_names));
	tracing_attach(metadata->header);
	metadata->unsettled = false;
}
