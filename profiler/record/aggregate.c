#include "profiler/record/aggregate.h"

#include <time.h>

#include "profiler/perfdata/format.h"

static bool cgroups_are_v2(GError **error)
{
	g_autofree char *mount = cgroup_mount(error);
	g_autoptr(Cgroup) root = mount ? cgroup_open(mount, error) : NULL;

	return root &&
	       (!root->v1 || fail(error, "--aggregate can tell only cgroups of v2 apart, and "
					 "perf events use v1 here; leave it out"));
}

static bool check_spec(const struct event_spec *spec, GError **error)
{
	const struct perf_event_attr *attr = &spec->attr;

	if (spec->filter)
		return fail_usage(error,
				  "--aggregate counts every hit of %s, and cannot apply "
				  "--filter; leave out one of them",
				  spec->name);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		return fail_usage(error,
				  "--aggregate cannot keep the stacks that --call-graph dwarf "
				  "copies; use -g, or leave out --aggregate");
	if (attr->sample_type & PERF_SAMPLE_ADDR)
		return fail_usage(error, "--aggregate cannot keep the addresses that --holders "
					 "finds; leave out one of them");
	if (spec->group)
		return fail_usage(error,
				  "--aggregate counts each event by itself; leave out the "
				  "braces around %s",
				  spec->name);
	if (spec->tracepoint && (attr->freq || attr->sample_period != 1))
		return fail_usage(error,
				  "--aggregate counts every hit of %s; leave out -F and -c, "
				  "or give a rate to each other event, as in cpu-clock/freq=99/",
				  spec->name);
	if (spec->tracepoint && (attr->exclude_kernel || attr->exclude_user))
		return fail_usage(error,
				  "--aggregate counts every hit of %s; leave out :u, :k, "
				  "--all-user and --all-kernel",
				  spec->name);
	return !(attr->sample_type & PERF_SAMPLE_CGROUP) || cgroups_are_v2(error);
}

/* perf report sorts a file of nothing but tracepoints by their fields, and crashes without them. */
static void add_dummy_to_tracepoints(GPtrArray *specs)
{
	struct event_spec dummy = { .attr = perf_event_dummy() };
	const struct event_spec *first = specs->pdata[0];

	for (unsigned int i = 0; i < specs->len; i++) {
		if (!((struct event_spec *)specs->pdata[i])->tracepoint)
			return;
	}
	dummy.name = g_strdup("dummy:u");
	dummy.attr.sample_id_all = 1;
	dummy.attr.sample_type = first->attr.sample_type;
	g_ptr_array_add(specs, g_memdup2(&dummy, sizeof(dummy)));
}

bool aggregate_adapt(GPtrArray *specs, GError **error)
{
	add_dummy_to_tracepoints(specs);
	for (unsigned int i = 0; i < specs->len; i++) {
		struct event_spec *spec = specs->pdata[i];

		if (!check_spec(spec, error))
			return false;
		spec->attr.sample_type &= ~(PERF_SAMPLE_CPU | PERF_SAMPLE_RAW);
		spec->attr.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT;
		/* BPF cannot read the default clock. */
		spec->attr.use_clockid = 1;
		spec->attr.clockid = CLOCK_MONOTONIC;
	}
	return true;
}

static void put_frames(GByteArray *out, uint64_t marker, const __u64 *frames, unsigned int depth)
{
	if (!depth)
		return;
	put_u64(out, marker);
	put_bytes(out, frames, depth * sizeof(*frames));
}

static void put_link_register(GByteArray *out, uint64_t value)
{
	put_u64(out, value ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE);
	if (value)
		put_u64(out, value);
}

/* Time, period and weight stay 0. The order of the fields is that of <linux/perf_event.h>. */
static void put_sample(GByteArray *out, const struct event *event, const struct counted_hits *hits)
{
	uint64_t fields = event->attr.sample_type;
	bool user = !(hits->ip >> 63);
	size_t start = record_begin(out, PERF_RECORD_SAMPLE,
				    user ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL);

	if (fields & PERF_SAMPLE_IDENTIFIER)
		put_u64(out, event->index + 1);
	put_u64(out, hits->ip);
	put_u32(out, hits->pid);
	put_u32(out, hits->tid);
	put_u64(out, 0);
	put_u64(out, 0);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		put_u64(out, hits->kernel_depth + !!hits->kernel_depth + hits->user_depth +
				     !!hits->user_depth);
		put_frames(out, PERF_CONTEXT_KERNEL, hits->frames, hits->kernel_depth);
		put_frames(out, PERF_CONTEXT_USER, hits->frames + hits->kernel_depth,
			   hits->user_depth);
	}
	if (fields & PERF_SAMPLE_REGS_USER)
		put_link_register(out, user ? hits->link_register : 0);
	put_u64(out, 0);
	if (fields & PERF_SAMPLE_REGS_INTR)
		put_link_register(out, hits->link_register);
	if (fields & PERF_SAMPLE_CGROUP)
		put_u64(out, hits->cgroup);
	record_end(out, start);
}

