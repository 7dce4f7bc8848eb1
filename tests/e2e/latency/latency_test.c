/* Matching, on recordings that are built for each case. */
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define US 1000ull

#define SPIN "lock_addr=0x1000 flags=1"
#define MUTEX "lock_addr=0x1000 flags=32"
#define MUTEX_SPIN "lock_addr=0x1000 flags=33"
#define LOCK "lock_addr=0x1000"
#define SLOW "native_queued_spin_lock_slowpath _raw_spin_lock "

static struct fake_recording *fake;
static const struct event *begin, *middle, *end;

static void create(void)
{
	fake = fake_create();
	fake->time = 0;
}

static void destroy(void)
{
	fake_destroy(fake);
}

TestSuite(latency, .init = create, .fini = destroy);

#define at(us, kind, ...) fake_sample(fake, .time = (us)*US, .event = kind, .fields = __VA_ARGS__)

static void lock_events(void)
{
	begin = fake_tracepoint(fake, "lock:contention_begin",
				"void * lock_addr; unsigned int flags");
	end = fake_tracepoint(fake, "lock:contention_end", "void * lock_addr; int ret");
}

static void syscall_events(void)
{
	begin = fake_tracepoint(fake, "raw_syscalls:sys_enter", "long id; unsigned long args[6]");
	end = fake_tracepoint(fake, "raw_syscalls:sys_exit", "long id; long ret");
}

static void job_events(void)
{
	begin = fake_tracepoint(fake, "job:queued", "int job; int size; char name[16]");
	end = fake_tracepoint(fake, "job:done", "u64 id; int error");
}

static struct json_object *match(const char *options)
{
	fake_save(fake, "perf.data");
	return sh_json("lprof latency --format json -i perf.data %s", options);
}

static void assert_counts(struct json_object *result, int pairs, int starts, int ends)
{
	cr_assert(json_int(result, "/pairs") == pairs &&
			  json_int(result, "/unmatched_starts") == starts &&
			  json_int(result, "/unmatched_ends") == ends,
		  "expected %d, %d and %d in %s", pairs, starts, ends,
		  json_object_to_json_string(result));
}

static struct json_object *assert_row(struct json_object *result, const char *key, int count,
				      int64_t total_us)
{
	struct json_object *row = json_row(json_at(result, "/rows"), "key", key);

	cr_assert(row && json_int(row, "/count") == count &&
			  json_int(row, "/total_ns") == total_us * 1000,
		  "wrong row '%s' in %s", key, json_object_to_json_string(result));
	return row;
}

Test(latency, planted_delays_come_back_and_the_range_shows_the_longest)
{
	syscall_events();
	fake_comm(fake, FAKE_PID, FAKE_PID, "sleeper");
	for (int i = 1; i <= 201; i++) {
		/* Past 2^53 ns, where a double would round the range. */
		uint64_t start = (1ull << 60) + i * 50000 * US + 1;

		fake_sample(fake, .time = start, .event = begin, .fields = "id=230", .cpu = 3,
			    .stack = "trace_enter do_syscall_64");
		fake_sample(fake, .time = start + (i == 77 ? 30000 : 1000) * US, .event = end,
			    .fields = "id=230");
	}

	struct json_object *result = match("--rule syscall");
	struct json_object *row = assert_row(result, "clock_nanosleep", 201, 230000);

	assert_counts(result, 201, 0, 0);
	cr_assert_eq(json_int(result, "/schema"), 1);
	cr_assert_eq(json_int(row, "/min_ns"), 1000 * US);
	cr_assert_eq(json_int(row, "/p50_ns"), 1000 * US);
	cr_assert_eq(json_int(row, "/p99_ns"), 1000 * US);
	cr_assert_eq(json_int(row, "/max_ns"), 30000 * US);
	cr_assert_eq(json_int(result, "/histogram/0/count"), 200);
	cr_assert_eq(json_int(result, "/histogram/5/count"), 1);
	cr_assert_eq(json_int(result, "/worst/0/duration_ns"), 30000 * US);
	cr_assert_eq(json_int(result, "/worst/0/cpu"), 3);
	cr_assert_str_eq(json_string(result, "/worst/0/comm"), "sleeper");
	cr_assert_str_eq(json_string(result, "/worst/0/stack/1"), "do_syscall_64");
	cr_assert_str_eq(
		sh_ok("%s | grep -o 'sys_e[a-z]*'", json_string(result, "/worst/0/commands/0")),
		"sys_enter\nsys_exit\n");
	assert_contains(sh_ok("lprof latency --rule syscall"),
			json_string(result, "/worst/0/commands/0"));
}

