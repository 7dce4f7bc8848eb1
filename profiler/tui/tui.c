/* The browser's life, and the reports behind its pages. */
#include <poll.h>
#include <unistd.h>

#include "profiler/capture/stop_signals.h"
#include "profiler/model/count/profiles.h"
#include "profiler/tui/state.h"

#define KEY_WAIT_MS 100 /* a resize is seen only between two waits */

struct profile_options tui_needs(const struct report_options *options, bool holders)
{
	struct profile_options needs = report_needs(options);

	needs.keys |= KEY_COMM | KEY_PID | KEY_TID | KEY_CPU | (holders ? LOCK_KEYS : KEY_LOCKNAME);
	needs.chains = CHAIN_FULL;
	needs.by_function = false;
	return needs;
}

static void choose_event(struct tui *tui, const char *name)
{
	const GPtrArray *events = tui_report(tui)->events;

	for (unsigned int i = events->len; i--;) {
		const struct report_event *event = events->pdata[i];

		if (name ? !strcmp(event->name, name) : event->total.samples > 0)
			tui->event = i;
	}
}

struct tui *tui_create(const struct tui_setup *setup)
{
	struct tui *tui = g_new0(struct tui, 1);

	tui->setup = *setup;
	tui->options = setup->options;
	tui->first_sort = setup->options.sort;
	tui->pages[tui->depth++].subject.kind = setup->by_lock ? PAGE_LOCKS : PAGE_ROWS;
	tui->pattern = g_string_new(NULL);
	tui->warnings = g_ptr_array_new_with_free_func(g_free);
	choose_event(tui, setup->event);
	return tui;
}

void tui_destroy(struct tui *tui)
{
	tui_refresh(tui);
	g_string_free(tui->pattern, true);
	g_free(tui->last_pattern);
	g_ptr_array_unref(tui->warnings);
	g_free(tui);
}

void tui_refresh(struct tui *tui)
{
	sheet_clear(&tui->sheet);
	g_clear_pointer(&tui->locks, locks_destroy);
	g_clear_pointer(&tui->report, report_destroy);
	g_clear_pointer(&tui->narrowed, g_ptr_array_unref);
}

bool tui_is_paused(const struct tui *tui)
{
	return tui->paused;
}

const struct report_options *tui_options(const struct tui *tui)
{
	return &tui->options;
}

const GPtrArray *tui_profiles(struct tui *tui)
{
	const GPtrArray *all = tui->setup.profiles;

	if (!tui->narrow_keys)
		return all;
	if (!tui->narrowed) {
		tui->narrowed = g_ptr_array_new_with_free_func((GDestroyNotify)profile_destroy);
		for (unsigned int i = 0; i < all->len; i++)
			g_ptr_array_add(
				tui->narrowed,
				profile_select(all->pdata[i], tui->narrow_keys, &tui->narrow));
	}
	return tui->narrowed;
}

static void adjust(const struct tui *tui, struct report *report)
{
	if (tui->setup.adjust)
		tui->setup.adjust(report, tui->setup.context);
}

struct report *tui_make_report(struct tui *tui, const GPtrArray *profiles,
			       const struct report_options *options)
{
	struct report *report = report_create(options);

	for (unsigned int i = 0; i < profiles->len; i++)
		report_add(report, profiles->pdata[i]);
	adjust(tui, report);
	report_finish(report);
	return report;
}

/* Trees take long to make, so the report has them only once a row has been opened. */
const struct report *tui_report(struct tui *tui)
{
	struct report_options options = tui->options;

	if (top_page(tui)->subject.kind != PAGE_ROW)
		options.graph = GRAPH_NONE;
	else if (!options.graph)
		options.graph = GRAPH_CALLERS;
	if (tui->report && options.graph && !tui->report->options.graph)
		g_clear_pointer(&tui->report, report_destroy);
	if (!tui->report)
		tui->report = tui_make_report(tui, tui_profiles(tui), &options);
	return tui->report;
}

const struct report_event *tui_event(const struct tui *tui, const struct report *report)
{
	return report->events->len ? report->events->pdata[tui->event % report->events->len] : NULL;
}

