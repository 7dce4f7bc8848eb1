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

Test(readme, links_lead_to_files)
{
	cr_assert_str_empty(
		sh_ok("cd \"$ROOT\"; for page in README.md docs/*.md; do "
		      "grep -oP '\\]\\(\\K(?!https?:)[^)#]+' $page | while read -r link; do "
		      "test -e \"$(dirname $page)/$link\" || echo \"$page: $link\"; done; "
		      "done; true"));
}
