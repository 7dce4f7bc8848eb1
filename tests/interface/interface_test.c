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
