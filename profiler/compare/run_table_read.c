/* Reads a run table back, whatever a database or a spreadsheet did to its form. */
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/compare/csv_reader.h"
#include "profiler/compare/run_table.h"

#define PEEK_BYTES 512
/* A title or notes may come before the header. */
#define PREAMBLE_LINES_MAX 10
#define NO_HEADER                                                                                \
	"it is no recording, and lacks the header of a run table, which 'lprof export --format " \
	"runs' writes"
/* No sum of such numbers overflows, and no count or time comes near it. */
#define NUMBER_MAX 1e30
/* Two programs may have saved one figure with so much relative difference. */
#define ROUNDING 1e-5

struct table_reader {
	struct csv_reader *csv;
	const char *name;
	const struct recording_options *reading;
	const struct compare_options *options;
	struct filter filter;
	unsigned int view_count, views[VIEWS_MAX]; /* each wanted view's place in the table's */

	unsigned int width;
	int columns[RUN_COLUMNS];  /* each one's field, or -1 */
	int key_columns[SORT_MAX]; /* likewise, for options.sort */
	char *first_title;

	GPtrArray *runs;
	GHashTable *runs_by_key; /* host, boot and id -> struct run */
	GHashTable *seen_lines;	 /* series -> its lines so far, as entry_set_create() */
	GHashTable *ids;	 /* those of the runs that have the form of an export's */
	GString *key;
	size_t preamble, lines, repeats;
	const char *split_run; /* such an id that came with two hosts or boots; interned */
	bool saw_lock_time, saw_lockname;
};

/* tee() copies from a pipe without taking anything out of it. */
static ssize_t peek(int fd, char *ret)
{
	ssize_t size = pread(fd, ret, PEEK_BYTES, MAX(lseek(fd, 0, SEEK_CUR), 0));
	int copy[2];

	if (size >= 0 || pipe2(copy, O_CLOEXEC))
		return size;
	size = tee(fd, copy[1], PEEK_BYTES, 0);
	if (size > 0)
		size = read(copy[0], ret, size);
	close(copy[0]);
	close(copy[1]);
	return size;
}

bool is_run_table(const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat info;

	if (!is_stdin && (stat(path, &info) || S_ISDIR(info.st_mode)))
		return false;
	/* To open and close a named pipe would end its writer, so its name must tell. */
	if (!is_stdin && !S_ISREG(info.st_mode) && !g_str_has_prefix(path, "/dev/") &&
	    !g_str_has_prefix(path, "/proc/"))
		return g_str_has_suffix(path, ".csv") || g_str_has_suffix(path, ".tsv");

	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	char start[PEEK_BYTES + 1] = "";

	if (fd < 0)
		return false;

	ssize_t size = peek(fd, start);

	close(fd);
	if (g_str_has_prefix(start, "\xff\xfe") || g_str_has_prefix(start, "\xfe\xff"))
		return true;
	if (size <= 0)
		return g_str_has_suffix(path, ".csv");
	return strlen(start) == (size_t)size && !g_str_has_prefix(start, "PERFILE2") &&
	       !g_str_has_prefix(start, "2ELIFREP") && strpbrk(start, ",;\t");
}

static bool choose_views(struct table_reader *reader, const struct views *views, GError **error)
{
	const struct recording_options *reading = reader->reading;

	if (filter_tests_samples(&reading->filter) || reading->lock_func || reading->depth)
		return fail_usage(error,
				  "%s is a run table, which has no samples to filter or chains to "
				  "walk; give that option to export instead",
				  reader->name);
	for (reader->view_count = 0; reader->view_count < views->count; reader->view_count++) {
		unsigned int classes = views->classes[reader->view_count], view = 0;

		if (reading->lock_classes_all)
			classes &= ~LOCK_USER;
		while (view < run_table_views.count && run_table_views.classes[view] != classes)
			view++;
		if (view == run_table_views.count)
			return fail_usage(error,
					  "%s is a run table, so --locks takes text, or any of "
					  "spin, sleep and wrapper",
					  reader->name);
		reader->views[reader->view_count] = view;
	}
	return true;
}

/* -1 if there is none, and -2 if there are several. */
static int find_column(const GPtrArray *titles, const char *name)
{
	int found = -1;

	for (unsigned int i = 0; i < titles->len; i++) {
		if (!g_ascii_strcasecmp(titles->pdata[i], name))
			found = found == -1 ? (int)i : -2;
	}
	return found;
}

