#include <unistd.h>

#include "profiler/perfdata/source.h"
#include "tests/support/shell.h"

/* Without the kernel there is no kallsyms to read, which saves most of a short run's time. */
#define QUICK "lprof record -e cpu-clock:u "

TestSuite(live_record, .init = need_kernel_sampling, .timeout = 120);

static struct json_object *report(const char *options)
{
	return sh_json("lprof report --format json %s", options);
}

static void assert_has_symbol(const char *symbol)
{
	cr_assert(json_row(json_at(report(""), "/events/0/rows"), "symbol", symbol),
		  "no %s in:\n%s", symbol, sh_ok("lprof report 2>&1"));
}

static void assert_fails(int status, const char *options, const char *message)
{
	struct outcome outcome = sh("lprof record %s", options);

	cr_assert_eq(outcome.status, status, "%s: %s", options, outcome.err);
	assert_contains(outcome.err, message);
}

Test(record, wrong_usage_is_refused_by_name)
{
	assert_fails(2, "--depth 0 true", "--depth");
	assert_fails(2, "--depth 2 --call-graph fp,4 true", "one of them");
	assert_fails(2, "--call-graph lbr true", "fp or dwarf");
	assert_fails(2, "--call-graph dwarf,70000 true", "65528");
	assert_fails(2, "-g 2 true", "--depth N");
	assert_fails(2, "-g dwarf true", "--call-graph MODE");
	assert_fails(2, "-z 3 true", "-zLEVEL");
	assert_fails(2, "-F 99 -c 5 true", "one of them");
	assert_fails(2, "--all-user --all-kernel true", "one of them");
	assert_fails(2, "-m 3X true", "-m");
	assert_fails(2, "-e cycles, true", "-e");
	assert_fails(2, "-e cylces true", "lprof list");
	assert_fails(2, "--filter 'a == 1' true", "must follow");
	assert_fails(2, "-e cpu-clock --filter 'a == 1' true", "tracepoints");
	assert_fails(2, "--repeat 3 true", "-o DIR");
	assert_fails(2, "--repeat 3 -o runs", "--duration");
	assert_fails(2, "--work '(' true", "--work");
	assert_fails(2, "--work x", "command");
	cr_assert_str_empty(sh_ok("ls -A"));
}

static void append_rows(GString *text, struct json_object *event)
{
	static const char *const fields[] = { "/dso", "/symbol", "/samples", "/period",
					      "/lock_samples" };
	struct json_object *rows = json_at(event, "/rows");

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		g_string_append(text, json_string(event, "/name"));
		for (size_t j = 0; j < G_N_ELEMENTS(fields); j++)
			g_string_append_printf(
				text, "\t%s",
				json_string(json_object_array_get_idx(rows, i), fields[j]));
		g_string_append_c(text, '\n');
	}
}

/* Lock text is the class whose members the recording decides, and no later release. */
static void assert_fixture(const char *name)
{
	struct json_object *whole = sh_json("lprof report --lock-parent --locks text --format json "
					    "-i $ROOT/tests/fixtures/%s.data",
					    name);
	struct json_object *events = json_at(whole, "/events");
	g_autoptr(GString) text = g_string_new(NULL);

	cr_assert_str_eq(json_string(whole, "/complete"), "true");
	for (size_t i = 0; i < json_object_array_length(events); i++)
		append_rows(text, json_object_array_get_idx(events, i));
	cr_assert(g_file_set_contents("rows", text->str, -1, NULL));
	sh_ok("LC_ALL=C sort rows | diff - $ROOT/tests/fixtures/%s.tsv >&2", name);
}

/* Never make these files again: they stand for the recordings that users keep. */
Test(record, first_format_gives_the_same_report_for_ever)
{
	assert_fixture("format-v1");
	assert_fixture("format-v1-pipe");
	assert_fixture("format-v1-zstd");
	assert_fixture("format-v1-padded");
}

struct sizes {
	uint64_t samples, bytes;
	uint64_t long_chains; /* of more than 2 addresses */
	uint64_t bare_markers;
	struct closing closing;
};

static void add_sizes(struct sizes *sizes, const struct record *record)
{
	struct perf_event_header header;
	struct sample sample = { 0 };
	unsigned int addresses = 0;

	memcpy(&header, record->data, sizeof(header));
	g_assert(record->event);
	cr_assert(sample_parse(record, &sample));
	for (unsigned int i = 0; i < sample.nr_ips; i++)
		addresses += sample.ips[i] < PERF_CONTEXT_MAX;
	sizes->samples++;
	/* Less what arm64 spends on the link register. */
	sizes->bytes += header.size - 16 * (!!sample.user_regs.mask + !!sample.intr_regs.mask);
	sizes->long_chains += addresses > 2;
	sizes->bare_markers += sample.nr_ips && sample.ips[sample.nr_ips - 1] >= PERF_CONTEXT_MAX;
}

