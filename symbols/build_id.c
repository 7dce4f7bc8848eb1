#include "symbols/build_id.h"

#include <stdio.h>
#include <string.h>

struct build_id_text build_id_text(const struct build_id *id)
{
	static const char digits[] = "0123456789abcdef";
	struct build_id_text text = { "" };

	/* The recorder does this for every mapping on the machine, where printf() would show. */
	for (size_t i = 0; i < id->size && i < BUILD_ID_MAX; i++) {
		text.hex[2 * i] = digits[id->bytes[i] >> 4];
		text.hex[2 * i + 1] = digits[id->bytes[i] & 15];
	}
	return text;
}

struct build_id build_id_from_bytes(const void *bytes, size_t size)
{
	struct build_id id = { .size = size < BUILD_ID_MAX ? size : BUILD_ID_MAX };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	struct build_id padded_a = build_id_from_bytes(a->bytes, a->size);
	struct build_id padded_b = build_id_from_bytes(b->bytes, b->size);

	return !memcmp(padded_a.bytes, padded_b.bytes, BUILD_ID_MAX);
}
