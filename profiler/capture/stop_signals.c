#include "profiler/capture/stop_signals.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static bool is_ignored(int signal)
{
	struct sigaction action;

	return !sigaction(signal, NULL, &action) && action.sa_handler == SIG_IGN;
}

/* A script's background jobs start with SIGINT ignored, and still expect to stop by it. */
static sigset_t stop_signals(void)
{
	static const int unless_ignored[] = { SIGHUP, SIGQUIT, SIGUSR1, SIGALRM, SIGXCPU };
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	for (size_t i = 0; i < G_N_ELEMENTS(unless_ignored); i++) {
		if (!is_ignored(unless_ignored[i]))
			sigaddset(&signals, unless_ignored[i]);
	}
	return signals;
}

int stop_signals_open(GError **error)
{
	sigset_t signals = stop_signals();
	int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);

	if (fd < 0) {
		fail_errno(error, "cannot catch signals");
		return -1;
	}
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	sigaddset(&signals, SIGUSR2);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return fd;
}

void stop_signals_close(int fd)
{
	sigset_t signals = stop_signals();

	while (stop_signals_read(fd, NULL))
		;
	close(fd);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

bool stop_signal_is_pending(void)
{
	sigset_t signals = stop_signals(), pending;

	sigpending(&pending);
	sigandset(&pending, &pending, &signals);
	return !sigisemptyset(&pending);
}

static void pass_on(const struct signalfd_siginfo *info, struct workload *workload)
{
	int signal = info->ssi_signo;
	bool has_key = signal == SIGINT || signal == SIGQUIT;

	/* The command inherits what is ignored, and may have its own use for the rarer signals. */
	if (is_ignored(signal) || (!has_key && signal != SIGHUP))
		workload_signal(workload, SIGTERM);
	else if (!has_key || info->ssi_code != SI_KERNEL || getpgid(workload->pid) != getpgrp())
		workload_signal(workload, signal);
}

int stop_signals_read(int fd, struct workload *workload)
{
	struct signalfd_siginfo info;

	if (read(fd, &info, sizeof(info)) != sizeof(info))
		return 0;
	if (workload)
		pass_on(&info, workload);
	return info.ssi_signo;
}

int stop_signals_wait(int fd, struct workload *workload)
{
	struct pollfd fds[] = { { workload->exit_fd, POLLIN }, { fd, POLLIN } };

	TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1));
	return fds[0].revents ? 0 : stop_signals_read(fd, workload);
}
