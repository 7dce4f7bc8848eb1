/* What the tables that a recording stores are made of: varints and strings in a zstd frame. */
#pragma once

#include "symbols/cursor.h"
#include "symbols/error.h"

/* The most that a body may hold. */
#define PACKED_MAX (64 << 20)

static inline void pack_number(GString *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		g_string_append_c(out, value | 0x80);
	g_string_append_c(out, value);
}

static inline uint64_t cursor_number(struct cursor *cur)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && cursor_left(cur); shift += 7) {
		uint8_t byte = *cur->pos++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_fail(cur);
	return 0;
}

static inline void pack_string(GString *out, const char *string)
{
	g_string_append_len(out, string, strlen(string) + 1);
}

/* An entry that says its size can gain fields, which earlier readers pass over. */
static inline void pack_sized(GString *out, const GString *fields)
{
	pack_number(out, fields->len);
	g_string_append_len(out, fields->str, fields->len);
}

static inline struct cursor cursor_sized(struct cursor *cur)
{
	uint64_t size = cursor_number(cur);
	const void *fields = cursor_bytes(cur, size);

	return cur->failed ? *cur : cursor_over(fields, size);
}

/** The version, then one zstd frame with a checksum. */
GBytes *pack(const GString *body);
/** The body, which *@body_ret points into. The error begins "they are". */
GBytes *unpack(const void *data, size_t size, struct cursor *body_ret, GError **error);
