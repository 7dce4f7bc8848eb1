/* Reading lock waits that were summed in the kernel. */
#include "profiler/perfdata/lock_waits.h"
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

static void add_sum(struct fake_recording *fake, struct lock_waits *waits, struct lock_wait_sum sum,
		    const char *stack)
{
	g_auto(GStrv) functions = g_strsplit(stack, " ", -1);

	for (; functions[sum.depth]; sum.depth++)
		sum.stack[sum.depth] = fake_address(fake, functions[sum.depth]);
	g_array_append_val(waits->sums, sum);
}

static GBytes *some_sums(struct fake_recording *fake)
{
	g_autoptr(LockWaits) waits = lock_waits_create();

	waits->dropped = 4;
	add_sum(fake, waits, (struct lock_wait_sum){ 99, 99000, 970, 1020, .flags = 1 },
		"bpf_prog_1_lprof_begin bpf_trace_run2 __bpf_trace_contention_begin "
		"__traceiter_contention_begin native_queued_spin_lock_slowpath alloc_fd do_dup");
	add_sum(fake, waits, (struct lock_wait_sum){ 1, 50000, 50000, 50000, .flags = 33 },
		"bpf_prog_1_lprof_begin bpf_trace_run2 __mutex_lock alloc_fd do_open");
	return lock_waits_encode(waits);
}

static void save_sums(void)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake->header->payloads[PRIVATE_LOCK_WAITS] = some_sums(fake);
	fake_save(fake, "perf.data");
}

Test(latency_sums, stacks_of_one_caller_make_one_row)
{
	save_sums();

	struct json_object *result = sh_json("lprof latency --rule lock --format json");

	cr_assert_eq(json_object_array_length(json_at(result, "/rows")), 1);
	cr_assert_str_eq(json_string(result, "/rows/0/key"), "alloc_fd");
	cr_assert_eq(json_int(result, "/rows/0/count"), 100);
	cr_assert_eq(json_int(result, "/rows/0/total_ns"), 149000);
	cr_assert_eq(json_int(result, "/rows/0/min_ns"), 970);
	cr_assert_float_eq(json_int(result, "/rows/0/p99_ns"), 1000, 4);
	cr_assert_eq(json_int(result, "/rows/0/max_ns"), 50000);
	cr_assert_eq(json_int(result, "/dropped"), 4);
	assert_contains(sh("lprof latency --rule lock").err,
			"4 waits are missing; give a larger -M");
	assert_contains(sh_ok("lprof latency --rule lock --by type"), " mutex\n");
}

Test(latency_sums, what_sums_cannot_answer_is_refused)
{
	save_sums();
	assert_contains(sh("lprof latency --rule lock --by address").err, "not summed by address");
	assert_contains(sh("lprof latency --rule lock -i perf.data --pid 1").err,
			"no task, CPU or time");
	assert_contains(sh("lprof latency --rule syscall").err, "only the built-in rule 'lock'");
}

Test(latency_sums, a_record_that_is_cut_short_or_newer_is_an_error)
{
	g_autoptr(FakeRecording) fake = fake_create();
	g_autoptr(GBytes) whole = some_sums(fake), newer = g_bytes_new("\2\0\0\0", 4);
	g_autoptr(GError) error = NULL;

	for (size_t size = 0; size < g_bytes_get_size(whole); size++) {
		g_autoptr(GBytes) part = g_bytes_new_from_bytes(whole, 0, size);

		cr_assert_null(lock_waits_decode(part, NULL));
	}
	cr_assert_null(lock_waits_decode(newer, &error));
	assert_contains(error->message, "use a newer lprof");
}

/* Never make this file again: it stands for those that users keep. It is of a 4-CPU 6.12 guest. */
Test(latency_sums, the_first_format_reads_the_same_for_ever)
{
	struct json_object *result = sh_json("lprof latency --rule lock --by caller,type --format "
					     "json -i $ROOT/tests/fixtures/lock-sums-v1.data");

	cr_assert_eq(json_int(result, "/pairs"), 405);
	cr_assert_str_eq(json_string(result, "/rows/0/key"), "futex_q_lock spinlock");
	cr_assert_eq(json_int(result, "/rows/0/count"), 245);
	cr_assert_eq(json_int(result, "/rows/0/total_ns"), 28029530564);
	cr_assert_eq(json_int(result, "/rows/0/min_ns"), 10008396);
	cr_assert_eq(json_int(result, "/rows/0/max_ns"), 391545766);
	cr_assert_str_eq(json_string(result, "/rows/6/key"), "pipe_read mutex");
}
