#include "symbols/kernel/kcore.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

struct kcore {
	int fd;
	GArray *segments; /* GElf_Phdr */
};

struct kcore *kcore_open(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	GElf_Phdr segment;

	if (fd < 0)
		return NULL;
	elf_version(EV_CURRENT);

	struct kcore *kcore = g_new(struct kcore, 1);
	Elf *core = elf_begin(fd, ELF_C_READ, NULL);

	*kcore = (struct kcore){ fd, g_array_new(false, false, sizeof(segment)) };
	for (int i = 0; gelf_getphdr(core, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			g_array_append_val(kcore->segments, segment);
	}
	elf_end(core);
	return kcore;
}

void kcore_close(struct kcore *kcore)
{
	if (!kcore)
		return;
	close(kcore->fd);
	g_array_unref(kcore->segments);
	g_free(kcore);
}

bool kcore_read(const struct kcore *kcore, uint64_t address, void *buffer, size_t size)
{
	for (unsigned int i = 0; i < kcore->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(kcore->segments, GElf_Phdr, i);
		uint64_t distance = address - segment->p_vaddr;

		if (distance < segment->p_filesz && size <= segment->p_filesz - distance)
			return pread(kcore->fd, buffer, size, segment->p_offset + distance) ==
			       (ssize_t)size;
	}
	return false;
}
