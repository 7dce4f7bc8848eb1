#include "profiler/export/html_report.h"

#include <math.h>

#include "profiler/export/timeline.h"
#include "profiler/latency/html.h"
#include "profiler/locks/html.h"
#include "profiler/report/report.h"

#define LOCK_FUNCTIONS_MAX 12
#define ROWS_PER_LOCK 10 /* the room that a lock takes, with its waiters and holders */

HTML_EMBED(report_script, HTML_FILE("export/callers.js") HTML_FILE("locks/locks.js")
				  HTML_FILE("export/timeline.js") HTML_FILE("latency/latency.js")
					  HTML_FILE("export/report.js"));

/* All that is known of one recording. */
typedef struct report_page {
	struct recording *recording;
	const char *path; /* NULL if it cannot be read again */
	bool folded;
	struct report *report;
	GHashTable *flames; /* event name -> struct flame */
	GHashTable *locks;  /* event name -> struct locks_report, where locks have names */
	struct timeline *timeline;
	GPtrArray *latencies;
} ReportPage;

static void report_page_clear(struct report_page *page)
{
	g_clear_pointer(&page->report, report_destroy);
	g_clear_pointer(&page->flames, g_hash_table_unref);
	g_clear_pointer(&page->locks, g_hash_table_unref);
	g_clear_pointer(&page->timeline, timeline_destroy);
	g_clear_pointer(&page->latencies, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportPage, report_page_clear)

static struct json_object *describe_caller(const struct sort_order *order,
					   const struct report_row *row)
{
	struct json_object *functions = json_object_new_array();

	for (unsigned int i = 0; i < MIN(row->leaves->len, LOCK_FUNCTIONS_MAX); i++) {
		const struct lock_leaf *leaf = &g_array_index(row->leaves, struct lock_leaf, i);

		json_object_array_add(functions,
				      HTML_OBJECT({ "symbol", html_text(leaf->symbol) },
						  { "period", html_number(leaf->count.period) }));
	}
	return HTML_OBJECT(
		{ "symbol", html_text(row->values[sort_order_find(order, "symbol")].text) },
		{ "dso", html_text(row->values[sort_order_find(order, "dso")].text) },
		{ "locks", lock_time_html(&row->locks) }, { "functions", functions },
		{ "functionCount", html_number(row->leaves->len) },
		{ "doubtful", html_number(row->doubtful.samples) });
}

static bool is_tracepoint(struct recording *recording, const char *name)
{
	const struct header *header = recording_header(recording);

	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);

		if (recording_event_name(recording, event) == name)
			return event->attr.type == PERF_TYPE_TRACEPOINT;
	}
	return false;
}

static struct json_object *describe_event(const struct report_page *page,
					  const struct report_event *event, unsigned int rows,
					  unsigned int frames)
{
	struct flame *flame = g_hash_table_lookup(page->flames, event->name);
	const struct locks_report *locks = g_hash_table_lookup(page->locks, event->name);
	struct json_object *callers = json_object_new_array();
	unsigned int count = 0;

	for (unsigned int i = 0; i < event->rows->len; i++) {
		const struct report_row *row = event->rows->pdata[i];

		if (row->leaves && ++count <= rows)
			json_object_array_add(callers,
					      describe_caller(&page->report->options.sort, row));
	}
	return HTML_OBJECT(
		{ "name", html_text(event->name) },
		{ "timer", json_object_new_boolean(event->timer) },
		{ "traced", json_object_new_boolean(is_tracepoint(page->recording, event->name)) },
		{ "hasChains", json_object_new_boolean(event->fields & PERF_SAMPLE_CALLCHAIN) },
		{ "samples", html_number(event->total.samples) },
		{ "period", html_number(event->total.period) },
		{ "idle", html_number(event->idle.period) },
		{ "unresolved", html_number(event->unresolved.samples) },
		{ "cutOff", html_number(event->cut_off.samples) },
		{ "locks", lock_time_html(&event->locks) }, { "callers", callers },
		{ "omitted", html_number(count - MIN(count, rows)) },
		{ "byLock", locks ? locks_html(locks, rows / ROWS_PER_LOCK) : NULL },
		{ "flame", flame ? html_flame(flame, frames) : NULL });
}

