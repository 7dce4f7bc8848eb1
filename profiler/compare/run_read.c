#include "profiler/compare/run_read.h"

#include <inttypes.h>
#include <stdio.h>

#include "profiler/compare/facts.h"
#include "profiler/latency/latency.h"
#include "profiler/model/kernel/kernel.h"
#include "profiler/perfdata/event_kind.h"

struct reader {
	struct run *run;
	struct recording *recording;
	const struct views *views;
	const struct compare_options *options;
	struct sort_order keys;	  /* those of the rows, and those that every entry has */
	struct filter filter;	  /* of rows, by their stable names */
	GHashTable *stable_names; /* spares most frames the lock that interning takes */
	GHashTable *entries;	  /* series -> as entry_set_create() */
	bool saw_kernel;
};

static const char *reader_name(struct reader *reader, const char *symbol)
{
	const char *stable = g_hash_table_lookup(reader->stable_names, symbol);

	if (!stable) {
		stable = stable_name(symbol);
		g_hash_table_insert(reader->stable_names, (char *)symbol, (char *)stable);
	}
	return stable;
}

static void add_entry(struct reader *reader, struct series *series, const struct entry *entry)
{
	GHashTable *known = g_hash_table_lookup(reader->entries, series);

	if (!known) {
		known = entry_set_create();
		g_hash_table_insert(reader->entries, series, known);
	}

	unsigned int place = GPOINTER_TO_UINT(g_hash_table_lookup(known, entry));

	if (!place) {
		g_array_append_vals(series->entries, entry, 1);
		g_hash_table_insert(known, g_memdup2(entry, sizeof(*entry)),
				    GUINT_TO_POINTER(series->entries->len));
		return;
	}

	struct entry *sum = &g_array_index(series->entries, struct entry, place - 1);

	observation_add(&sum->seen, entry->seen);
	observation_add(&sum->spinning, entry->spinning);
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
	series->stacks = series->stacks ?: stacks_create();
	stacks_intern(series->stacks, stack)->amount += amount;
}

static const struct row_name *name_entry(struct reader *reader, const struct profile_entry *sampled,
					 const struct frame *charged)
{
	struct attribute_subject subject = { reader->recording, sampled, charged };
	struct row_name name = { 0 };

	for (unsigned int i = 0; i < reader->keys.count; i++) {
		union attribute_value value = reader->keys.keys[i]->value(&subject);
		char number[24];

		if (reader->keys.keys[i]->numeric) {
			snprintf(number, sizeof(number), "%" PRId64, value.number);
			value.text = g_intern_string(number);
		}
		*row_name_slot(&name, &reader->keys, i) = value.text;
	}
	return row_name_intern(&name);
}

static unsigned int class_of(const struct trace *trace)
{
	unsigned int classes = trace->lock_entry ? trace->lock_entry->role.classes : 0;

	return classes & LOCK_WRAPPER ? LOCK_WRAPPER
	       : classes & LOCK_SLEEP ? LOCK_SLEEP
				      : LOCK_SPIN;
}

/* False if @sampled makes no row in @view. */
static bool make_entry(struct reader *reader, struct series *series,
		       const struct profile_entry *sampled, unsigned int view, struct entry *ret)
{
	const struct trace *trace = &sampled->trace;
	struct observation seen = { sampled->period, sampled->samples };
	bool stack = reader->options->stacks && !view;
	bool row = trace->lock.length || (!view && !reader->options->lock_parent);
	unsigned int classes = reader->views->classes[view];
	struct frame charged = *trace->charged;

	/* What only --lock-func makes lock code goes with the spinlocks, and with no other class.
	 */
	if (row && view && !(classes & (LOCK_TEXT | trace->lock_entry->role.classes)))
		return false;
	if (!stack && !row)
		return false;
	charged.symbol = reader_name(reader, charged.symbol);
	if (!filter_passes_frame(&reader->filter, &charged))
		return false;
	if (stack)
		add_stack(reader, series, trace, seen.amount);
	if (!row)
		return false;

	*ret = (struct entry){ name_entry(reader, sampled, &charged), .seen = seen };
	if (trace->first + 1 < trace->depth)
		ret->caller = reader_name(reader, trace->frames[trace->first + 1]->symbol);
	if (trace->lock.length) {
		ret->lock_class = class_of(trace);
		ret->cut_off = trace->lock.cut_off;
		ret->spinning =
			trace->lock.kind == LOCK_SPINNING ? seen : (struct observation){ 0 };
	}
	return true;
}

static bool next_in_view(const struct reader *reader, const struct profile *profile,
			 unsigned int view, size_t *position, struct profile_entry *ret)
{
	struct lock_options locks = recording_options(reader->recording)->locks;

	locks.parent = reader->options->lock_parent || view;
	locks.classes = reader->views->classes[view];
	if (!profile_next_as(profile, &locks, position, ret))
		return false;
	if (ret->trace.ends_in_wrapper && locks.parent)
		g_hash_table_add(reader->run->late_wrappers, (char *)ret->trace.charged->symbol);
	return true;
}

