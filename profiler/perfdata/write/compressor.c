/*
 * Each record is one whole zstd frame. Frames need no shared state, so threads can make them side
 * by side; and perf fails on a record that gives no output, or that goes on after a frame's end.
 */
#include "profiler/perfdata/write/compressor.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "profiler/perfdata/feature.h"
#include "profiler/perfdata/format.h"

#define MAX_FRAME_SIZE (MAX_RECORD_SIZE - sizeof(struct perf_event_header))

struct compressor {
	ZSTD_CCtx *zstd;
	int level;
	size_t piece_size; /* how much input is likely to fit in one record */
	GByteArray *out;
};

struct compressor *compressor_create(int level)
{
	struct compressor *compressor = g_new(struct compressor, 1);

	*compressor = (struct compressor){ ZSTD_createCCtx(), level, MAX_INFLATED_SIZE,
					   g_byte_array_new() };
	return compressor;
}

void compressor_destroy(struct compressor *compressor)
{
	ZSTD_freeCCtx(compressor->zstd);
	g_byte_array_unref(compressor->out);
	g_free(compressor);
}

/* False if the frame is too long. The record is not padded, for padding would be read as zstd. */
static bool put_frame(struct compressor *compressor, const void *piece, size_t size)
{
	struct perf_event_header header = { .type = RECORD_COMPRESSED };
	GByteArray *out = compressor->out;
	size_t start = out->len;

	g_byte_array_set_size(out, start + MAX_RECORD_SIZE);

	size_t frame = ZSTD_compressCCtx(compressor->zstd, out->data + start + sizeof(header),
					 MAX_FRAME_SIZE, piece, size, compressor->level);

	if (ZSTD_getErrorCode(frame) == ZSTD_error_memory_allocation)
		g_error("out of memory");
	header.size = ZSTD_isError(frame) ? 0 : sizeof(header) + frame;
	memcpy(out->data + start, &header, sizeof(header));
	g_byte_array_set_size(out, start + header.size);
	if (size == compressor->piece_size && header.size && header.size < MAX_FRAME_SIZE / 3)
		compressor->piece_size = MIN(2 * size, MAX_INFLATED_SIZE);
	return header.size;
}

const GByteArray *compressor_run(struct compressor *compressor, const void *records, size_t size)
{
	g_byte_array_set_size(compressor->out, 0);
	for (size_t done = 0; done < size;) {
		size_t piece = MIN(size - done, compressor->piece_size);

		if (put_frame(compressor, (const uint8_t *)records + done, piece))
			done += piece;
		else
			compressor->piece_size = piece / 2;
	}
	return compressor->out;
}
