#include "symbols/packed.h"

#include <zstd.h>

#include "symbols/file.h"

#define VERSION 1

GBytes *pack(const GString *body)
{
	uint32_t version = GUINT32_TO_LE(VERSION);
	size_t room = ZSTD_compressBound(body->len);
	char *out = g_malloc(sizeof(version) + room);
	ZSTD_CCtx *context = ZSTD_createCCtx();

	memcpy(out, &version, sizeof(version));
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);

	size_t size = ZSTD_compress2(context, out + sizeof(version), room, body->str, body->len);

	if (ZSTD_isError(size))
		g_error("cannot compress a table: %s", ZSTD_getErrorName(size));
	ZSTD_freeCCtx(context);
	size += sizeof(version);
	return g_bytes_new_take(g_realloc(out, size), size);
}

GBytes *unpack(const void *data, size_t size, struct cursor *body_ret, GError **error)
{
	struct cursor cur = cursor_over(data, size);
	uint32_t version = GUINT32_FROM_LE(cursor_u32(&cur));

	if (version != VERSION) {
		fail(error, "they are in format %u, and this lprof reads format %u", version,
		     VERSION);
		return NULL;
	}

	g_autoptr(GBytes) packed = g_bytes_new_static(cur.pos, cursor_left(&cur));
	GBytes *body = file_decompress(packed, PACKED_MAX, error);

	if (body)
		*body_ret = cursor_over_bytes(body);
	return body;
}
