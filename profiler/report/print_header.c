/* The lines above a report's rows. */
#include <inttypes.h>

#include "profiler/report/advice.h"
#include "profiler/report/print.h"

#define TOP_PARENTS 5

/* Adds a piece of a line for print_pieces(). */
static void piece(GPtrArray *pieces, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void piece(GPtrArray *pieces, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(pieces, g_strdup_vprintf(format, args));
	va_end(args);
}

unsigned int report_page_width(const struct report_view *view)
{
	return MIN(view->style.width ?: PAGE_WIDTH, PAGE_WIDTH);
}

/* Joins the pieces with commas, prints them wrapped, and empties the array. */
static void print_pieces(const char *title, GPtrArray *pieces, const struct report_view *view,
			 FILE *out)
{
	g_autoptr(GString) line = g_string_new(title);

	for (unsigned int i = 0; i < pieces->len; i++)
		g_string_append_printf(line, "%s%s", i ? ", " : ": ", (char *)pieces->pdata[i]);
	if (pieces->len)
		text_print_wrapped(out, line->str, report_page_width(view));
	g_ptr_array_set_size(pieces, 0);
}

static void describe_samples(GPtrArray *pieces, const struct report *report,
			     const struct report_event *event)
{
	uint64_t whole = event->total.period;

	piece(pieces, "%s samples", format_count(event->total.samples).text);
	if (event->timer)
		piece(pieces, "%s of CPU time", format_duration(whole).text);
	else
		piece(pieces, "%s events", format_count(whole).text);
	if (event->whole_period != whole)
		piece(pieces, "%s of all", format_percent(whole, event->whole_period).text);
	piece(pieces, "%s idle", format_percent(event->idle.period, whole).text);
	piece(pieces, "%s unresolved", format_percent(event->unresolved.period, whole).text);
	piece(pieces, "%s lost", format_count(report->lost).text);
	piece(pieces, "%s throttled", format_count(report->throttles).text);
	if (report->recordings > 1)
		piece(pieces, "%u recordings", report->recordings);
	if (!report->complete)
		piece(pieces, "incomplete");
}

static void describe_stacks(GPtrArray *pieces, const struct report *report)
{
	static const char *const endings[UNWIND_ENDS] = {
		[UNWIND_COMPLETE] = "complete",
		[UNWIND_STACK_CUT] = "stack copy too short",
		[UNWIND_NO_TABLES] = "no unwind tables",
		[UNWIND_LIMIT] = "as deep as needed",
	};

	for (int end = 0; end < UNWIND_ENDS; end++) {
		if (report->unwind_ends[end])
			piece(pieces, "%s %s", format_count(report->unwind_ends[end]).text,
			      endings[end]);
	}
}

static void describe_locks(GPtrArray *pieces, const struct report_event *event)
{
	const struct lock_time *locks = &event->locks;
	uint64_t whole = event->whole_period;

	piece(pieces, "%s in %s samples", format_percent(locks->total.period, whole).text,
	      format_count(locks->total.samples).text);
	piece(pieces, "%s spinning", format_percent(locks->kind_period[LOCK_SPINNING], whole).text);
	piece(pieces, "%s acquire", format_percent(locks->kind_period[LOCK_ACQUIRE], whole).text);
	piece(pieces, "%s release", format_percent(locks->kind_period[LOCK_RELEASE], whole).text);
}

static char *locks_title(unsigned int classes)
{
	GString *title = g_string_new("Lock time (");

	if (classes & LOCK_SPIN)
		classes &= ~LOCK_TEXT;
	for (unsigned int bit = 0; bit < MISSED_CLASSES; bit++) {
		if (classes >> bit & 1)
			g_string_append_printf(title, "%s,", lock_class_name(bit));
	}
	if (classes & LOCK_EXTRA || !classes)
		g_string_append(title, classes ? "--lock-func," : "no class,");
	title->str[title->len - 1] = ')';
	return g_string_free(title, false);
}

static gint compare_lock_time(gconstpointer a, gconstpointer b)
{
	uint64_t x = (*(struct report_row *const *)a)->locks.total.period;
	uint64_t y = (*(struct report_row *const *)b)->locks.total.period;

	return (x < y) - (x > y);
}

/* Busy functions that take no lock may fill the first screen, so the answer comes before it. */
static void describe_parents(GPtrArray *pieces, const struct report *report,
			     const struct report_event *event)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	int symbol = sort_order_find(&report->options.sort, "symbol");

	if (!report_is_by_function(report) || report->options.only_locks)
		return;
	for (unsigned int i = 0; i < event->rows->len; i++) {
		struct report_row *row = event->rows->pdata[i];

		if (row->locks.total.period)
			g_ptr_array_add(rows, row);
	}
	g_ptr_array_sort(rows, compare_lock_time);
	for (unsigned int i = 0; i < MIN(rows->len, TOP_PARENTS); i++) {
		const struct report_row *row = rows->pdata[i];

		piece(pieces, "%s %.0f%%", row->values[symbol].text,
		      100.0 * row->locks.total.period / event->locks.total.period);
	}
}

