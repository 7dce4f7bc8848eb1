/* Synthetic samples in small assembled libraries, so that every figure is known. */
#include "tests/support/fake_recording.h"
#include "tests/support/tmux.h"

#include <inttypes.h>

#define BASE 0x7f0000000000
#define FUNCTION(name, body) \
	".type " name ", %function\n" name ":\n" body ".size " name ", . - " name "\n"

static const char *symbols; /* what nm says of lib.so */

/* A recording of a process that has mapped lib.so, whose addresses are its file offsets. */
static struct fake_recording *map_library(const char *compiler, const char *source)
{
	struct fake_recording *fake = fake_create();
	struct build_id id = { BUILD_ID_MAX };
	g_autofree char *path = NULL;

	need_program(compiler);
	scratch_enter();
	cr_assert(g_file_set_contents("lib.s", source, -1, NULL));
	symbols = sh_ok("%s -g -shared -nostdlib -Wl,--build-id=0x$(printf %%040d 0 | tr 0 7) "
			"-o lib.so lib.s && nm lib.so",
			compiler);
	path = g_canonicalize_filename("lib.so", NULL);
	fake_mmap(fake, FAKE_PID, BASE, 1 << 20, 0, path);
	memset(id.bytes, 0x77, id.size);
	g_hash_table_insert(fake->header->build_ids, g_strdup(path), g_memdup2(&id, sizeof(id)));
	return fake;
}

static uint64_t label(const char *name)
{
	g_autofree char *ending = g_strdup_printf(" t %s\n", name);

	assert_contains(symbols, ending);
	return BASE + g_ascii_strtoull(strstr(symbols, ending) - 16, NULL, 16);
}

static void sample_at(struct fake_recording *fake, unsigned int count, const char *leaf,
		      const char *caller)
{
	g_autofree char *stack =
		caller ? g_strdup_printf("%#" PRIx64 " %#" PRIx64, label(leaf), label(caller))
		       : g_strdup_printf("%#" PRIx64, label(leaf));

	fake_sample(fake, .stack = stack, .repeat = count);
}

static struct json_object *instruction(struct json_object *annotation, const char *name)
{
	g_autofree char *address = g_strdup_printf("%#" PRIx64, label(name) - BASE);
	struct json_object *row =
		json_row(json_at(annotation, "/functions/0/instructions"), "address", address);

	cr_assert_not_null(row, "no instruction starts at %s", name);
	return row;
}

/* capstone 5 knows more instructions than 4. */
static void assert_text(struct json_object *row, const char *decoded, const char *raw)
{
	cr_assert_str_eq(json_string(row, "/text"), json_int(row, "/decoded") ? decoded : raw);
}

Test(annotate, arm64_atomics_that_capstone_lacks_keep_their_samples)
{
	g_autoptr(FakeRecording) fake = map_library(
		"aarch64-linux-gnu-gcc", ".arch armv8.1-a\n" FUNCTION("helper", "ret\n")
						 FUNCTION("work", "add: ldaddal w0, w1, [x2]\n"
								  "wait: yield\n"
								  "ldar w1, [x2]\n"
								  "cbnz w1, wait\n"
								  "call: bl helper\n"));
	struct json_object *json;

	sample_at(fake, 3, "add", NULL);
	sample_at(fake, 1, "wait", NULL);
	fake_save(fake, "perf.data");
	json = sh_json("lprof annotate work --format json");
	assert_text(instruction(json, "add"), "ldaddal w0, w1, [x2]", ".inst   0xb8e00041");
	cr_assert_eq(json_int(instruction(json, "add"), "/samples"), 3);
	cr_assert(json_int(instruction(json, "add"), "/atomic"));
	cr_assert(json_int(instruction(json, "wait"), "/spin_loop"));
	cr_assert_str_eq(json_string(instruction(json, "call"), "/target"), "helper");
}

/* The caller has no samples of its own, and most of its time goes to another call. */
Test(annotate, in_the_browser_a_caller_opens_at_its_call_and_a_call_at_its_callee)
{
	g_autoptr(FakeRecording) fake = map_library(
		"aarch64-linux-gnu-gcc",
		FUNCTION("small", "nop\nin_small: ret\n") FUNCTION("large", "in_large: ret\n")
			FUNCTION("work", "bl large\nfrom_large: bl small\nfrom_small: ret\n"));

	sample_at(fake, 3, "in_large", "from_large");
	sample_at(fake, 1, "in_small", "from_small");
	fake_save(fake, "perf.data");
	tmux_start("lprof report --tui");
	tmux_await("q quit");
	tmux_press("Down Enter End Enter");
	tmux_await("^work and its calls, in chains with small\nwork in lib.so: 1 sample, 25.00%"
		   "(.|\n)*^100.00% .* <small>");
	tmux_press("Enter");
	tmux_await("^small and its calls\n(.|\n)*^100.00% .*\\+0x4 +ret");
	sh_ok(TMUX "resize-window -x 60");
	tmux_press("Left");
	tmux_await("^100.00% +\\+0x4 +bl +<small>$");
	tmux_press("q");
	assert_ends_with_the_terminal_restored(0);
}

