#include "profiler/perfdata/event.h"

#include <string.h>

#include "symbols/hash.h"

#define FIXED_FIELDS                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |  \
	 PERF_SAMPLE_PERIOD)

/* Gives the next word to a field, if it is present, and returns its offset. */
static uint8_t place(uint8_t *size, uint64_t present)
{
	if (!present)
		return 0;
	*size += sizeof(uint64_t);
	return *size - sizeof(uint64_t);
}

static void lay_out_sample(struct layout *layout, uint64_t type)
{
	uint8_t size = sizeof(struct perf_event_header);
	uint8_t identifier = place(&size, type & PERF_SAMPLE_IDENTIFIER);

	layout->ip = place(&size, type & PERF_SAMPLE_IP);
	layout->tid = place(&size, type & PERF_SAMPLE_TID);
	layout->time = place(&size, type & PERF_SAMPLE_TIME);
	layout->addr = place(&size, type & PERF_SAMPLE_ADDR);
	layout->id = place(&size, type & PERF_SAMPLE_ID);
	place(&size, type & PERF_SAMPLE_STREAM_ID);
	layout->cpu = place(&size, type & PERF_SAMPLE_CPU);
	layout->period = place(&size, type & PERF_SAMPLE_PERIOD);
	if (identifier)
		layout->id = identifier;
	layout->fixed_size = size;
	layout->has_chain = type & PERF_SAMPLE_CALLCHAIN;
	layout->has_more = type & ~(FIXED_FIELDS | PERF_SAMPLE_CALLCHAIN);
}

static void lay_out_trailer(struct layout *layout, uint64_t type)
{
	uint8_t back = sizeof(uint64_t);
	uint8_t identifier = place(&back, type & PERF_SAMPLE_IDENTIFIER);

	layout->trailer_cpu = place(&back, type & PERF_SAMPLE_CPU);
	place(&back, type & PERF_SAMPLE_STREAM_ID);
	layout->trailer_id = place(&back, type & PERF_SAMPLE_ID);
	layout->trailer_time = place(&back, type & PERF_SAMPLE_TIME);
	place(&back, type & PERF_SAMPLE_TID);
	if (identifier)
		layout->trailer_id = identifier;
	layout->trailer_size = back - sizeof(uint64_t);
}

struct event *event_create(const void *attr, size_t size, unsigned int index)
{
	struct event *event = g_atomic_rc_box_new0(struct event);

	memcpy(&event->attr, attr, MIN(size, sizeof(event->attr)));
	event->name = attr_name(&event->attr);
	event->index = index;
	event->ids = g_array_new(false, false, sizeof(uint64_t));
	lay_out_sample(&event->layout, event->attr.sample_type);
	if (event->attr.sample_id_all)
		lay_out_trailer(&event->layout, event->attr.sample_type);
	return event;
}

static void event_clear(void *data)
{
	struct event *event = data;

	g_free(event->name);
	g_array_unref(event->ids);
}

void event_release(void *event)
{
	g_atomic_rc_box_release_full(event, event_clear);
}

void event_set_name(struct event *event, char *name)
{
	g_free(event->name);
	event->name = name;
	event->named = true;
}

/* g_int64_hash() drops the high half, which would let a file make all its ids collide. */
static guint id_hash(const void *id)
{
	return hash_mix(0, *(const uint64_t *)id) >> 32;
}

void event_table_init(struct event_table *table)
{
	table->events = g_ptr_array_new_with_free_func(event_release);
	table->by_id = g_hash_table_new_full(id_hash, g_int64_equal, g_free, NULL);
}

void event_table_clear(struct event_table *table)
{
	g_hash_table_unref(table->by_id);
	g_ptr_array_unref(table->events);
}

void event_table_add(struct event_table *table, struct event *event)
{
	g_ptr_array_add(table->events, g_atomic_rc_box_acquire(event));
	for (unsigned int i = 0; i < event->ids->len; i++)
		event_table_add_id(table, event, g_array_index(event->ids, uint64_t, i));
}

void event_table_add_id(struct event_table *table, struct event *event, uint64_t id)
{
	g_hash_table_insert(table->by_id, g_memdup2(&id, sizeof(id)), event);
}

struct event *event_table_find(const struct event_table *table, uint64_t id)
{
	return g_hash_table_lookup(table->by_id, &id);
}