static struct sizes measure(const char *path)
{
	g_autoptr(Source) source = source_open(path, &(struct source_options){ 0 }, NULL);
	const struct record *records;
	struct sizes sizes = { 0 };

	cr_assert(source);
	for (ssize_t count; (count = source_read(source, &records, NULL)) > 0;) {
		for (ssize_t i = 0; i < count && record_is_sample(records); i++)
			add_sizes(&sizes, &records[i]);
	}
	cr_assert_eq(source_stats(source)->late_records, 0);
	sizes.closing = *source_header(source)->closing;
	return sizes;
}

Test(live_record, depth_2_is_small_and_keeps_the_parents)
{
	struct outcome outcome = sh("lprof record -g --depth 2 -- locks all -n 15000");
	struct json_object *event = json_at(report("--lock-parent --locks all"), "/events/0");
	struct sizes sizes = measure("perf.data");

	assert_contains(outcome.err, " in perf.data, 0 lost, ");
	cr_assert_str_eq(sh_ok("stat -c %%a perf.data"), "600\n");
	cr_assert_gt(json_int(event, "/lock_samples"), 0);
	cr_assert_leq(json_int(event, "/cut_off") * 100, json_int(event, "/lock_samples"));
	cr_assert_leq(sizes.long_chains, (uint64_t)json_int(event, "/lock_samples"));
	cr_assert_eq(sizes.bare_markers, 0);
	cr_assert_leq(sizes.bytes, 88 * sizes.samples);
}

Test(live_record, report_needs_neither_kallsyms_nor_the_binary)
{
	sh_ok("cp $(command -v crowd) program && lprof record --depth 2 ./program busy x 0.2");

	const char *before = sh_ok("lprof script");

	assert_contains(before, "busy_loop");
	sh_ok("rm program");
	cr_assert_str_eq(sh_ok("lprof script"), before);
	need_mount_namespace();
	cr_assert_str_eq(
		sh_ok("unshare -m sh -c 'mount --bind /dev/null /proc/kallsyms && lprof script'"),
		before);
}

Test(live_record, binary_keeps_its_names_when_deleted_or_overwritten_during_the_run)
{
	sh_ok("cp $(command -v crowd) program && " QUICK
	      "sh -c 'exec 3<program; rm program; exec /proc/self/fd/3 busy x 0.3'");
	assert_has_symbol("busy_loop");
	sh_ok("cp $(command -v crowd) program && " QUICK
	      "sh -c './program busy x 0.3; cat /bin/sh >program'");
	assert_has_symbol("busy_loop");
}

Test(live_record, program_in_other_namespaces_keeps_its_names)
{
	if (sh("unshare -mpf true").status)
		cr_skip_test("this user may not make namespaces");
	sh_ok("mkdir inner && " QUICK "unshare -mpf sh -c 'mount -t tmpfs none inner && "
	      "cp $(command -v crowd) inner && mount --bind inner /tmp && "
	      "/tmp/crowd busy x 0.2 && exec /tmp/crowd jit 0.5'");
	assert_has_symbol("busy_loop");
	assert_has_symbol("generated_loop");
}

Test(live_record, many_binaries_share_few_descriptors)
{
	sh_ok("for i in $(seq 30); do cp $(command -v crowd) p$i; done; ulimit -n $((40 + 4 * "
	      "$(nproc))); " QUICK
	      "sh -c 'for p in p*[0-9]; do ./$p busy x 0.01; done' && rm p*[0-9]");

	struct json_object *rows = json_at(report("--symbols busy_loop"), "/events/0/rows");

	cr_assert_eq(json_object_array_length(rows), 30);
	cr_assert_eq(measure("perf.data").closing.files_gone, 0);
}

Test(live_record, perf_reads_every_form)
{
	static const char *const forms[] = { "--depth 2", "-g -z -e cpu-clock,faults",
					     "--call-graph dwarf --depth 2", "-a --all-cgroups" };

	need_program("perf");
	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
		sh_ok("lprof record -F 999 %s -- crowd busy x 0.1", forms[i]);
		cr_assert_eq(atoi(sh_ok("perf script -G -F tid | wc -l")),
			     json_int(report(""), "/samples"), "%s", forms[i]);
		cr_assert_str_empty(sh("perf report --stats").err, "%s", forms[i]);
		/* In a chroot, perf finds no user names in a recording of the whole system. */
		assert_contains(sh_ok("perf report --stdio -g none --comms x"),
				g_str_has_prefix(forms[i], "-a") ? "crowd" : "busy_loop");
	}
	sh_ok("perf script -F ip,sym,dso | grep -E ' [a-z_][a-z_0-9]* .*kallsyms'");
	sh_ok("perf inject -i perf.data -o injected.data");
	cr_assert_eq(json_int(report("-i injected.data"), "/samples"),
		     json_int(report(""), "/samples"));
	assert_contains(sh_ok(QUICK "-o - sh -c 'echo noise; crowd busy x 0.1' | perf script -i -"),
			"busy_loop");
}

