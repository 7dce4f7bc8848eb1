/*
 * bare_loop FILE: the limit for a report's speed. It reads a plain perf.data of one event and
 * counts each sampled address in a hash table. It follows no process, and names nothing.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define TABLE_BITS 16

struct file_header {
	uint64_t magic, size, attr_size;
	uint64_t attrs_offset, attrs_size;
	uint64_t data_offset, data_size;
};

static uint32_t counts[1 << TABLE_BITS];

int main(int argc, char **argv)
{
	struct stat file;

	if (argc != 2)
		errx(2, "usage: bare_loop FILE");

	int fd = open(argv[1], O_RDONLY);

	if (fd < 0 || fstat(fd, &file))
		err(1, "%s", argv[1]);

	const char *bytes = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		err(1, "%s", argv[1]);

	const struct file_header *header = (const void *)bytes;
	const struct perf_event_attr *attr = (const void *)(bytes + header->attrs_offset);
	unsigned int ip_word = attr->sample_type & PERF_SAMPLE_IDENTIFIER ? 2 : 1;
	const char *next = bytes + header->data_offset, *end = next + header->data_size;
	uint64_t samples = 0;

	while (next < end) {
		const struct perf_event_header *record = (const void *)next;

		if (!record->size)
			errx(1, "%s is damaged", argv[1]);
		if (record->type == PERF_RECORD_SAMPLE) {
			uint64_t ip = ((const uint64_t *)next)[ip_word];

			counts[ip * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TABLE_BITS)]++;
		}
		__builtin_prefetch(next + 1024);
		next += record->size;
	}
	for (size_t i = 0; i < 1 << TABLE_BITS; i++)
		samples += counts[i];
	printf("%" PRIu64 " samples\n", samples);
	return 0;
}
