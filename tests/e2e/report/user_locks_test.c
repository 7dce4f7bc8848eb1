/* User locks on this machine's C library: the parents and lines that the workload's source
 * dictates. */
#include "tests/support/shell.h"

#include <criterion/parameterized.h>

#define SOURCE "$ROOT/tests/workloads/user_locks.c"
#define RECORD "record -q -e cpu-clock -F 4000 -o perf.data "
#define REPORT "lprof report --only-locks --locks user --format json "

static const struct call {
	const char *comment, *parent;
} calls[] = {
	{ "spin lock", "take_spin" },	 { "spin unlock", "take_spin" },
	{ "mutex lock", "take_mutex" },	 { "mutex unlock", "take_mutex" },
	{ "read lock", "take_rwlock" },	 { "read unlock", "take_rwlock" },
	{ "write lock", "take_rwlock" }, { "write unlock", "take_rwlock" },
	{ "timed lock", "take_futex" },
};

/* "take_spin user_locks.c:28" for each call. */
static GHashTable *expected_rows(void)
{
	GHashTable *rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
		long line =
			strtol(sh_ok("grep -nF '/* %s */' " SOURCE, calls[i].comment), NULL, 10);

		g_hash_table_add(rows,
				 g_strdup_printf("%s user_locks.c:%ld", calls[i].parent, line));
	}
	return rows;
}

/* Every lock sample of the workers is on one of the calls, and every parent has some. */
static void assert_parents_and_lines(const char *wrapper)
{
	struct json_object *report = sh_json("%s " REPORT "--sort dso,symbol,srcline", wrapper);
	struct json_object *rows = json_at(report, "/events/0/rows");
	g_autoptr(GHashTable) expected = expected_rows();
	int64_t placed = 0;

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		struct json_object *row = json_object_array_get_idx(rows, i);
		const char *symbol = json_string(row, "/symbol");
		g_autofree char *line = g_path_get_basename(json_string(row, "/srcline"));
		g_autofree char *found = g_strdup_printf("%s %s", symbol, line);

		if (!json_int(row, "/lock_samples"))
			continue;
		/* The loader and main() take a few locks too. */
		if (!g_str_equal(json_string(row, "/dso"), "user_locks") ||
		    g_str_equal(symbol, "main"))
			continue;
		cr_assert(g_hash_table_contains(expected, found), "unexpected parent %s", found);
		placed += json_int(row, "/lock_samples");
	}
	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
		struct json_object *largest = json_row(rows, "symbol", calls[i].parent);

		cr_assert(largest && json_int(largest, "/lock_samples"), "no %s", calls[i].parent);
	}
	cr_assert_geq(100 * placed, 99 * json_int(report, "/events/0/lock_samples"));
	cr_assert_eq(json_int(report, "/events/0/doubtful"), 0);
}

struct build {
	char compiler[8], flags[64];
};

ParameterizedTestParameters(live_user_locks, parents_and_lines_are_those_of_the_source)
{
	static struct build builds[] = {
		{ "gcc", "-O0 -fno-omit-frame-pointer" },
		{ "gcc", "-O0 -fomit-frame-pointer" },
		{ "gcc", "-O2 -fno-omit-frame-pointer" },
		{ "gcc", "-O2 -fomit-frame-pointer" },
		{ "clang", "-O0 -fno-omit-frame-pointer" },
		{ "clang", "-O0 -fomit-frame-pointer" },
		{ "clang", "-O2 -fno-omit-frame-pointer" },
		{ "clang", "-O2 -fomit-frame-pointer" },
		{ "gcc", "-O2 -fno-asynchronous-unwind-tables -no-pie" }, /* .debug_frame alone */
	};

	return cr_make_param_array(struct build, builds, G_N_ELEMENTS(builds));
}

ParameterizedTest(struct build *build, live_user_locks, parents_and_lines_are_those_of_the_source)
{
	need_kernel_sampling();
	need_program(build->compiler);
	sh_ok("%s -g %s -pthread -o user_locks " SOURCE, build->compiler, build->flags);
	sh_ok("lprof " RECORD "--call-graph dwarf --depth 2 -- ./user_locks all 0.06");
	assert_parents_and_lines("");
}

Test(live_user_locks, perfs_recording_gives_the_same)
{
	need_kernel_sampling();
	need_program("perf");
	sh_ok("perf " RECORD "-N --call-graph dwarf -- user_locks all 0.06");
	assert_parents_and_lines("");
}