/* Chains that differ in the kernel may be the same once they are trimmed. */
struct sum {
	const struct event *event;
	const struct perf_event_header *record; /* in its key */
	uint64_t first_ns, period, count;
	size_t weight_offset;
};

struct collector {
	const struct data_file *file;
	GByteArray *scratch;
	GHashTable *sums; /* by the bytes of a trimmed sample and its epoch */
};

static size_t weight_offset(const struct sample *sample, const struct perf_event_header *record)
{
	uint64_t fields = sample->event->attr.sample_type;
	unsigned int words_after = !!(fields & PERF_SAMPLE_CGROUP);

	if (fields & PERF_SAMPLE_REGS_INTR)
		words_after += 1 + !!sample->intr_regs.abi;
	return record->size - (1 + words_after) * sizeof(uint64_t);
}

static void collect(void *context, const struct counted_hits *hits)
{
	struct collector *collector = context;
	const struct event *event = header_event(collector->file->header, hits->event);
	GByteArray *scratch = g_byte_array_set_size(collector->scratch, 0);
	struct sample sample = { 0 };

	put_sample(scratch, event, hits);

	struct perf_event_header *record = (void *)scratch->data;

	sample_parse(&(struct record){ 0, record, event }, &sample);
	trim_sample(&collector->file->trim, record, &sample);

	struct sum first = { event, .first_ns = hits->first_ns,
			     .weight_offset = weight_offset(&sample, record) };

	put_u32(g_byte_array_set_size(scratch, record->size), hits->epoch);

	g_autoptr(GBytes) key = g_bytes_new(scratch->data, scratch->len);
	struct sum *sum = g_hash_table_lookup(collector->sums, key);

	if (!sum) {
		sum = g_memdup2(&first, sizeof(first));
		sum->record = g_bytes_get_data(key, NULL);
		g_hash_table_insert(collector->sums, g_steal_pointer(&key), sum);
	}
	sum->first_ns = MIN(sum->first_ns, hits->first_ns);
	sum->period += hits->period;
	sum->count += hits->count;
}

static gint compare_times(gconstpointer a, gconstpointer b)
{
	const struct sum *x = a, *y = b;

	return (x->first_ns > y->first_ns) - (x->first_ns < y->first_ns);
}

static void put_sum(GByteArray *out, const struct sum *sum)
{
	put_bytes(out, sum->record, sum->record->size);

	uint8_t *bytes = out->data + out->len - sum->record->size;

	memcpy(bytes + sum->event->layout.time, &sum->first_ns, sizeof(uint64_t));
	memcpy(bytes + sum->event->layout.period, &sum->period, sizeof(uint64_t));
	memcpy(bytes + sum->weight_offset, &sum->count, sizeof(uint64_t));
}

static void put_losses(GByteArray *out, struct data_file *file, struct counter_losses losses)
{
	struct sideband record = { PERF_RECORD_LOST_SAMPLES,
				   .lost = { losses.dropped + losses.skipped } };

	if (record.lost.count)
		sideband_append(out, header_event(file->header, 0), g_get_monotonic_time() * 1000,
				&record);
	if (losses.dropped)
		note_add(file->notes,
			 "some counts found no room in the kernel, and are lost; give a "
			 "larger -M, a shorter --aggregate interval or a smaller --depth");
	if (losses.skipped)
		note_add(file->notes, "the kernel skipped some hits that came while a BPF program "
				      "ran; they count as lost, though they may be other tasks'");
}

bool aggregate_collect(struct event_counter *counter, struct data_file *file, GByteArray *records,
		       GError **error)
{
	g_autoptr(GHashTable) sums = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							   (GDestroyNotify)g_bytes_unref, g_free);
	g_autoptr(GByteArray) scratch = g_byte_array_new();
	struct counter_losses losses;

	if (!event_counter_read(counter, collect, &(struct collector){ file, scratch, sums },
				&losses, error))
		return false;

	g_autoptr(GList) in_order = g_list_sort(g_hash_table_get_values(sums), compare_times);

	for (const GList *sum = in_order; sum; sum = sum->next)
		put_sum(records, sum->data);
	put_losses(records, file, losses);
	return true;
}
