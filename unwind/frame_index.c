#include "unwind/frame_index.h"

#include <dwarf.h>
#include <gelf.h>

#include "symbols/cursor.h"

static bool read_segment(const struct binary *binary, const GElf_Phdr *segment,
			 struct frame_index *ret)
{
	/* The version and the encodings. Linkers write no others. */
	static const uint8_t form[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const void *bytes = binary_bytes(binary, segment->p_offset, segment->p_filesz);
	struct cursor cur = cursor_over(bytes, bytes ? segment->p_filesz : 0);

	cursor_bytes(&cur, sizeof(form) + sizeof(int32_t));
	ret->count = cursor_u32(&cur);
	ret->address = segment->p_vaddr;
	ret->entries_address = segment->p_vaddr + segment->p_filesz - cursor_left(&cur);
	ret->entries = cursor_array(&cur, ret->count, sizeof(*ret->entries));
	return bytes && !cur.failed && ret->count && !memcmp(bytes, form, sizeof(form));
}

bool frame_index_read(const struct binary *binary, struct frame_index *ret)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary_elf(binary), i, &segment); i++) {
		if (segment.p_type == PT_GNU_EH_FRAME)
			return read_segment(binary, &segment, ret);
	}
	return false;
}

static int compare_entry(const void *key, const void *element)
{
	int64_t wanted = *(const int64_t *)key;
	const struct frame_index_entry *entry = element;

	return (wanted > entry->function) - (wanted < entry->function);
}

uint64_t frame_index_end(const struct frame_index *index, uint64_t start)
{
	int64_t offset = start - index->address;
	const struct frame_index_entry *entry =
		bsearch(&offset, index->entries, index->count - 1, sizeof(*entry), compare_entry);

	return entry ? index->address + entry[1].function : 0;
}