Test(latency, a_mutex_that_begins_again_keeps_its_first_time)
{
	lock_events();
	at(10, begin, MUTEX_SPIN, .stack = "__mutex_lock mutex_lock pipe_write");
	at(12, begin, MUTEX, .stack = "__mutex_lock mutex_lock pipe_write");
	at(30, begin, MUTEX_SPIN, .stack = "__mutex_lock mutex_lock pipe_write", .cpu = 1);
	at(35, end, LOCK, .cpu = 1);
	assert_counts(match("--rule lock"), 1, 0, 0);
	assert_row(match("--rule lock"), "pipe_write", 1, 25);
	assert_row(match("--rule lock --by type,address"), "mutex 0x1000", 1, 25);
}

Test(latency, a_spin_whose_end_was_dropped_does_not_grow_into_an_outlier)
{
	lock_events();
	at(10, begin, SPIN, .stack = SLOW "alloc_fd");
	at(900, begin, SPIN, .stack = SLOW "alloc_fd");
	at(902, end, LOCK);
	at(950, end, LOCK);
	assert_counts(match("--rule lock"), 1, 1, 1);
	assert_row(match("--rule lock"), "alloc_fd", 1, 2);
}

Test(latency, nested_waits_pair_on_their_own_even_at_one_address)
{
	lock_events();
	at(10, begin, LOCK " flags=8", .stack = "rt_spin_lock outer");
	at(11, begin, SPIN, .stack = SLOW "inner");
	at(12, begin, SPIN " common_flags=8", .stack = SLOW "handler");
	at(13, end, LOCK " common_flags=8");
	at(15, end, LOCK);
	at(40, end, LOCK);

	struct json_object *result = match("--rule lock");

	assert_counts(result, 3, 0, 0);
	assert_row(result, "handler", 1, 1);
	assert_row(result, "inner", 1, 4);
	assert_row(result, "outer", 1, 30);
}

Test(latency, idle_tasks_are_told_apart_by_cpu)
{
	lock_events();
	at(10, begin, SPIN, .idle = true, .cpu = 0, .stack = SLOW "first");
	at(11, begin, SPIN, .idle = true, .cpu = 1, .stack = SLOW "second");
	at(13, end, LOCK, .idle = true, .cpu = 0);
	at(18, end, LOCK, .idle = true, .cpu = 1);
	assert_row(match("--rule lock"), "first", 1, 3);
	assert_row(match("--rule lock"), "second", 1, 7);
}

Test(latency, the_caller_is_the_lock_parent_for_the_chosen_classes)
{
	lock_events();
	at(10, begin, SPIN, .stack = "__traceiter_contention_begin " SLOW "lockref_get dget");
	at(11, end, LOCK);
	at(20, begin, SPIN, .stack = SLOW);
	at(22, end, LOCK);
	assert_row(match("--rule lock"), "lockref_get", 1, 1);
	assert_row(match("--rule lock"), "[caller cut off]", 1, 2);
	assert_contains(json_string(match("--rule lock"), "/notes/1"), "with -g");
	assert_row(match("--rule lock --locks all"), "dget", 1, 1);
	assert_counts(match("--rule lock --symbols lockref_get"), 1, 0, 0);
}

