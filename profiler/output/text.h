/* Untrusted names, made safe for each kind of output, and numbers made readable. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/** False for control characters, direction overrides and the like. */
bool text_shows(gunichar c);

/** Appends @text with control characters, direction overrides and bad UTF-8 as \xNN escapes. */
void text_append(GString *out, const char *text);
/** The same as a new string. */
char *text_safe(const char *text);

/** The columns that safe text takes in a terminal. */
unsigned int text_width(const char *safe);

/** Prints @text safely, broken at spaces to fit @width, with its later lines indented. */
void text_print_wrapped(FILE *out, const char *text, unsigned int width);

/** Appends one CSV field, quoted as needed, that no spreadsheet takes for a formula. */
void csv_append(GString *out, const char *text);

/* Short enough to return by value: printf("%s", format_count(n).text). */
struct number_text {
	char text[32];
};

struct number_text format_count(uint64_t count);	      /* 1,234,567 */
struct number_text format_duration(double ns);		      /* 12.3 ms */
struct number_text format_size(uint64_t bytes);		      /* 4.5 MiB */
struct number_text format_percent(double part, double whole); /* 12.34% */