Test(annotate, kernel_code_that_is_not_at_hand_gets_a_remedy)
{
	g_autoptr(FakeRecording) fake = fake_create();
	struct outcome outcome;

	fake_sample(fake, .stack = "alloc_fd");
	fake_save(fake, "perf.data");
	outcome = sh("lprof annotate alloc_fd");
	cr_assert_eq(outcome.status, 1);
	cr_assert_str_empty(outcome.out);
	assert_contains(outcome.err, "cannot annotate alloc_fd");
	assert_contains(outcome.err, "--vmlinux");
}

Test(annotate, generated_code_is_not_blamed_on_a_missing_file)
{
	g_autoptr(FakeRecording) fake = fake_create();
	struct outcome outcome;

	fake_mmap(fake, FAKE_PID, BASE, 4096, 0, "//anon");
	fake_sample(fake, .stack = "0x7f0000000010");
	fake_save(fake, "perf.data");
	outcome = sh("mkdir tmp && echo '7f0000000000 40 fib' >tmp/perf-%d.map && "
		     "lprof annotate fib --symfs .",
		     FAKE_PID);
	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "generated at run time");
}

Test(annotate, wrong_usage_is_refused)
{
	cr_assert_eq(sh("lprof annotate one two").status, 2);
	cr_assert_eq(sh("lprof annotate ''").status, 2);
	cr_assert_eq(sh("lprof annotate --format csv").status, 2);
	cr_assert_eq(sh("lprof annotate --source-dir absent").status, 2);
	cr_assert_eq(sh("lprof annotate -i absent main").status, 1);
}

#ifdef __x86_64__
static const char x86_source[] = FUNCTION("my_lock", "swap: lock cmpxchg %esi, (%rdi)\n"
						     "jne swap\n"
						     "leave_lock: ret\n")
	FUNCTION("work", "first: call my_lock # the table's lock\n"
			 "mask: kmovd %k0, %eax\n"
			 "compare: vpcmpeqb (%rdi), %ymm16, %k0\n"
			 "second: call my_lock # \033[2J\n"
			 "done: ret\n") FUNCTION("work.cold", "unlikely: ud2\n")
		FUNCTION("outer", "skip: call work\n"
				  "back: ret\n");

static void record_x86(void)
{
	g_autoptr(FakeRecording) fake = map_library("gcc", x86_source);

	sample_at(fake, 10, "swap", "mask");
	sample_at(fake, 4, "swap", "done");
	sample_at(fake, 3, "mask", "back");
	sample_at(fake, 2, "compare", "back");
	sample_at(fake, 1, "second", "back");
	sample_at(fake, 1, "unlikely", "back");
	sample_at(fake, 5, "leave_lock", "back");
	fake_save(fake, "perf.data");
}

#define LOCK_PARENT "--lock-parent --lock-func '^my_lock$'"

Test(annotate, avx512_is_shown_as_bytes_and_no_sample_is_lost)
{
	struct json_object *json;

	record_x86();
	json = sh_json("lprof annotate work --format json");
	cr_assert_eq(json_int(json, "/functions/0/samples"), 6);
	assert_text(instruction(json, "mask"), "kmovd   %k0, %eax", ".byte   0xc5,0xfb,0x93,0xc0");
	cr_assert_eq(json_int(instruction(json, "mask"), "/samples"), 3);
	cr_assert_eq(json_int(instruction(json, "compare"), "/samples"), 2);
	cr_assert_eq(json_int(instruction(json, "second"), "/samples"), 1);
	cr_assert_str_eq(json_string(json, "/functions/1/symbol"), "work.cold");
}

