#include "profiler/compare/run.h"

#include <inttypes.h>

#include "profiler/compare/facts.h"
#include "profiler/latency/latency.h"
#include "profiler/model/count/profile.h"
#include "profiler/model/kernel/kernel.h"
#include "profiler/perfdata/event_kind.h"

struct reader {
	struct run *run;
	struct recording *recording;
	const struct compare_options *options;
	struct filter filter;	  /* of rows, by their stable names */
	GHashTable *stable_names; /* spares most frames the lock that interning takes */
	bool saw_kernel;
};

static void row_destroy(gpointer data)
{
	struct run_row *row = data;

	g_hash_table_unref(row->callers);
	g_free(row);
}

static void series_destroy(gpointer data)
{
	struct series *series = data;

	g_hash_table_unref(series->rows);
	g_hash_table_unref(series->stacks);
	g_free(series);
}

void run_destroy(struct run *run)
{
	g_ptr_array_unref(run->series);
	g_ptr_array_unref(run->notes);
	g_free(run);
}

static struct series *series_add(struct run *run, const char *name)
{
	struct series *series = g_new0(struct series, 1);

	series->event = series->identity = name;
	series->rows = row_table_create(row_destroy);
	series->stacks = stacks_create();
	g_ptr_array_add(run->series, series);
	return series;
}

static struct series *series_find(const struct run *run, const char *name)
{
	for (unsigned int i = 0; i < run->series->len; i++) {
		struct series *series = run->series->pdata[i];

		if (series->event == name)
			return series;
	}
	return NULL;
}

static const char *reader_name(struct reader *reader, const char *symbol)
{
	const char *stable = g_hash_table_lookup(reader->stable_names, symbol);

	if (!stable) {
		stable = stable_name(symbol);
		g_hash_table_insert(reader->stable_names, (char *)symbol, (char *)stable);
	}
	return stable;
}

static struct run_row *row_add(struct series *series, struct row_name name, struct observation seen)
{
	struct run_row *row = g_hash_table_lookup(series->rows, &name);

	if (!row) {
		row = g_new(struct run_row, 1);
		*row = (struct run_row){ name, .callers = weights_create() };
		g_hash_table_add(series->rows, row);
	}
	observation_add(&row->seen, seen);
	return row;
}

static void add_stack(struct reader *reader, struct series *series, const struct trace *trace,
		      double amount)
{
	unsigned int known = trace->lock.cut_off ? trace->lock.length : trace->depth;
	struct stack *stack = stack_create(known + trace->lock.cut_off, trace->lock.length);

	for (unsigned int i = 0; i < known; i++)
		stack->names[i] = reader_name(reader, trace->frames[i]->symbol);
	if (trace->lock.cut_off)
		stack->names[known] = g_intern_static_string(CUT_OFF_NAME);
	stacks_intern(series->stacks, stack)->amount += amount;
}

static void add_entry(struct reader *reader, struct series *series,
		      const struct profile_entry *entry)
{
	const struct trace *trace = &entry->trace;
	struct frame charged = *trace->charged;
	struct observation seen = { entry->period, entry->samples };

	reader->saw_kernel |= trace->leaf->kernel;
	if (entry->idle)
		return;
	observation_add(&series->total, seen);
	charged.symbol = reader_name(reader, charged.symbol);
	if (!filter_passes_frame(&reader->filter, &charged))
		return;
	if (reader->options->stacks)
		add_stack(reader, series, trace, seen.amount);
	if (trace->lock.length) {
		observation_add(&series->locks, seen);
		series->cut_off += trace->lock.cut_off ? seen.count : 0;
	} else if (reader->options->lock_parent) {
		return;
	}

	struct row_name name = { charged.symbol, charged.dso_name };
	struct run_row *row = row_add(series, name, seen);

	if (trace->first + 1 < trace->depth)
		weights_add(row->callers,
			    reader_name(reader, trace->frames[trace->first + 1]->symbol),
			    seen.count);
}

/* "cycles" asks for "cycles:P" too, and "cpu-clock" for "cpu-clock/freq=99/". */
static bool is_wanted(const char *wanted, const char *name)
{
	return !wanted || (g_str_has_prefix(name, wanted) && strchr(":/", name[strlen(wanted)]));
}

