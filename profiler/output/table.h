/* Rows of untrusted text in aligned columns, as Markdown or as CSV. */
#pragma once

#include "profiler/output/text.h"

enum column_flag {
	COLUMN_NUMBER = 1 << 0, /* lprof's own figures: right-aligned, and never escaped in CSV */
	COLUMN_SHRINK = 1 << 1, /* may be cut short to fit the width */
};

enum colour {
	COLOUR_NONE,
	COLOUR_BAD,
	COLOUR_GOOD,
	COLOUR_DIM,
};

struct table_style {
	unsigned int width; /* 0 never cuts a cell */
	bool colour;
	bool untitled;
};

typedef struct table Table;

struct table *table_create(void);
void table_destroy(struct table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_destroy)

/* Add every column, then the cells from left to right and row by row. All text is copied. */
void table_column(struct table *table, const char *title, unsigned int flags);
void table_cell(struct table *table, const char *text);
void table_cellf(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/** Colours the cell that was added last. */
void table_colour(struct table *table, enum colour colour);
/** Lines to print as they are under the row that was added last. The caller makes them safe. */
void table_below(struct table *table, const char *lines);

void table_print(const struct table *table, const struct table_style *style, FILE *out);
void table_print_markdown(const struct table *table, FILE *out);
void table_print_csv(const struct table *table, FILE *out);