/* Views in which the chain at @position has the same name share one entry. */
static void add_views(struct reader *reader, struct series *series, const struct profile *profile,
		      size_t position, struct profile_entry *sampled)
{
	struct entry entries[VIEWS_MAX];
	bool could_lock =
		sampled->trace.leaf->kernel || recording_options(reader->recording)->lock_func;
	unsigned int count = 0;

	for (unsigned int view = 0; view < (could_lock ? reader->views->count : 1); view++) {
		struct entry *entry = &entries[count], *same = entries;
		size_t at = position;

		if (view)
			next_in_view(reader, profile, view, &at, sampled);
		if (!make_entry(reader, series, sampled, view, entry))
			continue;
		while (same->name != entry->name || same->caller != entry->caller ||
		       same->spinning.count != entry->spinning.count)
			same++;
		same->views |= 1 << view;
		count += same == entry;
	}
	for (unsigned int i = 0; i < count; i++)
		add_entry(reader, series, &entries[i]);
}

static void add_holdings(struct reader *reader, struct series *series,
			 const struct profile_entry *sampled)
{
	for (unsigned int i = 0; i < sampled->locks.held_count; i++) {
		const struct holding *held = &sampled->locks.held[i];
		struct row_name name = { reader_name(reader, held->holder->symbol),
					 held->holder->dso_name, held->lock->name };
		struct entry entry = { row_name_intern(&name), .views = 1 << VIEW_HELD,
				       .seen = { sampled->period, sampled->samples } };

		if (held->certain)
			add_entry(reader, series, &entry);
	}
}

static void add_profile(struct reader *reader, const struct profile *profile)
{
	struct profile_entry sampled;

	for (size_t position = 0, next = 0; next_in_view(reader, profile, 0, &next, &sampled);
	     position = next) {
		struct series *series = run_series(reader->run, sampled.event_name);

		reader->saw_kernel |= series && sampled.trace.leaf->kernel;
		if (!series || sampled.idle)
			continue;
		observation_add(&series->total,
				(struct observation){ sampled.period, sampled.samples });
		if (reader->run->has_holders)
			add_holdings(reader, series, &sampled);
		add_views(reader, series, profile, position, &sampled);
	}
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
	static const char *const precisions[] = { "not precise", ":p", ":pp", ":ppp" };
	const char *name = recording_event_name(reader->recording, event);

	if (event_is_dummy(event) || !event_is_wanted(reader->options->event, name))
		return;

	struct series *series = run_series(reader->run, name) ?: run_add_series(reader->run, name);
	g_autofree char *rate =
		g_strdup_printf(event->attr.freq ? "%" PRIu64 " Hz" : "1 in %" PRIu64,
				(uint64_t)event->attr.sample_period);

	series->identity = event_identity(event, name);
	series->rate = g_intern_string(rate);
	series->timer = event_is_timer(event);
	if (event->attr.type != PERF_TYPE_SOFTWARE && event->attr.type != PERF_TYPE_TRACEPOINT)
		series->precision = g_intern_static_string(precisions[event->attr.precise_ip]);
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

static bool check_fields(const struct reader *reader, GError **error)
{
	const struct header *header = recording_header(reader->recording);
	uint64_t fields = 0;

	for (unsigned int i = 0; i < header->events->len; i++)
		fields |= header_event(header, i)->attr.sample_type;
	for (unsigned int i = 0; i < reader->keys.count; i++) {
		const struct attribute *key = reader->keys.keys[i];

		if (key->field & ~fields)
			return fail(error, "%s has no %s to sort by; record it with %s",
				    reader->run->path, key->name, key->remedy);
	}
	return true;
}

static bool read_samples(struct reader *reader, GError **error)
{
	const struct header *header = recording_header(reader->recording);
	struct profile_options needs = {
		.chains = reader->options->stacks ? CHAIN_FULL : CHAIN_LOCK_PARENT,
		.by_function = true,
	};

	sort_order_needs(&reader->keys, &needs);
	reader->run->has_holders =
		reader->options->holders && header->identity && header->identity->holders;
	if (reader->run->has_holders)
		sort_order_needs(&(struct sort_order){ 1, { attribute_find("holder") } }, &needs);

	g_autoptr(Profile) profile = profile_read(reader->recording, &needs, error);
	struct run *run = reader->run;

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
	if (!check_fields(reader, error))
		return false;

	run->has_locknames = profile_has_lock_names(profile);
	add_profile(reader, profile);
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
	if (recording_options(reader->recording)->locks.only_spinning)
		return fail(error,
			    "%s holds lock waits, which do not tell spinning from sleep; leave out "
			    "--only-spinning",
			    reader->run->path);
	for (unsigned int i = 0; i < reader->options->sort.count; i++) {
		const char *key = reader->options->sort.keys[i]->name;

		if (strcmp(key, "symbol") != 0 && strcmp(key, "dso") != 0)
			return fail(error,
				    "%s holds lock waits, which are compared by symbol and dso, "
				    "not by %s",
				    reader->run->path, key);
	}

	struct series *series =
		run_add_series(reader->run, g_intern_static_string(LOCK_WAITS_NAME));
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
		struct entry entry = {
			row_name_intern(&(struct row_name){ caller.symbol, caller.dso_name }),
			.views = 1,
			.lock_class = LOCK_SPIN,
			.cut_off = !strcmp(row->key, CUT_OFF_NAME),
			.seen = seen,
		};

		if (filter_passes_frame(&reader->filter, &caller))
			add_entry(reader, series, &entry);
	}
	return true;
}

