/*
 * The one way to read untrusted bytes. Failure is sticky and reads then give zero or NULL, so a
 * parser checks @failed once. Pointers are borrowed from the buffer and may be unaligned.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *pos;
	const uint8_t *end;
	bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
	return (struct cursor){ data, size ? (const uint8_t *)data + size : data, false };
}

static inline struct cursor cursor_over_bytes(GBytes *bytes)
{
	return cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static inline size_t cursor_left(const struct cursor *cur)
{
	return cur->end - cur->pos;
}

static inline const void *cursor_fail(struct cursor *cur)
{
	cur->pos = cur->end;
	cur->failed = true;
	return NULL;
}

static inline const void *cursor_array(struct cursor *cur, uint64_t count, size_t each)
{
	const uint8_t *start = cur->pos;
	size_t size;

	if (__builtin_mul_overflow(count, each, &size) || size > cursor_left(cur))
		return cursor_fail(cur);
	if (size)
		cur->pos += size;
	return start;
}

static inline const void *cursor_bytes(struct cursor *cur, uint64_t size)
{
	return cursor_array(cur, size, 1);
}

#define CURSOR_INTEGER(bits)                                            \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cur) \
	{                                                               \
		uint##bits##_t value = 0;                               \
		const void *bytes = cursor_bytes(cur, sizeof(value));   \
                                                                        \
		if (bytes)                                              \
			memcpy(&value, bytes, sizeof(value));           \
		return value;                                           \
	}
CURSOR_INTEGER(8)
CURSOR_INTEGER(16)
CURSOR_INTEGER(32)
CURSOR_INTEGER(64)

/** A NUL-terminated string; "" on failure. */
static inline const char *cursor_string(struct cursor *cur)
{
	const uint8_t *nul = cursor_left(cur) ? memchr(cur->pos, 0, cursor_left(cur)) : NULL;

	if (!nul) {
		cursor_fail(cur);
		return "";
	}
	return cursor_bytes(cur, nul - cur->pos + 1);
}
