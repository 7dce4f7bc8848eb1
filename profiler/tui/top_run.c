#include "profiler/tui/top_run.h"

#include <signal.h>

#include "profiler/output/terminal.h"
#include "profiler/record/live.h"
#include "profiler/tui/top.h"

/* The screen should not stay empty for a whole interval. */
#define FIRST_INTERVAL_NS 500000000

typedef struct session {
	const struct top_job *job;
	Screen *screen; /* NULL for snapshots */
	struct live *live;
	struct top top;
	unsigned int notes_said;
} Session;

static void session_clear(struct session *session)
{
	top_clear(&session->top);
	g_clear_pointer(&session->top.monitor, monitor_destroy);
	g_clear_pointer(&session->live, live_destroy);
	g_clear_pointer(&session->screen, screen_destroy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

static bool session_start(struct session *session, GError **error)
{
	const struct top_job *job = session->job;
	unsigned int keys = report_needs(&job->report).keys | (job->stdio ? 0 : TOP_KEYS);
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
	session->top = (struct top){ monitor_create(session->live->recording, keys),
				     live_notes(session->live), job->report, job->view };
	return true;
}

/* The screen has a page for them, and they are said when it has closed. */
static void take_notes(struct session *session)
{
	const GPtrArray *notes = live_notes(session->live);

	for (; !session->screen && session->notes_said < notes->len; session->notes_said++)
		say("warning: %s", (char *)notes->pdata[session->notes_said]);
}

static bool print_snapshot(struct session *session)
{
	struct top *top = &session->top;

	top->paused = false;
	top->page = TOP_ROWS;
	top->view = session->job->view;
	top->view.style = terminal_style();
	top_turn(top);
	take_notes(session);
	top_print(top, stdout);
	return !fflush(stdout);
}

/* Both ways to watch return whether the recording ended before the user had seen enough. */
static bool watch_snapshots(struct session *session)
{
	for (uint64_t count = 0; monitor_read(session->top.monitor);) {
		if (monitor_elapsed_ns(session->top.monitor) < session->job->interval_ns)
			continue;
		if (!print_snapshot(session) || ++count == session->job->iterations)
			return false;
	}
	return true;
}

static bool watch_screen(struct session *session)
{
	uint64_t due_ns = MIN(FIRST_INTERVAL_NS, session->job->interval_ns);
	Screen *screen = session->screen;
	struct top *top = &session->top;

	top_draw(top, screen);
	while (monitor_read(top->monitor)) {
		for (int key; (key = screen_key(screen)) != SCREEN_NO_KEY; top_draw(top, screen)) {
			if (!top_press(top, key))
				return false;
		}
		if (monitor_elapsed_ns(top->monitor) < due_ns)
			continue;
		due_ns = session->job->interval_ns;
		top_turn(top);
		take_notes(session);
		top_draw(top, screen);
	}
	return true;
}

static bool session_finish(struct session *session, GError **error)
{
	g_clear_pointer(&session->screen, screen_destroy);
	recorder_stop(session->live->recorder);
	while (monitor_read(session->top.monitor))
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