const struct locks_report *tui_locks(struct tui *tui)
{
	if (tui->locks)
		return tui->locks;

	const struct report_event *event = tui_event(tui, tui_report(tui));
	const struct lock_options *locks = &tui->options.locks;
	const GPtrArray *profiles = tui_profiles(tui);

	tui->locks = locks_create(&(struct locks_options){ .classes = locks->classes,
							   .only_spinning = locks->only_spinning,
							   .paths = true,
							   .event = event ? event->name : NULL });
	for (unsigned int i = 0; i < profiles->len; i++)
		locks_add(tui->locks, profiles->pdata[i]);
	adjust(tui, tui->locks->summary);
	locks_finish(tui->locks);
	return tui->locks;
}

const struct report *tui_summary(struct tui *tui)
{
	return tui->pages->subject.kind == PAGE_LOCKS ? tui_locks(tui)->summary : tui_report(tui);
}

/* Naming adds to them, so they are gathered anew. */
const GPtrArray *tui_warnings(struct tui *tui)
{
	const GPtrArray *profiles = tui->setup.profiles;

	g_ptr_array_set_size(tui->warnings, 0);
	for (unsigned int i = 0; i < profiles->len; i++)
		notes_merge(tui->warnings, recording_notes(profile_recording(profiles->pdata[i])));
	return tui->warnings;
}

unsigned int tui_note_count(struct tui *tui)
{
	const struct report *report = tui_summary(tui);

	return tui_warnings(tui)->len +
	       (report->samples || !tui->setup.live ? report->advice->len : 0);
}

struct report *tui_choices(struct tui *tui, enum page_kind kind)
{
	struct report_options options = { .locks = tui->options.locks };

	sort_order_parse(kind == PAGE_THREADS ? "tid,comm" : "cpu", &options.sort, NULL);
	return tui_make_report(tui, tui->setup.profiles, &options);
}

bool tui_check_terminal(GError **error)
{
	return (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) ||
	       fail_usage(error, "--tui needs a terminal as its input and output; leave it out to "
				 "print a table");
}

static bool check_event(struct tui *tui, GError **error)
{
	const GPtrArray *events = tui_report(tui)->events;
	const char *wanted = tui->setup.event;
	g_autoptr(GString) names = g_string_new(NULL);

	for (unsigned int i = 0; wanted && i < events->len; i++) {
		const struct report_event *event = events->pdata[i];

		if (!strcmp(event->name, wanted))
			return true;
		g_string_append_printf(names, "%s%s", i ? ", " : "", event->name);
	}
	return !wanted ||
	       fail(error, "there is no event %s; the events are %s", wanted, names->str);
}

static bool browse(const struct tui_setup *setup, const char *title, GError **error)
{
	g_autoptr(Tui) tui = tui_create(setup);
	g_autoptr(Screen) screen = check_event(tui, error) ? screen_create(error) : NULL;
	struct pollfd keyboard = { STDIN_FILENO, POLLIN };

	if (!screen)
		return false;
	tui_draw(tui, screen, title);
	/* After a recording, signals are still blocked. */
	while (!(keyboard.revents & (POLLHUP | POLLERR)) && !stop_signal_is_pending()) {
		int key = screen_key(screen);

		if (key == SCREEN_NO_KEY)
			poll(&keyboard, 1, KEY_WAIT_MS);
		else if (tui_press(tui, key))
			tui_draw(tui, screen, title);
		else
			break;
	}
	return true;
}

bool tui_run(const struct tui_setup *setup, const GPtrArray *profiles, GError **error)
{
	g_autofree char *title =
		g_strconcat("lprof: ", recording_name(profile_recording(profiles->pdata[0])),
			    profiles->len > 1 ? " and others" : "", NULL);
	struct tui_setup whole = *setup;

	whole.profiles = profiles;
	return browse(&whole, title, error);
}

bool tui_run_paths(const struct tui_setup *setup, const GPtrArray *paths,
		   const struct recording_options *reading, GError **error)
{
	struct profile_options needs = tui_needs(&setup->options, true);
	g_autoptr(GPtrArray) profiles = profiles_load(paths, reading, &needs, error);

	return profiles && tui_run(setup, profiles, error);
}