static bool read_header(struct table_reader *reader, GError **error)
{
	static const enum run_column needed[] = { RUN_ID,     RUN_HOST,	   RUN_BOOT,
						  RUN_SYMBOL, RUN_SAMPLES, RUN_PERIOD };
	const struct sort_order *sort = &reader->options->sort;
	const GPtrArray *titles = reader->csv->fields;

	reader->width = titles->len;
	g_free(reader->first_title);
	reader->first_title = g_strdup(titles->pdata[0]);
	for (unsigned int i = 0; i < titles->len; i++)
		g_strdelimit(titles->pdata[i], " -", '_');
	for (int i = 0; i < RUN_COLUMNS; i++) {
		reader->columns[i] = find_column(titles, run_column_names[i]);
		if (reader->columns[i] < -1)
			return fail(error, "two columns are called '%s'; remove one",
				    run_column_names[i]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
		if (reader->columns[needed[i]] < 0)
			return fail(error,
				    "there is no column '%s'; a run table needs the header that "
				    "'lprof export --format runs' writes",
				    run_column_names[needed[i]]);
	}
	if (reader->columns[RUN_TOTAL_PERIOD] < 0)
		return fail(error, "there is no column 'total_period', which shares are of; keep "
				   "all columns of the export");
	if (reader->reading->locks.only_spinning &&
	    (reader->columns[RUN_SPINNING_PERIOD] < 0 || reader->columns[RUN_SPINNING_SAMPLES] < 0))
		return fail(error, "--only-spinning needs the columns 'spinning_samples' and "
				   "'spinning_period'");
	for (unsigned int i = 0; i < sort->count; i++) {
		reader->key_columns[i] = find_column(titles, sort->keys[i]->name);
		if (reader->key_columns[i] < 0)
			return fail(error,
				    "there is no column '%s' to sort by; an export has lockname, "
				    "symbol and dso",
				    sort->keys[i]->name);
	}
	return true;
}

/* Without a database's NULL, and without the apostrophe that keeps text from being a formula. */
static const char *field_at(const struct table_reader *reader, int index)
{
	const char *text = index < 0 ? "" : reader->csv->fields->pdata[index];

	if (!strcmp(text, "\\N") || !strcmp(text, "NULL"))
		return "";
	return text + (*text == '\'' && text[1] && strchr("=+-@", text[1]));
}

static const char *field(const struct table_reader *reader, enum run_column column)
{
	return field_at(reader, reader->columns[column]);
}

/* Interned, or NULL if it is empty. */
static const char *text(const struct table_reader *reader, enum run_column column)
{
	return *field(reader, column) ? g_intern_string(field(reader, column)) : NULL;
}

/*
 * An empty cell is 0. A comma is a decimal one only where it cannot be grouping digits, and a count
 * that has a fraction is more likely to have been grouped with dots.
 */
static bool number(const struct table_reader *reader, enum run_column column, double *ret,
		   GError **error)
{
	const char *given = field(reader, column), *comma = strchr(given, ',');
	bool whole = column != RUN_WORK && column != RUN_THROUGHPUT && column != RUN_LOST;
	bool grouped = comma && comma - given <= 3 && strspn(comma + 1, G_CSET_DIGITS) == 3 &&
		       !strpbrk(given, "eE") && *given != '0';
	const char *dot = strchr(given, '.');
	char copy[64], *end = copy;

	grouped |= whole && dot && strlen(dot) == 4 && reader->csv->separator == ';';
	if (!grouped && g_strlcpy(copy, given, sizeof(copy)) < sizeof(copy)) {
		*ret = g_ascii_strtod(g_strdelimit(copy, ",", '.'), &end);
		if (!*end && *ret >= 0 && *ret <= NUMBER_MAX)
			return true;
	}
	return fail(error,
		    "'%.40s' in the column '%s' is not a plain number from 0 up; save numbers "
		    "without separators or units",
		    given, run_column_names[column]);
}

/* A data frame writes whole numbers as 2.0 once their column has a gap. */
static const char *fact_text(const struct table_reader *reader, enum run_column column)
{
	const char *given = field(reader, column);

	if ((column != RUN_CPUS && column != RUN_DEPTH) || !g_str_has_suffix(given, ".0"))
		return text(reader, column);

	g_autofree char *whole = g_strndup(given, strlen(given) - strlen(".0"));

	return g_intern_string(whole);
}

static bool has_word(const char *list, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = list; (at = strcasestr(at, word)); at++) {
		if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	}
	return false;
}

