#include "profiler/latency/print.h"

#include <inttypes.h>

#define NS_PER_SECOND 1000000000
#define BAR_WIDTH 40
#define STACK_LINES 10
#define OWNERS_SHOWN 10
#define OWNER_FRAMES_SHOWN 8
#define NOTE_WIDTH 100

static void append_time(GString *out, uint64_t ns, int64_t offset_ns)
{
	ns = offset_ns > 0 && ns < (uint64_t)offset_ns ? 0 : ns - offset_ns;
	g_string_append_printf(out, "%" PRIu64 ".%09" PRIu64, ns / NS_PER_SECOND,
			       ns % NS_PER_SECOND);
}

char *latency_time_range(const struct latency_instance *instance,
			 const struct latency_origin *origin)
{
	GString *range = g_string_new(NULL);

	append_time(range, instance->time_ns, origin->offset_ns);
	g_string_append_c(range, ',');
	append_time(range, instance->time_ns + instance->duration_ns, origin->offset_ns);
	return g_string_free(range, false);
}

char *latency_script_command(const struct latency_origin *origin)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=_";

	if (!origin->path)
		return g_strdup("lprof script --time");

	g_autofree char *path = origin->path[strspn(origin->path, plain)]
					? g_shell_quote(origin->path)
					: g_strdup(origin->path);

	return g_strconcat("lprof script -i ", path, " --time", NULL);
}

static char *zoom_command(const struct latency_instance *instance,
			  const struct latency_origin *origin)
{
	g_autofree char *command = latency_script_command(origin);
	g_autofree char *range = latency_time_range(instance, origin);

	return g_strconcat(command, " ", range, NULL);
}

GStrv latency_zoom_commands(const struct latency_instance *instance,
			    const struct latency_origin *origins)
{
	GStrv commands = g_new0(char *, 3);

	commands[0] = zoom_command(instance, &origins[instance->input]);
	if (instance->end_input != instance->input)
		commands[1] = zoom_command(instance, &origins[instance->end_input]);
	return commands;
}

static void print_line(FILE *out, const char *before, const char *untrusted)
{
	g_autofree char *safe = text_safe(untrusted);

	fprintf(out, "%s%s\n", before, safe);
}

static void print_summary(const struct latency *latency, const struct table_style *style, FILE *out)
{
	g_autofree char *title =
		g_strconcat(latency->about ?: "Latency", " (rule ", latency->rule,
			    latency->aggregated ? ", summed in the kernel)" : ")", NULL);

	print_line(out, "# ", title);
	fprintf(out, "# Pairs: %s, %s in all. Unmatched starts: %s, ends: %s.\n",
		format_count(latency->all.count).text, format_duration(latency->all.total_ns).text,
		format_count(latency->unmatched_starts).text,
		format_count(latency->unmatched_ends).text);
	if (latency->lost && latency->aggregated)
		fprintf(out, "# Missed: %s, which interrupted the counting.\n",
			format_count(latency->lost).text);
	else if (latency->lost)
		fprintf(out, "# Lost records: %s. Waits given up because of them: %s.\n",
			format_count(latency->lost).text, format_count(latency->spanned_loss).text);
	if (latency->dropped)
		fprintf(out, "# Dropped from a full map: %s.\n",
			format_count(latency->dropped).text);
	if (latency->percentile_error)
		fprintf(out, "# Medians and p99 are within %.1f%%; the other figures are exact.\n",
			100 * latency->percentile_error);
	for (unsigned int i = 0; i < latency->remarks->len; i++) {
		g_autofree char *note = g_strconcat("Note: ", latency->remarks->pdata[i], NULL);

		text_print_wrapped(out, note, style->width ?: NOTE_WIDTH);
	}
}

static struct table *stats_table(const char *key_title)
{
	static const char *const titles[] = { "Count", "Total", "Min", "Median", "p99", "Max" };
	struct table *table = table_create();

	for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
		table_column(table, titles[i], COLUMN_NUMBER);
	table_column(table, key_title, COLUMN_SHRINK);
	return table;
}

static void add_stats(struct table *table, const struct latency_stats *stats, const char *indent,
		      const char *key)
{
	const uint64_t times[] = { stats->total_ns, stats->min_ns, stats->p50_ns, stats->p99_ns,
				   stats->max_ns };

	table_cell(table, format_count(stats->count).text);
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		table_cell(table, format_duration(times[i]).text);
	table_cellf(table, "%s%s", indent, key);
}

static void print_rows(const struct latency_view *view, const struct table_style *style, FILE *out)
{
	const struct latency *latency = view->latency;
	g_autofree char *title = text_safe(*latency->by ? latency->by : "key");
	unsigned int count = latency_view_rows(view);

	*title = g_ascii_toupper(*title);

	g_autoptr(Table) table = stats_table(title);
	bool has_locknames = false;

	for (unsigned int i = 0; i < count; i++)
		has_locknames |= g_array_index(latency->rows, struct latency_row, i).lockname &&
				 !latency->stages->len;
	if (has_locknames)
		table_column(table, "Lock", COLUMN_SHRINK);
	for (unsigned int i = 0; i < count; i++) {
		const struct latency_row *row =
			&g_array_index(latency->rows, struct latency_row, i);

		add_stats(table, &row->stats, "", row->key);
		if (has_locknames)
			table_cell(table, row->lockname ?: "");
		for (unsigned int j = 0; j < latency->stages->len; j++) {
			if (!row->stages[j].count)
				continue;
			add_stats(table, &row->stages[j], "  ",
				  g_array_index(latency->stages, struct latency_stage, j).name);
			table_colour(table, COLOUR_DIM);
		}
	}
	fputc('\n', out);
	table_print(table, style, out);
	if (count < latency->rows->len)
		fprintf(out, "... and %s more\n", format_count(latency->rows->len - count).text);
}