Test(latency, no_pair_spans_lost_events)
{
	syscall_events();
	at(10, begin, "id=0");
	at(50, end, "id=0");
	at(60, begin, "id=0");
	fake_lost(fake, 7);
	at(900, end, "id=0");

	struct json_object *result = match("--rule syscall");

	assert_counts(result, 1, 1, 1);
	assert_row(result, "read", 1, 40);
	cr_assert_eq(json_int(result, "/lost"), 7);
	cr_assert_eq(json_int(result, "/spanned_loss"), 1);
}

Test(latency, a_pair_that_ended_before_the_loss_was_reported_is_taken_back)
{
	syscall_events();
	at(10, begin, "id=0", .cpu = 1);
	at(20, begin, "id=1", .cpu = 0, .pid = 7);
	at(40, end, "id=1", .cpu = 0, .pid = 7);
	/* The ring of CPU 0 is full now, and the first task may have made many calls there. */
	at(900, end, "id=0", .cpu = 1);
	fake_sideband(fake, (struct sideband){ PERF_RECORD_LOST, .cpu = 0, .lost = { 50 } });
	at(950, begin, "id=1", .cpu = 0, .pid = 7);
	at(951, end, "id=1", .cpu = 0, .pid = 7);
	assert_counts(match("--rule syscall"), 2, 1, 1);
	assert_row(match("--rule syscall"), "write", 2, 21);
}

Test(latency, irregular_system_calls_pair_by_thread)
{
	syscall_events();
	at(10, begin, "id=15");
	at(11, end, "id=-1");
	at(20, begin, "id=34");
	at(21, begin, "id=59", .tid = 101);
	at(25, end, "id=34 ret=-514");
	at(30, end, "id=59"); /* under the leader's id */
	at(40, begin, "id=231");
	at(900, end, "id=56"); /* a new task that got the same id */

	struct json_object *result = match("--rule syscall");

	assert_counts(result, 3, 1, 1);
	assert_row(result, "rt_sigreturn", 1, 1);
	assert_row(result, "execve", 1, 9);
	assert_row(match("--rule syscall --by syscall,ret"), "pause -514", 1, 5);
}

static void set_arch(const char *arch)
{
	g_free(fake->header->arch);
	fake->header->arch = g_strdup(arch);
}

Test(latency, system_calls_are_named_for_the_recorded_architecture)
{
	syscall_events();
	at(10, begin, "id=63");
	at(11, end, "id=63");
	at(20, begin, "id=9999");
	at(22, end, "id=9999");
	set_arch("x86_64");
	assert_row(match("--rule syscall"), "uname", 1, 1);
	assert_row(match("--rule syscall"), "9999", 1, 2);
	set_arch("aarch64");
	assert_row(match("--rule syscall"), "read", 1, 1);
	set_arch("i686");
	assert_row(match("--rule syscall"), "dup2", 1, 1);
	set_arch("vax");
	assert_row(match("--rule syscall"), "63", 1, 1);
}

