/* The locks for a terminal: a heading for each, then its waiters and holders. */
#include "profiler/locks/print.h"

/* A lock that nobody spins on may have sleeping waiters, so it shows if it is held this much. */
#define HELD_PERCENT_SHOWN 10.0
/* Without -g, a lock has so many lines of each kind of holder, for those with this share. */
#define HOLDER_LINES 4
#define HOLDER_PERCENT_SHOWN 3.0
#define LABEL_WIDTH 12
#define BOLD "\033[1m"
#define PLAIN "\033[m"

struct page {
	const struct locks_report *report;
	const struct report_view *view;
	unsigned int width;
	GString *out;
};

static double percent(double part, double whole)
{
	return whole ? 100 * part / whole : 0;
}

bool locks_shows_row(const struct locks_report *report, const struct report_view *view,
		     const struct lock_row *row)
{
	double whole = report->event->total.period;
	uint64_t held = row->held.period + (row->time.total.samples ? row->may_be_held.period : 0);

	return percent(row->time.total.period, whole) >= view->percent_limit ||
	       (lock_type_sleeps(row->type) &&
		percent(held, whole) >= MAX(view->percent_limit, HELD_PERCENT_SHOWN));
}

static const char *whole_name(const struct page *page)
{
	return page->report->event->timer ? "the time" : "the events";
}

static unsigned int last_line_width(const GString *out)
{
	const char *end = memrchr(out->str, '\n', out->len);

	return text_width(end ? end + 1 : out->str);
}

static void append_instances(GString *out, const struct lock_row *row)
{
	unsigned int count = row->instances->len;
	double hottest = 100 * lock_row_hottest_share(row);

	if (count == 1)
		g_string_append(out, ", 1 instance");
	else if (count)
		g_string_append_printf(out, ", %s instances, %s %.0f%%", format_count(count).text,
				       hottest >= 1 ? "the hottest has" : "none above",
				       MAX(hottest, 1));
}

static void append_shares(GString *out, const struct page *page, const struct lock_row *row)
{
	double whole = page->report->event->total.period;
	double occupancy = lock_row_occupancy(page->report, row);

	g_string_append_printf(out, "%.1f%% of %s, ", percent(row->time.total.period, whole),
			       whole_name(page));
	if (lock_row_hides_holders(row))
		g_string_append_printf(out, "%.1f%% with interrupts off",
				       percent(row->time.irqs_off_period, whole));
	else
		g_string_append_printf(out, "%.1f%% spinning",
				       percent(row->time.kind_period[LOCK_SPINNING], whole));
	if (!row->held.period || lock_row_hides_holders(row))
		return;
	if (occupancy >= 0)
		g_string_append_printf(out, "; held %.*f%% of the run", occupancy < 0.01,
				       100 * occupancy);
	else
		g_string_append_printf(out, "; %.1f%% holding it",
				       percent(row->held.period, whole));
}

char *lock_row_describe(const struct locks_report *report, const struct lock_row *row)
{
	GString *line = g_string_new(NULL);

	text_append(line, row->name);
	g_string_append_printf(line, "   %s", lock_type_name(row->type));
	append_instances(line, row);
	append_shares(g_string_append(line, "\n"), &(struct page){ report }, row);
	return g_string_free(line, false);
}

static void add_heading(const struct page *page, const struct lock_row *row)
{
	g_autofree char *name = text_safe(row->name);
	g_autoptr(GString) kind = g_string_new(lock_type_name(row->type));
	g_autoptr(GString) shares = g_string_new(NULL);
	bool colour = page->view->style.colour;

	append_instances(kind, row);
	append_shares(shares, page, row);

	bool fits = text_width(name) + kind->len + shares->len + 6 <= page->width;

	g_string_append_printf(page->out, "\n%s%s%s   %s%s%s\n", colour ? BOLD : "", name,
			       colour ? PLAIN : "", kind->str, fits ? "   " : "\n  ", shares->str);
}

static void start_line(const struct page *page, const char *label)
{
	g_string_append_printf(page->out, "  %-*s ", LABEL_WIDTH - 3, label);
}

/* Appends a list's item. If there is no room it says how many are @left, unless that is 0, and
 * fails. */
static bool add_item(const struct page *page, const char *separator, const char *name, double share,
		     unsigned int left)
{
	size_t fitted = page->out->len;

	g_string_append(page->out, separator);
	text_append(page->out, name);
	g_string_append_printf(page->out, " %.0f%%", share);
	if (!*separator ||
	    (share >= 0.5 &&
	     last_line_width(page->out) + (left > 1) * strlen(", 999 more") <= page->width))
		return true;
	g_string_truncate(page->out, fitted);
	if (left)
		g_string_append_printf(page->out, ", %u more", left);
	return false;
}

/* Shares are of the user's own samples, and the function itself is on the line above. */
static void add_paths(const struct page *page, const struct lock_user *user)
{
	if (user->paths && user->paths->child)
		graph_append(page->out, user->paths->child, user->count.period, &page->view->graph,
			     LABEL_WIDTH + 2);
}

static void add_waiters(const struct page *page, const struct lock_row *row)
{
	const GPtrArray *waiters = row->waiters;
	bool paths = page->report->options.paths;

	start_line(page, "waits");
	if (!waiters->len)
		g_string_append(page->out,
				"none on a CPU; 'lprof latency --rule lock' shows sleepers");
	for (unsigned int i = 0; i < waiters->len; i++) {
		const struct lock_user *waiter = waiters->pdata[i];
		double share = percent(waiter->count.period, row->time.total.period);

		if (paths && i) {
			if (share < page->view->graph.limit)
				break;
			start_line(page, "");
		}
		if (!add_item(page, i && !paths ? ", " : "", waiter->symbol, share,
			      waiters->len - i))
			break;
		if (paths) {
			g_string_append_c(page->out, '\n');
			add_paths(page, waiter);
		}
	}
	if (!paths || !waiters->len)
		g_string_append_c(page->out, '\n');
}