/* The cells are [CPU or -1, column, samples, lock share in thousandths], by event name. */
static struct json_object *describe_timeline(struct timeline *timeline, unsigned int limit)
{
	struct json_object *events = json_object_new_object();
	GHashTableIter iter;
	void *key;

	while (g_hash_table_size(timeline->cells) > limit && timeline_columns(timeline) > 2)
		timeline_coarsen(timeline);
	if (g_hash_table_size(timeline->cells) > limit)
		return HTML_OBJECT({ "events", events }, { "omitted", html_number(1) });

	g_hash_table_iter_init(&iter, timeline->cells);
	while (g_hash_table_iter_next(&iter, &key, NULL)) {
		const struct timeline_cell *cell = key;
		g_autofree char *name = text_safe(cell->event_name);
		struct json_object *cells = json_object_object_get(events, name);

		if (!cells) {
			cells = json_object_new_array();
			json_object_object_add(events, name, cells);
		}
		json_object_array_add(
			cells, HTML_NUMBERS(cell->cpu == NO_CPU ? -1.0 : cell->cpu,
					    cell->slice - timeline->first_slice, cell->samples,
					    round(1e3 * cell->lock_period / MAX(cell->period, 1))));
	}
	return HTML_OBJECT({ "events", events }, { "sliceNs", html_number(timeline->slice_ns) },
			   { "columns", html_number(timeline_columns(timeline)) });
}

static struct json_object *describe_recording(const struct report_page *page)
{
	const struct recording_stats *stats = recording_stats(page->recording);
	const struct header *header = recording_header(page->recording);
	struct json_object *origins = json_object_new_array();

	html_add_sentences(origins, page->report->origins);
	return HTML_OBJECT({ "name", html_text(recording_name(page->recording)) },
			   { "host", html_text(header->hostname) },
			   { "kernel", html_text(header->os_release) },
			   { "arch", html_text(header->arch) },
			   { "cpus", html_number(header->cpus_online) },
			   { "command", html_text(header->command_line) }, { "origins", origins },
			   { "durationNs", html_number(stats->last_time - stats->first_time) },
			   { "lost", html_number(page->report->lost) },
			   { "throttles", html_number(page->report->throttles) },
			   { "complete", json_object_new_boolean(page->report->complete) });
}

/* A report of locks covers more classes, and so has less to miss. Each event's says the same. */
static const GPtrArray *page_advice(const struct report_page *page)
{
	for (unsigned int i = 0; i < page->report->events->len; i++) {
		const struct report_event *event = page->report->events->pdata[i];
		const struct locks_report *locks = g_hash_table_lookup(page->locks, event->name);

		if (locks)
			return locks->summary->advice;
	}
	return page->report->advice;
}

static struct json_object *describe_report(const void *subject, const struct html_limits *limits)
{
	const struct report_page *page = subject;
	const GPtrArray *all = page->report->events;
	struct json_object *events = json_object_new_array(), *notes = json_object_new_array();
	struct json_object *latencies = json_object_new_array(), *advice = json_object_new_array();
	uint64_t start_ns = recording_stats(page->recording)->first_time;
	/* Waits get half of the frames, however many events they are made of. */
	unsigned int frames = limits->frames / (page->latencies->len ? 2 : 1);

	for (unsigned int i = 0; i < all->len; i++)
		json_object_array_add(events, describe_event(page, all->pdata[i], limits->rows,
							     frames / all->len));
	for (unsigned int i = 0; i < page->latencies->len; i++)
		json_object_array_add(latencies,
				      latency_html(page->latencies->pdata[i], page->path, start_ns,
						   limits->rows, frames / page->latencies->len));
	html_add_sentences(advice, page_advice(page));
	html_add_sentences(notes, recording_notes(page->recording));
	return HTML_OBJECT({ "version", html_text(LPROF_VERSION) },
			   { "recording", describe_recording(page) }, { "notes", notes },
			   { "advice", advice },
			   { "folded", json_object_new_boolean(page->folded) },
			   { "events", events }, { "latencies", latencies },
			   { "timeline", describe_timeline(page->timeline, limits->cells) });
}

