/* .eh_frame_hdr: the sorted starts of a binary's functions, which stripping leaves in place. */
#pragma once

#include "symbols/elf/binary.h"

/* Both are offsets from the index's own address. */
struct frame_index_entry {
	int32_t function, table;
} __attribute__((packed));

/* The addresses are as linked. */
struct frame_index {
	uint64_t address;
	uint64_t entries_address;
	const struct frame_index_entry *entries; /* borrowed from the binary */
	size_t count;
};

/** False if @binary has none. */
bool frame_index_read(const struct binary *binary, struct frame_index *ret);

/** Where the function that starts at @start ends at the latest. 0 if none starts there. */
uint64_t frame_index_end(const struct frame_index *index, uint64_t start);
