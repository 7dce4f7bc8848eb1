#include "profiler/record/options.h"

static void event_request_clear(void *data)
{
	struct event_request *request = data;

	g_free(request->name);
	g_free(request->filter);
}

void record_options_init(struct record_options *options)
{
	*options = (struct record_options){
		.events = g_array_new(false, false, sizeof(struct event_request)),
		.lock_reserve = DEFAULT_LOCK_RESERVE,
	};
	g_array_set_clear_func(options->events, event_request_clear);
}

void record_options_clear(struct record_options *options)
{
	g_clear_pointer(&options->events, g_array_unref);
	g_clear_pointer(&options->lock_func, g_regex_unref);
	g_clear_pointer(&options->labels, g_free);
}

void record_options_add_event(struct record_options *options, const char *name, const char *filter)
{
	struct event_request request = { g_strdup(name), g_strdup(filter) };

	g_array_append_val(options->events, request);
}
