#include "profiler/annotate/print.h"

#include <inttypes.h>

#define HOT_PERCENT 5

struct listing {
	const struct annotated_function *function;
	const struct listing_options *options;
	bool locks;
	struct table *table;
	struct source_line line, inlined; /* the last that were shown */
};

struct instruction_bytes format_instruction_bytes(const struct instruction *instruction)
{
	struct instruction_bytes bytes = { "" };

	for (size_t i = 0; i < instruction->size; i++)
		sprintf(&bytes.text[3 * i], "%02x ", instruction->bytes[i]);
	g_strchomp(bytes.text);
	return bytes;
}

static void list_lines(const struct listing_options *options, unsigned int count,
		       const struct annotated_instruction *annotated)
{
	while (options->lines && count--)
		g_ptr_array_add(options->lines, (void *)annotated);
}

static void add_columns(const struct listing *listing)
{
	table_column(listing->table, "Share", COLUMN_NUMBER);
	if (listing->options->samples)
		table_column(listing->table, "Samples", COLUMN_NUMBER);
	if (listing->locks)
		table_column(listing->table, "In locks", COLUMN_NUMBER);
	if (!listing->options->brief)
		table_column(listing->table, "Address", COLUMN_NUMBER);
	table_column(listing->table, "Offset", COLUMN_NUMBER);
	table_column(listing->table, "Marks", 0);
	if (listing->options->raw)
		table_column(listing->table, "Bytes", 0);
	table_column(listing->table, "Instruction", 0);
}

static bool same_line(const struct source_line *a, const struct source_line *b)
{
	return a->line == b->line && !g_strcmp0(a->file, b->file);
}

static void add_source_row(const struct listing *listing, const struct annotated_line *line,
			   bool inlined)
{
	const struct listing_options *options = listing->options;
	unsigned int blanks =
		3 + !options->brief + options->samples + listing->locks + options->raw;
	g_autoptr(GString) text = g_string_new(inlined ? ";   " : "; ");

	g_string_append_printf(text, "%s:%u", line->where.path, line->where.line);
	if (inlined && line->where.function)
		g_string_append_printf(text, " (%s)", line->where.function);
	if (line->text)
		g_string_append_printf(text, "  %s", line->text);
	while (blanks--)
		table_cell(listing->table, "");
	table_cell(listing->table, text->str);
	table_colour(listing->table, COLOUR_DIM);
	list_lines(options, 1, NULL);
}

static void add_source(struct listing *listing, const struct annotated_instruction *annotated)
{
	const struct source_line *line = &annotated->line.where,
				 *inlined = &annotated->inlined.where;
	bool moved = !same_line(line, &listing->line);

	if (line->file && (moved || (listing->inlined.file && !inlined->file)))
		add_source_row(listing, &annotated->line, false);
	if (inlined->file && (moved || !same_line(inlined, &listing->inlined)))
		add_source_row(listing, &annotated->inlined, true);
	listing->line = *line;
	listing->inlined = *inlined;
}

static void add_share(const struct listing *listing, struct count count)
{
	double whole = listing->function->count.period;

	table_cell(listing->table, count.samples ? format_percent(count.period, whole).text : "");
	table_colour(listing->table,
		     100.0 * count.period >= HOT_PERCENT * whole ? COLOUR_BAD : COLOUR_GOOD);
}

static void add_text(const struct listing *listing, const struct annotated_instruction *annotated)
{
	g_autoptr(GString) text = g_string_new(annotated->code.text);
	const char *own = listing->function->frame->symbol, *target = annotated->target;

	if (target && g_str_has_prefix(target, own) && target[strlen(own)] == '+')
		target += strlen(own);
	if (target && listing->options->brief && annotated->code.target && strchr(text->str, ' '))
		g_string_truncate(text, strrchr(text->str, ' ') - text->str);
	if (target)
		g_string_append_printf(text, " <%s>", target);
	if (annotated->doubtful)
		g_string_append(text, "  (a function below this call took the lock)");
	table_cell(listing->table, text->str);
}

static void add_instruction(const struct listing *listing,
			    const struct annotated_instruction *annotated)
{
	const struct instruction *code = &annotated->code;
	struct table *table = listing->table;

	add_share(listing, annotated->count);
	if (listing->options->samples)
		table_cell(table, annotated->count.samples
					  ? format_count(annotated->count.samples).text
					  : "");
	if (listing->locks)
		add_share(listing, annotated->lock);
	if (!listing->options->brief)
		table_cellf(table, "%" PRIx64, code->address);
	table_cellf(table, "%s+0x%" PRIx64, annotated->jumped_to ? "> " : "",
		    code->address - listing->function->start);
	table_cellf(table, "%s%s", annotated->spin_loop ? "spin " : "",
		    code->atomic ? "atomic" : "");
	if (listing->options->raw)
		table_cell(table, format_instruction_bytes(code).text);
	add_text(listing, annotated);
	list_lines(listing->options, 1, annotated);
}

static void print_title(const struct annotation *annotation,
			const struct annotated_function *function, FILE *out)
{
	g_autoptr(GString) title = g_string_new(NULL);

	g_string_printf(title, "%s in %s: %s sample%s, %s of %s", function->frame->symbol,
			function->frame->dso_name, format_count(function->count.samples).text,
			function->count.samples == 1 ? "" : "s",
			format_percent(function->count.period, function->event_total.period).text,
			function->event);
	if (annotation->lock_parent)
		g_string_append_printf(title, "; %s in %s",
				       format_count(function->lock.samples).text,
				       annotation->focus.lock ?: "locks that it took");

	g_autofree char *safe = text_safe(title->str);

	fprintf(out, "%s\n\n", safe);
}

void annotation_print(const struct annotation *annotation, const struct listing_options *options,
		      FILE *out)
{
	bool locks = annotation->lock_parent;

	for (unsigned int i = 0; i < annotation->functions->len; i++) {
		g_autoptr(Table) table = table_create();
		struct listing listing = { annotation->functions->pdata[i], options, locks, table };
		const GArray *instructions = listing.function->instructions;

		add_columns(&listing);
		list_lines(options, i ? 4 : 3,
			   NULL); /* the title, blank lines and the columns' titles */
		for (unsigned int j = 0; j < instructions->len; j++) {
			const struct annotated_instruction *next =
				&g_array_index(instructions, struct annotated_instruction, j);

			add_source(&listing, next);
			add_instruction(&listing, next);
		}
		if (i)
			fputc('\n', out);
		print_title(annotation, listing.function, out);
		table_print(table, &options->style, out);
	}
}