Test(live_record, exit_status_is_the_commands)
{
	cr_assert_eq(sh(QUICK "sh -c 'exit 7'").status, 7);
	cr_assert_eq(sh(QUICK "sh -c 'kill -KILL $$'").status, 137);
	cr_assert_str_empty(sh(QUICK "-q true").err);
	cr_assert_str_eq(sh_ok("ls -A"), "perf.data\nperf.data.old\n");
}

Test(live_record, default_level_yields_to_the_events_own)
{
	sh_ok("lprof record --all-kernel -e cpu-clock,task-clock:u locks dup -d 0.3");

	struct json_object *events = json_at(report("--sort dso"), "/events");
	struct json_object *kernel = json_row(events, "name", "cpu-clock:k");
	struct json_object *user = json_row(events, "name", "task-clock:u");

	cr_assert(kernel && user, "%s", json_object_to_json_string(events));
	cr_assert_str_eq(json_string(kernel, "/rows/0/dso"), "[kernel.kallsyms]");
	cr_assert_null(json_row(json_at(kernel, "/rows"), "dso", "libc.so.6"));
	cr_assert_null(json_row(json_at(user, "/rows"), "dso", "[kernel.kallsyms]"));
}

Test(live_record, recording_without_samples_says_what_to_do)
{
	assert_contains(sh("lprof record -e cpu-clock:u -c 100000000000 true").err, "never fired");
}

Test(live_record, failure_to_start_leaves_the_old_recording)
{
	sh_ok("echo precious >perf.data; echo '#!/no/such/shell' >bad; chmod +x bad");
	assert_fails(1, "-e cpu-clock:u no-such-program", "no-such-program");
	assert_fails(1, "-e cpu-clock:u ./bad", "bad");
	assert_fails(1, "-p 4194304 touch ran", "no process");
	assert_fails(1, "-o no/folder/perf.data touch ran", "no/folder");
	cr_assert_str_eq(sh_ok("ls -A; cat perf.data"), "bad\nperf.data\nprecious\n");
}

Test(live_record, signals_finish_the_file)
{
	cr_assert_eq(sh(QUICK "sleep 60 & await_sampling; kill -TERM $!; wait $!").status, 143);
	cr_assert_str_eq(json_string(report(""), "/complete"), "true");
	sh_ok("rm perf.data; set -m; " QUICK "& await_sampling; kill -INT $!; wait $!");
	cr_assert_str_eq(json_string(report(""), "/complete"), "true");
}

Test(live_record, signal_ends_the_wait_for_the_reader_of_a_fifo)
{
	cr_assert_eq(sh("mkfifo fifo; timeout -k 20 0.3 " QUICK "-o fifo true").status, 124);
	assert_contains(sh_ok(QUICK "-o fifo crowd busy x 0.1 & lprof report -i fifo && wait $!"),
			"busy_loop");
}

Test(live_record, killed_recorder_leaves_samples_with_kernel_names)
{
	sh_ok("lprof record --depth 2 sh -c 'echo $$ >pid; locks dup -n 50000; exec sleep 100' & "
	      "await sh -c 'lprof report 2>&1 | grep -q kernel.kallsyms'; kill -KILL $! $(<pid)");

	struct json_object *killed = report("");

	cr_assert_str_eq(json_string(killed, "/complete"), "false");
	assert_contains(sh_ok("lprof report"), "stored in the recording");
	cr_assert(json_row(json_at(killed, "/events/0/rows"), "dso", "[kernel.kallsyms]"));
	need_program("perf");
	cr_assert_eq(atoi(sh_ok("perf script -G -F tid | wc -l")), json_int(killed, "/samples"));
}

Test(live_record, full_disk_stops_the_recording_but_not_the_command)
{
	struct outcome outcome =
		sh("ulimit -f 14; " QUICK "-F 1000 sh -c 'crowd busy x 0.4; touch done'");

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "perf.data");
	cr_assert(!access("done", F_OK));
	cr_assert_gt(json_int(report(""), "/samples"), 0);
	cr_assert_str_eq(json_string(report(""), "/complete"), "false");
}

Test(live_record, full_disk_is_told_at_once_and_its_run_is_set_aside)
{
	cr_assert_eq(sh("ulimit -f 14; " QUICK "--repeat 2 -o runs timeout 60 sh -c "
			"'until grep -q large err; do crowd busy x 0.05; done; touch told' 2>err")
			     .status,
		     1);
	cr_assert_str_eq(sh_ok("ls told runs/*"), "runs/run-001.data.old\ntold\n");
}