/* Only waits need time order, and only the header tells. A pipe cannot be opened twice. */
static struct recording *open_run(const char *path, struct recording_options options,
				  const struct views *views, const struct compare_options *compare,
				  GError **error)
{
	options.locks.parent = compare->lock_parent;
	options.lock_time_only = compare->lock_parent && !compare->stacks;
	options.ordered = !strcmp(path, "-") ||
			  !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR);
	options.inlines = INLINES_NONE;
	/* These two choose rows, and must not shrink the total that shares are of. */
	options.filter.dsos = options.filter.symbols = NULL;

	struct recording_options sampling = options;

	/* Chains are kept as far as the widest view reaches. */
	for (unsigned int i = 0; i < views->count && g_strcmp0(compare->event, LOCK_WAITS_NAME);
	     i++)
		sampling.locks.classes |= views->classes[i];

	g_autoptr(Recording) recording = recording_open(path, &sampling, error);

	if (!recording || options.ordered ||
	    !wants_waits(recording_header(recording), compare->event))
		return g_steal_pointer(&recording);
	options.ordered = true;
	return recording_open(path, &options, error);
}

/* The command's own time leaves out lprof's start, and holds what --delay leaves unsampled. */
static void describe_work(struct run *run, const struct closing *closing)
{
	double seconds = MAX(closing->command_ns ?: run->duration_ns, 1) / 1e9;

	run->throughput = closing->rate ?: closing->work / seconds;
	run->work = closing->work ?: closing->rate * run->duration_ns / 1e9;
}

static void describe_run(struct reader *reader)
{
	const struct header *header = recording_header(reader->recording);
	const struct recording_stats *stats = recording_stats(reader->recording);
	struct kernel *kernel = reader->saw_kernel ? recording_kernel(reader->recording) : NULL;
	const GPtrArray *notes = recording_notes(reader->recording);
	struct run *run = reader->run;

	if (header->identity && header->identity->boot_id && *header->identity->boot_id)
		run->unit = run->boot_id = g_intern_string(header->identity->boot_id);
	run->labels = header->identity ? g_intern_string(header->identity->labels) : NULL;
	run->host = g_intern_string(header->hostname);
	run->first_time = stats->first_time;
	run->last_time = stats->last_time;
	run->duration_ns = elapsed_ns(reader->recording);
	if (header->closing)
		describe_work(run, header->closing);

	int64_t end = header->closing && header->closing->end_time
			      ? (int64_t)MIN(header->closing->end_time, G_MAXUINT32)
			      : header->modified.tv_sec;

	run->start = MAX(end - (int64_t)(run->duration_ns / 1e9), 0);
	run->throttles = stats->throttles;
	run->lost = stats->lost ? stats->lost / ((double)stats->lost + stats->samples) : 0;
	run->complete = stats->complete;
	run->kernel_unnamed = kernel && !kernel_has_symbols(kernel);
	facts_read(header, kernel && kernel_is_preempt_rt(kernel), run->facts);
	notes_merge(run->notes, notes);
}

/* Lock names take time to find, and rows of sampled functions have no use for them. */
static struct sort_order entry_keys(const struct compare_options *options)
{
	const char *const names[] = { "symbol", "dso", options->lock_parent ? "lockname" : NULL,
				      NULL };
	struct sort_order keys = options->sort;

	for (const char *const *name = names; *name; name++) {
		if (sort_order_find(&keys, *name) < 0)
			keys.keys[keys.count++] = attribute_find(*name);
	}
	return keys;
}

struct run *run_read(const char *path, const struct recording_options *reading,
		     const struct views *views, const struct compare_options *options,
		     GError **error)
{
	g_autoptr(Recording) recording = open_run(path, *reading, views, options, error);

	if (!recording)
		return NULL;

	g_autoptr(Run) run = run_create(recording_name(recording));
	g_autoptr(GHashTable) stable_names = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) entries =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	g_autoptr(GHashTable) symbols = stable_names_of(reading->filter.symbols, options->aliases);
	struct filter filter = { .dsos = reading->filter.dsos, .symbols = symbols };
	struct reader reader = { run,	 recording,    views,  options, entry_keys(options),
				 filter, stable_names, entries };
	bool waits = wants_waits(recording_header(recording), options->event);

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
