#include <criterion/criterion.h>
#include <math.h>

#include "profiler/compare/student.h"

Test(student, critical_values_are_those_of_the_printed_tables)
{
	const struct {
		double level;
		unsigned int degrees;
		double t;
	} table[] = {
		{ 0.05, 1, 12.706 }, { 0.05, 2, 4.303 },   { 0.05, 5, 2.571 },
		{ 0.05, 8, 2.306 },  { 0.001, 3, 12.924 }, { 0.001, 30, 3.646 },
		{ 0.4, 10, 0.879 },  { 0.05, 999, 1.972 },
	};

	for (size_t i = 0; i < sizeof(table) / sizeof(*table); i++) {
		struct student_level level = { table[i].level };

		cr_assert_float_eq(student_critical(&level, table[i].degrees), table[i].t, 1e-3);
		cr_assert_float_eq(student_tails(-table[i].t, table[i].degrees), level.level,
				   level.level / 500);
	}
}

Test(student, tails_run_from_one_to_zero)
{
	for (unsigned int degrees = 1; degrees < 12; degrees++) {
		cr_assert_eq(student_tails(0, degrees), 1);
		cr_assert_float_eq(student_tails(INFINITY, degrees), 0, 1e-15);
	}
}

Test(student, log_variance_moments_follow_the_gamma_function)
{
	for (unsigned int degrees = 1; degrees < 20; degrees++) {
		double x = degrees / 2.0, h = 1e-4;
		double below = lgamma(x - h), above = lgamma(x + h);

		cr_assert_float_eq(log_variance_bias(degrees), (above - below) / (2 * h) - log(x),
				   1e-6);
		cr_assert_float_eq(log_variance_scatter(degrees),
				   (above - 2 * lgamma(x) + below) / (h * h), 1e-5);
	}
}