static void add_owner(struct table *table, const struct latency_owner *owner)
{
	const char *state = owner_state_name(owner->state);

	table_cell(table, format_count(owner->count).text);
	table_cell(table, format_duration(owner->total_ns).text);
	table_cell(table, format_duration(owner->max_ns).text);
	table_cell(table, owner->lockname);
	if (owner->comm)
		table_cellf(table, "%s %d, %s%s", owner->comm, owner->tid, state,
			    owner->stack->len ? " in" : "");
	else
		table_cellf(table, "[%s]", state);
	for (unsigned int i = 0; i < MIN(owner->stack->len, OWNER_FRAMES_SHOWN); i++) {
		for (int blank = 0; blank < 4; blank++)
			table_cell(table, "");
		table_cellf(table, "  %s", (const char *)owner->stack->pdata[i]);
	}
}

static void print_owners(const struct latency_view *view, const struct table_style *style,
			 FILE *out)
{
	const GArray *owners = view->latency->owners;
	unsigned int count = MIN(owners->len, view->rows ?: OWNERS_SHOWN);
	g_autoptr(Table) table = table_create();

	table_column(table, "Count", COLUMN_NUMBER);
	table_column(table, "Total", COLUMN_NUMBER);
	table_column(table, "Max", COLUMN_NUMBER);
	table_column(table, "Lock", COLUMN_SHRINK);
	table_column(table, "Owner", COLUMN_SHRINK);
	for (unsigned int i = 0; i < count; i++)
		add_owner(table, &g_array_index(owners, struct latency_owner, i));
	fputs("\n# Who had the sleeping locks when the waits began\n\n", out);
	table_print(table, style, out);
	if (count < owners->len)
		fprintf(out, "... and %s more\n", format_count(owners->len - count).text);
}

static void print_histogram(const GArray *bins, const struct table_style *style, FILE *out)
{
	g_autoptr(Table) table = table_create();
	uint64_t most = 1;

	table_column(table, "From", COLUMN_NUMBER);
	table_column(table, "To", COLUMN_NUMBER);
	table_column(table, "Count", COLUMN_NUMBER);
	table_column(table, "Histogram", COLUMN_SHRINK);
	for (unsigned int i = 0; i < bins->len; i++)
		most = MAX(most, g_array_index(bins, struct latency_bin, i).count);
	for (unsigned int i = 0; i < bins->len; i++) {
		const struct latency_bin *bin = &g_array_index(bins, struct latency_bin, i);
		/* A lone outlier gets a mark too. */
		size_t width = MAX(BAR_WIDTH * ((double)bin->count / most), bin->count > 0);
		g_autofree char *bar = g_strnfill(width, '#');

		table_cell(table, format_duration(bin->from_ns).text);
		table_cell(table, format_duration(bin->to_ns).text);
		table_cell(table, format_count(bin->count).text);
		table_cell(table, bar);
	}
	fputc('\n', out);
	table_print(table, style, out);
}

static void print_instance(const struct latency_instance *instance,
			   const struct latency_origin *origins, FILE *out)
{
	g_auto(GStrv) commands = latency_zoom_commands(instance, origins);
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%s  %s  at ", format_duration(instance->duration_ns).text,
			instance->key);
	append_time(line, instance->time_ns, 0);
	g_string_append_printf(line, "  task %s %d", instance->comm, instance->tid);
	if (instance->cpu != NO_CPU)
		g_string_append_printf(line, "  CPU %u", instance->cpu);
	if (instance->lockname && !strstr(instance->key, instance->lockname))
		g_string_append_printf(line, "  lock %s", instance->lockname);
	print_line(out, "\n", line->str);
	for (unsigned int i = 0; i < MIN(instance->stack->len, STACK_LINES); i++)
		print_line(out, "      ", instance->stack->pdata[i]);
	if (instance->stack->len > STACK_LINES)
		fprintf(out, "      ... and %u more\n", instance->stack->len - STACK_LINES);
	for (char **command = commands; *command; command++)
		print_line(out, "  ", *command);
}

void latency_print(const struct latency_view *view, const struct table_style *style, FILE *out)
{
	const struct latency *latency = view->latency;

	print_summary(latency, style, out);
	if (!latency->all.count) {
		fputs("\nThere are no waits to show.\n", out);
		return;
	}
	print_rows(view, style, out);
	if (latency->owners->len)
		print_owners(view, style, out);
	print_histogram(latency->histogram, style, out);
	if (latency->worst->len)
		fputs("\n# The longest\n", out);
	for (unsigned int i = 0; i < latency->worst->len; i++)
		print_instance(&g_array_index(latency->worst, struct latency_instance, i),
			       view->origins, out);
}
