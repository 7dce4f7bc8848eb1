/* What all pages share: the file around their data, and its size limit. */
#pragma once

#include "profiler/model/count/flame.h"
#include "profiler/output/json.h"
#include "profiler/output/text.h"

/* How much a page may hold. What is left out is counted, and the page says so. */
struct html_limits {
	unsigned int rows;   /* of one table */
	unsigned int frames; /* of all flame graphs */
	unsigned int cells;  /* of the timelines */
};

/* Defines the string @name from files below profiler/: HTML_EMBED(name, HTML_FILE("a/b.js") ...).
 */
#define HTML_FILE(path) ".incbin \"profiler/" path "\"\n"
#define HTML_EMBED(name, files)                                                     \
	__asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection"); \
	extern const char(name)[] __attribute__((visibility("hidden")))

/**
 * Writes a page around the data that @describe returns, which goes to the drawPage() of @script.
 * While the file would be too large, @describe is called again with lower limits.
 */
void html_page_write(const char *script,
		     struct json_object *(*describe)(const void *, const struct html_limits *),
		     const void *subject, FILE *out);

/** Untrusted text, escaped as for a terminal and cut to a length that a page can show. */
struct json_object *html_text(const char *text);
/** To ten significant digits; null unless it is finite. */
struct json_object *html_number(double number);
/** Appends @sentences to @array; of very many, the first ones and a count. */
void html_add_sentences(struct json_object *array, const GPtrArray *sentences);
/** Takes over @rows, which are the first of @count, and says how many are omitted. */
struct json_object *html_table(struct json_object *rows, unsigned int count);

/** The heaviest @limit frames of @flame, for html/flame.js. */
struct json_object *html_flame(struct flame *flame, unsigned int limit);

/* Constructors that take over their arguments: HTML_OBJECT({ "name", html_text(name) }, ...). */
struct html_member {
	const char *key;
	struct json_object *value;
};

#define HTML_LIST(type, ...) (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }) / sizeof(type)
#define HTML_OBJECT(...) html_object(HTML_LIST(struct html_member, __VA_ARGS__))
#define HTML_NUMBERS(...) html_numbers(HTML_LIST(double, __VA_ARGS__))

struct json_object *html_object(const struct html_member *members, size_t count);
struct json_object *html_numbers(const double *numbers, size_t count);
