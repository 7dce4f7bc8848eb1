#include "profiler/output/text.h"

#include <criterion/criterion.h>

#include "profiler/output/json.h"

Test(text, json_holds_any_name_and_prints_nothing_that_a_terminal_obeys)
{
	static const gunichar alphabet[] = { 'a',  '"',	   '\\',   033,	   0x7f,    0x80,   0x9b,
					     0xe9, 0x2028, 0x202e, 0x4e2d, 0x1f600, 0xe0041 };
	g_autoptr(GRand) random = g_rand_new_with_seed(15);

	for (int trial = 0; trial < 200; trial++) {
		g_autoptr(GString) name = g_string_new(NULL);
		g_autofree char *printed = NULL;
		size_t size;
		FILE *out = open_memstream(&printed, &size);

		for (int i = 0; i < 6; i++)
			g_string_append_unichar(
				name,
				alphabet[g_rand_int_range(random, 0, G_N_ELEMENTS(alphabet))]);
		json_print(out, json_text(name->str));
		fclose(out);

		struct json_object *parsed = json_tokener_parse(printed);
		g_autofree char *safe = text_safe(g_strchomp(printed));

		cr_assert_str_eq(printed, safe);
		cr_assert_str_eq(json_object_get_string(parsed), name->str);
		json_object_put(parsed);
	}
}

Test(text, csv_guards_a_formula_behind_any_space)
{
	static const char *const cases[][2] = {
		{ "=1", "'=1" },
		{ "  +1", "'  +1" },
		{ "\u00a0@a", "'\u00a0@a" },
		{ " -a,b", "\"' -a,b\"" },
		{ "\t=1", "\\x09=1" },
		{ " a=1", " a=1" },
		{ " ", " " },
		{ "", "" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GString) field = g_string_new(NULL);

		csv_append(field, cases[i][0]);
		cr_assert_str_eq(field->str, cases[i][1]);
	}
}
