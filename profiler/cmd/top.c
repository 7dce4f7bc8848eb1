#include "profiler/tui/top.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "profiler/cmd/input.h"
#include "profiler/cmd/record_options.h"
#include "profiler/cmd/target.h"
#include "profiler/output/terminal.h"
#include "profiler/record/recorder.h"

#define NS_PER_S UINT64_C(1000000000)
#define DEFAULT_DEPTH 8
#define DEFAULT_ENTRIES 20
#define INTERVAL_MIN_NS (NS_PER_S / 10)
/* The screen should not stay empty for a whole interval. */
#define FIRST_INTERVAL_NS (NS_PER_S / 2)

typedef struct top_args {
	struct record_options record;
	struct target target;
	struct input input;
	struct report_options report;
	struct report_view view;
	uint64_t interval_ns, iterations;
	bool stdio;
} TopArgs;

static void top_args_clear(struct top_args *args)
{
	record_options_clear(&args->record);
	target_clear(&args->target);
	input_clear(&args->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TopArgs, top_args_clear)

enum {
	OPT_ONLY_LOCKS = 0x200,
	OPT_ITERATIONS,
	OPT_STDIO,
};

static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "What to show:", 1 },
	{ "only-locks", OPT_ONLY_LOCKS, NULL, 0, "Start ranked by lock time alone" },
	{ "sort", 's', "KEY,...", 0, "The sort keys, as in lprof report (default dso,symbol)" },
	{ "show-nr-samples", 'n', NULL, 0, "Add a column of sample counts" },
	{ "delay", 'd', "TIME", 0, "The time between refreshes (default 2s)" },
	{ "iterations", OPT_ITERATIONS, "N", 0, "Print N plain snapshots, and stop" },
	{ "stdio", OPT_STDIO, NULL, 0, "Print plain snapshots, as off a terminal" },
	{ "entries", 'E', "N", 0,
	  "The rows of a snapshot (default " G_STRINGIFY(DEFAULT_ENTRIES) "); 0 for all" },
	{ 0 },
};

