/* Reads one file's records, decompresses them and cuts them into batches. */
#pragma once

#include "profiler/perfdata/format.h"
#include "profiler/perfdata/indexer.h"

struct scan_input {
	int fd; /* at the first record */
	struct file_section records;
	bool can_block;
	bool pipe_form; /* so it describes its events among its records */
};

/* What the scanners of one recording share. */
struct scan_context {
	struct pool *pool;
	struct indexer indexer;
	int cancel_fd; /* ends a read that blocks, once it is readable */
	bool heed_rounds;
};

struct scanner;

/** Neither takes over the descriptor nor copies @context. */
struct scanner *scanner_create(const struct scan_input *input, struct scan_context *context);
void scanner_destroy(struct scanner *scanner);

/**
 * The next batch, to be returned to the pool, or NULL at the end. A batch ends with a round or a
 * buffer, wherever reads happen to end, so that the same bytes always give the same batches.
 */
struct batch *scanner_next(struct scanner *scanner);

/** After the end: why it came early, or NULL. It lives as long as @scanner. */
const char *scanner_damage(const struct scanner *scanner);
