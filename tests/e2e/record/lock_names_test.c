#include "profiler/perfdata/chain_part.h"
#include "profiler/perfdata/source.h"
#include "tests/support/shell.h"
#include "unwind/arch.h"
#include "unwind/facts/lock_facts.h"

/* What a recording holds, as its reader finds it. */
typedef struct contents {
	struct source *source;
	struct lock_facts *facts;
	uint64_t samples, with_address;
	GHashTable *names; /* by address, to their samples */
} Contents;

static void contents_clear(struct contents *contents)
{
	source_destroy(contents->source);
	lock_facts_destroy(contents->facts);
	g_hash_table_unref(contents->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)

static void count_sample(struct contents *contents, const struct record *record)
{
	struct sample sample = { 0 };

	cr_assert(sample_parse(record, &sample));
	cr_assert_eq(sample.intr_regs.mask & ~(1ull << ARM64_PERF_LR), 0);
	contents->samples++;
	contents->with_address += sample.addr != 0;
	cr_assert(!sample.addr || sample_mode(&sample) == PERF_RECORD_MISC_KERNEL);

	const struct lock_span *span =
		lock_facts_span(contents->facts, sample.addr, sample.time, sample.time);

	if (span)
		g_hash_table_add(contents->names, (char *)span->name);
}

static struct contents read_contents(const char *path)
{
	struct contents contents = { source_open(path, &(struct source_options){ 0 }, NULL),
				     lock_facts_create(),
				     .names = g_hash_table_new(g_str_hash, g_str_equal) };
	GBytes *facts = source_header(contents.source)->payloads[PRIVATE_LOCK_FACTS];
	const struct record *records;

	cr_assert(!facts || lock_facts_decode(contents.facts, facts, NULL));
	for (ssize_t count; (count = source_read(contents.source, &records, NULL)) > 0;) {
		for (ssize_t i = 0; i < count && record_is_sample(records); i++)
			count_sample(&contents, &records[i]);
	}
	return contents;
}

Test(live_lock_names, annotate_needs_no_vmlinux_for_lock_code_and_its_callers)
{
	need_lock_names();
	need_two_cpus();
	sh_ok("lprof record -q --depth 2 -- lock_zoo position 0.5");

	struct json_object *report = sh_json("lprof report --lock-parent --locks spin,sleep "
					     "--only-locks --sort symbol,lock --format json");

	sh_ok("as_of_another_boot perf.data");
	for (int i = 0; i < 2; i++) {
		const char *name = json_string(report, i ? "/events/0/rows/0/lock"
							 : "/events/0/rows/0/symbol");
		struct json_object *listing =
			sh_json("lprof annotate %s --locks spin,sleep --format json '%s'",
				i ? "" : "--lock-parent", name);

		cr_assert_gt(json_int(listing, "/functions/0/samples"), 0);
		cr_assert_gt(
			json_object_array_length(json_at(listing, "/functions/0/instructions")), 3);
	}
}

Test(live_lock_names, a_recording_without_lock_samples_stores_nothing_about_locks)
{
	need_kernel_sampling();
	sh_ok("lprof record -q -e page-faults -c 1 --depth 2 -- true");

	g_auto(Contents) contents = read_contents("perf.data");

	cr_assert_gt(contents.samples, 0);
	cr_assert_null(source_header(contents.source)->payloads[PRIVATE_LOCK_FACTS]);
	cr_assert_null(source_header(contents.source)->payloads[PRIVATE_KERNEL_CODE]);
}

Test(live_lock_names, holders_stores_addresses_but_no_registers_and_perf_reads_it)
{
	need_lock_names();
	need_two_cpus();
	need_program("perf");
	sh_ok("lprof record -q --holders --all-cgroups -- holder_mutex 0.7");

	g_auto(Contents) contents = read_contents("perf.data");
	struct outcome perf = sh("perf script -G -F addr | wc -l");

	cr_assert(contents.with_address && contents.with_address < contents.samples);
	cr_assert_eq(g_ascii_strtoull(perf.out, NULL, 10), contents.samples);
	cr_assert_str_empty(perf.err);
	assert_lacks(sh_ok("lprof report --sort cgroup --format csv"), "[unknown]");
}

Test(live_lock_names, names_arrive_on_a_pipe_while_it_is_recorded)
{
	need_lock_names();
	need_two_cpus();
	sh_ok("keep_start_of_pipe");

	g_auto(Contents) contents = read_contents("start.data");
	const struct header *header = source_header(contents.source);

	cr_assert_null(header->closing);
	cr_assert_gt(header->lock_news->len, 0);
}

Test(live_lock_names, a_user_who_may_not_read_the_kernel_is_told_and_gets_the_rest)
{
	need_lock_names();
	need_root();
	need_program("setpriv");

	struct outcome outcome = sh("setpriv --bounding-set=-all,+perfmon,+syslog,+dac_override "
				    "lprof record --holders -- lock_zoo position 0.3");

	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	assert_contains(outcome.err, "locks have no names and no holders: ");
	assert_contains(outcome.err, "CAP_BPF");
	cr_assert_gt(json_int(sh_json("lprof report --format json"), "/events/0/samples"), 0);

	const char *screen = sh_ok("lprof locks --percent-limit 0");

	assert_contains(screen, "CAP_BPF");
	assert_lacks(screen, "  holds");
	assert_lacks(screen, "--holders");
}

Test(stored_locks, a_recording_of_version_1_keeps_its_names_holders_and_code)
{
	sh_ok("cp $ROOT/tests/fixtures/holders-v1.data whole; without_ending whole >news");
	for (int cut = 0; cut < 2; cut++) {
		struct json_object *result =
			sh_json("lprof locks --format json -i %s", cut ? "news" : "whole");
		struct json_object *lock =
			json_row(json_at(result, "/locks"), "lockname", "pipe_inode_info.mutex");

		cr_assert_not_null(lock);
		cr_assert_eq(json_int(lock, "/instances"), 1);
		assert_contains(json_string(lock, "/holders/0/symbol"), "pipe_");
	}
	assert_contains(sh_ok("lprof annotate -i whole mutex_spin_on_owner"), "pause");
}

Test(stored_locks, holders_refuses_a_limit_on_chains)
{
	struct outcome outcome = sh("lprof record --holders --depth 2 -- true");

	cr_assert_eq(outcome.status, 2);
	assert_contains(outcome.err, "leave out --depth");
}
