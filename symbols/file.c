#include "symbols/file.h"

#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define STEP (256u << 10)

int file_open_regular(const char *path, GError **error)
{
	struct stat status;

	/* Opening a device can have effects, and the second test is for a file swapped meanwhile.
	 */
	if (stat(path, &status) < 0) {
		fail_errno(error, "cannot open %s", path);
		return -1;
	}
	if (S_ISREG(status.st_mode)) {
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

		if (fd < 0) {
			fail_errno(error, "cannot open %s", path);
			return -1;
		}
		if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
			return fd;
		close(fd);
	}
	fail(error, "%s is not a regular file", path);
	return -1;
}

/* Raw system calls change this thread alone. With root's fsuid go its rights over files. */
static int open_as(uid_t user, const char *path, GError **error)
{
	int count = getgroups(0, NULL);
	g_autofree gid_t *groups = g_new(gid_t, count + 1);

	count = getgroups(count, groups);
	syscall(SYS_setgroups, 0, NULL);

	gid_t group = setfsgid(NOBODY);

	setfsuid(user);

	/* Without CAP_SETUID, it does nothing. */
	bool dropped = (uid_t)setfsuid(-1) == user;
	int fd = dropped ? file_open_regular(path, error) : -1;

	setfsuid(0);
	setfsgid(group);
	syscall(SYS_setgroups, count, groups);
	if (!dropped)
		fail(error, "cannot open %s with the rights of uid %u", path, user);
	return fd;
}

int file_open_for(uid_t user, const char *path, GError **error)
{
	struct stat status;

	if (!user || geteuid())
		return file_open_regular(path, error);
	if (!stat(path, &status) && status.st_uid == user) {
		int fd = file_open_regular(path, NULL);

		if (fd >= 0 && !fstat(fd, &status) && status.st_uid == user)
			return fd;
		if (fd >= 0)
			close(fd);
	}
	return open_as(user, path, error);
}

bool file_is_special(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

/* Makes room for STEP more bytes, and returns where they go. */
static uint8_t *extend(GByteArray *array)
{
	g_byte_array_set_size(array, array->len + STEP);
	return array->data + array->len - STEP;
}

static GBytes *finish(GByteArray **array, size_t max, GError **error)
{
	if ((*array)->len <= max)
		return g_byte_array_free_to_bytes(g_steal_pointer(array));
	fail(error, "it holds over %zu MiB, which is more than lprof reads of such a file",
	     max >> 20);
	return NULL;
}

GBytes *file_read_at_most(int fd, size_t max, GError **error)
{
	g_autoptr(GByteArray) array = g_byte_array_new();

	while (array->len <= max) {
		ssize_t size = read(fd, extend(array), STEP);

		if (size < 0 && errno != EINTR) {
			fail_errno(error, "cannot read it");
			return NULL;
		}
		g_byte_array_set_size(array, array->len - STEP + MAX(size, 0));
		if (!size)
			break;
	}
	return finish(&array, max, error);
}

/* Each decoder stops once @out is longer than @max, and says whether it reached a clean end. */

static bool decode_gzip(const uint8_t *data, size_t size, GByteArray *out, size_t max)
{
	z_stream stream = { .next_in = data, .avail_in = size };
	int status = inflateInit2(&stream, 16 + MAX_WBITS);

	while (status == Z_OK && out->len <= max) {
		stream.next_out = extend(out);
		stream.avail_out = STEP;
		status = inflate(&stream, Z_NO_FLUSH);
		g_byte_array_set_size(out, out->len - stream.avail_out);
		if (status == Z_STREAM_END && stream.avail_in)
			status = inflateReset(&stream);
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

static bool decode_xz(const uint8_t *data, size_t size, GByteArray *out, size_t max)
{
	lzma_stream stream = { .next_in = data, .avail_in = size };
	lzma_ret status = lzma_stream_decoder(&stream, SYMBOL_FILE_MAX, LZMA_CONCATENATED);

	while (status == LZMA_OK && out->len <= max) {
		stream.next_out = extend(out);
		stream.avail_out = STEP;
		status = lzma_code(&stream, LZMA_FINISH);
		g_byte_array_set_size(out, out->len - stream.avail_out);
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

static bool decode_zstd(const uint8_t *data, size_t size, GByteArray *out, size_t max)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer in = { data, size };
	size_t wanted;
	bool more;

	do {
		ZSTD_outBuffer step = { extend(out), STEP };

		wanted = ZSTD_decompressStream(stream, &step, &in);
		g_byte_array_set_size(out, out->len - STEP + step.pos);
		more = in.pos < in.size || (wanted && step.pos == STEP);
	} while (more && !ZSTD_isError(wanted) && out->len <= max);
	ZSTD_freeDStream(stream);
	return !wanted;
}

GBytes *file_decompress(GBytes *bytes, size_t max, GError **error)
{
	static const struct format {
		const char *name, *magic;
		bool (*decode)(const uint8_t *data, size_t size, GByteArray *out, size_t max);
	} formats[] = {
		{ "gzip", "\x1f\x8b", decode_gzip },
		{ "xz", "\3757zXZ", decode_xz },
		{ "zstd", "\x28\xb5\x2f\xfd", decode_zstd },
		{ "bzip2", "BZh" },
		{ "lz4", "\x04\x22\x4d\x18" },
		{ "zip", "PK\3\4" },
	};
	size_t size;
	const uint8_t *data = g_bytes_get_data(bytes, &size);

	for (const struct format *format = formats; format < formats + G_N_ELEMENTS(formats);
	     format++) {
		size_t magic_size = strlen(format->magic);

		if (size < magic_size || memcmp(data, format->magic, magic_size) != 0)
			continue;
		if (!format->decode) {
			fail(error, "it is compressed with %s; decompress it first", format->name);
			return NULL;
		}

		g_autoptr(GByteArray) out = g_byte_array_new();

		if (format->decode(data, size, out, max) || out->len > max)
			return finish(&out, max, error);
		fail(error, "its %s data is damaged or cut short", format->name);
		return NULL;
	}
	return g_bytes_ref(bytes);
}
