/* Recordings that other tools and other versions of perf made. */
#include <stdio.h>

#include "profiler/perfdata/source.h"
#include "profiler/perfdata/tracing_data.h"
#include "tests/support/shell.h"

static struct source *open_public(const char *name, struct source_options options)
{
	g_autofree char *path = g_build_filename(g_getenv("SHARED"), "public", name, NULL);
	g_autoptr(GError) error = NULL;
	struct source *source = source_open(path, &options, &error);

	cr_assert(source, "%s", error ? error->message : "");
	return source;
}

/* Every record must parse, and every tracepoint's fields must be known and fit. */
static uint64_t count_samples(struct source *source, const char *name)
{
	const struct record *records;
	struct sample sample = { 0 };
	struct sideband sideband;
	uint64_t samples = 0;

	for (ssize_t count; (count = source_read(source, &records, NULL)) > 0;) {
		if (!record_is_sample(records)) {
			cr_assert(count == 1 && sideband_parse(records, &sideband), "%s", name);
			continue;
		}
		for (ssize_t i = 0; i < count; i++, samples++) {
			if (!sample_parse(&records[i], &sample) ||
			    (sample.event->attr.type == PERF_TYPE_TRACEPOINT && sample.raw.size &&
			     !sample.event->format))
				cr_assert_fail("%s: a bad sample of %s", name, sample.event->name);
		}
	}
	return samples;
}

Test(public, every_file_gives_the_count_in_its_index)
{
	need_shared();

	g_auto(GStrv) lines = g_strsplit(sh_ok("tail -n+2 \"$SHARED/public/INDEX.tsv\""), "\n", 0);
	unsigned int files = 0;

	for (; *lines[files]; files++) {
		g_auto(GStrv) columns = g_strsplit(lines[files], "\t", 0);
		const char *name = columns[0];

		for (int fancy = 0; fancy < 2; fancy++) {
			g_autoptr(Source) source =
				open_public(name, (struct source_options){ fancy, fancy });
			const struct source_stats *stats = source_stats(source);

			cr_expect_eq(count_samples(source, name),
				     g_ascii_strtoull(columns[1], NULL, 10), "%s", name);
			cr_expect_eq(!!stats->incomplete, !!strstr(columns[3], "trail the stream"),
				     "%s: %s", name, stats->incomplete);
		}
	}
	cr_assert_geq(files, 50);
}

Test(public, a_file_describes_its_machine_and_events)
{
	need_shared();

	g_autoptr(Source) source =
		open_public("quipper-hybrid_topology.data", (struct source_options){});
	const struct header *header = source_header(source);

	cr_assert_str_eq(header->arch, "x86_64");
	cr_assert_str_eq(header->perf_version, "5.15.68");
	cr_assert_str_eq(header_event(header, 1)->name, "cpu_atom/cycles:ppp/");
	cr_assert(g_hash_table_contains(header->build_ids, "[kernel.kallsyms]"));
}

Test(public, tracepoints_without_names_get_them_from_their_formats)
{
	need_shared();

	g_autoptr(Source) source =
		open_public("simpleperf-tracepoint_event.data", (struct source_options){});

	cr_assert_str_eq(header_event(source_header(source), 0)->name, "sched:sched_switch");
}
