#include "profiler/output/html/page.h"

#define PAGE_BYTES_MAX 5000000
#define SENTENCES_MAX 200
#define TEXT_CHARACTERS_MAX 600

/* scripts/make/html.mk makes this file depend on the page's sources. */
#define SOURCE(name) ".incbin \"profiler/" name "\"\n"
#define EMBED(name, sources) \
	__asm__(".pushsection .rodata\n" #name ":\n" sources ".byte 0\n.popsection")

#pragma GCC visibility push(hidden)
extern const char page_markup[], page_style[], page_script[];
#pragma GCC visibility pop

EMBED(page_markup, SOURCE("output/html/page.html"));
EMBED(page_style, SOURCE("output/html/page.css"));
/* clang-format off */
EMBED(page_script, SOURCE("output/html/dom.js") SOURCE("output/html/format.js")
		   SOURCE("export/callers.js") SOURCE("output/html/flame.js")
		   SOURCE("export/timeline.js") SOURCE("latency/latency.js")
		   SOURCE("compare/diff.js") SOURCE("output/html/main.js"));
/* clang-format on */

struct json_object *html_text(const char *text)
{
	if (!text)
		return NULL;

	g_autoptr(GString) safe = g_string_new(NULL);

	text_append(safe, text);
	if (g_utf8_strlen(safe->str, -1) > TEXT_CHARACTERS_MAX) {
		const char *end = g_utf8_offset_to_pointer(safe->str, TEXT_CHARACTERS_MAX);

		g_string_append(g_string_truncate(safe, end - safe->str), "…");
	}
	return json_object_new_string(safe->str);
}

struct json_object *html_number(double number)
{
	return json_rounded(number, 10);
}

void html_add_sentences(struct json_object *array, const GPtrArray *sentences)
{
	for (unsigned int i = 0; i < MIN(sentences->len, SENTENCES_MAX); i++)
		json_object_array_add(array, html_text(sentences->pdata[i]));
	if (sentences->len > SENTENCES_MAX) {
		g_autofree char *rest =
			g_strdup_printf("%u more are left out.", sentences->len - SENTENCES_MAX);

		json_object_array_add(array, html_text(rest));
	}
}

struct json_object *html_object(const struct html_member *members, size_t count)
{
	struct json_object *object = json_object_new_object();

	for (size_t i = 0; i < count; i++)
		json_object_object_add(object, members[i].key, members[i].value);
	return object;
}

struct json_object *html_numbers(const double *numbers, size_t count)
{
	struct json_object *array = json_object_new_array_ext(count);

	for (size_t i = 0; i < count; i++)
		json_object_array_add(array, html_number(numbers[i]));
	return array;
}

static GString *page_create(struct json_object *data)
{
	GString *page = g_string_new(page_markup);
	const char *json = json_object_to_json_string_ext(data, JSON_C_TO_STRING_NOSLASHESCAPE);
	g_autoptr(GString) inert = g_string_new(NULL);

	/* Without a "<", no name can end the script element or open a comment in it. */
	for (; *json; json++) {
		if (*json == '<')
			g_string_append(inert, "\\u003c");
		else
			g_string_append_c(inert, *json);
	}
	g_string_replace(page, "@STYLE@", page_style, 1);
	g_string_replace(page, "@SCRIPT@", page_script, 1);
	g_string_replace(page, "@DATA@", inert->str, 1);
	json_object_put(data);
	return page;
}

void html_page_write(struct json_object *(*describe)(const void *, const struct html_limits *),
		     const void *subject, FILE *out)
{
	struct html_limits limits = { .rows = 1000, .frames = 30000, .cells = 70000 };

	for (;; limits.rows /= 2, limits.frames /= 2, limits.cells /= 2) {
		g_autoptr(GString) page = page_create(describe(subject, &limits));

		if (page->len <= PAGE_BYTES_MAX || limits.rows == 1) {
			fwrite(page->str, 1, page->len, out);
			return;
		}
	}
}
