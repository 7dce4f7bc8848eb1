#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define KERNEL "\"$SHARED\"/kernels/6.12-amd64"
#define KERNEL_INPUT(file) "-i " KERNEL "/" file " --kallsyms " KERNEL "/kallsyms.xz"

static void save_locks(const char *path, const char *host)
{
	g_autoptr(FakeRecording) fake = fake_create();
	const struct event *timer = fake_event(fake, "cpu-clock");
	const struct event *other = fake_event(fake, "instructions");

	g_free(fake->header->hostname);
	fake->header->hostname = g_strdup(host);
	fake_comm(fake, FAKE_PID, FAKE_PID, "worker");
	fake_comm(fake, FAKE_PID, 101, "a;b\n\x1b");
	fake_sample(fake, other, "counted", .repeat = 7);
	fake_sample(fake, timer, "_raw_spin_lock alloc_fd do_dup", .repeat = 3);
	fake_sample(fake, timer, "alloc_fd+0x10 do_dup", .repeat = 2, .period = 10);
	fake_sample(fake, timer, "_raw_spin_lock", .tid = 101, .cpu = 1);
	fake_save(fake, path);
}

Test(export, folded_stacks_run_from_the_thread_to_the_leaf)
{
	save_locks("perf.data", "one");

	struct outcome outcome = sh("lprof export --format folded");

	cr_assert_str_eq(outcome.out, "a:b\\x0a\\x1b;_raw_spin_lock 1\n"
				      "worker;do_dup;alloc_fd 2\n"
				      "worker;do_dup;alloc_fd;_raw_spin_lock 3\n");
	assert_contains(outcome.err, "for instructions, give its name to -e");
}

Test(export, folded_stacks_honour_lock_parent_filters_and_several_inputs)
{
	save_locks("perf.data", "one");
	cr_assert_str_eq(sh_ok("lprof export --format folded --lock-parent"),
			 "a:b\\x0a\\x1b;[caller cut off] 1\nworker;do_dup;alloc_fd 5\n");
	cr_assert_str_eq(
		sh_ok("lprof export --format folded --lock-parent --cpu 0 --weight period"),
		"worker;do_dup;alloc_fd 750020\n");
	cr_assert_str_eq(sh_ok("cat perf.data | lprof export --format folded -e instructions -i - "
			       "-i perf.data"),
			 "worker;counted 14\n");
}

Test(export, only_locks_leaves_out_the_callers_own_time)
{
	save_locks("perf.data", "one");
	cr_assert_str_eq(sh_ok("lprof export --format folded --only-locks --cpu 0"),
			 "worker;do_dup;alloc_fd 3\n");
	assert_contains(sh("lprof export --format pprof --only-locks -e instructions").err,
			"in lock code");
	cr_assert_eq(sh("lprof export --format html --only-locks").status, 2);
}

Test(export, lost_samples_and_missing_callers_are_not_passed_over)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = "_raw_spin_lock", .repeat = 4);
	fake_lost(fake, 17);
	fake_save(fake, "perf.data");

	const char *warnings = sh("lprof export --format pprof --lock-parent -o out").err;

	assert_contains(warnings, "17 samples were lost");
	assert_contains(warnings, "4 lock samples have no caller");
	assert_lacks(sh("lprof export --format folded").err, "no caller");
}

Test(export, a_failure_says_why_and_destroys_nothing)
{
	static const struct {
		const char *arguments, *message;
		int status;
	} cases[] = {
		{ "-o kept", "choose a --format", 2 },
		{ "--format ctf", "name it with -o", 2 },
		{ "--format folded -o ./perf.data", "the recording itself", 2 },
		{ "--format html -o other.data", "read it with -i", 2 },
		{ "--format html -o new/", "names a directory", 1 },
		{ "--format pprof -o kept -i kept.txt", "not a perf.data file", 1 },
		{ "--format folded -o kept -e cycles", "cpu-clock, instructions", 1 },
		{ "--format pprof -o kept --comms nobody", "no sample passes", 1 },
		{ "--format html -o kept --comms nobody", "no sample passes", 1 },
		{ "--format ctf -o new --comms nobody", "no sample passes", 1 },
		{ "--format ctf -o kept", "exists", 1 },
		{ "--format ctf -o folder", "exists", 1 },
		{ "--format folded -o /dev/full", "No space left", 1 },
		{ "--format folded -o missing/out", "cannot write", 1 },
	};

	save_locks("perf.data", "one");
	sh_ok("cp perf.data other.data; mkdir folder; echo precious | tee kept kept.txt "
	      "folder/metadata");

	const char *before = sh_ok("ls -A; cksum kept *.data folder/*");

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome = sh("lprof export %s", cases[i].arguments);

		cr_assert_eq(outcome.status, cases[i].status, "%s", cases[i].arguments);
		assert_contains(outcome.err, cases[i].message);
	}
	cr_assert_str_eq(sh_ok("ls -A; cksum kept *.data folder/*"), before);
}