static bool describe_run(const struct table_reader *reader, struct run *run, GError **error)
{
	g_autoptr(GString) unit = g_string_new(NULL);
	const char *flags = field(reader, RUN_FLAGS);

	g_string_printf(unit, "%s\n%s", field(reader, RUN_HOST), field(reader, RUN_BOOT));
	run->host = text(reader, RUN_HOST);
	run->boot_id = text(reader, RUN_BOOT);
	run->unit = run->boot_id ? g_intern_string(g_string_ascii_down(unit)->str) : NULL;
	run->labels = text(reader, RUN_LABELS);
	for (int i = 0; i < RUN_COLUMNS; i++) {
		if (run_column_fact(i) < FACTS)
			run->facts[run_column_fact(i)] = fact_text(reader, i);
	}
	run->complete = !has_word(flags, FLAG_INCOMPLETE);
	run->kernel_unnamed = has_word(flags, FLAG_NO_SYMBOLS);
	run->has_locknames =
		reader->columns[RUN_LOCKNAME] >= 0 && !has_word(flags, FLAG_NO_LOCKNAMES);
	return number(reader, RUN_DURATION_NS, &run->duration_ns, error) &&
	       number(reader, RUN_WORK, &run->work, error) &&
	       number(reader, RUN_THROUGHPUT, &run->throughput, error) &&
	       number(reader, RUN_LOST, &run->lost, error) &&
	       number(reader, RUN_THROTTLES, &run->throttles, error);
}

static bool check_work(const struct table_reader *reader, const struct run *run, GError **error)
{
	double work, throughput;

	if (!number(reader, RUN_WORK, &work, error) ||
	    !number(reader, RUN_THROUGHPUT, &throughput, error))
		return false;
	return (fabs(work - run->work) <= ROUNDING * work &&
		fabs(throughput - run->throughput) <= ROUNDING * throughput) ||
	       fail(error, "the lines of the run '%s' differ in work or throughput",
		    field(reader, RUN_ID));
}

static struct run *find_run(struct table_reader *reader, GError **error)
{
	g_string_printf(reader->key, "%s\n%s\n%s", field(reader, RUN_HOST), field(reader, RUN_BOOT),
			field(reader, RUN_ID));
	g_string_ascii_down(reader->key);

	struct run *run = g_hash_table_lookup(reader->runs_by_key, reader->key->str);

	if (run)
		return check_work(reader, run, error) ? run : NULL;
	if (!*field(reader, RUN_ID)) {
		fail(error, "the column 'run' is empty");
		return NULL;
	}
	if (strlen(field(reader, RUN_ID)) == RUN_ID_LENGTH &&
	    !g_hash_table_add(reader->ids, (char *)text(reader, RUN_ID)))
		reader->split_run = text(reader, RUN_ID);
	run = run_create(text(reader, RUN_FILE) ?: field(reader, RUN_ID));
	g_ptr_array_add(reader->runs, run);
	g_hash_table_insert(reader->runs_by_key, g_strdup(reader->key->str), run);
	return describe_run(reader, run, error) ? run : NULL;
}

static bool describe_series(const struct table_reader *reader, struct series *series,
			    GError **error)
{
	const char *unit = field(reader, RUN_UNIT);

	series->identity = text(reader, RUN_EVENT_ID) ?: series->event;
	series->rate = text(reader, RUN_RATE);
	series->precision = text(reader, RUN_PRECISION);
	series->waits = !g_ascii_strcasecmp(unit, "wait_ns");
	series->timer = !g_ascii_strcasecmp(unit, "ns");
	series->user_only = has_word(field(reader, RUN_FLAGS), FLAG_USER_ONLY);
	if (series->waits &&
	    (reader->reading->locks.classes || reader->reading->locks.only_spinning))
		return fail(error, "lock waits in a run table cannot be split by class or kind; "
				   "give --locks to export instead");
	return number(reader, RUN_TOTAL_SAMPLES, &series->total.count, error);
}

