#include "profiler/output/json.h"

#include <inttypes.h>
#include <math.h>

#include "profiler/output/text.h"

struct json_object *json_text(const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

	return valid ? json_object_new_string(valid) : NULL;
}

struct json_object *json_rounded(double value, int digits)
{
	char format[8], text[G_ASCII_DTOSTR_BUF_SIZE];

	if (!isfinite(value))
		return NULL;
	snprintf(format, sizeof(format), "%%.%dg", digits);
	return json_object_new_double_s(value, g_ascii_formatd(text, sizeof(text), format, value));
}

struct json_object *json_real(double value)
{
	return json_rounded(value, DBL_DIG);
}

void json_put(struct json_object *object, const char *name, struct json_object *value)
{
	g_autofree char *mended =
		g_utf8_validate(name, -1, NULL) ? NULL : g_utf8_make_valid(name, -1);

	json_object_object_add(object, mended ?: name, value);
}

void json_put_text(struct json_object *object, const char *name, const char *text)
{
	json_put(object, name, json_text(text));
}

void json_put_texts(struct json_object *object, const char *name, const GPtrArray *texts)
{
	struct json_object *array = json_put_array(object, name);

	for (unsigned int i = 0; i < texts->len; i++)
		json_object_array_add(array, json_text(texts->pdata[i]));
}

void json_put_count(struct json_object *object, const char *name, uint64_t count)
{
	json_put(object, name, json_object_new_uint64(count));
}

void json_put_real(struct json_object *object, const char *name, double value)
{
	json_put(object, name, json_real(value));
}

void json_put_flag(struct json_object *object, const char *name, bool flag)
{
	json_put(object, name, json_object_new_boolean(flag));
}

void json_put_address(struct json_object *object, const char *name, uint64_t address)
{
	char text[sizeof("0x") + 16];

	snprintf(text, sizeof(text), "0x%" PRIx64, address);
	json_put_text(object, name, text);
}

struct json_object *json_put_array(struct json_object *object, const char *name)
{
	struct json_object *array = json_object_new_array();

	json_put(object, name, array);
	return array;
}

struct json_object *json_put_object(struct json_object *object, const char *name)
{
	struct json_object *member = json_object_new_object();

	json_put(object, name, member);
	return member;
}

struct json_object *json_append_object(struct json_object *array)
{
	struct json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

static void print_escaped(FILE *out, gunichar c)
{
	g_autofree gunichar2 *units = g_ucs4_to_utf16(&c, 1, NULL, NULL, NULL);

	for (const gunichar2 *unit = units; unit && *unit; unit++)
		fprintf(out, "\\u%04x", *unit);
}

/* json-c escapes only C0 controls, but a terminal obeys C1 controls and direction marks too. */
void json_print(FILE *out, struct json_object *object)
{
	const char *rest = json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);

	while (*rest) {
		const char *plain = rest;

		while (*rest && (g_ascii_isprint(*rest) || text_shows(g_utf8_get_char(rest))))
			rest = g_utf8_next_char(rest);
		fwrite(plain, 1, rest - plain, out);
		if (*rest) {
			print_escaped(out, g_utf8_get_char(rest));
			rest = g_utf8_next_char(rest);
		}
	}
	fputc('\n', out);
	json_object_put(object);
}