void report_print_summary(const struct report *report, const struct report_event *event,
			  const struct report_view *view, FILE *out)
{
	g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *title = locks_title(report->lock_classes);

	describe_samples(pieces, report, event);
	print_pieces(event->name, pieces, view, out);
	for (unsigned int i = 0; i < report->origins->len; i++)
		piece(pieces, "%s", (char *)report->origins->pdata[i]);
	print_pieces("Kernel symbols", pieces, view, out);
	describe_stacks(pieces, report);
	print_pieces("User stacks", pieces, view, out);
	if (!report->lock_parent)
		return;
	describe_locks(pieces, event);
	print_pieces(title, pieces, view, out);
	describe_parents(pieces, report, event);
	print_pieces("Of the lock time", pieces, view, out);
}

void report_print_advice(const struct report *report, const struct report_view *view, FILE *out)
{
	for (unsigned int i = 0; i < report->advice->len; i++) {
		g_autofree char *line = g_strconcat("Note: ", report->advice->pdata[i], NULL);

		text_print_wrapped(out, line, report_page_width(view));
	}
}

void report_print(const struct report *report, const struct report_view *view, FILE *out)
{
	bool first = true;

	for (unsigned int i = 0; i < report->events->len; i++) {
		const struct report_event *event = report->events->pdata[i];

		if (!event->total.samples)
			continue;
		if (!first)
			fputc('\n', out);
		if (!view->quiet) {
			report_print_summary(report, event, view, out);
			if (first)
				report_print_advice(report, view, out);
			fputc('\n', out);
		}
		report_print_rows(report, event, view, out);
		first = false;
	}
	if (first)
		report_print_advice(report, view, view->quiet ? stderr : out);
}

static void header_line(GString *out, const char *title, const char *value)
{
	g_autofree char *safe = value && *value ? text_safe(value) : NULL;

	if (safe)
		g_string_append_printf(out, "# %-15s %s\n", title, safe);
}

void header_append(GString *out, const struct recording *recording)
{
	const struct header *header = recording_header(recording);
	const struct identity *identity = header->identity;

	header_line(out, "recording", recording_name(recording));
	header_line(out, "hostname", header->hostname);
	header_line(out, "os release", header->os_release);
	header_line(out, "kernel", identity ? identity->kernel_version : NULL);
	header_line(out, "boot id", identity ? identity->boot_id : NULL);
	header_line(out, "arch", header->arch);
	header_line(out, "cpu", header->cpu_description);
	header_line(out, "cpus online",
		    header->cpus_online ? format_count(header->cpus_online).text : NULL);
	header_line(out, "recorder", header->perf_version);
	header_line(out, "command line", header->command_line);
	if (identity && identity->depth)
		g_string_append_printf(out, "# %-15s %u, with a lock reserve of %u\n", "depth",
				       identity->depth, identity->lock_reserve);
	if (header->closing)
		header_line(out, "duration", format_duration(header->closing->duration_ns).text);

	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *event = header->events->pdata[i];
		g_autofree char *text = g_strdup_printf(
			event->attr.freq ? "%s, at %" PRIu64 " Hz" : "%s, every %" PRIu64,
			event->name, (uint64_t)event->attr.sample_period);

		header_line(out, "event", text);
	}
	g_string_append(out, "#\n");
}