Test(live_record, wait_for_a_command_that_ignores_the_signal_is_explained)
{
	sh_ok("trap '' TERM; " QUICK "--duration 0.05 sh -c 'for i in $(seq 600); do "
	      "grep -q waiting err && exit; sleep 0.05; done; exit 1' 2>err");
}

Test(live_record, losses_are_counted_with_the_ring_to_try)
{
	struct outcome outcome =
		sh(QUICK "-m 1 sh -c 'kill -STOP $PPID; crowd busy x 0.3; kill -CONT $PPID'");

	assert_contains(outcome.err, "lost (try -m 64)");
	cr_assert_gt(json_int(report(""), "/lost"), 0);
}

Test(live_record, ring_that_never_fills_loses_nothing)
{
	assert_contains(sh(QUICK "-F 20000 -m 4M locks pipe -n 20000").err, " 0 lost");
}

Test(live_record, losses_at_the_very_end_are_counted)
{
	/* No later record brings a LOST with it: the command has exited when lprof wakes. */
	sh_ok(QUICK "-m 1 sh -c 'kill -STOP $PPID; crowd busy x 0.1; echo $$ >pid' & "
		    "await test -s pid; await has_exited $(<pid); kill -CONT $!; wait $!");
	cr_assert_gt(json_int(report(""), "/lost"), 0);
}

Test(live_record, delay_and_duration_bound_the_samples)
{
	sh_ok(QUICK "--delay 500 --duration 0.3 sh -c 'crowd busy early 0.02; "
		    "exec crowd busy late 100'");

	struct json_object *rows = json_at(report("--sort comm"), "/events/0/rows");

	cr_assert(json_row(rows, "comm", "late"));
	cr_assert_null(json_row(rows, "comm", "early"));
	assert_has_symbol("busy_loop");
	cr_assert_geq(measure("perf.data").closing.duration_ns, 300000000);
}

Test(live_record, repeat_adds_runs_to_a_folder_with_their_work)
{
	const char *out = sh_ok(QUICK "--repeat 2 -o runs --work '([0-9,]+) ops' -- "
				      "printf 'start\\n1,000 ops\\r\\n24 ops'");

	cr_assert_str_eq(out, "start\n1,000 ops\r\n24 opsstart\n1,000 ops\r\n24 ops");
	cr_assert_eq(measure("runs/run-002.data").closing.work, 1024);
	assert_contains(sh(QUICK "--repeat 1 -o runs --work ops true").err, "found no count");
	cr_assert_eq(sh(QUICK "--repeat 5 -o runs false").status, 1);
	cr_assert_str_eq(sh_ok("ls runs"),
			 "run-001.data\nrun-002.data\nrun-003.data\nrun-004.data.old\n");
}

Test(live_record, small_stack_copy_reaches_the_callers_of_user_locks)
{
	sh_ok("cp $(command -v user_locks) program && "
	      "lprof record --call-graph dwarf --depth 2 ./program all 0.05");

	struct json_object *event = json_at(report("--lock-parent --locks user"), "/events/0");
	struct sizes sizes = measure("perf.data");

	cr_assert_leq(json_int(event, "/cut_off") * 100, json_int(event, "/lock_samples"));
	cr_assert_gt(
		json_int(json_row(json_at(event, "/rows"), "symbol", "take_spin"), "/lock_samples"),
		0);
	cr_assert_lt(sizes.bytes, sizes.samples * 8192 / 4);
	/* No sample is in this caller for long, but the C library's tables lead to it. */
	sh_ok("rm program");
	assert_contains(sh_ok("lprof report --lock-parent --locks user --only-locks"),
			"take_futex");
}

Test(live_record, without_privilege_user_space_is_recorded_with_advice)
{
	need_program("setpriv");
	if (geteuid() || strcmp(sh_ok("cat /proc/sys/kernel/perf_event_paranoid"), "2\n") != 0)
		cr_skip_test("it takes root, and kernel.perf_event_paranoid at 2");
	sh_ok("chmod 777 . && cp $(command -v lprof crowd) . && printf '%%s\\n' "
	      "'exec setpriv --reuid 65534 --regid 65534 --clear-groups ./lprof record \"$@\"' "
	      ">nobody");

	struct outcome outcome = sh("sh nobody -g --depth 2 ./crowd busy x 0.1");

	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	assert_contains(outcome.err, "perf_event_paranoid is 2");
	assert_has_symbol("busy_loop");
	assert_contains(sh("sh nobody -a true").err, "perf_event_paranoid=0");
	assert_contains(sh("sh nobody -e cpu-clock:k true").err, "perf_event_paranoid=1");
	assert_contains(sh("sh nobody -p $PPID true").err, "its owner");
	assert_contains(sh("ulimit -l 64; sh nobody -m 64M true").err, "perf_event_mlock_kb");
}