Test(export, a_private_output_stays_private_and_a_log_keeps_its_lines)
{
	save_locks("perf.data", "one");
	sh_ok("umask 022; echo first | tee log >private; chmod 600 private; "
	      "lprof export --format folded -o private && lprof export --format folded -o "
	      "/dev/stdout >>log");
	cr_assert_str_eq(sh_ok("stat -c %%a private"), "600\n");
	cr_assert_str_eq(sh_ok("cat log"), sh_ok("echo first; cat private"));
}

Test(export, pprof_labels_tell_hosts_and_threads_apart)
{
	need_program("go");
	save_locks("a.data", "one");
	save_locks("b.data", "two");
	sh_ok("lprof export --format pprof -i a.data -i b.data -o out.pb.gz");

	const char *top = "go tool pprof -top -sample_index=samples -nodefraction=0";

	assert_contains(sh_ok("%s out.pb.gz", top), "for 12, 100% of 12 total");
	assert_contains(sh_ok("%s -tagfocus host=two out.pb.gz", top), "for 6, 50.00%");
	assert_contains(sh_ok("%s -tagfocus comm=worker out.pb.gz", top), "for 10, 83.33%");
	assert_contains(sh_ok("go tool pprof -tags out.pb.gz"), "6.1.0-test");
}

Test(export, pprof_labels_cgroups_and_the_kernel_build)
{
	need_program("go");

	g_autoptr(FakeRecording) fake = fake_create();

	fake->header->identity->kernel_build_id = (struct build_id){ 2, { 0xab, 0xcd } };
	fake_event_attr(fake, "cycles",
			(struct perf_event_attr){ .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
								 PERF_SAMPLE_CGROUP });
	fake_sideband(fake, (struct sideband){ PERF_RECORD_CGROUP, .cgroup = { 7, "/jobs" } });
	fake_sample(fake, .cgroup = 7);
	fake_save(fake, "perf.data");

	const char *raw =
		sh_ok("lprof export --format pprof >out.pb.gz && go tool pprof -raw out.pb.gz");

	assert_contains(raw, "cgroup:[/jobs]");
	assert_contains(raw, "kernel_build_id:[abcd]");
}

Test(export, pprof_has_the_totals_of_the_report)
{
	need_shared();
	need_program("go");
	sh_ok("lprof export --format pprof --lock-parent -o out.pb.gz " KERNEL_INPUT(
		"full.perf.data"));

	struct json_object *rows = json_at(
		sh_json("lprof report --lock-parent --sort symbol --format json " KERNEL_INPUT(
			"full.perf.data")),
		"/events/0/rows");
	const char *top = sh_ok("go tool pprof -top -nodefraction=0 -unit=ns out.pb.gz | "
				"sed -E 's/^ *([0-9]+)ns.*%%  /\\1 /'");

	cr_assert_gt(json_object_array_length(rows), 100);
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		struct json_object *row = json_object_array_get_idx(rows, i);
		g_autofree char *line = g_strdup_printf("\n%s %s\n", json_string(row, "/period"),
							json_string(row, "/symbol"));

		assert_contains(top, line);
	}
}

