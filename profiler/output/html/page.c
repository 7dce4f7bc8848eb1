#include "profiler/output/html/page.h"

#define PAGE_BYTES_MAX 5000000
#define SENTENCES_MAX 200
#define TEXT_CHARACTERS_MAX 600

HTML_EMBED(page_markup, HTML_FILE("output/html/page.html"));
HTML_EMBED(page_style, HTML_FILE("output/html/page.css"));
HTML_EMBED(page_library,
	   HTML_FILE("output/html/dom.js") HTML_FILE("output/html/format.js")
		   HTML_FILE("output/html/input.js") HTML_FILE("output/html/flame.js"));
HTML_EMBED(page_start, HTML_FILE("output/html/main.js"));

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

struct json_object *html_table(struct json_object *rows, unsigned int count)
{
	return HTML_OBJECT({ "rows", rows },
			   { "omitted", html_number(count - json_object_array_length(rows)) });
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

static GString *page_create(const char *script, struct json_object *data)
{
	g_autofree char *scripts = g_strconcat(page_library, script, page_start, NULL);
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
	g_string_replace(page, "@SCRIPT@", scripts, 1);
	g_string_replace(page, "@DATA@", inert->str, 1);
	json_object_put(data);
	return page;
}

void html_page_write(const char *script,
		     struct json_object *(*describe)(const void *, const struct html_limits *),
		     const void *subject, FILE *out)
{
	struct html_limits limits = { .rows = 1000, .frames = 30000, .cells = 70000 };

	for (;; limits.rows /= 2, limits.frames /= 2, limits.cells /= 2) {
		g_autoptr(GString) page = page_create(script, describe(subject, &limits));

		if (page->len <= PAGE_BYTES_MAX || limits.rows == 1) {
			fwrite(page->str, 1, page->len, out);
			return;
		}
	}
}
