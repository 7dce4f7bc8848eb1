/* The pages that lead from the locks to a waiter or a holder. */
#include "profiler/locks/print.h"
#include "profiler/tui/state.h"

#define PATH_PERCENT_MIN 1.0 /* of the waiter or holder */
#define DOING_MAX 8
#define ALL_COLUMNS_WIDTH 100
#define LOCK_PERCENT_MIN 0.01

static void print_table(const struct table *table, struct sheet *sheet)
{
	table_print(table, &(struct table_style){ .width = sheet->width }, sheet->out);
}

static void print_locks(struct tui *tui, struct sheet *sheet)
{
	const struct locks_report *report = tui_locks(tui);
	/* A narrow screen keeps the locks' names whole, and has room for one function. */
	bool wide = sheet->width >= ALL_COLUMNS_WIDTH;
	bool waits = wide || !report->has_holders, holds = wide || !waits;
	double limit = tui->setup.view.percent_limit;
	g_autoptr(Table) table = table_create();

	table_column(table, report->event && report->event->timer ? "Time" : "Share",
		     COLUMN_NUMBER);
	table_column(table, "Spin", COLUMN_NUMBER);
	table_column(table, "Lock", 0);
	if (wide)
		table_column(table, "Kind", 0);
	if (waits)
		table_column(table, "Waits", COLUMN_SHRINK);
	if (holds)
		table_column(table, "Holds", COLUMN_SHRINK);
	for (unsigned int i = 0; report->event && i < report->rows->len; i++) {
		const struct lock_row *row = report->rows->pdata[i];
		const struct lock_user *waiter = row->waiters->len ? row->waiters->pdata[0] : NULL;
		const struct lock_user *holder = row->holders->len ? row->holders->pdata[0] : NULL;
		uint64_t whole = report->event->total.period;

		if ((limit || !waiter) &&
		    !locks_shows_row(
			    report,
			    &(struct report_view){ .percent_limit = limit ?: LOCK_PERCENT_MIN },
			    row))
			continue;
		table_cell(table, format_percent(row->time.total.period, whole).text);
		table_cell(table, format_percent(row->time.kind_period[LOCK_SPINNING], whole).text);
		table_cell(table, row->name);
		if (wide)
			table_cell(table, lock_type_name(row->type));
		if (waits)
			table_cell(table, waiter ? waiter->symbol : "-");
		if (holds)
			table_cell(table, holder && holder->certain && !lock_row_hides_holders(row)
						  ? holder->symbol
						  : "-");
		sheet_link(sheet, sheet->links->len, (struct subject){ PAGE_LOCK, row->name });
	}
	if (sheet->links->len)
		print_table(table, sheet);
	else if (limit && report->rows->len)
		fprintf(sheet->out, "No lock reaches --percent-limit %g.\n", limit);
	else if (tui->setup.profiles->len)
		fputs("No sample is in lock code.\n", sheet->out);
}

static const char *role_of(const struct subject *user)
{
	if (!user->holds)
		return "waits";
	if (user->shared)
		return user->certain ? "holds to read" : "may hold to read";
	return user->certain ? "holds" : "may hold";
}

static struct subject subject_of(const struct lock_row *row, const struct lock_user *user)
{
	return (struct subject){ PAGE_USER,
				 row->name,
				 user->symbol,
				 .holds = user->doing,
				 .certain = user->certain,
				 .shared = user->shared };
}

static void add_users(struct table *table, const struct locks_report *report,
		      const struct lock_row *row, const GPtrArray *users, uint64_t whole,
		      GArray *links)
{
	for (unsigned int i = 0; i < users->len; i++) {
		const struct lock_user *user = users->pdata[i];
		struct subject subject = subject_of(row, user);
		double blocks = lock_holder_blocks(report, row, user);

		table_cell(table, role_of(&subject));
		table_cell(table, format_percent(user->count.period, whole).text);
		table_cell(table, blocks ? format_percent(blocks, 100).text : "");
		table_cell(table, user->symbol);
		table_cell(table,
			   user->doing ? g_array_index(user->doing, struct share, 0).name : "");
		g_array_append_val(links, subject);
	}
}

