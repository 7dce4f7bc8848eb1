/* Builds a struct header from the sections and records that describe a recording. */
#pragma once

#include "profiler/perfdata/event.h"
#include "profiler/perfdata/private_records.h"

struct metadata {
	struct header *header;
	struct event_table table;
	struct private_assembly assembly;
	GBytes *event_names; /* FEATURE_EVENT_DESC */
	bool unsettled;
	bool directory; /* the file is the "data" of a directory */
	bool has_parts; /* and its samples are in the files beside it */
	uint64_t unknown_records, unknown_features;
};

void metadata_init(struct metadata *metadata);
void metadata_clear(struct metadata *metadata);

/** Takes a reference. */
void metadata_add_event(struct metadata *metadata, struct event *event);
void metadata_add_feature(struct metadata *metadata, uint64_t feature, const void *data,
			  size_t size);
/** Any record that a tool wrote. */
void metadata_add_record(struct metadata *metadata, const struct unaligned_header *record);

/** Gives events their names and formats, which may have come before or after them. */
void metadata_settle(struct metadata *metadata);
