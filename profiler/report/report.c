#include "profiler/report/report.h"

#include "profiler/model/code/call_check.h"
#include "profiler/model/code/source_text.h"
#include "profiler/model/kernel/kernel.h"
#include "profiler/model/word_map.h"
#include "profiler/perfdata/event_kind.h"
#include "profiler/report/advice.h"

/* What only building a report needs. */
struct report_index {
	struct call_forest *forest;
	struct source_text *sources; /* NULL unless rows are by srcline */
	struct word_map rows;	     /* of all events, by a hash of the event and the values */
	uint64_t entries;
	bool has_lock_names; /* of the current recording */
};

struct profile_options report_needs(const struct report_options *options)
{
	struct profile_options needs = { options->locks.parent ? KEY_LOCKNAME : 0,
					 .slice_ns = options->time_quantum_ns,
					 .by_function = true };

	/* Even without --lock-parent, only its callers tell a halt for a lock from idling. */
	needs.chains = options->graph || options->children ? CHAIN_FULL : CHAIN_LOCK_PARENT;
	sort_order_needs(&options->sort, &needs);
	return needs;
}

static void row_clear(gpointer data)
{
	struct report_row *row = data;

	g_clear_pointer(&row->leaves, g_array_unref);
	g_clear_pointer(&row->locknames, g_array_unref);
	g_clear_pointer(&row->tail_calls, g_array_unref);
}

static void event_free(gpointer data)
{
	struct report_event *event = data;

	g_ptr_array_unref(event->rows);
	g_clear_pointer(&event->hiders, g_array_unref);
	g_free(event);
}

struct report *report_create(const struct report_options *options)
{
	struct report *report = g_new0(struct report, 1);
	struct report_index *index = g_new0(struct report_index, 1);

	index->forest = call_forest_create();
	if (sort_order_find(&options->sort, "srcline") >= 0)
		index->sources = source_text_create(options->source_dir);
	word_map_init(&index->rows);

	report->options = *options;
	report->lock_parent = options->locks.parent;
	report->complete = true;
	report->events = g_ptr_array_new_with_free_func(event_free);
	report->origins = g_ptr_array_new_with_free_func(g_free);
	report->advice = g_ptr_array_new_with_free_func(g_free);
	report->index = index;
	return report;
}

void report_destroy(struct report *report)
{
	call_forest_destroy(report->index->forest);
	g_clear_pointer(&report->index->sources, source_text_destroy);
	g_ptr_array_unref(report->events);
	word_map_deinit(&report->index->rows);
	g_free(report->index);
	g_ptr_array_unref(report->origins);
	g_ptr_array_unref(report->advice);
	g_free(report);
}

static struct report_event *event_get(struct report *report, const char *name)
{
	struct report_event *event;

	for (unsigned int i = 0; i < report->events->len; i++) {
		event = report->events->pdata[i];
		if (event->name == name)
			return event;
	}
	event = g_new0(struct report_event, 1);
	event->name = name;
	event->rows = g_ptr_array_new_with_free_func(row_clear);
	g_ptr_array_add(report->events, event);
	return event;
}

static struct report_row *row_get(struct report *report, struct report_event *event,
				  const struct attribute_subject *subject)
{
	const struct sort_order *sort = &report->options.sort;
	size_t size = sort->count * sizeof(union attribute_value);
	struct word_map *rows = &report->index->rows;
	union attribute_value values[SORT_MAX];
	uint64_t key = (uintptr_t)event;
	struct report_row *row;

	for (unsigned int i = 0; i < sort->count; i++) {
		values[i] = sort->keys[i]->value(subject);
		key = hash_mix(key, values[i].number);
	}
	for (; (row = word_map_find(rows, key)); key++) {
		if (row->event == event && !memcmp(row->values, values, size))
			return row;
	}

	row = word_map_alloc(rows, sizeof(*row) + size);
	row->event = event;
	row->key_count = sort->count;
	memcpy(row->values, values, size);
	if (report->index->sources && attribute_subject_line(subject)) {
		row->source =
			source_text_line(report->index->sources, attribute_subject_line(subject));
		row->srcpath = g_intern_string(attribute_subject_line(subject)->path);
	}
	if (report->options.graph)
		row->tree = call_forest_root(report->index->forest);
	word_map_insert(rows, key, row);
	g_ptr_array_add(event->rows, row);
	return row;
}

void count_add(struct count *count, const struct profile_entry *entry)
{
	count->samples += entry->samples;
	count->period += entry->period;
}

void lock_time_add(struct lock_time *time, const struct report_event *event,
		   const struct profile_entry *entry)
{
	count_add(&time->total, entry);
	time->kind_period[entry->trace.lock.kind] += entry->period;
	if (entry->trace.lock.irqs_off && !event->sees_irqs_off)
		time->irqs_off_period += entry->period;
}