static void settle(struct top_args *args)
{
	struct recording_options *reading = &args->input.options;
	struct record_options *record = &args->record;

	if (!record->call_graph) {
		record->call_graph = CALL_GRAPH_FP;
		record->depth = DEFAULT_DEPTH;
	}
	record->all_cgroups |= !!(report_needs(&args->report, false).keys & KEY_CGROUP);
	reading->lock_func = record->lock_func ? g_regex_ref(record->lock_func) : NULL;
	reading->depth = record->depth;
	/* So that a file that does not fit is refused at the first sample, before any is shown. */
	reading->ordered = reading->symbols.kallsyms || reading->symbols.vmlinux;
	reading->live = true;
	reading->jobs = 1;
	reading->progress = NULL;
	args->stdio |= args->iterations || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
		       !g_strcmp0(g_getenv("TERM"), "dumb");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct top_args *args = state->input;
	void *inputs[] = { &args->input,  &args->target, &args->record, &args->record,
			   &args->record, &args->input,	 &args->input };
	GError *error = NULL;

	switch (key) {
	case ARGP_KEY_INIT:
		memcpy(state->child_inputs, inputs, sizeof(inputs));
		record_options_init(&args->record);
		sort_order_parse(SORT_DEFAULT, &args->report.sort, NULL);
		break;
	case OPT_ONLY_LOCKS:
		args->report.only_locks = true;
		args->input.options.lock_parent = true;
		break;
	case 's':
		sort_order_parse(arg, &args->report.sort, &error);
		option_check(state, "--sort", error);
		break;
	case 'n':
		args->view.sample_counts = true;
		break;
	case 'd':
		args->interval_ns = option_duration(state, "--delay", arg, NS_PER_S);
		if (args->interval_ns < INTERVAL_MIN_NS)
			argp_error(state, "--delay must be at least 100ms");
		break;
	case 'E':
		args->view.max_rows = option_integer(state, "--entries", arg, 0, INT_MAX);
		break;
	case OPT_ITERATIONS:
		args->iterations = option_integer(state, "--iterations", arg, 1, INT64_MAX);
		break;
	case OPT_STDIO:
		args->stdio = true;
		break;
	case ARGP_KEY_SUCCESS:
		settle(args);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	options,
	parse_option,
	"[-- COMMAND [ARG...]]",
	"Show the report live, for the whole system or any target. Press h for the keys. Off a "
	"terminal it prints plain snapshots. It keeps chains of --depth 8 unless told otherwise."
	"\vExamples:\n"
	"  lprof top --lock-parent\n"
	"  lprof top --only-locks --locks all -p 1234\n"
	"  lprof top --lock-parent -d 10 --iterations 6 > minute.txt",
	(const struct argp_child[]){
		{ &input_class_argp, 0, "Locks:", 1 },
		{ &target_argp, 0, NULL, 2 },
		{ &record_event_argp, 0, "Events:", 3 },
		{ &record_chain_argp, 0, "Call chains:", 4 },
		{ &record_capture_argp, 0, "Capture:", 5 },
		{ &input_filter_argp, 0, "Filters:", 6 },
		{ &input_symbol_argp, 0, "Symbols:", 7 },
		{ 0 },
	},
};

/* A recorder that writes into a pipe, and the reader at its other end. */
typedef struct session {
	const struct top_args *args;
	Screen *screen; /* NULL for snapshots */
	struct recorder *recorder;
	int pipe_fd;
	struct recording *recording;
	struct top top;
	unsigned int notes_said;
} Session;

/* The pipe is closed first, so that the recorder cannot be left waiting to write. */
static void session_clear(struct session *session)
{
	top_clear(&session->top);
	g_clear_pointer(&session->top.monitor, monitor_destroy);
	g_clear_pointer(&session->recording, recording_destroy);
	if (session->pipe_fd >= 0)
		close(session->pipe_fd);
	g_clear_pointer(&session->recorder, recorder_destroy);
	g_clear_pointer(&session->screen, screen_destroy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

static bool session_start(struct session *session, struct top_args *args, int signal_fd,
			  GError **error)
{
	unsigned int keys = report_needs(&args->report, false).keys | (args->stdio ? 0 : TOP_KEYS);
	int fds[2];

	if (!args->stdio)
		session->screen = screen_create(error);
	if (!args->stdio && !session->screen)
		return false;
	if (pipe2(fds, O_CLOEXEC))
		return fail_errno(error, "cannot make a pipe");

	struct recorder_setup setup = {
		.fd = fds[1],
		.live = true,
		.signal_fd = signal_fd,
		.command_output = args->stdio ? WORKLOAD_TO_STDERR : WORKLOAD_TO_NOWHERE,
	};

	session->pipe_fd = fds[0];
	session->recorder = recorder_create(&args->record, &args->target, &setup, error);
	if (!session->recorder)
		return false;
	recorder_start(session->recorder);
	session->recording = recording_open_fd(fcntl(fds[0], F_DUPFD_CLOEXEC, 0), "the recording",
					       &args->input.options, error);
	if (!session->recording)
		return false;
	session->top =
		(struct top){ monitor_create(session->recording, keys),
			      recording_notes(session->recording), args->report, args->view };
	return true;
}

/* The screen has a page for them, and they are said when it has closed. */
static void take_notes(struct session *session)
{
	g_autoptr(GPtrArray) new = recorder_take_notes(session->recorder);
	GPtrArray *notes = session->top.notes;

	for (unsigned int i = 0; i < new->len; i++)
		note_add(notes, "%s", (char *)new->pdata[i]);
	for (; !session->screen && session->notes_said < notes->len; session->notes_said++)
		say("warning: %s", (char *)notes->pdata[session->notes_said]);
}

static bool print_snapshot(struct session *session)
{
	struct top *top = &session->top;

	top->paused = false;
	top->page = TOP_ROWS;
	top->view = session->args->view;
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
		if (monitor_elapsed_ns(session->top.monitor) < session->args->interval_ns)
			continue;
		if (!print_snapshot(session) || ++count == session->args->iterations)
			return false;
	}
	return true;
}

static bool watch_screen(struct session *session)
{
	uint64_t due_ns = MIN(FIRST_INTERVAL_NS, session->args->interval_ns);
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
		due_ns = session->args->interval_ns;
		top_turn(top);
		take_notes(session);
		top_draw(top, screen);
	}
	return true;
}

static bool session_finish(struct session *session, GError **error)
{
	char unread[4096];

	g_clear_pointer(&session->screen, screen_destroy);
	recorder_stop(session->recorder);
	while (monitor_read(session->top.monitor))
		;
	/* If the reader failed, the recorder must still get to its end. */
	while (read(session->pipe_fd, unread, sizeof(unread)) > 0)
		;
	return recorder_wait(session->recorder, error) &&
	       recording_finish(session->recording, error);
}

static int run(struct top_args *args, int signal_fd, GError **error)
{
	g_auto(Session) session = { args, .pipe_fd = -1 };

	if (!session_start(&session, args, signal_fd, error))
		return 0;

	bool ended = args->stdio ? watch_snapshots(&session) : watch_screen(&session);

	if (!session_finish(&session, error))
		return 0;
	/* The last interval is cut short, and is all there is of a brief command. */
	if (ended && !recorder_stats(session.recorder)->signal)
		print_snapshot(&session);
	take_notes(&session);

	int status = recorder_wait_command(session.recorder);

	if (status && ended && !args->stdio)
		say("the command ended with status %d; with --stdio you see what it prints",
		    status);
	return status;
}

static int top_main(int argc, char **argv, GError **error)
{
	g_auto(TopArgs) args = {
		.view = { .one_line = true, .max_rows = DEFAULT_ENTRIES },
		.interval_ns = 2 * NS_PER_S,
	};
	sigset_t broken_pipe;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &args);

	int signal_fd = target_check(&args.target, error) ? stop_signals_open(error) : -1;

	if (signal_fd < 0)
		return 0;

	int status = run(&args, signal_fd, error);

	/* With the command ended, `lprof top | head` can die as quietly as any other writer. */
	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_UNBLOCK, &broken_pipe, NULL);
	close(signal_fd);
	return status;
}

const struct command top_command = { "top", "Show the report live", top_main };
