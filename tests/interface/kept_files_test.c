/* Files as version 0.2.0 wrote them. Never make them again: they stand for those that users keep.
 */
#include "tests/support/shell.h"

#define FIXTURES "$ROOT/tests/fixtures/"

Test(kept_files, a_recording_keeps_its_labels_command_and_throughput)
{
	const char *table = sh_ok("lprof export --format runs -i " FIXTURES "labelled-v1.data");

	assert_contains(table, ",2026-12-31 06:25:13,");
	assert_contains(table, ",ns,105,26250000,71306000,20000,2500,");
	assert_contains(table, ",\"threads=4;build=old\",");
	assert_contains(table, ",sh load");
}

Test(kept_files, a_recording_says_that_it_was_overwritten)
{
	struct outcome outcome =
		sh("lprof report --format json -i " FIXTURES "overwritten-v1.data");

	cr_assert_eq(json_int(shell_json(outcome.out), "/samples"), 64);
	assert_contains(outcome.err, "only each CPU's newest samples");
}

Test(kept_files, a_run_table_gives_the_verdicts_of_its_recordings)
{
	sh_ok("grep -v build=new " FIXTURES "runs-v1.csv >old.csv && "
	      "grep -v build=old " FIXTURES "runs-v1.csv >new.csv && "
	      "tar -xf $ROOT/tests/interface/inputs.tar.xz");

	const char *rows = "lprof diff --lock-parent --normalize work --format csv";
	const char *from_tables = sh_ok("%s old.csv new.csv", rows);

	assert_contains(from_tables, "regressed");
	cr_assert_str_eq(from_tables, sh_ok("%s old new", rows));
}
