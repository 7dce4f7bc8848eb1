/*
 * perf's recordings of Debian kernels, with the kallsyms of the same boots. The suite `kernels`
 * reads five from $SHARED, and `bundled_kernels` those of tests/fixtures/kernels.
 */
#include <inttypes.h>

#include "tests/support/shell.h"

static const char *const kernels[] = { "6.1-amd64", "6.12-amd64", "6.12-rt-amd64", "6.12-arm64",
				       "6.12-rt-arm64" };

TestSuite(kernels, .init = need_shared);

/* Leaves the kernel's kallsyms in a file of its name. */
static void unpack(const char *kernel)
{
	sh_ok("[ -e %1$s ] || xz -dc $SHARED/kernels/%1$s/kallsyms.xz >%1$s", kernel);
}

static struct json_object *report(const char *kernel, const char *file, const char *options)
{
	unpack(kernel);
	return json_at(
		sh_json("lprof report -i $SHARED/kernels/%1$s/%2$s.perf.data --kallsyms %1$s "
			"--lock-parent --format json %3$s",
			kernel, file, options),
		"/events/0");
}

static struct json_object *bundled_report(const char *kernel, const char *options)
{
	return json_at(sh_json("lprof report --lock-parent --format json %s %s",
			       kernel_input(kernel, "full"), options),
		       "/events/0");
}

/* Sorted lines of "caller<TAB>lock samples". */
static char *parents(struct json_object *event)
{
	struct json_object *rows = json_at(event, "/rows");
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		struct json_object *row = json_object_array_get_idx(rows, i);

		if (json_int(row, "/lock_samples"))
			g_string_append_printf(text, "%s\t%" PRId64 "\n",
					       json_string(row, "/symbol"),
					       json_int(row, "/lock_samples"));
	}
	cr_assert(g_file_set_contents("parents", text->str, -1, NULL));
	return g_strdup(sh_ok("LC_ALL=C sort parents"));
}

static int64_t lock_samples(struct json_object *event, const char *symbol)
{
	struct json_object *row = json_row(json_at(event, "/rows"), "symbol", symbol);

	return row ? json_int(row, "/lock_samples") : 0;
}

Test(kernels, lock_text_gives_exactly_the_expected_counts)
{
	g_auto(GStrv) cases = g_strsplit(sh_ok("sed 1d $SHARED/kernels/expected.tsv | cut -f1,2 | "
					       "sed s/.perf.data// | sort -u"),
					 "\n", 0);

	cr_assert_gt(g_strv_length(cases), 3);
	for (char **line = cases; **line; line++) {
		g_auto(GStrv) parts = g_strsplit(*line, "\t", 0);
		g_autofree char *got = parents(report(parts[0], parts[1], "--locks text"));
		const char *want =
			sh_ok("grep -P '^%s.perf.data\\t' $SHARED/kernels/expected.tsv | "
			      "cut -f3,4 | LC_ALL=C sort",
			      *line);

		cr_expect_str_eq(got, want, "%s gave\n%sand not\n%s", *line, got, want);
	}
}

Test(bundled_kernels, lock_text_gives_exactly_the_expected_counts)
{
	static const char *const bundled[] = { "6.12-amd64", "6.12-rt-amd64" };

	for (size_t i = 0; i < G_N_ELEMENTS(bundled); i++) {
		g_autofree char *got = parents(bundled_report(bundled[i], "--locks text"));
		const char *want = sh_ok(
			"LC_ALL=C sort $ROOT/tests/fixtures/kernels/%s/lock-text.tsv", bundled[i]);

		cr_expect_str_eq(got, want, "%s gave\n%sand not\n%s", bundled[i], got, want);
	}
}

