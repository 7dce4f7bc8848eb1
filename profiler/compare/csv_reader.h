/* Reads CSV as databases and spreadsheets write it, a record at a time. */
#pragma once

#include <stdio.h>

#include "symbols/error.h"

typedef struct csv_reader {
	FILE *in;	   /* borrowed */
	char separator;	   /* a comma, semicolon or tab: whichever the first record has most of */
	GPtrArray *fields; /* of the latest record, without quotes or the spaces around them */
	size_t line;	   /* on which that record began */
	bool ended_early;  /* it had no line end */

	/* Private. */
	GString *record;
	size_t lines_read;
} CsvReader;

void csv_reader_init(struct csv_reader *reader, FILE *in);
void csv_reader_clear(struct csv_reader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsvReader, csv_reader_clear)

/** Reads the next record that is not blank. False at the end, and when it sets @error. */
bool csv_reader_next(struct csv_reader *reader, GError **error);
