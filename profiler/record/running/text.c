#include "profiler/record/running/text.h"

#include <unistd.h>

#include "symbols/elf/binary.h"

/* What loading added to the file's addresses, if @segment is the one that @file maps. */
static bool find_bias(const GElf_Phdr *segment, const struct sideband *file, uint64_t *ret)
{
	*ret = file->mmap.start - file->mmap.offset - (segment->p_vaddr - segment->p_offset);
	return segment->p_type == PT_LOAD &&
	       segment->p_offset - file->mmap.offset < (uint64_t)getpagesize();
}

static bool find_code(Elf *elf, uint64_t bias, const struct sideband *anonymous,
		      struct sideband *ret)
{
	uint64_t end = anonymous->mmap.start + anonymous->mmap.length;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t start = bias + segment.p_vaddr;

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || start >= end ||
		    start + segment.p_filesz <= anonymous->mmap.start)
			continue;
		ret->mmap.start = MAX(start, anonymous->mmap.start);
		ret->mmap.length = MIN(end, start + segment.p_filesz) - ret->mmap.start;
		ret->mmap.offset = segment.p_offset + (ret->mmap.start - start);
		return true;
	}
	return false;
}

bool running_text_find(const struct sideband *anonymous, const struct sideband *file, int fd,
		       struct sideband *ret)
{
	g_autoptr(Binary) binary = binary_open_fd(fd, file->mmap.path, NULL, NULL);
	GElf_Phdr segment;
	uint64_t bias;

	*ret = *file;
	ret->mmap.executable = true;
	for (int i = 0; binary && gelf_getphdr(binary_elf(binary), i, &segment); i++) {
		if (find_bias(&segment, file, &bias))
			return find_code(binary_elf(binary), bias, anonymous, ret);
	}
	return false;
}
