#include "profiler/compare/run_table.h"

#include <inttypes.h>

#include "profiler/output/text.h"

#define SPIN (LOCK_TEXT | LOCK_SPIN)

const char *const run_column_names[RUN_COLUMNS] = {
	"host",
	"kernel",
	"boot",
	"run",
	"start",
	"lockname",
	"symbol",
	"samples",
	"period",
	"spinning_samples",
	"spinning_period",
	"dso",
	"caller",
	"class",
	"locks",
	"inner_samples",
	"inner_period",
	"inner_spinning_samples",
	"inner_spinning_period",
	"event",
	"event_id",
	"unit",
	"total_samples",
	"total_period",
	"duration_ns",
	"work",
	"throughput",
	"lost",
	"throttles",
	"flags",
	"labels",
	"file",
	"build",
	"compiler",
	"preemption",
	"machine",
	"cpus",
	"rate",
	"depth",
	"precision",
	"command",
};

const struct views run_table_views = {
	8,
	{ LOCK_KERNEL_CLASSES, SPIN, LOCK_SLEEP, LOCK_WRAPPER, SPIN | LOCK_SLEEP,
	  SPIN | LOCK_WRAPPER, LOCK_SLEEP | LOCK_WRAPPER, LOCK_TEXT },
};

const char *const run_table_view_names[VIEWS_MAX] = {
	"all", "spin", "sleep", "wrapper", "spin+sleep", "spin+wrapper", "sleep+wrapper", "text",
};

enum fact run_column_fact(enum run_column column)
{
	enum fact fact = 0;

	while (fact < FACTS && strcmp(fact_names[fact], run_column_names[column]) != 0)
		fact++;
	return fact;
}

unsigned int run_table_usual_views(unsigned int lock_class)
{
	unsigned int views = 0;

	for (unsigned int i = 0; i < run_table_views.count; i++) {
		if (run_table_views.classes[i] & (lock_class == LOCK_SPIN ? SPIN : lock_class))
			views |= 1 << i;
	}
	return views;
}

void run_table_write_header(FILE *out)
{
	for (int i = 0; i < RUN_COLUMNS; i++)
		fprintf(out, "%s%c", run_column_names[i], i + 1 < RUN_COLUMNS ? ',' : '\n');
}

/* The cells of one line, as they are written. */
struct line {
	GString *cells[RUN_COLUMNS];
};

static void put_text(struct line *line, enum run_column column, const char *text)
{
	csv_append(g_string_truncate(line->cells[column], 0), text ?: "");
}

static void put_count(struct line *line, enum run_column column, double count)
{
	g_string_printf(line->cells[column], "%.0f", count);
}

static void put_real(struct line *line, enum run_column column, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	g_string_assign(line->cells[column], g_ascii_formatd(text, sizeof(text), "%.15g", value));
}

static void add_word(struct line *line, enum run_column column, bool wanted, const char *word)
{
	GString *cell = line->cells[column];

	if (wanted)
		g_string_append_printf(cell, "%s%s", cell->len ? " " : "", word);
}

/*
 * A recording has the same id wherever and however often it is exported. The letter keeps a
 * spreadsheet from taking it for a number.
 */
static void put_id(struct line *line, const struct run *run)
{
	g_autofree char *file = g_path_get_basename(run->path);
	g_autofree char *key = g_strdup_printf("%s/%s/%s/%" PRIu64 "/%" PRIu64 "/%.0f",
					       run->host ?: "", run->boot_id ?: "", file,
					       run->first_time, run->last_time, run->duration_ns);
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);

	g_checksum_update(digest, (const guchar *)key, -1);
	for (unsigned int i = 0; i < run->series->len; i++) {
		const struct series *series = run->series->pdata[i];

		g_checksum_update(digest, (const guchar *)&series->total, sizeof(series->total));
	}
	g_string_printf(line->cells[RUN_ID], "r%.*s", RUN_ID_LENGTH - 1,
			g_checksum_get_string(digest));
}

