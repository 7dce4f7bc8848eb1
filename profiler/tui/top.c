#include "profiler/tui/top.h"

#include <signal.h>

#include "profiler/output/terminal.h"
#include "profiler/record/live.h"
#include "profiler/tui/monitor.h"
#include "profiler/tui/tui.h"

/* The screen should not stay empty for a whole interval. */
#define FIRST_INTERVAL_NS 500000000

typedef struct session {
	const struct top_job *job;
	Screen *screen; /* NULL for snapshots */
	struct live *live;
	struct monitor *monitor;
	GPtrArray *shown; /* the profile of the last interval, once there is one */
	struct tui *tui;  /* NULL for snapshots */
	unsigned int notes_said;
} Session;

static void session_clear(struct session *session)
{
	g_clear_pointer(&session->tui, tui_destroy);
	g_clear_pointer(&session->shown, g_ptr_array_unref);
	g_clear_pointer(&session->monitor, monitor_destroy);
	g_clear_pointer(&session->live, live_destroy);
	g_clear_pointer(&session->screen, screen_destroy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

static void adjust_report(struct report *report, void *monitor)
{
	monitor_adjust(monitor, report);
}

static bool session_start(struct session *session, GError **error)
{
	const struct top_job *job = session->job;
	struct profile_options needs = job->stdio ? report_needs(&job->report)
						  : tui_needs(&job->report, job->record->holders);
	struct recorder_setup setup = {
		.command_output = job->stdio ? WORKLOAD_TO_STDERR : WORKLOAD_TO_NOWHERE,
	};

	if (!job->stdio)
		session->screen = screen_create(error);
	if (!job->stdio && !session->screen)
		return false;
	session->live = live_create(job->record, job->target, &setup, error);
	if (!session->live || !live_start(session->live, job->reading, error))
		return false;
	session->monitor = monitor_create(session->live->recording, &needs);
	session->shown = g_ptr_array_new();
	if (session->screen)
		session->tui = tui_create(&(struct tui_setup){
			session->shown, job->report, job->view, .live = true,
			.adjust = adjust_report, .context = session->monitor });
	return true;
}

/* The screen has a page for them, and they are said when it has closed. */
static void take_notes(struct session *session)
{
	const GPtrArray *notes = live_notes(session->live);

	for (; !session->screen && session->notes_said < notes->len; session->notes_said++)
		say("warning: %s", (char *)notes->pdata[session->notes_said]);
}

static char *interval_title(const struct session *session)
{
	const struct interval *shown = &session->monitor->shown;
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autoptr(GDateTime) end = g_date_time_add(now, shown->end_us - g_get_monotonic_time());

	if (!shown->end_us)
		return g_strdup("lprof top: sampling");
	return g_strdup_printf("lprof top: %s to %02d:%02d:%02d",
			       format_duration(1e3 * (shown->end_us - shown->start_us)).text,
			       g_date_time_get_hour(end), g_date_time_get_minute(end),
			       g_date_time_get_second(end));
}

static bool print_snapshot(struct session *session)
{
	g_autoptr(Report) report =
		report_create(session->tui ? tui_options(session->tui) : &session->job->report);
	struct report_view view = session->job->view;

	monitor_turn(session->monitor, true);
	report_add(report, session->monitor->shown.profile);
	monitor_adjust(session->monitor, report);
	report_finish(report);
	take_notes(session);

	g_autofree char *title = interval_title(session);

	puts(title);
	view.style = terminal_style();
	if (report->samples)
		report_print(report, &view, stdout);
	else
		puts("No samples in this interval.");
	putchar('\n');
	return !fflush(stdout);
}

static void draw(struct session *session)
{
	g_autofree char *title = interval_title(session);

	tui_draw(session->tui, session->screen, title);
}

static void turn(struct session *session)
{
	bool show = !tui_is_paused(session->tui);

	monitor_turn(session->monitor, show);
	if (show) {
		g_ptr_array_set_size(session->shown, 0);
		g_ptr_array_add(session->shown, session->monitor->shown.profile);
		tui_refresh(session->tui);
	}
	take_notes(session);
}

/* Both ways to watch return whether the recording ended before the user had seen enough. */
static bool watch_snapshots(struct session *session)
{
	for (uint64_t count = 0; monitor_read(session->monitor);) {
		if (monitor_elapsed_ns(session->monitor) < session->job->interval_ns)
			continue;
		if (!print_snapshot(session) || ++count == session->job->iterations)
			return false;
	}
	return true;
}

static bool watch_screen(struct session *session)
{
	uint64_t due_ns = MIN(FIRST_INTERVAL_NS, session->job->interval_ns);

	draw(session);
	while (monitor_read(session->monitor)) {
		for (int key; (key = screen_key(session->screen)) != SCREEN_NO_KEY; draw(session)) {
			if (!tui_press(session->tui, key))
				return false;
		}
		if (monitor_elapsed_ns(session->monitor) < due_ns)
			continue;
		due_ns = session->job->interval_ns;
		turn(session);
		draw(session);
	}
	return true;
}

static bool session_finish(struct session *session, GError **error)
{
	g_clear_pointer(&session->screen, screen_destroy);
	recorder_stop(session->live->recorder);
	while (monitor_read(session->monitor))
		;
	return live_finish(session->live, error) &&
	       recording_finish(session->live->recording, error);
}

static int run(const struct top_job *job, GError **error)
{
	g_auto(Session) session = { job };

	if (!session_start(&session, error))
		return 0;

	bool ended = job->stdio ? watch_snapshots(&session) : watch_screen(&session);

	if (!session_finish(&session, error))
		return 0;
	/* The last interval is cut short, and is all there is of a brief command. */
	if (ended && !recorder_stats(session.live->recorder)->signal)
		print_snapshot(&session);
	take_notes(&session);

	int status = recorder_wait_command(session.live->recorder);

	if (status && ended && !job->stdio)
		say("the command ended with status %d; with --stdio you see what it prints",
		    status);
	return status;
}

int top_run(const struct top_job *job, GError **error)
{
	int status = target_check(job->target, error) ? run(job, error) : 0;
	sigset_t broken_pipe;

	/* With the command ended, `lprof top | head` can die as quietly as any other writer. */
	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_UNBLOCK, &broken_pipe, NULL);
	return status;
}