Test(export, babeltrace_reads_back_every_value)
{
	need_program("babeltrace2");

	g_autoptr(FakeRecording) fake = fake_create();
	const struct event *timer = fake_event(fake, "cpu-clock \"odd\\");
	const struct event *probe = fake_tracepoint(fake, "test:probe",
						    "void * at; short event; char comm[4]; u32 "
						    "args[2]; __data_loc char[] path; int perf_ip");

	fake_comm(fake, FAKE_PID, 101, "worker");
	fake_sample(fake, timer, "0x10 0x20", .tid = 101, .cpu = 3, .time = 2000000001);
	fake_sample(fake, probe, "probed",
		    "at=0xff event=-2 comm=full args=0x200000001 path=/etc perf_ip=4", .tid = 101,
		    .time = 3000000002);
	fake_save(fake, "perf.data");
	sh_ok("lprof export --format ctf -o trace --cpu 0 && lprof export --format ctf -o trace/");

	cr_assert_str_eq(sh_ok("ls trace"), "metadata\nperf_stream_0\nperf_stream_3\n");
	cr_assert_str_eq(
		sh_ok("babeltrace2 --clock-seconds --no-delta trace"),
		"[2.000000001] cpu-clock \"odd\\: { cpu_id = 3 }, { perf_ip = 0x10, perf_tid = "
		"101, "
		"perf_pid = 100, perf_id = 1000, perf_period = 250000, perf_callchain_size = 3, "
		"perf_callchain = [ [0] = 0xFFFFFFFFFFFFFE00, [1] = 0x10, [2] = 0x20 ], "
		"lprof_comm = \"worker\", lprof_symbol = \"[unknown]\" }\n"
		"[3.000000002] test:probe: { cpu_id = 0 }, { perf_ip = 0xFFFFFFFF81001040, "
		"perf_tid = 101, perf_pid = 100, perf_id = 1001, perf_period = 1, "
		"perf_callchain_size = 2, perf_callchain = [ [0] = 0xFFFFFFFFFFFFFF80, "
		"[1] = 0xFFFFFFFF81001040 ], common_type = 301, common_flags = 0, "
		"common_preempt_count = 0, common_pid = 101, at = 0xFF, event = -2, comm = "
		"\"full\", "
		"args = [ [0] = 1, [1] = 2 ], path = \"/etc\", perf_ip_dupl_1 = 4, "
		"lprof_comm = \"worker\", lprof_symbol = \"probed\" }\n");
}

Test(export, ctf_marks_losses_and_keeps_late_samples)
{
	need_program("babeltrace2");

	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .repeat = 2000);
	fake_lost(fake, 17);
	fake_sample(fake, .repeat = 5);
	fake_round(fake);
	fake_round(fake);
	fake_sample(fake, .time = 5);
	fake_save(fake, "perf.data");
	assert_contains(sh("lprof export --format ctf -o trace").err, "out of order");

	struct outcome outcome = sh("babeltrace2 trace | wc -l");

	cr_assert_str_eq(outcome.out, "2006\n");
	assert_contains(outcome.err, "discarded 17 events");
}

Test(export, ctf_shows_a_loss_after_the_last_sample)
{
	need_program("babeltrace2");

	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .repeat = 5);
	fake_lost(fake, 23);
	fake_save(fake, "perf.data");
	sh_ok("lprof export --format ctf -o trace");
	assert_contains(sh("babeltrace2 trace").err, "discarded 23 events");
}

Test(export, ctf_agrees_with_perf_on_real_tracepoints)
{
	need_shared();
	need_program("babeltrace2");
	need_program("perf");
	sh_ok("lprof export --format ctf -o trace " KERNEL_INPUT("contention.perf.data"));

	const char *ours = sh_ok("babeltrace2 --clock-seconds --no-delta trace | tr -d '[],' | "
				 "awk '{ for (i = 1; i < NF; i++) v[$i] = $(i + 2); "
				 "print v[\"perf_tid\"], v[\"cpu_id\"], $1 \":\", $2, "
				 "tolower(v[\"lock_addr\"]) }' | sort");
	const char *perfs = sh_ok("perf script --force -i " KERNEL "/contention.perf.data --ns "
				  "-F tid,cpu,time,event,trace | tr -d '[]' | "
				  "awk '{ print $1, $2 + 0, $3, $4, $5 }' | sort");

	cr_assert_gt(strlen(perfs), 100000);
	cr_assert(!strcmp(ours, perfs), "%.200s\nagainst\n%.200s", ours, perfs);
}
