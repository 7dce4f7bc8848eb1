#include "profiler/capture/cpus.h"
#include "tests/support/shell.h"

Test(cpus, a_list_comes_out_sorted_and_without_repeats)
{
	g_autoptr(GArray) cpus = cpus_parse("7, 2-4,3,0,255\r\n", NULL);
	g_autofree char *text = cpus_format(cpus);

	cr_assert_str_eq(text, "0,2-4,7,255");
	cr_assert_eq(cpus->len, 6);
}

Test(cpus, what_is_not_a_list_is_refused)
{
	static const char *const texts[] = { "",    ",",     "1,", "-1",	 "1-",
					     "3-1", "1-2-3", "a",  "0-99999999", "0x1" };

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_autoptr(GError) error = NULL;

		cr_assert_null(cpus_parse(texts[i], &error), "%s", texts[i]);
		cr_assert_eq(error->code, LPROF_ERROR_USAGE);
	}
}

Test(cpus, any_set_survives_formatting_and_parsing)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	for (int round = 0; round < 100; round++) {
		g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(int));
		bool chosen[300];

		for (int cpu = 0; cpu < 300; cpu++) {
			chosen[cpu] = cpu == round || g_rand_int_range(rand, 0, 100) < round;
			if (chosen[cpu])
				g_array_append_val(cpus, cpu);
		}

		g_autofree char *text = cpus_format(cpus);
		g_autoptr(GArray) parsed = cpus_parse(text, NULL);
		int wrong = 0;

		for (int cpu = 0; cpu < 300; cpu++)
			wrong += cpus_contain(parsed, cpu) != chosen[cpu];
		cr_assert_eq(wrong, 0, "%s", text);
	}
}
