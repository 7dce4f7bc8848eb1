/* Making events, and finding them by id. For this directory's own use. */
#pragma once

#include "profiler/perfdata/header.h"

/** @attr has @size bytes, of any version. Events are counted by reference, across threads. */
struct event *event_create(const void *attr, size_t size, unsigned int index);
void event_release(void *event);
/** Takes over @name. */
void event_set_name(struct event *event, char *name);

/** What perf would call the event: "cycles:u", "raw 0x1a8". */
char *attr_name(const struct perf_event_attr *attr);

struct event_table {
	GPtrArray *events;
	GHashTable *by_id;
};

void event_table_init(struct event_table *table);
void event_table_clear(struct event_table *table);
/** Takes a reference, and the ids that the event has now. */
void event_table_add(struct event_table *table, struct event *event);
void event_table_add_id(struct event_table *table, struct event *event, uint64_t id);
/** NULL if no event has @id. */
struct event *event_table_find(const struct event_table *table, uint64_t id);
