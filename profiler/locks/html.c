#include "profiler/locks/html.h"

#include "profiler/locks/print.h"

#define USERS_MAX 40
#define DOING_MAX 8

struct json_object *lock_time_html(const struct lock_time *time)
{
	const uint64_t *kinds = time->kind_period;

	return HTML_OBJECT({ "samples", html_number(time->total.samples) },
			   { "period", html_number(time->total.period) },
			   { "spinning", html_number(kinds[LOCK_SPINNING]) },
			   { "acquire", html_number(kinds[LOCK_ACQUIRE]) },
			   { "release", html_number(kinds[LOCK_RELEASE] - time->irqs_off_period) },
			   { "irqsOff", html_number(time->irqs_off_period) });
}

static struct json_object *describe_shares(const GArray *shares)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; shares && i < MIN(shares->len, DOING_MAX); i++) {
		const struct share *share = &g_array_index(shares, struct share, i);

		json_object_array_add(array,
				      HTML_OBJECT({ "name", html_text(share->name) },
						  { "samples", html_number(share->count.samples) },
						  { "period", html_number(share->count.period) }));
	}
	return array;
}

static struct json_object *describe_users(const GPtrArray *users, unsigned int limit)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < MIN(users->len, limit); i++) {
		const struct lock_user *user = users->pdata[i];

		json_object_array_add(
			array, HTML_OBJECT({ "symbol", html_text(user->symbol) },
					   { "period", html_number(user->count.period) },
					   { "spinning", html_number(user->spinning_period) },
					   { "blocking", html_number(user->blocking_period) },
					   { "certain", json_object_new_boolean(user->certain) },
					   { "reader", json_object_new_boolean(user->shared) },
					   { "doing", describe_shares(user->doing) }));
	}
	return html_table(array, users->len);
}

static struct json_object *describe_lock(const struct locks_report *report,
					 const struct lock_row *row, unsigned int limit)
{
	return HTML_OBJECT({ "name", html_text(row->name) },
			   { "named", json_object_new_boolean(row->named) },
			   { "kind", html_text(lock_type_name(row->type)) },
			   { "instances", html_number(row->instances->len) },
			   { "hottest", html_number(lock_row_hottest_share(row)) },
			   { "time", lock_time_html(&row->time) },
			   { "occupancy", html_number(lock_row_occupancy(report, row)) },
			   { "hidesHolders", json_object_new_boolean(lock_row_hides_holders(row)) },
			   { "waiters", describe_users(row->waiters, limit) },
			   { "holders", describe_users(row->holders, limit) });
}

struct json_object *locks_html(const struct locks_report *report, unsigned int limit)
{
	const struct report_view any_time = { .percent_limit = G_MINDOUBLE };
	struct json_object *rows = json_object_new_array();
	unsigned int count = 0;

	for (unsigned int i = 0; i < report->rows->len; i++) {
		const struct lock_row *row = report->rows->pdata[i];

		if (locks_shows_row(report, &any_time, row) && ++count <= limit)
			json_object_array_add(rows,
					      describe_lock(report, row, MIN(limit, USERS_MAX)));
	}
	return HTML_OBJECT({ "rows", rows }, { "omitted", html_number(count - MIN(count, limit)) },
			   { "time", lock_time_html(&report->event->locks) },
			   { "namedSamples", html_number(report->named.samples) },
			   { "unnamed", describe_shares(report->unnamed) },
			   { "hasHolders", json_object_new_boolean(report->has_holders) });
}