static struct lock_leaf *leaf_get(GArray **leaves, const char *symbol)
{
	if (!*leaves)
		*leaves = g_array_new(false, false, sizeof(struct lock_leaf));
	for (unsigned int i = 0;; i++) {
		if (i == (*leaves)->len)
			g_array_append_vals(*leaves, &(struct lock_leaf){ symbol }, 1);
		if (g_array_index(*leaves, struct lock_leaf, i).symbol == symbol)
			return &g_array_index(*leaves, struct lock_leaf, i);
	}
}

/* @row may be NULL. */
static void add_lock_time(struct report_event *event, struct report_row *row,
			  const struct profile_entry *entry, struct call_check *check)
{
	const struct trace *trace = &entry->trace;
	struct checked_call call =
		check ? call_check_parent(check, trace) : (struct checked_call){ CALL_UNKNOWN };
	bool doubtful = trace->parent_skidded || call.verdict == CALL_WRONG;

	lock_time_add(&event->locks, event, entry);
	if (trace->lock.cut_off)
		count_add(&event->cut_off, entry);
	if (doubtful)
		count_add(&event->doubtful, entry);
	if (trace->parent_skidded)
		count_add(&event->skidded, entry);
	if (!row)
		return;
	lock_time_add(&row->locks, event, entry);
	count_add(&leaf_get(&row->leaves, trace->uncut[0]->symbol)->count, entry);
	if (call.via)
		count_add(&leaf_get(&row->tail_calls, call.via)->count, entry);
	if (doubtful)
		count_add(&row->doubtful, entry);
}

/* With --children, a sample passes the filters by any of its frames, but only those get rows. */
static bool has_row(const struct attribute_subject *subject)
{
	return filter_passes_frame(&recording_options(subject->recording)->filter, subject->frame);
}

/* The row is for the function at frames[@at], and for those from @from on that are inlined in it.
 */
static void add_path(struct report *report, struct report_row *row,
		     const struct profile_entry *entry, unsigned int from, unsigned int at)
{
	const struct trace *trace = &entry->trace;
	bool inwards = report->options.graph == GRAPH_CALLEES;
	unsigned int end = trace->depth;

	if (!row->tree)
		return;
	if (inwards && report->options.children) {
		from = trace->first;
		end = at + 1;
	}
	call_forest_add(report->index->forest, row->tree, trace->frames + from, end - from, inwards,
			entry->samples, entry->period);
}

/* A recursive function counts once, at the end of the chain that leaves its tree the most. */
static void add_children(struct report *report, struct report_event *event,
			 struct attribute_subject *subject)
{
	const struct trace *trace = &subject->entry->trace;
	bool inwards = report->options.graph == GRAPH_CALLEES;
	uint64_t serial = ++report->index->entries;

	for (unsigned int i = trace->first; i < trace->depth; i++) {
		unsigned int at = inwards ? trace->depth - 1 - (i - trace->first) : i;

		subject->frame = trace->frames[at];
		if (subject->frame->inlined || !has_row(subject))
			continue;

		struct report_row *row = row_get(report, event, subject);

		if (row->last_entry == serial)
			continue;
		row->last_entry = serial;
		count_add(&row->children, subject->entry);
		add_path(report, row, subject->entry, at, at);
	}
}

static void add_hidden(struct report_event *event, const struct profile_entry *entry)
{
	count_add(&event->hidden, entry);
	count_add(&leaf_get(&event->hiders, entry->trace.hidden_by->symbol)->count, entry);
}

static void add_entry(struct report *report, struct recording *recording,
		      const struct profile_entry *entry, struct call_check *check)
{
	const struct trace *trace = &entry->trace;
	struct attribute_subject subject = { recording, entry, trace->charged };
	struct report_event *event = event_get(report, entry->event_name);
	struct report_row *row = has_row(&subject) ? row_get(report, event, &subject) : NULL;

	count_add(&event->total, entry);
	if (row)
		count_add(&row->self, entry);
	if (entry->idle)
		count_add(&event->idle, entry);
	if (!trace->charged->end && !(report->lock_parent && trace->lock.cut_off))
		count_add(&event->unresolved, entry);
	if (trace->missed_class)
		count_add(&event->missed[__builtin_ctz(trace->missed_class)], entry);
	if (trace->hidden_by)
		add_hidden(event, entry);
	if (trace->lock.length)
		count_add(&event->in_locks, entry);
	if (trace->lock.length && report->lock_parent)
		add_lock_time(event, row, entry, check);
	if (row && entry->locks.lock && report->lock_parent && report->index->has_lock_names)
		count_add(&leaf_get(&row->locknames, entry->locks.lock->name)->count, entry);

	/* The paths to a lock's caller are those of its lock time. */
	if (report->options.only_locks && !trace->lock.length)
		return;
	if (report->options.children)
		add_children(report, event, &subject);
	else if (row)
		add_path(report, row, entry, trace->first, trace->first);
}

