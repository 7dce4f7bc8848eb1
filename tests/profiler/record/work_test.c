#include <criterion/criterion.h>

#include "profiler/record/work.h"

static double work(const char *pattern, const char *line)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);

	return work_in_line(regex, line, strlen(line));
}

Test(work, is_the_number_in_the_first_group_or_else_in_the_match)
{
	cr_assert_eq(work("(\\d+) operations", "2 threads: 512 operations in 3 s"), 512);
	cr_assert_eq(work("total: .*", "run 4 total: 1.5e3 ops"), 1500);
	cr_assert_eq(work("(\\d+) operations", "warming up"), 0);
	cr_assert_eq(work("done|(\\d+) operations", "done"), 0);
}

Test(work, may_have_its_digits_grouped)
{
	cr_assert_eq(work("(\\S+) ops", "1,234,567.5 ops"), 1234567.5);
	cr_assert_eq(work("(\\S+) ops", "1_000 ops"), 1000);
	cr_assert_eq(work("(\\S+) ops", "12,5 ops"), 12.5);
}

Test(work, number_that_the_pattern_matches_in_part_counts_whole)
{
	static const struct {
		const char *pattern, *line;
		double work;
	} cases[] = {
		{ "([0-9]+) ops", "1,234,567 ops", 1234567 },
		{ "([0-9]+) ops", "did 12.5 ops", 12.5 },
		{ "([0-9]+) ops", "1.5e6 ops", 1.5e6 },
		{ "([0-9]+) ops", "run 3, 40 ops", 40 },
		{ "ops: ([0-9]+)", "ops: 1,234.", 1234 },
		{ ",([0-9]+),", "7,123,456", 123 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GRegex) pattern = g_regex_new(cases[i].pattern, 0, 0, NULL);

		cr_assert_eq(work_in_line(pattern, cases[i].line, strlen(cases[i].line)),
			     cases[i].work, "%s", cases[i].line);
	}
}
