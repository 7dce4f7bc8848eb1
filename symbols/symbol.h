/* What an address is called, and what identifies the file it is in. */
#pragma once

#include <stdint.h>

struct symbol {
	uint64_t start; /* in the address space of the table that holds it */
	uint64_t end;
	const char *name;
};

#define BUILD_ID_MAX 20

struct build_id {
	uint8_t size; /* 0 if unknown */
	uint8_t bytes[BUILD_ID_MAX];
};

/* One level of inlining at an address. */
struct source_line {
	const char *function;
	const char *file; /* NULL if unknown */
	unsigned int line;
	uint32_t author;  /* the uid of the debug file, whose owner chose @file */
	const char *path; /* the end of @file, from the root of its source tree */
};