/* Generic events have fixed numbers. Those of the others differ from boot to boot. */
static const char *event_identity(const struct event *event, const char *name)
{
	const struct perf_event_attr *attr = &event->attr;
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_SOFTWARE;
	g_autofree char *numbers = g_strdup_printf("%u/%u/%d%d", attr->type, (uint32_t)attr->config,
						   attr->exclude_user, attr->exclude_kernel);

	return generic ? g_intern_string(numbers) : name;
}

static void declare_series(struct reader *reader, const struct event *event)
{
	const char *name = recording_event_name(reader->recording, event);

	if (event_is_dummy(event) || !is_wanted(reader->options->event, name))
		return;

	struct series *series = series_find(reader->run, name) ?: series_add(reader->run, name);
	g_autofree char *rate =
		g_strdup_printf(event->attr.freq ? "%" PRIu64 " Hz" : "1 in %" PRIu64,
				(uint64_t)event->attr.sample_period);

	series->identity = event_identity(event, name);
	series->rate = g_intern_string(rate);
	series->timer = event_is_timer(event);
	series->user_only = event->attr.exclude_kernel;
}

static bool fail_no_event(struct reader *reader, GError **error)
{
	const struct header *header = recording_header(reader->recording);
	g_autoptr(GString) names = g_string_new(NULL);

	for (unsigned int i = 0; i < header->events->len; i++) {
		if (!event_is_dummy(header_event(header, i)))
			g_string_append_printf(
				names, " %s",
				recording_event_name(reader->recording, header_event(header, i)));
	}
	if (latency_has_lock_waits(header))
		g_string_append(names, " " LOCK_WAITS_NAME);
	return fail(error, "%s has no event '%s'; give --event one of:%s", reader->run->path,
		    reader->options->event, names->str);
}

static bool wants_waits(const struct header *header, const char *wanted)
{
	if (wanted)
		return !strcmp(wanted, LOCK_WAITS_NAME);
	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);

		if (event->attr.type != PERF_TYPE_TRACEPOINT && !event_is_dummy(event))
			return false;
	}
	return latency_has_lock_waits(header);
}

static bool read_samples(struct reader *reader, GError **error)
{
	const struct header *header = recording_header(reader->recording);
	struct profile_options needs = {
		.chains = reader->options->stacks ? CHAIN_FULL : CHAIN_LOCK_PARENT,
	};
	g_autoptr(Profile) profile = profile_read(reader->recording, &needs, error);
	struct run *run = reader->run;
	struct profile_entry entry;

	if (!profile)
		return false;
	if (wants_waits(header, reader->options->event))
		return fail(error,
			    "%s turned out to hold lock waits; to read those from a pipe, give "
			    "--event " LOCK_WAITS_NAME,
			    run->path);

	for (unsigned int i = 0; i < header->events->len; i++)
		declare_series(reader, header_event(header, i));
	if (reader->options->event && !run->series->len)
		return fail_no_event(reader, error);

	for (size_t position = 0; profile_next(profile, &position, &entry);) {
		struct series *series = series_find(run, entry.event_name);

		if (series)
			add_entry(reader, series, &entry);
	}
	for (unsigned int i = run->series->len; i--;) {
		if (!((struct series *)run->series->pdata[i])->total.amount)
			g_ptr_array_remove_index(run->series, i);
	}
	return true;
}

static double elapsed_ns(const struct recording *recording)
{
	const struct closing *closing = recording_header(recording)->closing;
	const struct recording_stats *stats = recording_stats(recording);

	return closing && closing->duration_ns ? closing->duration_ns
					       : stats->last_time - stats->first_time;
}

