/* The command that lprof starts. */
#pragma once

#include <sys/types.h>

#include "symbols/error.h"

/* The command's name until its exec. It would otherwise pass for lprof. */
#define WORKLOAD_HELD_NAME "lprof-exec"

/* Where the command's standard output goes. */
enum workload_output {
	WORKLOAD_TO_STDOUT,
	WORKLOAD_TO_STDERR,  /* when lprof's own output carries data */
	WORKLOAD_TO_PIPE,    /* and its errors to another: see @pipe_fds */
	WORKLOAD_TO_NOWHERE, /* input and errors too: for when lprof draws on the terminal */
};

typedef struct workload {
	pid_t pid;
	int exit_fd; /* polls readable once the command has exited */
	/* Its output and its errors, or -1. They do not block, and the caller must drain both. */
	int pipe_fds[2];
	_Atomic gint64 released_us; /* on the monotonic clock; 0 until then */

	/* Private. */
	char *name;
	int control_fd;
	int status;
} Workload;

/**
 * Forks the command and holds it just before its exec, so that events can be attached. Fails at
 * once if there is no such program. The command starts with no signal blocked, but inherits
 * ignored signals and resource limits.
 */
struct workload *workload_create(char *const *argv, enum workload_output output, GError **error);
/** A command that is still held never runs. One that was released runs on. */
void workload_destroy(struct workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_destroy)

/** Lets the command run, and returns once its exec has succeeded or failed. */
bool workload_release(struct workload *workload, GError **error);

/** Sends @signal, unless the command has been waited for. */
void workload_signal(struct workload *workload, int signal);

/** Waits for a released command. Returns its exit status or 128 + its signal, on every call. */
int workload_wait(struct workload *workload);
