/* An annotation as a listing or as JSON. */
#pragma once

#include "profiler/annotate/annotation.h"
#include "profiler/output/table.h"

struct listing_options {
	struct table_style style;
	bool samples;	  /* show counts beside the shares */
	bool raw;	  /* show each instruction's bytes */
	bool brief;	  /* leave addresses out, for a narrow screen */
	GPtrArray *lines; /* if set, gets the struct annotated_instruction of each line, or NULL */
};

void annotation_print(const struct annotation *annotation, const struct listing_options *options,
		      FILE *out);
void annotation_print_json(const struct annotation *annotation, FILE *out);

/** "f0 ff 0f". */
struct instruction_bytes {
	char text[3 * INSTRUCTION_MAX + 1];
} format_instruction_bytes(const struct instruction *instruction);