Test(bundled_kernels, preempt_rt_spinlocks_are_charged_to_their_callers)
{
	struct json_object *event = bundled_report("6.12-rt-amd64", "--only-locks");
	g_autofree char *all = parents(event);

	cr_assert_str_eq(json_string(event, "/rows/0/symbol"), "alloc_fd");
	cr_assert_str_eq(json_string(event, "/rows/1/symbol"), "futex_q_lock");
	cr_assert_str_eq(json_string(event, "/rows/2/symbol"), "file_close_fd");
	cr_assert_leq(llabs(lock_samples(event, "alloc_fd") - 228), 2);
	cr_assert_leq(llabs(lock_samples(event, "futex_q_lock") - 198), 2);
	cr_assert_leq(llabs(lock_samples(event, "file_close_fd") - 179), 2);
	cr_assert_not(g_regex_match_simple("^_*(rt|rtlock|rwbase)_", all, G_REGEX_MULTILINE, 0),
		      "%s", all);
}

Test(bundled_kernels, all_classes_add_mutex_and_rwsem_spinning)
{
	static const char *const callers[][2] = {
		{ "pipe_read", "/locks/mutex_spin_on_owner" },
		{ "pipe_write", "/locks/mutex_spin_on_owner" },
		{ "__vm_munmap", "/locks/rwsem_spin_on_owner" },
		{ "vm_mmap_pgoff", "/locks/rwsem_spin_on_owner" },
	};
	struct json_object *all = bundled_report("6.12-amd64", "--locks all");
	struct json_object *spin = bundled_report("6.12-amd64", "");

	for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
		struct json_object *row = json_row(json_at(all, "/rows"), "symbol", callers[i][0]);

		cr_assert_gt(json_int(row, callers[i][1]), 0);
		cr_assert_gt(json_int(row, "/lock_period/spinning"), 0);
		cr_assert_gt(json_int(row, "/lock_samples"),
			     lock_samples(spin, callers[i][0]) + 30);
	}
}

Test(kernels, every_contention_event_has_a_caller_that_is_no_lock_code)
{
	static const char lock_code[] =
		"^_*(raw_|rt_|rtlock|rwbase|rwsem|mutex|osq|down_|up_|lockref|"
		"trace|.*queued_.*lock|\\[)";

	for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
		struct json_object *event = report(kernels[i], "contention", "--locks all");
		g_autofree char *all = parents(event);

		cr_assert_eq(json_int(event, "/lock_samples"), json_int(event, "/samples"));
		cr_assert_not(g_regex_match_simple(lock_code, all, G_REGEX_MULTILINE, 0), "%s",
			      all);
	}
}

static void check_siblings(const char *const *family, size_t size, const char *const *files)
{
	for (size_t i = 0; i < size; i++)
		unpack(family[i]);
	for (size_t pair = 0; pair < size * size; pair++) {
		const char *recorded = family[pair / size], *listed = family[pair % size];

		for (const char *const *file = files; *file; file++) {
			struct outcome got =
				sh("lprof report -i $SHARED/kernels/%s/%s.perf.data --kallsyms %s",
				   recorded, *file, listed);

			cr_assert_eq(got.status, recorded != listed, "%s of %s with %s: %s", *file,
				     recorded, listed, got.err);
			if (recorded != listed)
				assert_contains(got.err, "does not match the recorded kernel");
		}
	}
}

Test(kernels, kallsyms_of_a_sibling_build_is_refused_on_x86)
{
	check_siblings(kernels, 3, (const char *[]){ "full", "depth2", "contention", NULL });
}

Test(kernels, kallsyms_of_a_sibling_build_is_refused_on_arm64)
{
	check_siblings(kernels + 3, 2,
		       (const char *[]){ "full", "depth2", "contention", "regs", NULL });
}

Test(kernels, another_boot_in_another_form_gives_the_same_parents)
{
	g_autofree char *want = parents(report("6.1-amd64", "full", ""));

	sh_ok("sed -i 's/^ffffffffb/ffffffff8/; s/^ffffffffc05/ffffffffc09/; s/$/\\r/' 6.1-amd64");

	g_autofree char *got = parents(report("6.1-amd64", "full", "--kallsyms <(tac 6.1-amd64)"));

	cr_assert_str_eq(got, want);
}
