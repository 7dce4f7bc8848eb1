/* A function's annotated code, in which a call opens what it calls. */
#include "profiler/annotate/print.h"
#include "profiler/tui/state.h"

#define ADDRESSES_WIDTH_MIN 110
#define TITLES_LINE 2

/* Of several recordings, it is of the first that has the function. */
static struct annotation *annotate(struct tui *tui, const struct subject *subject, GError **error)
{
	const GPtrArray *profiles = tui_profiles(tui);
	const struct report *summary = tui_summary(tui);
	const struct report_event *event = tui_event(tui, summary);
	struct annotation_options options = { subject->symbol, subject->focus,
					      .source_dir = tui->options.source_dir,
					      .locks = &summary->options.locks };
	struct annotation *annotation = NULL;

	options.focus.event = event ? event->name : NULL;
	for (unsigned int i = 0; i < profiles->len && !annotation; i++)
		annotation = annotation_create(profiles->pdata[i], &options, *error ? NULL : error);
	return annotation;
}

/* The heading, which stays in view, says which samples the shares are of. */
static void print_heading(const struct tui *tui, const struct annotation *annotation,
			  const char *symbol, FILE *out)
{
	const struct annotation_focus *focus = &annotation->focus;
	g_autoptr(GString) text = g_string_new(symbol);

	if (focus->scope == SCOPE_OWN)
		g_string_append(text, ": its own samples");
	else if (focus->scope == SCOPE_HOLDING)
		g_string_append_printf(text, " and its calls, while it holds %s", focus->lock);
	else if (focus->with)
		g_string_append_printf(text, " and its calls, in chains with %s", focus->with);
	else
		g_string_append(text, " and its calls");
	if (tui->setup.profiles->len > 1)
		g_string_append_printf(text, ", in %s alone",
				       recording_name(annotation->recording));

	g_autofree char *safe = text_safe(text->str);

	fprintf(out, "%s\n", safe);
}

/* The cursor begins on the hottest instruction; for a waiter, on the hottest call for its lock. */
static void link_lines(struct sheet *sheet, const struct annotation *annotation,
		       const GPtrArray *lines)
{
	bool waits = annotation->focus.scope == SCOPE_OWN && annotation->focus.lock;
	uint64_t most = 0;

	for (unsigned int i = 0; i < lines->len; i++) {
		const struct annotated_instruction *line = lines->pdata[i];

		if (!line)
			continue;

		uint64_t period = waits ? line->lock.period : line->count.period;

		if (period > most) {
			most = period;
			sheet->start = i;
		}
		if (line->code.target && line->target && !strstr(line->target, "+0x"))
			sheet_link_code(sheet, i, g_intern_string(line->target),
					(struct annotation_focus){ SCOPE_CALLS });
	}
}

void code_page_print(struct tui *tui, const struct subject *subject, struct sheet *sheet)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Annotation) annotation = annotate(tui, subject, &error);
	g_autoptr(GPtrArray) lines = g_ptr_array_new();
	struct listing_options listing = { .brief = tui->size.columns < ADDRESSES_WIDTH_MIN,
					   .lines = lines };

	if (!annotation) {
		fputs("There is no code to show.\n", sheet->out);
		text_print_wrapped(sheet->out, error ? error->message : "", tui->size.columns);
		return;
	}
	print_heading(tui, annotation, subject->symbol, sheet->out);
	sheet->titles = TITLES_LINE;
	annotation_print(annotation, &listing, sheet->out);
	link_lines(sheet, annotation, lines);
	for (unsigned int i = 0; i < annotation->notes->len; i++) {
		g_autofree char *note = g_strconcat("Note: ", annotation->notes->pdata[i], NULL);

		text_print_wrapped(sheet->out, note, tui->size.columns);
	}
}