static struct series *find_series(struct table_reader *reader, struct run *run, const char *event,
				  GError **error)
{
	struct series *series = run_series(run, event);
	double total;

	if (!number(reader, RUN_TOTAL_PERIOD, &total, error))
		return NULL;
	if (!total || (series && fabs(series->total.amount - total) > ROUNDING * total)) {
		fail(error,
		     total ? "the lines of the run '%s' differ in total_period; give each run an "
			     "id of its own"
			   : "the run '%s' has no total_period",
		     field(reader, RUN_ID));
		return NULL;
	}
	if (series)
		return series;
	series = run_add_series(run, event);
	series->total.amount = total;
	return describe_series(reader, series, error) ? series : NULL;
}

static bool read_amounts(const struct table_reader *reader, struct entry *entry, GError **error)
{
	double *const amounts[] = { &entry->seen.count, &entry->seen.amount, &entry->spinning.count,
				    &entry->spinning.amount };
	enum run_column first = entry->views & 1 ? RUN_SAMPLES : RUN_INNER_SAMPLES;

	for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
		if (!number(reader, first + i, amounts[i], error))
			return false;
	}
	if (first == RUN_SAMPLES && g_ascii_strtod(field(reader, RUN_INNER_PERIOD), NULL))
		return fail(error,
			    "a line with an inner_period needs its value in the column 'locks'");
	if (!*field(reader, first) || !*field(reader, first + 1) ||
	    (entry->seen.amount && !entry->seen.count))
		return fail(error, "the columns '%s' and '%s' must both have a value",
			    run_column_names[first], run_column_names[first + 1]);
	return true;
}

/* In the table's own views. */
static bool read_entry(const struct table_reader *reader, struct entry *ret, GError **error)
{
	const char *class = field(reader, RUN_CLASS), *locks = field(reader, RUN_LOCKS);
	const struct sort_order *sort = &reader->options->sort;
	struct row_name name = { 0 };

	for (unsigned int i = 0; i < sort->count; i++)
		*row_name_slot(&name, sort, i) =
			g_intern_string(field_at(reader, reader->key_columns[i]));
	name.symbol = text(reader, RUN_SYMBOL) ?: g_intern_static_string(UNKNOWN_NAME);
	name.dso = text(reader, RUN_DSO) ?: g_intern_static_string(KERNEL_DSO);
	name.lockname = text(reader, RUN_LOCKNAME);

	*ret = (struct entry){ row_name_intern(&name), text(reader, RUN_CALLER) };
	ret->cut_off = !strcmp(name.symbol, CUT_OFF_NAME);
	ret->lock_class = has_word(class, "sleep")     ? LOCK_SLEEP
			  : has_word(class, "wrapper") ? LOCK_WRAPPER
						       : LOCK_SPIN;
	for (unsigned int i = 0; *locks && i < run_table_views.count; i++)
		ret->views |= has_word(locks, run_table_view_names[i]) << i;
	if (*locks && !ret->views)
		return fail(error, "'%.40s' in the column 'locks' names no lock classes", locks);
	ret->views = ret->views ?: run_table_usual_views(ret->lock_class);
	return read_amounts(reader, ret, error);
}

/* A table that was loaded twice has each line twice. Without these columns, lines may just be
 * alike. */
static bool is_repeat(struct table_reader *reader, struct series *series, const struct entry *entry)
{
	GHashTable *known = g_hash_table_lookup(reader->seen_lines, series);

	if (reader->columns[RUN_CALLER] < 0 || reader->columns[RUN_LOCKS] < 0 ||
	    reader->columns[RUN_LOCKNAME] < 0)
		return false;
	if (!known) {
		known = entry_set_create();
		g_hash_table_insert(reader->seen_lines, series, known);
	}

	const struct entry *earlier = g_hash_table_lookup(known, entry);

	if (!earlier)
		g_hash_table_add(known, g_memdup2(entry, sizeof(*entry)));
	return earlier && earlier->seen.amount == entry->seen.amount &&
	       earlier->seen.count == entry->seen.count;
}

