/* Indexed stretches of input, and their memory, which is used again and again. */
#pragma once

#include "profiler/perfdata/records.h"

/* Small enough to stay in a core's cache from being read until it is indexed. */
#define BUFFER_SIZE (256 << 10)

/* BUFFER_SIZE bytes to fill, or a window on a file, which must not be written. */
struct buffer {
	size_t users;
	uint8_t *bytes;
	size_t mapped; /* the window's size, or 0 */
};

/* Starts a run of records whose time does not fall: all of them samples, or none. */
struct run_start {
	uint32_t index;
	bool samples;
};

struct batch {
	struct record *records; /* the kernel's, in file order */
	size_t count, capacity;
	GArray *runs;	 /* struct run_start */
	uint64_t latest; /* time */
	bool ends_round;

	GPtrArray *events;	 /* that a pipe described here */
	GPtrArray *tool_records; /* struct unaligned_header */
	GBytes *tracing_data;
	uint64_t bytes_read, unknown_records, stray_samples;

	struct buffer *buffers[2]; /* what the records point into: plain, and decompressed */

	/* For the order. */
	GList link;
	size_t runs_left;
};

struct pool;

struct pool *pool_create(void);
/** All that was taken must have been given back. */
void pool_destroy(struct pool *pool);

/* Only the thread that reads may call these four. */
struct batch *pool_take_batch(struct pool *pool);
/** It has one user. */
struct buffer *pool_take_buffer(struct pool *pool);
/** Likewise; NULL if the file cannot be mapped. */
struct buffer *pool_map_buffer(struct pool *pool, int fd, uint64_t offset, size_t size);
/** @buffer may be NULL. */
void pool_drop_buffer(struct pool *pool, struct buffer *buffer);

/** Gives back a batch and its hold on its buffers, from any thread. */
void pool_return(struct pool *pool, struct batch *batch);