Test(latency, a_block_request_has_a_latency_for_each_stage_that_it_went_through)
{
	const char *fields = "u32 dev; u64 sector; unsigned int nr_sector; char rwbs[8]";

	begin = fake_tracepoint(fake, "block:block_rq_insert", fields);
	middle = fake_tracepoint(fake, "block:block_rq_issue", fields);
	end = fake_tracepoint(fake, "block:block_rq_complete", fields);
	at(10, begin, "dev=0x800001 sector=8 nr_sector=8 rwbs=R");
	at(13, middle, "dev=0x800001 sector=8 nr_sector=8 rwbs=R", .pid = 5);
	at(14, middle, "dev=0x800001 sector=64 nr_sector=8 rwbs=R");
	at(15, middle, "dev=0x800001 sector=0 nr_sector=0 rwbs=FF");
	at(33, end, "dev=0x800001 sector=8 nr_sector=8 rwbs=R", .idle = true);
	at(44, end, "dev=0x800001 sector=64 nr_sector=8 rwbs=R", .idle = true);
	at(65, end, "dev=0x800001 sector=-1 nr_sector=0 rwbs=FF", .idle = true);

	struct json_object *result = match("--rule block");
	struct json_object *reads = assert_row(result, "8:1 R", 2, 53);

	assert_counts(result, 3, 0, 0);
	cr_assert_str_eq(json_string(reads, "/stages/0/name"), "block_rq_insert -> block_rq_issue");
	cr_assert_eq(json_int(reads, "/stages/0/total_ns"), 3 * US);
	cr_assert_eq(json_int(reads, "/stages/1/total_ns"), 50 * US);
	cr_assert_eq(json_int(result, "/stages/1/count"), 3);
	assert_row(result, "8:1 FF", 1, 50);
}

Test(latency, a_wakeup_belongs_to_the_woken_task_and_ends_when_it_runs)
{
	begin = fake_tracepoint(fake, "sched:sched_waking", "char comm[16]; int pid");
	middle = fake_tracepoint(fake, "sched:sched_wakeup", "char comm[16]; int pid");
	end = fake_tracepoint(fake, "sched:sched_switch", "int prev_pid; int next_pid");
	fake_comm(fake, 7, 8, "woken");
	at(10, begin, "comm=woken pid=8");
	at(12, middle, "comm=woken pid=8");
	at(15, end, "prev_pid=100 next_pid=8");
	at(20, begin, "comm=woken pid=8"); /* while it runs */
	at(30, end, "prev_pid=8 next_pid=0", .pid = 7, .tid = 8);
	at(900, end, "prev_pid=0 next_pid=8", .idle = true);
	assert_counts(match("--rule wakeup"), 1, 1, 1);
	assert_row(match("--rule wakeup --pid 7"), "woken", 1, 5);
	cr_assert_eq(json_int(match("--rule wakeup"), "/worst/0/tid"), 8);
	cr_assert_eq(json_int(match("--rule wakeup --tid 100"), "/pairs"), 0);
}

Test(latency, a_switch_without_a_wakeup_is_an_unmatched_end_of_the_task_that_comes_in)
{
	fake_tracepoint(fake, "sched:sched_waking", "char comm[16]; int pid");
	end = fake_tracepoint(fake, "sched:sched_switch",
			      "int prev_pid; char next_comm[16]; int next_pid");
	fake_comm(fake, 7, 8, "back");
	at(10, end, "prev_pid=100 next_comm=back next_pid=8");
	assert_counts(match("--rule wakeup --tid 100"), 0, 0, 0);
	assert_counts(match("--rule wakeup --tid 8"), 0, 0, 1);
	assert_counts(match("--rule wakeup --pid 7"), 0, 0, 1);
	assert_counts(match("--rule wakeup --comms back"), 0, 0, 1);
}

Test(latency, interrupts_pair_by_cpu_and_have_names)
{
	const struct event *soft = fake_tracepoint(fake, "irq:softirq_entry", "unsigned int vec");
	const struct event *done = fake_tracepoint(fake, "irq:softirq_exit", "unsigned int vec");

	begin = fake_tracepoint(fake, "irq:irq_handler_entry", "int irq; __data_loc char[] name");
	end = fake_tracepoint(fake, "irq:irq_handler_exit", "int irq; int ret");
	at(10, soft, "vec=3");
	at(11, begin, "irq=9 name=eth0");
	at(12, begin, "irq=9 name=eth0", .cpu = 1);
	at(13, end, "irq=9");
	at(17, end, "irq=9", .cpu = 1);
	at(30, done, "vec=3");
	assert_row(match("--rule irq"), "eth0", 2, 7);
	assert_row(match("--rule irq --cpu 1"), "eth0", 1, 5);
	assert_row(match("--rule SoftIRQ"), "NET_RX", 1, 20);
}