static bool read_waits(struct reader *reader, GError **error)
{
	g_autoptr(Latency) latency = latency_read_locks(reader->recording, error);

	if (!latency)
		return false;

	struct series *series = series_add(reader->run, g_intern_static_string(LOCK_WAITS_NAME));
	unsigned int cpus = recording_header(reader->recording)->cpus_online;

	series->waits = true;
	series->rate = g_intern_static_string(latency->aggregated ? "summed in the kernel"
								  : "every wait traced");
	series->total.amount = MAX(elapsed_ns(reader->recording), 1) * MAX(cpus, 1);
	series->total.count = latency->all.count;
	reader->saw_kernel = latency->all.count;
	if (latency->dropped)
		note_add(reader->run->notes,
			 "%s lacks %" PRIu64 " waits that the kernel could not sum",
			 reader->run->path, latency->dropped);

	for (unsigned int i = 0; i < latency->rows->len; i++) {
		const struct latency_row *row =
			&g_array_index(latency->rows, struct latency_row, i);
		struct observation seen = { row->stats.total_ns, row->stats.count };
		struct frame caller = {
			.symbol = stable_name(row->key),
			.dso_name = row->dso ?: g_intern_static_string(UNKNOWN_NAME),
		};

		if (!filter_passes_frame(&reader->filter, &caller))
			continue;
		row_add(series, (struct row_name){ caller.symbol, caller.dso_name }, seen);
		observation_add(&series->locks, seen);
		series->cut_off += !strcmp(row->key, CUT_OFF_NAME) ? seen.count : 0;
	}
	return true;
}

/* Only waits need time order, and only the header tells. A pipe cannot be opened twice. */
static struct recording *open_run(const char *path, struct recording_options options,
				  const struct compare_options *diff, GError **error)
{
	options.lock_time_only = diff->lock_parent && !diff->stacks;
	options.ordered = !strcmp(path, "-") ||
			  !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR);
	options.inlines = INLINES_NONE;
	/* These two choose rows, and must not shrink the total that shares are of. */
	options.filter.dsos = options.filter.symbols = NULL;

	g_autoptr(Recording) recording = recording_open(path, &options, error);

	if (!recording || options.ordered || !wants_waits(recording_header(recording), diff->event))
		return g_steal_pointer(&recording);
	options.ordered = true;
	return recording_open(path, &options, error);
}

static void describe_run(struct reader *reader)
{
	const struct header *header = recording_header(reader->recording);
	const struct recording_stats *stats = recording_stats(reader->recording);
	struct kernel *kernel = reader->saw_kernel ? recording_kernel(reader->recording) : NULL;
	const GPtrArray *notes = recording_notes(reader->recording);
	struct run *run = reader->run;

	if (header->identity && header->identity->boot_id && *header->identity->boot_id)
		run->boot_id = g_intern_string(header->identity->boot_id);
	run->first_time = stats->first_time;
	run->last_time = stats->last_time;
	run->duration_ns = elapsed_ns(reader->recording);
	run->work = header->closing && header->closing->work > 0 ? header->closing->work : 0;
	run->lost = stats->lost ? stats->lost / ((double)stats->lost + stats->samples) : 0;
	run->complete = stats->complete;
	run->kernel_unnamed = kernel && !kernel_has_symbols(kernel);
	facts_read(header, kernel && kernel_is_preempt_rt(kernel), run->facts);
	for (unsigned int i = 0; i < notes->len; i++)
		note_add(run->notes, "%s", (const char *)notes->pdata[i]);
}

struct run *run_read(const char *path, const struct recording_options *reading,
		     const struct compare_options *options, GError **error)
{
	g_autoptr(Recording) recording = open_run(path, *reading, options, error);

	if (!recording)
		return NULL;

	g_autoptr(GHashTable) stable_names = g_hash_table_new(NULL, NULL);
	g_autoptr(Run) run = g_new0(struct run, 1);
	g_autoptr(GHashTable) symbols = stable_names_of(reading->filter.symbols, options->aliases);
	struct filter filter = { .dsos = reading->filter.dsos, .symbols = symbols };
	struct reader reader = { run, recording, options, filter, stable_names };
	bool waits = wants_waits(recording_header(recording), options->event);

	run->path = g_intern_string(recording_name(recording));
	run->series = g_ptr_array_new_with_free_func(series_destroy);
	run->notes = g_ptr_array_new_with_free_func(g_free);
	if (!(waits ? read_waits : read_samples)(&reader, error))
		return NULL;
	if (!run->series->len) {
		fail(error,
		     "%s has no samples to compare, idle time aside; record under load, or widen "
		     "the filters",
		     run->path);
		return NULL;
	}
	describe_run(&reader);
	return g_steal_pointer(&run);
}