static GHashTable *flames_create(const struct profile *profile, const struct lock_options *locks)
{
	GHashTable *flames = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)flame_destroy);
	struct profile_entry entry;

	for (size_t position = 0; profile_next_as(profile, locks, &position, &entry);) {
		if (entry.idle)
			continue;
		if (!g_hash_table_contains(flames, entry.event_name))
			g_hash_table_insert(flames, (void *)entry.event_name, flame_create());
		flame_add_entry(g_hash_table_lookup(flames, entry.event_name), &entry);
	}
	return flames;
}

/* Unless classes were chosen, these cover all of the kernel's, as `lprof locks` does. */
static GHashTable *locks_by_event(const struct report *report, const struct profile *profile)
{
	GHashTable *all = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)locks_destroy);

	for (unsigned int i = 0; profile_has_lock_names(profile) && i < report->events->len; i++) {
		const struct report_event *event = report->events->pdata[i];

		if (!event->total.samples || event->fields & PERF_SAMPLE_RAW)
			continue;

		struct locks_report *locks = locks_create(&(struct locks_options){
			.classes = report->options.locks.classes, .event = event->name });

		locks_add(locks, profile);
		locks_finish(locks);
		g_hash_table_insert(all, (void *)event->name, locks);
	}
	return all;
}

/* Threads matter only for who blocks whom. By its first sample, a pipe has said what it holds. */
static struct profile *create_profile(struct recording *recording)
{
	struct profile_options needs = locks_needs(&(struct locks_options){ .paths = true });

	if (!lock_source_has_holders(recording_lock_source(recording)))
		needs.keys = KEY_LOCKNAME;
	return profile_create(recording, &needs);
}

/* What was recorded for `lprof locks` has its classes all over the page, so that the parts agree.
 */
static struct lock_options page_lock_options(struct recording *recording)
{
	struct lock_options locks = recording_options(recording)->locks;

	if (!locks.classes && lock_source_has_holders(recording_lock_source(recording)))
		locks.classes = LOCK_KERNEL_CLASSES;
	return locks;
}

/* In one pass, since a pipe can be read only once. */
static bool read_recording(struct report_page *page, GError **error)
{
	g_autoptr(LatencySurvey) survey = latency_survey_create(page->recording);
	const struct sample *sample = recording_next(page->recording);
	g_autoptr(Profile) profile = create_profile(page->recording);
	struct report_options options = { .locks = page_lock_options(page->recording),
					  .only_locks = true };

	page->timeline = timeline_create(page->recording, &options.locks);
	for (; sample; sample = recording_next(page->recording)) {
		profile_add(profile, sample);
		timeline_add(page->timeline, sample);
		latency_survey_add(survey, sample);
	}
	if (!recording_finish(page->recording, error) ||
	    !sort_order_parse(SORT_DEFAULT, &options.sort, error))
		return false;

	timeline_finish(page->timeline);
	page->latencies = latency_survey_finish(survey);
	page->flames = flames_create(profile, &options.locks);
	page->report = report_create(&options);
	report_add(page->report, profile);
	report_finish(page->report);
	page->locks = locks_by_event(page->report, profile);
	return true;
}

bool html_write_report(struct recording *recording, const char *path, bool folded, FILE *out,
		       uint64_t *shown, GError **error)
{
	g_auto(ReportPage) page = { recording, strcmp(path, "-") ? path : NULL, folded };

	if (!read_recording(&page, error))
		return false;
	for (unsigned int i = 0; i < page.report->events->len; i++)
		*shown += ((struct report_event *)page.report->events->pdata[i])->total.samples;
	for (unsigned int i = 0; i < page.latencies->len; i++) {
		const struct latency *latency = page.latencies->pdata[i];

		*shown += latency->aggregated ? latency->all.count : 0;
	}
	html_page_write(report_script, describe_report, &page, out);
	return true;
}
