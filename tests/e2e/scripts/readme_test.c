#include "tests/support/shell.h"

Test(live_readme, every_lprof_command_in_it_works)
{
	need_kernel_sampling();
	sh_ok("printf '#!/bin/sh\\nexec locks --duration 0.25\\n' > workload && chmod +x workload");

	g_auto(GStrv) commands =
		g_strsplit(sh_ok("sed -n 's/^    lprof /lprof /p' \"$ROOT/README.md\""), "\n", -1);

	cr_assert_geq(g_strv_length(commands), 10);
	for (char **command = commands; **command; command++) {
		const char *out = sh_ok("%s", *command);

		if (!strstr(*command, " -o ") && !strstr(*command, "record"))
			cr_assert_str_not_empty(out, "`%s` printed nothing", *command);
	}
	assert_contains(sh_ok("cat locks.html"), "_raw_spin");
}

Test(readme, links_lead_to_files_and_headings)
{
	sh_ok("\"$ROOT/scripts/check-links\"");
}

Test(readme, a_broken_link_is_named)
{
	struct outcome outcome =
		sh("printf '# A `b`, c\\n[1](#a-b-c) [2](a.md#d) [3](e.md)' >a.md; "
		   "\"$ROOT/scripts/check-links\" a.md");

	cr_assert_eq(outcome.status, 1);
	cr_assert_str_eq(outcome.err,
			 "a.md: a.md#d leads to no heading\na.md: e.md leads to no file\n");
}
