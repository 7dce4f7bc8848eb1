/* Figures and sentences for people, as a diff and a trend both give them. */
#pragma once

#include "profiler/compare/study.h"
#include "profiler/output/table.h"

/* Headers and sentences keep to this, and so do rows with names of ordinary length. */
#define PAGE_WIDTH 100

/* What a column counts in, so that all its rows are on one scale. */
struct scale {
	double divisor;
	const char *name;
};

struct scale choose_scale(double value, bool in_ns);

/** A short text, cut if it does not fit. */
struct number_text format_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* These give "-" for nothing. */
struct number_text format_amount(double value, bool in_ns);
struct number_text format_share(double share);
/** In the unit that is tested of @row. */
struct number_text format_value(const struct study *study, const struct study_row *row,
				double value);
/** "2.31x" */
struct number_text format_times(double ratio);
/** The same, or "new" or "gone" if that is a change. */
struct number_text format_ratio(const struct comparison *test);
/** Rounded up, so that it never claims too much. */
struct number_text format_detectable(const struct comparison *test);
/** "regressed", "open (9)", "unchanged <1.4x" */
struct number_text format_verdict(const struct comparison *test);
enum colour verdict_colour(const struct comparison *test);

/** "Lock caller" */
const char *rows_title(const struct study *study);
/** "the share of non-idle time" */
const char *tested_quantity(const struct study *study);
/** What goes before an item of "a, b and c". */
const char *list_joint(unsigned int index, unsigned int count);

/** Adds that none was detected, and the smallest that could have been. @throughput may be NULL. */
void explain_no_change(const struct comparison *locks, const struct comparison *throughput,
		       GPtrArray *sentences);

/* Unless there are none, these end with a blank line. A @width of 0 is PAGE_WIDTH. */
void print_sentences(const char *prefix, const GPtrArray *sentences, unsigned int width, FILE *out);
void print_markdown_sentences(const char *title, const GPtrArray *sentences, FILE *out);