/* The leaves go on a line of their own where not even the first fits behind the holder. */
static void add_doing(const struct page *page, const struct lock_user *holder)
{
	const struct share *doing = (const void *)holder->doing->data;
	size_t first = strlen(", doing  100%") + strlen(doing->name);

	if (last_line_width(page->out) + first > page->width)
		g_string_append_printf(page->out, ",\n%*sdoing ", LABEL_WIDTH + 2, "");
	else
		g_string_append(page->out, ", doing ");
	for (unsigned int i = 0; i < holder->doing->len; i++) {
		if (!add_item(page, i ? ", " : "", doing[i].name,
			      percent(doing[i].count.period, holder->count.period), 0))
			break;
	}
}

static double held_share(const struct lock_row *row, const struct lock_user *holder)
{
	return percent(holder->count.period, row->held.period + row->may_be_held.period);
}

static double blocking_share(const struct lock_row *row, const struct lock_user *holder)
{
	return percent(holder->blocking_period, row->time.kind_period[LOCK_SPINNING]);
}

/* Blame for spinning that the heading rounds to nothing would only mislead. */
double lock_holder_blocks(const struct locks_report *report, const struct lock_row *row,
			  const struct lock_user *holder)
{
	double spinning =
		percent(row->time.kind_period[LOCK_SPINNING], report->event->total.period);

	return spinning >= 0.05 ? blocking_share(row, holder) : 0;
}

static void add_holder(const struct page *page, const struct lock_row *row,
		       const struct lock_user *holder)
{
	add_item(page, "", holder->symbol, held_share(row, holder), 1);
	if (holder->shared)
		g_string_append(page->out, " as a reader");
	if (lock_holder_blocks(page->report, row, holder) >= 0.5)
		g_string_append_printf(page->out, " (blocks %.0f%%)", blocking_share(row, holder));
	add_doing(page, holder);
	g_string_append_c(page->out, '\n');
	add_paths(page, holder);
}

static void add_holders(const struct page *page, const struct lock_row *row, bool certain)
{
	bool paths = page->report->options.paths;
	double least =
		paths ? MIN(page->view->graph.limit, HOLDER_PERCENT_SHOWN) : HOLDER_PERCENT_SHOWN;
	unsigned int shown = 0;

	for (unsigned int i = 0; i < row->holders->len && (paths || shown < HOLDER_LINES); i++) {
		const struct lock_user *holder = row->holders->pdata[i];
		bool first = certain && !i;

		if (holder->certain != certain ||
		    (!first && MAX(held_share(row, holder), blocking_share(row, holder)) < least))
			continue;
		start_line(page, shown ? "" : certain ? "holds" : "may hold");
		add_holder(page, row, holder);
		shown++;
	}
}

static void add_row(const struct page *page, const struct lock_row *row)
{
	add_heading(page, row);
	add_waiters(page, row);
	if (!page->report->has_holders)
		return;
	if (lock_row_hides_holders(row) || !row->holders->len) {
		start_line(page, "holds");
		g_string_append(page->out, lock_row_hides_holders(row)
						   ? "with interrupts off, so a timer counts the "
						     "holders among those who wait\n"
						   : "no sample was seen holding it\n");
		return;
	}
	add_holders(page, row, true);
	add_holders(page, row, false);
}

static void print_names_line(const struct locks_report *report, unsigned int width, FILE *out)
{
	const struct count *all = &report->event->locks.total;
	g_autoptr(GString) line = g_string_new(NULL);

	if (!all->samples)
		return;
	g_string_printf(line, "Named: %.1f%% of the lock samples",
			percent(report->named.samples, all->samples));
	for (unsigned int i = 0; i < report->unnamed->len; i++) {
		const struct share *reason = &g_array_index(report->unnamed, struct share, i);

		g_string_append_printf(line, "%s %s (%s)", i ? "," : "; described only:",
				       format_count(reason->count.samples).text, reason->name);
	}
	text_print_wrapped(out, line->str, width);
}

static void add_footer(const struct page *page, unsigned int shown, uint64_t shown_period)
{
	const struct report_event *event = page->report->event;
	unsigned int contended = 0;

	for (unsigned int i = 0; i < page->report->rows->len; i++)
		contended +=
			!!((struct lock_row *)page->report->rows->pdata[i])->time.total.samples;
	if (!contended)
		g_string_append(page->out, "\nNo sample is in lock code.\n");
	else if (contended > shown)
		g_string_append_printf(
			page->out, "\n%u more %s %.1f%% of %s; --percent-limit 0 shows all.\n",
			contended - shown, contended - shown == 1 ? "lock has" : "locks have",
			percent(event->locks.total.period - shown_period, event->total.period),
			whole_name(page));
}

void locks_print(const struct locks_report *report, const struct report_view *view, FILE *out)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct page page = { report, view, report_page_width(view), text };
	unsigned int shown = 0;
	uint64_t shown_period = 0;

	if (report->event) {
		report_print_summary(report->summary, report->event, view, out);
		print_names_line(report, page.width, out);
	}
	report_print_advice(report->summary, view, out);
	if (!report->event)
		return;

	for (unsigned int i = 0; i < report->rows->len; i++) {
		const struct lock_row *row = report->rows->pdata[i];

		if (!locks_shows_row(report, view, row))
			continue;
		add_row(&page, row);
		shown += !!row->time.total.samples;
		shown_period += row->time.total.period;
	}
	add_footer(&page, shown, shown_period);
	fputs(text->str, out);
}