#define JOB_RULE "--start 'job:queued(job)' --end 'job:done(id)' "

static void three_jobs(void)
{
	job_events();
	at(10, begin, "job=1 size=-5 name=alpha");
	at(11, begin, "job=2 size=6 name=beta");
	at(12, begin, "job=3 size=100 name=alps");
	at(14, end, "id=3", .pid = 7);
	at(15, end, "id=2 error=-5", .pid = 7);
	at(18, end, "id=1", .pid = 7);
}

Test(latency, conditions_choose_waits)
{
	static const struct {
		const char *condition;
		int total_us;
	} cases[] = {
		{ "size < 0", 8 },
		{ "size >= -5 && size <= 6", 12 },
		{ "size > 6 || job == 0x2", 6 },
		{ "job & 2 && size != 6", 2 },
		{ "job == 1 || job == 2 && size == 100", 8 },
		{ "!(job == 1 || job == 2)", 2 },
		{ "name == alp", 0 },
		{ "name != \"beta\"", 10 },
		{ "name ~ alp*", 10 },
		{ "name !~ ?l*s", 12 },
		{ "name ~ \"[a-b]et*\"", 4 },
		{ "@pid == 100 && CPU == 0", 14 },
	};

	three_jobs();
	fake_save(fake, "perf.data");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct json_object *result =
			sh_json("lprof latency --format json " JOB_RULE "--filter '%s'",
				cases[i].condition);

		cr_assert_eq(json_int(result, "/total_ns"), cases[i].total_us * 1000, "%s",
			     cases[i].condition);
		cr_assert_eq(json_int(result, "/unmatched_ends"), 0);
	}
	assert_counts(
		match("--start 'job:queued(job) if size > 0' --end 'job:done(id) if error == 0'"),
		1, 1, 1);
}

Test(latency, patterns_match_names_that_are_not_utf8)
{
	three_jobs();
	fake_sample(fake, .event = header_event(fake->header, 0), .fields = "job=9 name=xa\xf0");
	fake_sample(fake, .event = header_event(fake->header, 1), .fields = "id=9");
	cr_assert_eq(json_int(match(JOB_RULE "--filter 'name ~ *a?'"), "/pairs"), 1);
}

Test(latency, filters_that_leave_nothing_say_so)
{
	three_jobs();
	assert_contains(json_string(match(JOB_RULE "--filter 'name == typo'"), "/notes/0"),
			"filters leave out every wait, 3 in all");
	assert_contains(sh_ok("lprof latency " JOB_RULE "--comms nobody"), "filters leave out");
	assert_contains(sh_ok("lprof latency " JOB_RULE "--time 1,2"), "within --time");
	assert_lacks(sh_ok("lprof latency " JOB_RULE "--filter 'job == 1'"), "filters leave out");
}

Test(latency, a_rule_file_means_the_same_however_it_was_saved)
{
	three_jobs();
	sh_ok("printf '[jobs]\\nstart = job:queued(job) if size > 0\\nend = job:done(id)\\n"
	      "by = name\\n' > clean");
	sh_ok("printf '\\xef\\xbb\\xbf# mine\\r\\n\\r\\n [ jobs ] \\r\\nBy=name\\r\\n\\r\\n"
	      "\\tEND = Job:Done (ID)\\r\\nStart=job:queued( job )IF size>0 ' > messy");
	assert_row(match("--rules clean"), "beta", 1, 4);
	cr_assert(json_object_equal(match("--rules clean"), match("--rules messy --rule JOBS")));
}

