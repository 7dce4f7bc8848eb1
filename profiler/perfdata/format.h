/* perf.data as it is on disk, for this directory's own use: docs/reference/file-format.md. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "profiler/perfdata/perf_abi.h"

#define FILE_MAGIC "PERFILE2"
#define FILE_MAGIC_V1 "PERFFILE"
#define MAGIC_SIZE 8
#define MAX_FEATURES 256

struct file_section {
	uint64_t offset, size;
};

struct file_header {
	char magic[MAGIC_SIZE];
	uint64_t size;
	/* The pipe form's header ends here. */
	uint64_t attr_entry_size;
	struct file_section attrs, data, event_types;
	uint8_t features[MAX_FEATURES / 8];
};

#define PIPE_HEADER_SIZE offsetof(struct file_header, attr_entry_size)

/* perf 6.1 refuses a longer attr, even if the rest is zero. */
#define WRITTEN_ATTR_SIZE 128
#define MAX_RECORD_SIZE 0xfff8

/* Records that tools write. Those below are the kernel's. */
enum tool_record {
	RECORD_ATTR = 64,
	RECORD_PRIVATE = 65, /* once EVENT_TYPE, which perf passes over in silence */
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_KNOWN = 86,
	RECORD_SIMPLEPERF_EVENT_IDS = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
};

/* A longer TRACING_DATA record is simpleperf's, and holds its payload. perf's is followed by it. */
#define TRACING_RECORD_SIZE 16
#define EVENT_UPDATE_NAME 2

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_LAST_KNOWN = 34,
};

/* What a file may ask of a reader's memory. */
#define MAX_EVENTS 16384
#define MAX_IDS (1 << 22)
#define MAX_SECTION_SIZE (256 << 20)

static inline void put_bytes(GByteArray *out, const void *data, size_t size)
{
	g_byte_array_append(out, data, size);
}

static inline void put_u32(GByteArray *out, uint32_t value)
{
	put_bytes(out, &value, sizeof(value));
}

static inline void put_u64(GByteArray *out, uint64_t value)
{
	put_bytes(out, &value, sizeof(value));
}

static inline void put_string(GByteArray *out, const char *text)
{
	put_bytes(out, text, strlen(text) + 1);
}

/** Pads what was put since @start to a multiple of 8 bytes. */
static inline void put_padding(GByteArray *out, size_t start)
{
	put_bytes(out, &(uint64_t){ 0 }, -(out->len - start) % sizeof(uint64_t));
}

static inline void put_attr(GByteArray *out, const struct perf_event_attr *attr)
{
	union {
		uint8_t bytes[WRITTEN_ATTR_SIZE];
		struct perf_event_attr attr;
	} written = { { 0 } };

	written.attr = *attr;
	written.attr.size = WRITTEN_ATTR_SIZE;
	put_bytes(out, written.bytes, sizeof(written.bytes));
}

/** Returns where the record starts, for record_end(). */
static inline size_t record_begin(GByteArray *out, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	put_bytes(out, &header, sizeof(header));
	return out->len - sizeof(header);
}

/** Pads the record and sets its size. One that is too long is taken back, giving false. */
static inline bool record_end(GByteArray *out, size_t start)
{
	put_padding(out, start);
	if (out->len - start > MAX_RECORD_SIZE) {
		g_byte_array_set_size(out, start);
		return false;
	}

	uint16_t size = out->len - start;

	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
	return true;
}
