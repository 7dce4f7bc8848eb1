#include "profiler/locks/locks.h"

#include "profiler/locks/blocking.h"
#include "profiler/model/word_map.h"

/* Threads that hold one lock in turn add up to a little more than the run, by sampling error. */
#define OCCUPANCY_MAX 1.05
/* With this much of the lock time, one instance stands for all. */
#define ONE_INSTANCE_SHARE 0.95

#define WORTH_SAYING 0.01 /* of the samples */

/* What only building a report needs. */
struct locks_index {
	const char *event_name;	     /* interned; NULL until one is chosen */
	const struct tracer *tracer; /* of the current recording */
	struct call_forest *forest;
	/* Rows by name, users by row and function, and places in the arrays of both. */
	struct word_map rows, users, places;
	GHashTable *blockings; /* struct lock_row -> struct blocking, for the current recording */
};

struct profile_options locks_needs(const struct locks_options *options)
{
	return (struct profile_options){
		.keys = KEY_LOCKNAME | KEY_HOLDER | KEY_PID | KEY_TID,
		.chains = options->paths ? CHAIN_FULL : CHAIN_KERNEL,
		.by_function = true,
	};
}

static void user_clear(void *data)
{
	struct lock_user *user = data;

	g_clear_pointer(&user->doing, g_array_unref);
}

static void row_clear(void *data)
{
	struct lock_row *row = data;

	g_array_unref(row->instances);
	g_ptr_array_unref(row->waiters);
	g_ptr_array_unref(row->holders);
}

struct locks_report *locks_create(const struct locks_options *options)
{
	struct locks_report *report = g_new0(struct locks_report, 1);
	struct locks_index *index = g_new0(struct locks_index, 1);

	index->event_name = g_intern_string(options->event);
	index->forest = call_forest_create();
	word_map_init(&index->rows);
	word_map_init(&index->users);
	word_map_init(&index->places);
	index->blockings =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)blocking_destroy);

	report->options = *options;
	report->summary = report_create(&(struct report_options){
		.locks = { .parent = true,
			   .classes = options->classes ?: LOCK_KERNEL_CLASSES,
			   .only_spinning = options->only_spinning },
		.only_locks = true,
		.lock_keys = LOCK_KEYS,
	});
	report->unnamed = g_array_new(false, true, sizeof(struct share));
	report->rows = g_ptr_array_new_with_free_func(row_clear);
	report->index = index;
	return report;
}

void locks_destroy(struct locks_report *report)
{
	struct locks_index *index = report->index;

	g_ptr_array_unref(report->rows);
	g_array_unref(report->unnamed);
	report_destroy(report->summary);
	g_hash_table_unref(index->blockings);
	word_map_deinit(&index->places);
	word_map_deinit(&index->users);
	word_map_deinit(&index->rows);
	call_forest_destroy(index->forest);
	g_free(index);
	g_free(report);
}

static struct lock_row *row_get(struct locks_report *report, const struct named_lock *lock)
{
	bool named = !lock->why_unnamed;
	struct lock_row *row = word_map_get(&report->index->rows, (uintptr_t)lock->name,
					    named ? 0 : 1 + lock->type, sizeof(*row));

	if (!row->name) {
		*row = (struct lock_row){
			.name = lock->name,
			.named = named,
			.instances = g_array_new(false, true, sizeof(struct lock_instance)),
			.waiters = g_ptr_array_new_with_free_func(user_clear),
			.holders = g_ptr_array_new_with_free_func(user_clear),
		};
		g_ptr_array_add(report->rows, row);
	}
	row->type = row->type ?: lock->type;
	return row;
}

/* @variant tells apart the entries of one function in @list. */
static struct lock_user *user_get(struct locks_report *report, GPtrArray *list,
				  const struct frame *frame, unsigned int variant)
{
	struct lock_user *user = word_map_get(&report->index->users, (uintptr_t)list + variant,
					      (uintptr_t)frame->symbol, sizeof(*user));

	if (!user->symbol) {
		user->symbol = frame->symbol;
		user->dso = frame->dso_name;
		if (report->options.paths)
			user->paths = call_forest_root(report->index->forest);
		g_ptr_array_add(list, user);
	}
	return user;
}

/* The element of @array that stands for @key. A new one is zeroed. */
static void *element_get(struct locks_report *report, GArray *array, uint64_t key)
{
	unsigned int *place =
		word_map_get(&report->index->places, (uintptr_t)array, key, sizeof(*place));

	if (!*place)
		*place = g_array_set_size(array, array->len + 1)->len;
	return array->data + (size_t)(*place - 1) * g_array_get_element_size(array);
}

static void share_add(struct locks_report *report, GArray *shares, const char *name,
		      const struct profile_entry *entry)
{
	struct share *share = element_get(report, shares, (uintptr_t)name);

	share->name = name;
	count_add(&share->count, entry);
}

static struct blocking *blocking_of(struct locks_report *report, struct lock_row *row)
{
	struct blocking *blocking = g_hash_table_lookup(report->index->blockings, row);