Test(latency, a_rule_that_does_not_fit_the_recording_says_why)
{
	static const char *const cases[][2] = {
		{ "--rule lock", "has no lock:contention_begin events" },
		{ JOB_RULE "--via job:run", "has no job:run events" },
		{ JOB_RULE "--by colour",
		  "--by: job:queued has no field 'colour'; use one of job," },
		{ "--start job:queued --end job:done --key job", "--key: job:done has no field" },
		{ JOB_RULE "--filter 'size == big'", "size is a number" },
		{ JOB_RULE "--filter 'name > 1'", "name is text" },
		{ JOB_RULE "--by 'size[0]'", "is not an array" },
		{ "--start 'job:queued(name)' --end 'job:done(id)'",
		  "--end: this key never equals" },
	};

	three_jobs();
	fake_save(fake, "perf.data");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome = sh("lprof latency %s", cases[i][0]);

		cr_assert(outcome.status == 1 && !*outcome.out, "%s", cases[i][0]);
		assert_contains(outcome.err, cases[i][1]);
	}
}

Test(latency, a_recording_that_adds_nothing_is_refused)
{
	three_jobs();
	fake_save(fake, "jobs");
	destroy();
	create();
	syscall_events();
	at(10, begin, "id=0");
	fake_save(fake, "calls");

	struct outcome outcome = sh("lprof latency " JOB_RULE "-i jobs -i calls");

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "calls has none of the events");
}

Test(latency, a_cut_recording_of_perf_is_said_to_lack_its_formats)
{
	need_shared();

	struct outcome outcome =
		sh("head -c 200000 $SHARED/kernels/6.12-amd64/contention.perf.data >cut; "
		   "lprof latency --rule lock -i cut");

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "cut lacks the formats");
}

Test(latency, wrong_usage_exits_with_2)
{
	static const char *const cases[] = {
		"",
		"--rule nothing",
		"--start a:b",
		"--rule lock --start a:b --end a:c",
		"--rule lock --filter 'x ='",
		"--rule lock -i x -- true",
		"--rule lock --clock-offset 1 -i x",
		"--rule lock -o - -- true",
		"--rule syscall --aggregate -- true",
		"--aggregate --by comm -- true",
		"--aggregate --comms x -- touch ran",
		"--aggregate --time 1,2 -- touch ran",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		cr_assert_eq(sh("lprof latency %s", cases[i]).status, 2, "%s", cases[i]);
	sh_ok("test ! -e ran");
}

Test(latency, a_chain_spans_recordings_with_a_clock_offset_for_each)
{
	job_events();
	at(5000010, begin, "job=1");
	at(5000050, end, "id=1");
	fake_save(fake, "the host");
	destroy();
	create();
	middle = fake_tracepoint(fake, "job:run", "int number");
	at(25, middle, "number=1");
	fake_save(fake, "guest");

	struct json_object *result =
		sh_json("lprof latency --format json " JOB_RULE "--via 'job:run(number)' "
			"-i 'the host' --clock-offset -1s -i guest --clock-offset 4s");

	assert_counts(result, 1, 0, 0);
	cr_assert_eq(json_int(result, "/stages/0/total_ns"), 15 * US);
	cr_assert_eq(json_int(result, "/stages/1/total_ns"), 25 * US);
	assert_contains(sh_ok("%s", json_string(result, "/worst/0/commands/0")), "job:done");

	result = sh_json("lprof latency --format json --start 'job:queued(job)' "
			 "--end 'job:run(number)' -i 'the host' -i guest --clock-offset 5");
	assert_contains(sh_ok("%s", json_string(result, "/worst/0/commands/1")), "job:run");
	assert_contains(sh("lprof latency " JOB_RULE "-i guest --clock-offset -1").err,
			"before time 0");
}

Test(latency, recordings_that_hold_whole_waits_pair_across_only_on_request)
{
	three_jobs();
	fake_save(fake, "other");
	assert_row(match(JOB_RULE "-i other"), "all", 6, 28);
	assert_row(
		match("--start 'job:queued(job) if input == 1' --end 'job:done(id) if input == 2' "
		      "-i other --clock-offset 100us"),
		"all", 3, 314);
}

Test(latency, one_event_can_end_a_wait_and_start_the_next)
{
	three_jobs();
	assert_row(match("--start job:done --end job:done"), "all", 2, 4);
}

Test(latency, a_pipe_gives_the_result_of_a_file)
{
	three_jobs();
	fake->pipe = true;
	fake_save(fake, "stream");
	assert_row(sh_json("cat stream | lprof latency --format json -i - " JOB_RULE), "all", 3,
		   14);
}

Test(latency, names_stay_text_and_rows_follow_the_order)
{
	three_jobs();
	at(20, begin, "job=4 name=\033[2J");
	at(21, end, "id=4");
	cr_assert_str_eq(json_string(match(JOB_RULE "--by name"), "/rows/0/key"), "alpha");
	cr_assert_str_eq(json_string(match(JOB_RULE "--by name -s key -E 1"), "/rows/0/key"),
			 "\033[2J");
	assert_lacks(sh_ok("lprof latency " JOB_RULE "--by name"), "\033");
}

Test(latency, random_interleaved_waits_all_pair)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int64_t since[50] = { 0 }, total = 0, time = 0;
	int pairs = 0, open = 0;

	syscall_events();
	for (int i = 0; i < 20000; i++) {
		int thread = g_rand_int_range(random, 0, G_N_ELEMENTS(since));

		time += g_rand_int_range(random, 1, 4);
		at(time, since[thread] ? end : begin, "id=0", .tid = 100 + thread,
		   .cpu = g_rand_int_range(random, 0, 4));
		total += since[thread] ? time - since[thread] : 0;
		pairs += since[thread] != 0;
		open += since[thread] ? -1 : 1;
		since[thread] = since[thread] ? 0 : time;
	}

	struct json_object *result = match("--rule syscall");

	assert_counts(result, pairs, open, 0);
	assert_row(result, "read", pairs, total);
}