#define NO_DEBUG_FILES "unshare -m sh -c 'mount -t tmpfs none /usr/lib/debug && exec \"$@\"' sh "

Test(live_user_locks, the_c_librarys_debug_symbols_are_not_needed)
{
	need_kernel_sampling();
	need_program("perf");
	if (sh(NO_DEBUG_FILES "true").status)
		cr_skip_test("/usr/lib/debug is absent, or cannot be hidden in a mount namespace");
	sh_ok(NO_DEBUG_FILES "perf " RECORD "-N --call-graph dwarf -- user_locks all 0.06");
	assert_parents_and_lines(NO_DEBUG_FILES);
	sh_ok(NO_DEBUG_FILES "lprof " RECORD "--call-graph dwarf --depth 2 -- user_locks all 0.06");
	assert_parents_and_lines(NO_DEBUG_FILES);
}

static void assert_futex_is_charged(const char *program)
{
	struct json_object *report;

	sh_ok("lprof " RECORD "--call-graph dwarf --depth 2 -- %s futex 0.2", program);
	report = sh_json(REPORT);
	cr_assert_str_eq(json_string(report, "/events/0/rows/0/symbol"), "take_futex");
	/* The loop does little else. */
	cr_assert_gt(2 * json_int(report, "/events/0/rows/0/lock_samples"),
		     json_int(report, "/samples"));

	/* Which kernel functions it is spent in depends on the machine. */
	int64_t elsewhere =
		json_int(report, "/samples") - json_int(report, "/events/0/rows/0/lock_samples");

	report = sh_json("lprof report --format json --sort dso --dsos '[kernel.kallsyms]'");
	cr_assert_lt(2 * elsewhere, json_int(report, "/events/0/rows/0/samples"));
}

Test(live_user_locks, the_futex_system_call_is_charged_to_the_caller)
{
	need_kernel_sampling();
	assert_futex_is_charged("user_locks");
}

Test(live_user_locks, so_it_is_in_a_static_program)
{
	need_kernel_sampling();
	need_program("gcc");
	sh_ok("gcc -O2 -static -pthread -o user_locks " SOURCE);
	assert_futex_is_charged("./user_locks");
}

Test(live_user_locks, cxx_guards_are_charged_to_their_line_inlined_or_not)
{
	static const char source[] = "#include <mutex>\n"
				     "std::mutex mutex; volatile int count;\n"
				     "int main() { for (int i = 0; i < 2000000; i++) {\n"
				     "std::unique_lock<std::mutex> guard(mutex);\n"
				     "count = i; } }\n";
	static const char *const builds[] = { "g++ -O0", "clang++ -O2" };

	need_kernel_sampling();
	need_program("g++");
	need_program("clang++");
	scratch_enter();
	cr_assert(g_file_set_contents("guard.cc", source, -1, NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
		sh_ok("%s -g -pthread guard.cc -o guard && lprof " RECORD
		      "--call-graph dwarf --depth 2 -- ./guard",
		      builds[i]);
		cr_assert_str_eq(sh_ok(REPORT
				       "--no-demangle --dsos guard --sort symbol,srcline | jq -r "
				       "'.events[0].rows[] | select(.lock_samples > 0) | .symbol + "
				       ".srcline' | "
				       "sed 's,/.*/, ,' | sort"),
				 "main guard.cc:4\nmain guard.cc:5\n", "%s", builds[i]);
	}
}

Test(live_user_locks, annotate_marks_the_c_librarys_spinlock)
{
	const char *listing;

	need_kernel_sampling();
	sh_ok("lprof " RECORD "-- user_locks spin 0.1");
	listing = sh_ok("lprof annotate pthread_spin_lock");
	assert_contains(listing, " spin ");
	assert_lacks(listing, "@plt in ");
}

Test(live_user_locks, frame_pointers_get_advice_and_never_the_grandparent)
{
	struct outcome outcome;

	need_kernel_sampling();
	sh_ok("lprof " RECORD "-g -- user_locks all 0.06");
	outcome = sh("lprof report --lock-parent --locks user --format json >report.json");
	assert_contains(outcome.err, "--call-graph dwarf");
	cr_assert_eq(json_int(sh_json("cat report.json"), "/events/0/lock_samples"), 0);
}