static void add_entry(struct table_reader *reader, struct series *series, struct entry entry)
{
	struct frame frame = { .symbol = entry.name->symbol, .dso_name = entry.name->dso };
	unsigned int views = 0;

	if (is_repeat(reader, series, &entry)) {
		reader->repeats++;
		return;
	}
	for (unsigned int i = 0; i < reader->view_count; i++)
		views |= (entry.views >> reader->views[i] & 1) << i;
	entry.views = series->waits ? 1 : views;
	if (reader->reading->locks.only_spinning)
		entry.seen = entry.spinning;
	if (entry.views && entry.seen.count && filter_passes_frame(&reader->filter, &frame))
		g_array_append_val(series->entries, entry);
}

static bool read_line(struct table_reader *reader, GError **error)
{
	const GPtrArray *fields = reader->csv->fields;

	if (!reader->width && find_column(fields, "period") < 0 &&
	    find_column(fields, "symbol") < 0) {
		reader->csv->separator = '\0';
		return ++reader->preamble <= PREAMBLE_LINES_MAX || fail(error, NO_HEADER);
	}
	/* Tables that were joined end to end each have a header. */
	if (!reader->width || (!g_ascii_strcasecmp(fields->pdata[0], reader->first_title) &&
			       find_column(fields, "period") >= 0))
		return read_header(reader, error);
	if (fields->len != reader->width)
		return fail(error, "it has %u fields, and the header has %u%s", fields->len,
			    reader->width,
			    reader->csv->ended_early ? "; is the table cut short?" : "");
	reader->lines++;

	const char *event = text(reader, RUN_EVENT) ?: g_intern_static_string(UNKNOWN_NAME);

	if (!event_is_wanted(reader->options->event, event))
		return true;

	struct run *run = find_run(reader, error);
	struct series *series = run ? find_series(reader, run, event, error) : NULL;
	struct entry entry;

	if (!series || !read_entry(reader, &entry, error))
		return false;
	reader->saw_lock_time |= entry.seen.count > 0;
	reader->saw_lockname |= entry.name->lockname != NULL;
	add_entry(reader, series, entry);
	return true;
}

static bool read_lines(struct table_reader *reader, GError **error)
{
	GError *cause = NULL;

	while (csv_reader_next(reader->csv, &cause) && read_line(reader, &cause))
		continue;
	if (cause) {
		g_propagate_prefixed_error(error, cause, "%s, line %zu: ", reader->name,
					   reader->csv->line);
		return false;
	}
	if (reader->preamble && !reader->width)
		return fail(error, "%s: " NO_HEADER, reader->name);
	if (!reader->lines)
		return fail(error, "%s is a run table without a run; check the query that made it",
			    reader->name);
	if (!reader->runs->len)
		return fail(error,
			    "%s has no event '%s'; give --event a name from its column 'event'",
			    reader->name, reader->options->event);
	return true;
}

bool run_table_read(const char *path, const struct recording_options *reading,
		    const struct views *views, const struct compare_options *options,
		    GPtrArray *runs, GPtrArray *notes, GError **error)
{
	FILE *in = strcmp(path, "-") ? fopen(path, "re") : stdin;

	if (!in)
		return fail_errno(error, "cannot open %s", path);

	g_autoptr(GHashTable) symbols = stable_names_of(reading->filter.symbols, options->aliases);
	g_autoptr(GHashTable) runs_by_key =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) seen_lines =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) key = g_string_new(NULL);
	g_auto(CsvReader) csv;
	struct table_reader reader = {
		&csv,
		in == stdin ? "standard input" : path,
		reading,
		options,
		{ .dsos = reading->filter.dsos, .symbols = symbols },
		.runs = runs,
		.runs_by_key = runs_by_key,
		.seen_lines = seen_lines,
		.ids = ids,
		.key = key,
	};

	csv_reader_init(&csv, in);

	bool ok = choose_views(&reader, views, error) && read_lines(&reader, error);

	if (reader.repeats)
		note_add(notes, "%s repeats %zu of its lines, and each was counted once",
			 reader.name, reader.repeats);
	if (reader.split_run)
		note_add(
			notes,
			"%s has the run '%s' under several hosts or boots, so it counts as several "
			"runs; check those columns",
			reader.name, reader.split_run);
	for (unsigned int i = 0; reader.saw_lock_time && !reader.saw_lockname && i < runs->len; i++)
		((struct run *)runs->pdata[i])->has_locknames = false;
	g_free(reader.first_title);
	if (in != stdin)
		fclose(in);
	return ok;
}