static void put_run(struct line *line, const struct run *run, const struct series *series)
{
	g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(MIN(run->start, G_MAXUINT32));
	g_autofree char *when = g_date_time_format(start, "%F %T");

	for (int i = 0; i < RUN_COLUMNS; i++)
		put_text(line, i,
			 run_column_fact(i) < FACTS ? run_fact(run, series, run_column_fact(i))
						    : NULL);
	put_text(line, RUN_HOST, run->host);
	put_text(line, RUN_BOOT, run->boot_id);
	put_id(line, run);
	put_text(line, RUN_START, when);
	put_text(line, RUN_EVENT_ID, series->identity);
	put_text(line, RUN_UNIT, series->waits ? "wait_ns" : series->timer ? "ns" : "events");
	put_count(line, RUN_TOTAL_SAMPLES, series->total.count);
	put_count(line, RUN_TOTAL_PERIOD, series->total.amount);
	put_count(line, RUN_DURATION_NS, run->duration_ns);
	put_real(line, RUN_WORK, run->work);
	put_real(line, RUN_THROUGHPUT, run->throughput);
	put_real(line, RUN_LOST, run->lost);
	put_count(line, RUN_THROTTLES, run->throttles);
	add_word(line, RUN_FLAGS, !run->complete, FLAG_INCOMPLETE);
	add_word(line, RUN_FLAGS, run->kernel_unnamed, FLAG_NO_SYMBOLS);
	add_word(line, RUN_FLAGS, !run->has_locknames, FLAG_NO_LOCKNAMES);
	add_word(line, RUN_FLAGS, series->user_only, FLAG_USER_ONLY);
	put_text(line, RUN_LABELS, run->labels);
	put_text(line, RUN_FILE, run->path);
}

/* What is not in the first view goes into the inner columns, so that the others can be summed. */
static void put_entry(struct line *line, const struct series *series, const struct entry *entry)
{
	const double amounts[] = { entry->seen.count, entry->seen.amount, entry->spinning.count,
				   entry->spinning.amount };
	bool usual = series->waits || entry->views == run_table_usual_views(entry->lock_class);

	put_text(line, RUN_LOCKNAME, entry->name->lockname);
	put_text(line, RUN_SYMBOL, entry->name->symbol);
	put_text(line, RUN_DSO, entry->name->dso);
	put_text(line, RUN_CALLER, entry->caller);
	put_text(line, RUN_CLASS,
		 series->waits || !entry->lock_class ? NULL
		 : entry->lock_class == LOCK_SLEEP   ? "sleep"
		 : entry->lock_class == LOCK_WRAPPER ? "wrapper"
						     : "spin");
	put_text(line, RUN_LOCKS, NULL);
	for (unsigned int i = 0; i < run_table_views.count; i++)
		add_word(line, RUN_LOCKS, !usual && entry->views & 1 << i, run_table_view_names[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
		put_count(line, RUN_SAMPLES + i, entry->views & 1 ? amounts[i] : 0);
		put_count(line, RUN_INNER_SAMPLES + i, entry->views & 1 ? 0 : amounts[i]);
	}
}

static void write_entry(struct line *line, const struct series *series, const struct entry *entry,
			FILE *out)
{
	put_entry(line, series, entry);
	for (int i = 0; i < RUN_COLUMNS; i++) {
		fputs(line->cells[i]->str, out);
		fputc(i + 1 < RUN_COLUMNS ? ',' : '\n', out);
	}
}

static gint largest_first(gconstpointer left, gconstpointer right)
{
	const struct entry *a = left, *b = right;

	return compare_numbers(b->seen.amount, a->seen.amount)
		       ?: row_name_compare(a->name, b->name)
		       ?: g_strcmp0(a->caller, b->caller)
		       ?: compare_numbers(a->views, b->views)
		       ?: compare_numbers(a->lock_class, b->lock_class);
}

/* A run without lock time counts too, so it has a line without a name. */
static void write_series(struct line *line, const struct series *series, FILE *out)
{
	g_autoptr(GArray) entries = g_array_copy(series->entries);
	bool written = false;

	g_array_sort(entries, largest_first);
	for (unsigned int i = 0; i < entries->len; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);

		if (entry->views & 1 << VIEW_HELD)
			continue;
		write_entry(line, series, entry, out);
		written = true;
	}
	if (!written)
		write_entry(line, series, &(struct entry){ &(struct row_name){ 0 } }, out);
}

void run_table_write(const struct run *run, FILE *out)
{
	struct line line;

	for (int i = 0; i < RUN_COLUMNS; i++)
		line.cells[i] = g_string_new(NULL);
	for (unsigned int i = 0; i < run->series->len; i++) {
		put_run(&line, run, run->series->pdata[i]);
		write_series(&line, run->series->pdata[i], out);
	}
	for (int i = 0; i < RUN_COLUMNS; i++)
		g_string_free(line.cells[i], true);
}