static void add_events(struct report *report, struct recording *recording)
{
	const struct header *header = recording_header(recording);

	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *recorded = header->events->pdata[i];

		if (event_is_dummy(recorded))
			continue;

		struct report_event *event =
			event_get(report, recording_event_name(recording, recorded));

		event->whole_period += recording_unfiltered_period(recording, recorded);
		event->timer = event_is_timer(recorded);
		event->sees_irqs_off = event_sees_irqs_off(header, recorded);
		event->sees_kernel |= !recorded->attr.exclude_kernel;
		event->fields |= recorded->attr.sample_type;
		if (!header->identity || !header->identity->lock_reserve)
			event->literal_depth = recorded->attr.sample_max_stack;
	}
}

static void add_totals(struct report *report, struct recording *recording)
{
	const struct recording_stats *stats = recording_stats(recording);

	report->recordings++;
	report->lock_sums |= !!recording_header(recording)->payloads[PRIVATE_LOCK_WAITS];
	report->samples += stats->samples;
	report->lost += stats->lost;
	report->throttles += stats->throttles;
	report->complete &= stats->complete;
	report->unknown_records += recording_source_stats(recording)->unknown_records;
	report->unknown_features += recording_source_stats(recording)->unknown_features;
	for (int end = 0; end < UNWIND_ENDS; end++)
		report->unwind_ends[end] += stats->unwind_ends[end];
}

void report_add_sharing(struct report *report, const struct profile *profile, report_entry_fn *also,
			void *data)
{
	struct recording *recording = profile_recording(profile);
	const struct lock_options *locks = &report->options.locks;
	/* Only a row can show what the code says of its parent. */
	g_autoptr(CallCheck) check =
		report->options.sort.count ? call_check_create(recording) : NULL;
	struct profile_entry entry;
	bool in_kernel = false;

	report->index->has_lock_names = profile_has_lock_names(profile);
	add_events(report, recording);
	add_totals(report, recording);
	for (size_t position = 0; profile_next_as(profile, locks, &position, &entry);) {
		add_entry(report, recording, &entry, check);
		if (also)
			also(event_get(report, entry.event_name), &entry, data);
		in_kernel |= entry.trace.leaf->kernel;
	}

	report->lock_classes |= tracer_classes(recording_tracer(recording), locks);
	if (in_kernel)
		note_add(report->origins, "%s", kernel_origin(recording_kernel(recording)));
	if (in_kernel)
		advice_on_lock_names(report, recording);
}

void report_add(struct report *report, const struct profile *profile)
{
	report_add_sharing(report, profile, NULL, NULL);
}

int compare_counts(const struct count *x, const struct count *y)
{
	if (x->period != y->period)
		return x->period > y->period ? -1 : 1;
	return (x->samples < y->samples) - (x->samples > y->samples);
}

static gint compare_leaves(gconstpointer a, gconstpointer b)
{
	const struct lock_leaf *x = a, *y = b;

	return compare_counts(&x->count, &y->count) ?: strcmp(x->symbol, y->symbol);
}

const struct count *report_rank(const struct report_options *options, const struct report_row *row)
{
	if (options->children)
		return &row->children;
	return options->only_locks ? &row->locks.total : &row->self;
}

static gint compare_rows(gconstpointer a, gconstpointer b, gpointer data)
{
	const struct report_row *x = *(struct report_row *const *)a,
				*y = *(struct report_row *const *)b;
	const struct report_options *options = data;
	/* As in perf, rows that begin with their time are in its order. */
	bool by_time = options->sort.keys[0]->needs & KEY_TIME;
	int order = by_time ? strverscmp(x->values[0].text, y->values[0].text) : 0;

	if (!order)
		order = compare_counts(report_rank(options, x), report_rank(options, y))
				?: compare_counts(&x->self, &y->self);
	for (unsigned int i = 0; !order && i < options->sort.count; i++) {
		union attribute_value left = x->values[i], right = y->values[i];

		order = options->sort.keys[i]->numeric
				? (left.number > right.number) - (left.number < right.number)
				: strcmp(left.text, right.text);
	}
	return order;
}

void report_finish(struct report *report)
{
	for (unsigned int i = 0; i < report->events->len; i++) {
		struct report_event *event = report->events->pdata[i];

		if (!report->options.absolute)
			event->whole_period = event->total.period;
		g_ptr_array_sort_with_data(event->rows, compare_rows, &report->options);
		for (unsigned int j = 0; j < event->rows->len; j++) {
			struct report_row *row = event->rows->pdata[j];

			if (row->leaves)
				g_array_sort(row->leaves, compare_leaves);
			if (row->locknames)
				g_array_sort(row->locknames, compare_leaves);
			if (row->tail_calls)
				g_array_sort(row->tail_calls, compare_leaves);
		}
	}
	call_forest_sort(report->index->forest);
	advice_write(report);
}

bool report_is_by_function(const struct report *report)
{
	const struct sort_order *sort = &report->options.sort;

	return sort_order_find(sort, "symbol") >= 0 &&
	       sort->count == 1U + (sort_order_find(sort, "dso") >= 0);
}