static void print_lock(struct tui *tui, const struct lock_row *row, struct sheet *sheet)
{
	const struct locks_report *report = tui_locks(tui);
	g_autofree char *heading = lock_row_describe(report, row);
	g_autoptr(Table) table = table_create();

	fprintf(sheet->out, "%s\n", heading);
	sheet->titles = sheet_next_line(sheet);
	g_array_set_size(sheet->links, sheet->titles + 1);
	table_column(table, "Role", 0);
	table_column(table, "Share", COLUMN_NUMBER);
	table_column(table, "Blocks", COLUMN_NUMBER);
	table_column(table, "Function", COLUMN_SHRINK);
	table_column(table, "Mostly doing", COLUMN_SHRINK);
	add_users(table, report, row, row->waiters, row->time.total.period, sheet->links);
	if (!lock_row_hides_holders(row))
		add_users(table, report, row, row->holders,
			  row->held.period + row->may_be_held.period, sheet->links);
	print_table(table, sheet);
	if (lock_row_hides_holders(row))
		fputs("\nIt is held with interrupts off, so a timer counts the holders among those "
		      "who wait.\n",
		      sheet->out);
	else if (!report->has_holders)
		fputs("\nHolders were not recorded: use 'lprof record --holders'.\n", sheet->out);
}

static void print_user(const struct subject *subject, const struct lock_user *user,
		       double path_limit, struct sheet *sheet)
{
	struct annotation_focus own = { subject->holds ? SCOPE_HOLDING : SCOPE_OWN,
					.dso = user->dso, .lock = subject->lock };
	struct annotation_focus called = { SCOPE_CALLS, .with = user->symbol };
	g_autofree char *symbol = text_safe(user->symbol), *lock = text_safe(subject->lock);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();

	g_string_printf(text, "%s %s: %s\nits code\n", symbol, role_of(subject), lock);
	sheet_link_code(sheet, 0, user->symbol, own);
	for (unsigned int i = 0; user->doing && i < MIN(user->doing->len, DOING_MAX); i++) {
		const struct share *doing = &g_array_index(user->doing, struct share, i);

		g_string_append_printf(
			text, "doing %7s ",
			format_percent(doing->count.period, user->count.period).text);
		text_append(text, doing->name);
		g_string_append_c(text, '\n');
		sheet_link_code(sheet, 1 + i, doing->name,
				doing->name == user->symbol ? own : called);
	}
	if (user->paths->child && user->paths->child->child) {
		g_string_append(text, "called from\n");
		graph_append(text, user->paths->child, user->count.period,
			     &(struct graph_style){ .limit = path_limit, .nodes = nodes }, 2);
	}
	fputs(text->str, sheet->out);
	sheet_link_tree(sheet, nodes, user->symbol);
}

static const struct lock_user *find_user(const struct lock_row *row, const struct subject *subject)
{
	const GPtrArray *users = subject->holds ? row->holders : row->waiters;

	for (unsigned int i = 0; i < users->len; i++) {
		const struct lock_user *user = users->pdata[i];

		if (user->symbol == subject->symbol && user->certain == subject->certain &&
		    user->shared == subject->shared)
			return user;
	}
	return NULL;
}

static const struct lock_row *find_lock(const struct locks_report *report, const char *name)
{
	for (unsigned int i = 0; i < report->rows->len; i++) {
		if (((const struct lock_row *)report->rows->pdata[i])->name == name)
			return report->rows->pdata[i];
	}
	return NULL;
}

void lock_page_print(struct tui *tui, const struct subject *subject, struct sheet *sheet)
{
	const struct lock_row *row = find_lock(tui_locks(tui), subject->lock);
	const struct lock_user *user = row ? find_user(row, subject) : NULL;

	if (subject->kind == PAGE_LOCKS)
		print_locks(tui, sheet);
	else if (subject->kind == PAGE_LOCK && row)
		print_lock(tui, row, sheet);
	else if (user)
		print_user(subject, user, tui->setup.view.graph.limit ?: PATH_PERCENT_MIN, sheet);
	else
		fputs("It has no samples in this interval.\n", sheet->out);
}