	if (!blocking) {
		blocking = blocking_create();
		g_hash_table_insert(report->index->blockings, row, blocking);
	}
	return blocking;
}

/* @frames start at the user's function. */
static void user_add(struct locks_report *report, struct lock_user *user,
		     const struct profile_entry *entry, const struct frame *const *frames,
		     unsigned int count)
{
	count_add(&user->count, entry);
	if (user->paths)
		call_forest_add(report->index->forest, user->paths, frames, count, false,
				entry->samples, entry->period);
}

/* As the spinlocks are that a mutex's unlock takes to wake a waiter. */
static bool is_inside_another_lock(const struct trace *trace)
{
	for (unsigned int i = trace->lock.inner + 1; i <= trace->lock.outer; i++) {
		if (trace->uncut[i]->role.classes & (LOCK_SPIN | LOCK_SLEEP))
			return true;
	}
	return false;
}

static void add_waiter(struct locks_report *report, const struct profile_entry *entry)
{
	const struct trace *trace = &entry->trace;
	const struct trace_locks *locks = &entry->locks;
	struct lock_row *row = row_get(report, locks->lock);
	struct lock_user *waiter = user_get(report, row->waiters, trace->charged, 0);
	uint64_t spinning = trace->lock.kind == LOCK_SPINNING ? entry->period : 0;

	lock_time_add(&row->time, report->event, entry);
	if (trace->lock.irqs_off && !report->event->sees_irqs_off && !is_inside_another_lock(trace))
		row->hidden_period += entry->period;
	user_add(report, waiter, entry, trace->frames + trace->first, trace->depth - trace->first);
	waiter->spinning_period += spinning;
	blocking_add_waiter(blocking_of(report, row), entry->context.pid, entry->context.tid,
			    locks->instance, spinning);

	if (row->named)
		count_add(&report->named, entry);
	else
		share_add(report, report->unnamed, locks->why_unnamed, entry);
	if (locks->instance) {
		struct lock_instance *instance =
			element_get(report, row->instances, locks->instance);

		instance->address = locks->instance;
		count_add(&instance->count, entry);
		count_add(&report->addressed, entry);
	}
}

static void add_holder(struct locks_report *report, const struct profile_entry *entry,
		       const struct holding *holding)
{
	const struct trace *trace = &entry->trace;
	struct lock_row *row = row_get(report, holding->lock);
	struct lock_user *holder = user_get(report, row->holders, holding->holder,
					    holding->certain * 2 + holding->shared);

	holder->certain = holding->certain;
	holder->shared = holding->shared;
	holder->doing = holder->doing ?: g_array_new(false, true, sizeof(struct share));
	count_add(holding->certain ? &row->held : &row->may_be_held, entry);
	user_add(report, holder, entry, trace->uncut + holding->index,
		 trace->uncut_depth - holding->index);
	share_add(report, holder->doing, trace->leaf->symbol, entry);
	blocking_add_holder(blocking_of(report, row), entry->context.pid, entry->context.tid,
			    entry->period, &holder->blocking_period);
}

/* Whether the classes cover locks of this type. On PREEMPT_RT, spin has brought in sleep. */
static bool is_selected(const struct locks_report *report, enum lock_type type)
{
	unsigned int classes =
		tracer_classes(report->index->tracer, &report->summary->options.locks);

	return classes & (lock_type_sleeps(type) ? LOCK_SLEEP : LOCK_TEXT | LOCK_SPIN);
}

static void add_entry(const struct report_event *event, const struct profile_entry *entry,
		      void *data)
{
	const struct trace_locks *locks = &entry->locks;
	struct locks_report *report = data;

	if (event->name != report->index->event_name)
		return;
	report->event = event;
	if (locks->lock)
		add_waiter(report, entry);
	for (unsigned int i = 0; i < locks->held_count; i++) {
		if (is_selected(report, locks->held[i].lock->type))
			add_holder(report, entry, &locks->held[i]);
	}
	if (locks->may_hold_more)
		count_add(&report->not_followed, entry);
}

/* Of those that have samples. NULL if none has. */
static const char *first_event(const struct locks_report *report, const struct profile *profile)
{
	const struct lock_options *locks = &report->summary->options.locks;
	unsigned int first = UINT_MAX;
	struct profile_entry entry;
	const char *name = NULL;

	for (size_t position = 0; first && profile_next_as(profile, locks, &position, &entry);) {
		if (entry.event->index < first) {
			first = entry.event->index;
			name = entry.event_name;
		}
	}
	return name;
}

/* Ids and addresses mean nothing beyond one recording, so each is settled by itself. */
static gboolean settle_blocking(void *row G_GNUC_UNUSED, void *blocking, void *data G_GNUC_UNUSED)
{
	blocking_settle(blocking);
	return true;
}

static uint64_t duration_of(const struct recording *recording)
{
	const struct recording_stats *stats = recording_stats(recording);
	const struct filter *filter = &recording_options(recording)->filter;
	uint64_t first = stats->first_time, last = stats->last_time;

	if (filter->by_time) {
		first = MAX(first, filter->from_ns);
		last = MIN(last, filter->to_ns);
	}
	return last - MIN(first, last);
}

