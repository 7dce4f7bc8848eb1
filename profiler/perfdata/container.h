/* What surrounds the records of a file or pipe: its header, attrs, features and tail. */
#pragma once

#include "profiler/perfdata/format.h"
#include "profiler/perfdata/metadata.h"

#define UNTIL_THE_END UINT64_MAX

struct container {
	int fd; /* borrowed */
	bool seekable;
	bool pipe_form;
	uint64_t size;		     /* when it was opened; 0 unless it is seekable */
	struct file_section records; /* the size may be UNTIL_THE_END */
	const char *incomplete;	     /* NULL, or why not */

	struct file_header header;
	bool features_follow; /* the records, in a stream */
	/* A stream is read ahead into memory, where sections can be looked up. */
	GByteArray *window;
	uint64_t window_offset;
};

/** Tells @metadata all that can be known now, and leaves @fd at the first record. */
bool container_open(struct container *container, int fd, struct metadata *metadata, GError **error);
/** Tells it the rest, once every record has been read. */
void container_finish(struct container *container, struct metadata *metadata);
void container_clear(struct container *container);
