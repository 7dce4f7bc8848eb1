/* Holds this build to what every release offered. */
#include "tests/support/shell.h"

static void check(const char *part)
{
	struct outcome outcome = sh("$ROOT/tests/interface/check $BUILD/lprof %s", part);

	cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
}

Test(interface, options)
{
	check("options");
}

Test(interface, exit_statuses)
{
	check("statuses");
}

Test(interface, json_fields)
{
	check("json");
}

Test(interface, csv_columns)
{
	check("csv");
}

Test(interface, scripts_and_make_targets)
{
	check("scripts");
}

static void assert_breaks(const char *part_and_filter, const char *fact)
{
	struct outcome outcome = sh("check_altered %s", part_and_filter);

	cr_assert_eq(outcome.status, 1, "%s", part_and_filter);
	assert_contains(outcome.out, fact);
}

Test(interface, a_lost_or_changed_fact_fails_and_a_column_at_the_end_does_not)
{
	assert_breaks("options sed s/--lock-reserve=N/--lock-reserve/", "record --lock-reserve=");
	assert_breaks("options sed 's/-q, --quiet/    --quiet/'", "record -q, --quiet");
	assert_breaks("json jq '.schema |= tostring'", ".schema number");
	assert_breaks("csv sed s/,/,new,/", ": 2 ");
	sh_ok("check_altered csv sed 's/$/,new/'");
}