void locks_add(struct locks_report *report, const struct profile *profile)
{
	struct recording *recording = profile_recording(profile);
	struct lock_source *source = recording_lock_source(recording);
	struct locks_index *index = report->index;

	index->event_name = index->event_name ?: first_event(report, profile);
	index->tracer = recording_tracer(recording);
	report_add_sharing(report->summary, profile, add_entry, report);
	report->has_holders |= lock_source_has_holders(source);
	report->has_addresses |= lock_source_has_addresses(source);
	report->duration_ns += duration_of(recording);
	g_hash_table_foreach_remove(index->blockings, settle_blocking, NULL);
}

static int compare_shares(const void *a, const void *b)
{
	const struct share *x = a, *y = b;

	return compare_counts(&x->count, &y->count) ?: strcmp(x->name, y->name);
}

static int compare_instances(const void *a, const void *b)
{
	const struct lock_instance *x = a, *y = b;

	return compare_counts(&x->count, &y->count) ?: x->address < y->address ? -1 : 1;
}

/*
 * A few samples of spinning say little, so holders are ranked as if there had been one more, shared
 * by the time held. Behind a long hold of a sleeping lock the waiters sleep, unseen, so there the
 * time held counts as much as the spinning.
 */
static double user_weight(const struct lock_user *user, const struct lock_row *row)
{
	uint64_t held_samples = row->held.samples + row->may_be_held.samples;

	if (!user->doing)
		return 0;
	return (user->blocking_period + (double)user->count.period / held_samples) *
	       (lock_type_sleeps(row->type) ? user->count.period : 1);
}

static int compare_users(const void *a, const void *b, void *row)
{
	const struct lock_user *x = *(struct lock_user *const *)a,
			       *y = *(struct lock_user *const *)b;
	double left = user_weight(x, row), right = user_weight(y, row);

	if (x->certain != y->certain)
		return y->certain - x->certain;
	if (left != right)
		return left > right ? -1 : 1;
	return compare_counts(&x->count, &y->count) ?: strcmp(x->symbol, y->symbol) ?: x->shared - y->shared;
}

static int compare_rows(const void *a, const void *b)
{
	const struct lock_row *x = *(struct lock_row *const *)a, *y = *(struct lock_row *const *)b;

	return compare_counts(&x->time.total, &y->time.total) ?:
	       compare_counts(&x->held, &y->held) ?:
	       compare_counts(&x->may_be_held, &y->may_be_held) ?:
	       strcmp(x->name, y->name) ?: (int)x->type - (int)y->type;
}

static void rank_row(struct lock_row *row)
{
	g_array_sort(row->instances, compare_instances);
	g_ptr_array_sort_with_data(row->waiters, compare_users, row);
	g_ptr_array_sort_with_data(row->holders, compare_users, row);
	for (unsigned int i = 0; i < row->holders->len; i++)
		g_array_sort(((struct lock_user *)row->holders->pdata[i])->doing, compare_shares);
}

static void advise(struct locks_report *report)
{
	const struct report *summary = report->summary;

	if (!report->event)
		return;
	if (report->not_followed.samples > WORTH_SAYING * report->event->total.samples)
		note_add(summary->advice,
			 "%.0f%% of the samples pass through code that could not be followed, so "
			 "they may hold more locks.",
			 100.0 * report->not_followed.samples / report->event->total.samples);
	for (unsigned int i = 0; !report->options.event && i < summary->events->len; i++) {
		const struct report_event *event = summary->events->pdata[i];

		if (event != report->event && event->total.samples)
			note_add(summary->advice,
				 "The samples of %s are left out: -e %s shows them.", event->name,
				 event->name);
	}
}

void locks_finish(struct locks_report *report)
{
	for (unsigned int i = 0; i < report->rows->len; i++)
		rank_row(report->rows->pdata[i]);
	g_ptr_array_sort(report->rows, compare_rows);
	g_array_sort(report->unnamed, compare_shares);
	call_forest_sort(report->index->forest);
	report_finish(report->summary);
	advise(report);
}

double lock_row_occupancy(const struct locks_report *report, const struct lock_row *row)
{
	double occupancy = (double)row->held.period / MAX(report->duration_ns, 1);

	if (!report->event->timer || lock_row_hottest_share(row) < ONE_INSTANCE_SHARE ||
	    occupancy > OCCUPANCY_MAX)
		return -1;
	return MIN(occupancy, 1);
}

double lock_row_hottest_share(const struct lock_row *row)
{
	const struct lock_instance *instances = (const void *)row->instances->data;
	double all = 0;

	for (unsigned int i = 0; i < row->instances->len; i++)
		all += instances[i].count.period;
	return all ? instances->count.period / all : 0;
}

bool lock_row_hides_holders(const struct lock_row *row)
{
	return row->hidden_period > row->time.total.period / 2;
}
