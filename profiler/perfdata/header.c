#include "profiler/perfdata/header.h"

#include "profiler/perfdata/event.h"
#include "profiler/tracepoint/format.h"

struct header *header_create(void)
{
	struct header *header = g_new0(struct header, 1);

	header->events = g_ptr_array_new_with_free_func(event_release);
	header->cpu_nodes = g_array_new(false, false, sizeof(int));
	header->formats = g_ptr_array_new_with_free_func((GDestroyNotify)event_format_destroy);
	header->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	header->lock_news = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	return header;
}

void header_destroy(struct header *header)
{
	if (!header)
		return;
	g_ptr_array_unref(header->events);
	g_free(header->hostname);
	g_free(header->os_release);
	g_free(header->arch);
	g_free(header->cpu_description);
	g_free(header->perf_version);
	g_free(header->command_line);
	g_array_unref(header->cpu_nodes);
	g_hash_table_unref(header->build_ids);
	g_bytes_unref(header->tracing_data);
	g_ptr_array_unref(header->formats);
	g_free(header->kallsyms_path);
	for (unsigned int kind = 0; kind < PRIVATE_KINDS; kind++)
		g_bytes_unref(header->payloads[kind]);
	g_ptr_array_unref(header->lock_news);
	if (header->identity) {
		g_free(header->identity->kernel_version);
		g_free(header->identity->boot_id);
		g_free(header->identity->wrappers);
		g_free(header->identity->labels);
		g_free(header->identity->command);
	}
	if (header->closing)
		g_free(header->closing->symbol_notes);
	g_free(header->identity);
	g_free(header->closing);
	g_free(header);
}

struct event *header_add_event(struct header *header, const struct perf_event_attr *attr,
			       const char *name)
{
	struct event *event = event_create(attr, sizeof(*attr), header->events->len);

	if (name)
		event_set_name(event, g_strdup(name));
	g_ptr_array_add(header->events, event);
	return event;
}

void closing_note_symbols(const struct closing *closing, GPtrArray *notes)
{
	if (!closing || !closing->symbol_notes)
		return;

	g_auto(GStrv) lines = g_strsplit(closing->symbol_notes, "\n", SYMBOL_NOTES_MAX + 1);

	for (unsigned int i = 0; lines[i] && i < SYMBOL_NOTES_MAX; i++)
		note_add(notes, "%.1000s", lines[i]);
}
