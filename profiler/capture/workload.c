#include "profiler/capture/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_WAITED_FOR (-1)

static void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void redirect(enum workload_output output, int output_fd, int errors_fd)
{
	if (output == WORKLOAD_TO_STDERR) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
	} else if (output == WORKLOAD_TO_PIPE) {
		dup2(output_fd, STDOUT_FILENO);
		dup2(errors_fd, STDERR_FILENO);
	} else if (output == WORKLOAD_TO_NOWHERE) {
		int null = open("/dev/null", O_RDWR | O_CLOEXEC);

		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			dup2(null, fd);
	}
}

/* One byte on @control_fd means go. The answer is an errno, or the end that exec brings. */
G_GNUC_NORETURN static void run_child(char *const *argv, int control_fd)
{
	sigset_t none;
	char go;

	prctl(PR_SET_NAME, WORKLOAD_HELD_NAME);
	if (TEMP_FAILURE_RETRY(read(control_fd, &go, 1)) == 1) {
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		execvp(argv[0], argv);

		int cause = errno;

		send(control_fd, &cause, sizeof(cause), MSG_NOSIGNAL);
	}
	_exit(127);
}

static bool check_program(const char *name, GError **error)
{
	g_autofree char *path = g_find_program_in_path(name);

	if (path)
		return true;
	if (!strchr(name, '/'))
		return fail(error, "cannot run '%s': there is no such program on PATH", name);
	if (!access(name, X_OK))
		errno = EISDIR;
	return fail_errno(error, "cannot run '%s'", name);
}

static bool start_child(struct workload *workload, char *const *argv, enum workload_output output)
{
	int control[2], pipes[2][2] = { { -1, -1 }, { -1, -1 } };

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control))
		return false;
	workload->control_fd = control[0];
	if (output != WORKLOAD_TO_PIPE ||
	    (!pipe2(pipes[0], O_CLOEXEC) && !pipe2(pipes[1], O_CLOEXEC)))
		workload->pid = fork();
	if (!workload->pid) {
		close(control[0]);
		redirect(output, pipes[0][1], pipes[1][1]);
		run_child(argv, control[1]);
	}
	close(control[1]);
	for (int i = 0; i < 2; i++) {
		close_if_open(&pipes[i][1]);
		workload->pipe_fds[i] = pipes[i][0];
	}
	if (workload->pid < 0)
		return false;
	for (int i = 0; i < 2 && output == WORKLOAD_TO_PIPE; i++)
		fcntl(workload->pipe_fds[i], F_SETFL, O_NONBLOCK);
	workload->exit_fd = syscall(SYS_pidfd_open, workload->pid, 0);
	return workload->exit_fd >= 0;
}

struct workload *workload_create(char *const *argv, enum workload_output output, GError **error)
{
	if (!check_program(argv[0], error))
		return NULL;

	g_autoptr(Workload) workload = g_new(struct workload, 1);

	*workload = (struct workload){
		.pid = -1,
		.exit_fd = -1,
		.pipe_fds = { -1, -1 },
		.name = g_strdup(argv[0]),
		.control_fd = -1,
		.status = NOT_WAITED_FOR,
	};
	/* If lprof's parent left SIGCHLD ignored, the kernel would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);
	if (!start_child(workload, argv, output)) {
		fail_errno(error, "cannot start '%s'", argv[0]);
		return NULL;
	}
	return g_steal_pointer(&workload);
}

void workload_destroy(struct workload *workload)
{
	if (!workload)
		return;
	if (workload->pid > 0 && workload->control_fd >= 0) {
		workload_signal(workload, SIGKILL);
		workload_wait(workload);
	}
	close_if_open(&workload->control_fd);
	close_if_open(&workload->exit_fd);
	close_if_open(&workload->pipe_fds[0]);
	close_if_open(&workload->pipe_fds[1]);
	g_free(workload->name);
	g_free(workload);
}

bool workload_release(struct workload *workload, GError **error)
{
	int cause = 0;

	workload->released_us = g_get_monotonic_time();
	if (send(workload->control_fd, "", 1, MSG_NOSIGNAL) != 1)
		return fail(error, "'%s' was killed before it could start", workload->name);
	TEMP_FAILURE_RETRY(recv(workload->control_fd, &cause, sizeof(cause), MSG_WAITALL));
	close_if_open(&workload->control_fd);
	if (!cause)
		return true;
	workload_wait(workload);
	errno = cause;
	return fail_errno(error, "cannot run '%s'%s", workload->name,
			  cause == ENOENT ? " or its interpreter" : "");
}

void workload_signal(struct workload *workload, int signal)
{
	if (workload->status == NOT_WAITED_FOR)
		kill(workload->pid, signal);
}

int workload_wait(struct workload *workload)
{
	int status = 0;

	if (workload->status == NOT_WAITED_FOR) {
		TEMP_FAILURE_RETRY(waitpid(workload->pid, &status, 0));
		workload->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return workload->status;
}
