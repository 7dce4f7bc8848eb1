/* Mends the ways in which Criterion would let a test hide: a hang, a leak and a skip. */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <criterion/internal/ordered-set.h>
#include <criterion/options.h>
#include <criterion/stats.h>
#include <stdio.h>
#include <stdlib.h>

/* Criterion ignores the status with which a test's process exits, but not a signal. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "abort_on_error=1";
}

/* Criterion leaks in its own process when tests run side by side. No test runs in that one. */
static int is_runner;

int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
	return is_runner;
}

/* By itself, --timeout only shortens the limits of the tests that have one. */
ReportHook(PRE_ALL)(struct criterion_test_set *tests)
{
	FOREACH_SET(struct criterion_suite_set * suite, tests->suites)
	{
		if (!suite->tests || (suite->suite.data && suite->suite.data->timeout))
			continue;
		FOREACH_SET(struct criterion_test * test, suite->tests)
		{
			test->data->timeout = test->data->timeout ?: criterion_options.timeout;
		}
	}
}

static void write_result(FILE *out, const struct criterion_test_stats *test)
{
	static const char *const words[] = { [CR_STATUS_PASSED] = "passed",
					     [CR_STATUS_FAILED] = "failed",
					     [CR_STATUS_SKIPPED] = "skipped" };

	/* Criterion also calls a test skipped that --filter left out. */
	if (test->test_status == CR_STATUS_SKIPPED && test->test->data->disabled)
		return;
	fprintf(out, "%s\t%s/%s\t%.2f\t%s\n", words[test->test_status], test->test->category,
		test->test->name, test->elapsed_time, test->message ?: "");
}

/*
 * Appends a line for each test to the file $TEST_RESULTS, from which scripts/test makes its
 * summary: passed, failed or skipped; the test; its seconds; and the reason for a skip.
 */
ReportHook(POST_ALL)(struct criterion_global_stats *stats)
{
	const char *path = getenv("TEST_RESULTS");
	FILE *out = path ? fopen(path, "a") : NULL;

	is_runner = 1;
	if (!out)
		return;
	for (struct criterion_suite_stats *suite = stats->suites; suite; suite = suite->next) {
		for (struct criterion_test_stats *test = suite->tests; test; test = test->next)
			write_result(out, test);
	}
	for (size_t i = 0; i < stats->warnings; i++)
		fputs("failed\ta test leaked, or crashed in its teardown: see the warning above\n",
		      out);
	fclose(out);
}