Test(annotate, lock_time_is_on_the_call_that_took_the_lock)
{
	struct json_object *json;

	record_x86();
	json = sh_json("lprof annotate work --format json " LOCK_PARENT);
	cr_assert_eq(json_int(json, "/functions/0/samples"), 20);
	cr_assert_eq(json_int(instruction(json, "first"), "/locks/my_lock"), 10);
	cr_assert_eq(json_int(instruction(json, "second"), "/lock_samples"), 4);
	cr_assert_eq(json_int(instruction(json, "second"), "/samples"), 5);
	cr_assert_eq(json_int(instruction(json, "mask"), "/lock_samples"), 0);
	cr_assert_not(json_int(instruction(json, "first"), "/doubtful"));
	cr_assert_str_eq(json_string(instruction(json, "first"), "/target"), "my_lock");
}

Test(annotate, a_parent_whose_call_goes_elsewhere_is_flagged_here_and_in_the_report)
{
	struct json_object *json;

	record_x86();
	json = sh_json("lprof annotate outer --format json " LOCK_PARENT);
	cr_assert(json_int(instruction(json, "skip"), "/doubtful"));
	json = sh_json("lprof report --format json " LOCK_PARENT);
	cr_assert_eq(json_int(json, "/events/0/doubtful"), 5);
	cr_assert_eq(
		json_int(json_row(json_at(json, "/events/0/rows"), "symbol", "outer"), "/doubtful"),
		5);
}

Test(annotate, the_listing_has_shares_source_lines_and_marks)
{
	const char *listing;

	record_x86();
	listing = sh_ok("lprof annotate work " LOCK_PARENT " | tr -s ' '");
	assert_contains(listing, "work in lib.so: 20 samples");
	assert_contains(listing, "lib.s:9 first: call my_lock # the table's lock\n50.00% 50.00% ");
	assert_contains(listing, " <my_lock>\n");
	assert_lacks(listing, "\033");
	assert_lacks(sh_ok("lprof annotate work --no-source"), "lib.s:");

	listing = sh_ok("lprof annotate -n -M intel --asm-raw | tr -s ' '");
	assert_contains(listing, "my_lock in lib.so: 19 samples");
	assert_contains(listing,
			"> +0x0 spin atomic f0 0f b1 37 lock cmpxchg dword ptr [rdi], esi");
}

Test(annotate, source_is_found_in_a_tree_that_has_moved)
{
	record_x86();
	sh_ok("mkdir moved && sed 's/$/\\r/' lib.s >moved/lib.s && rm lib.s");
	assert_lacks(sh_ok("lprof annotate work"), "the table's lock");
	assert_contains(sh_ok("lprof annotate work --source-dir moved"), "the table's lock\n");
}

Test(annotate, a_crates_line_is_not_read_from_the_projects_file_of_that_name)
{
	g_autoptr(FakeRecording) fake = map_library(
		"gcc", ".file 1 \"/home/me/shop/src/lib.rs\"\n"
		       ".file 2 \"/home/me/.cargo/registry/src/index/rand-0.8.5/src/lib.rs\"\n"
		       ".text\n" FUNCTION("work", ".loc 1 1\nown: nop\n.loc 2 1\ncrate: ret\n"));
	struct json_object *json;

	sample_at(fake, 1, "own", NULL);
	fake_save(fake, "perf.data");
	json = sh_json("mkdir -p shop/src && echo 'mod cart;' >shop/src/lib.rs && "
		       "lprof annotate work --source-dir shop --format json");
	cr_assert_str_eq(json_string(instruction(json, "own"), "/source/text"), "mod cart;");
	cr_assert_null(json_at(instruction(json, "crate"), "/source/text"));
}

Test(annotate, a_cxx_name_is_taken_as_reports_nm_and_debuggers_print_it)
{
	g_autoptr(FakeRecording) fake =
		map_library("gcc", FUNCTION("_ZNK4CartclEPFviE", "nop\nhot: ret\n"));
	static const char *const names[] = { "_ZNK4CartclEPFviE", "Cart::operator()",
					     "Cart::operator()(void (*)(int)) const" };

	sample_at(fake, 1, "hot", NULL);
	fake_save(fake, "perf.data");
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		assert_contains(sh_ok("lprof annotate '%s'", names[i]), "Cart::operator() in lib");
}

Test(annotate, a_name_without_samples_gets_suggestions)
{
	record_x86();
	assert_contains(sh("lprof annotate LOCK").err, "did you mean my_lock?");
	assert_contains(sh("lprof annotate absent").err, "the most sampled are my_lock, work");
	assert_contains(sh("lprof annotate my_lock " LOCK_PARENT).err, "to its callers");
	cr_assert_eq(sh("lprof annotate absent").status, 1);
}
#endif
