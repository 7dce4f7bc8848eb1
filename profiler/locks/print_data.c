/* The locks for programs: JSON and CSV. */
#include <inttypes.h>
#include <math.h>

#include "profiler/locks/print.h"
#include "profiler/output/json.h"

#define INSTANCES_LISTED 5

static void put_totals(struct json_object *object, const struct count *count)
{
	json_put_count(object, "samples", count->samples);
	json_put_count(object, "period", count->period);
}

/* What a recording cannot say is null, and never 0. */
static void put_if_known(struct json_object *object, const char *name, bool known, uint64_t count)
{
	json_put(object, name, known ? json_object_new_uint64(count) : NULL);
}

static void put_shares(struct json_object *object, const char *name, const char *key,
		       const GArray *shares)
{
	struct json_object *array = json_put_array(object, name);

	for (unsigned int i = 0; i < shares->len; i++) {
		const struct share *share = &g_array_index(shares, struct share, i);
		struct json_object *item = json_append_object(array);

		json_put_text(item, key, share->name);
		put_totals(item, &share->count);
	}
}

static void put_users(struct json_object *object, const char *name, const GPtrArray *users,
		      const struct report_view *view)
{
	struct json_object *array = json_put_array(object, name);

	for (unsigned int i = 0; i < users->len; i++) {
		const struct lock_user *user = users->pdata[i];
		struct json_object *item = json_append_object(array);

		json_put_text(item, "symbol", user->symbol);
		json_put_text(item, "dso", user->dso);
		put_totals(item, &user->count);
		if (user->doing) {
			json_put_flag(item, "certain", user->certain);
			json_put_flag(item, "reader", user->shared);
			json_put_count(item, "blocking_period", llround(user->blocking_period));
			put_shares(item, "doing", "symbol", user->doing);
		} else {
			json_put_count(item, "spinning_period", user->spinning_period);
		}
		if (user->paths)
			json_put(item, "branches",
				 call_tree_json(user->paths,
						user->count.period * view->graph.limit / 100));
	}
}

static void put_instances(struct json_object *object, const GArray *instances)
{
	struct json_object *array = json_put_array(object, "hottest_instances");

	for (unsigned int i = 0; i < MIN(instances->len, INSTANCES_LISTED); i++) {
		const struct lock_instance *instance =
			&g_array_index(instances, struct lock_instance, i);
		struct json_object *item = json_append_object(array);

		json_put_address(item, "address", instance->address);
		put_totals(item, &instance->count);
	}
}

static void put_row(struct json_object *object, const struct locks_report *report,
		    const struct lock_row *row, const struct report_view *view)
{
	json_put_text(object, "lockname", row->name);
	json_put_flag(object, "named", row->named);
	json_put_text(object, "kind", lock_type_name(row->type));
	put_if_known(object, "instances", row->instances->len, row->instances->len);
	put_totals(object, &row->time.total);
	json_put_count(object, "spinning_period", row->time.kind_period[LOCK_SPINNING]);
	json_put_count(object, "acquire_period", row->time.kind_period[LOCK_ACQUIRE]);
	json_put_count(object, "release_period", row->time.kind_period[LOCK_RELEASE]);
	json_put_count(object, "irqs_off_period", row->time.irqs_off_period);
	put_if_known(object, "held_period", report->has_holders, row->held.period);
	put_if_known(object, "may_hold_period", report->has_holders, row->may_be_held.period);
	put_instances(object, row->instances);
	put_users(object, "waiters", row->waiters, view);
	put_users(object, "holders", row->holders, view);
}

struct json_object *locks_json(const struct locks_report *report, const struct report_view *view)
{
	const struct report_event *event = report->event ?: &(struct report_event){ 0 };
	struct json_object *object = json_object_new_object();

	json_put_count(object, "schema", 1);
	json_put_text(object, "event", event->name);
	json_put_flag(object, "timer", event->timer);
	put_totals(object, &event->total);
	json_put_count(object, "duration_ns", report->duration_ns);
	json_put_count(object, "lock_samples", event->locks.total.samples);
	json_put_count(object, "named_samples", report->named.samples);
	put_if_known(object, "addressed_samples", report->has_addresses, report->addressed.samples);
	put_if_known(object, "unfollowed_samples", report->has_holders,
		     report->not_followed.samples);
	json_put_count(object, "lost", report->summary->lost);
	json_put_flag(object, "complete", report->summary->complete);
	put_shares(object, "unnamed", "reason", report->unnamed);
	json_put_texts(object, "advice", report->summary->advice);

	struct json_object *locks = json_put_array(object, "locks");

	for (unsigned int i = 0; i < report->rows->len; i++) {
		if (locks_shows_row(report, view, report->rows->pdata[i]))
			put_row(json_append_object(locks), report, report->rows->pdata[i], view);
	}
	return object;
}

/* As a report's column "locks": "alloc_fd=30 close_fd=12", in samples. */
static void csv_users(struct table *table, const GPtrArray *users, bool certain)
{
	g_autoptr(GString) cell = g_string_new(NULL);

	for (unsigned int i = 0; i < users->len; i++) {
		const struct lock_user *user = users->pdata[i];

		if (user->certain == certain)
			g_string_append_printf(cell, "%s%s=%" PRIu64, cell->len ? " " : "",
					       user->symbol, user->count.samples);
	}
	table_cell(table, cell->str);
}

static void csv_if_known(struct table *table, bool known, uint64_t count)
{
	if (known)
		table_cellf(table, "%" PRIu64, count);
	else
		table_cell(table, "");
}

static void csv_row(struct table *table, const struct locks_report *report,
		    const struct lock_row *row)
{
	table_cell(table, row->name);
	table_cell(table, row->named ? "true" : "false");
	table_cell(table, lock_type_name(row->type));
	csv_if_known(table, row->instances->len, row->instances->len);
	table_cellf(table, "%" PRIu64, row->time.total.samples);
	table_cellf(table, "%" PRIu64, row->time.total.period);
	table_cellf(table, "%.4f",
		    100.0 * row->time.total.period / MAX(report->event->total.period, 1));
	table_cellf(table, "%" PRIu64, row->time.kind_period[LOCK_SPINNING]);
	csv_if_known(table, report->has_holders, row->held.period);
	csv_users(table, row->waiters, false);
	csv_users(table, row->holders, true);
	csv_users(table, row->holders, false);
}

void locks_print_csv(const struct locks_report *report, const struct report_view *view, FILE *out)
{
	static const struct {
		const char *title;
		unsigned int flags;
	} columns[] = {
		{ "lockname" },
		{ "named" },
		{ "kind" },
		{ "instances", COLUMN_NUMBER },
		{ "samples", COLUMN_NUMBER },
		{ "period", COLUMN_NUMBER },
		{ "percent", COLUMN_NUMBER },
		{ "spinning_period", COLUMN_NUMBER },
		{ "held_period", COLUMN_NUMBER },
		{ "waiters" },
		{ "holders" },
		{ "may_hold" },
	};
	g_autoptr(Table) table = table_create();

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		table_column(table, columns[i].title, columns[i].flags);
	for (unsigned int i = 0; i < report->rows->len; i++) {
		if (locks_shows_row(report, view, report->rows->pdata[i]))
			csv_row(table, report, report->rows->pdata[i]);
	}
	table_print_csv(table, out);
}