static struct json_object *lock_waits_of(const char *kernel)
{
	return sh_json("cd $SHARED/kernels/%s && lprof latency --rule lock --format json "
		       "-i contention.perf.data --kallsyms <(xz -dc kallsyms.xz)",
		       kernel);
}

Test(latency, no_lock_function_or_tracing_helper_is_a_caller_on_five_kernels)
{
	/* The pairs are as awk counts them in perf script's output. */
	static const struct {
		const char *kernel;
		int pairs;
	} kernels[] = { { "6.1-amd64", 4210 },
			{ "6.12-amd64", 5200 },
			{ "6.12-arm64", 1687 },
			{ "6.12-rt-amd64", 2252 },
			{ "6.12-rt-arm64", 832 } };
	const char *wrong = "^\\[|^_*trace|^perf_|raw_(spin|read|write)_(un|try)?lock|slowpath|"
			    "slowlock|mutex|rwsem|rwbase|^_*down_|^rt_(spin|read|write)_";

	need_shared();
	for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
		struct json_object *result = lock_waits_of(kernels[i].kernel);
		struct json_object *rows = json_at(result, "/rows");

		assert_counts(result, kernels[i].pairs, 0, 0);
		for (size_t j = 0; j < json_object_array_length(rows); j++) {
			const char *key = json_string(json_object_array_get_idx(rows, j), "/key");

			cr_assert_not(g_regex_match_simple(wrong, key, 0, 0), "%s: %s",
				      kernels[i].kernel, key);
		}
	}
}

Test(latency, the_pipe_tops_the_lock_waits_of_6_12)
{
	struct json_object *result = sh_json("lprof latency --rule lock --format json %s",
					     kernel_input("6.12-amd64", "contention"));

	assert_counts(result, 5200, 0, 0);
	cr_assert_str_eq(json_string(result, "/rows/0/key"), "pipe_read");
	cr_assert_str_eq(json_string(result, "/rows/1/key"), "pipe_write");
}
