#include "profiler/record/watchdog.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "profiler/output/terminal.h"

#define PATIENCE_S 10
#define CHECK_MS 100

struct watchdog {
	GThread *thread;
	int signal_fd, stop_fd;
};

static bool is_ready(int fd, int wait_ms)
{
	return poll(&(struct pollfd){ fd, POLLIN }, 1, wait_ms) > 0;
}

static void *watch(void *data)
{
	const struct watchdog *watchdog = data;
	struct pollfd either[] = { { watchdog->signal_fd, POLLIN }, { watchdog->stop_fd, POLLIN } };

	for (int waited_ms = 0; waited_ms < PATIENCE_S * 1000; waited_ms += CHECK_MS) {
		if (!is_ready(watchdog->signal_fd, 0)) {
			poll(either, G_N_ELEMENTS(either), -1);
			waited_ms = 0;
		}
		if (is_ready(watchdog->stop_fd, CHECK_MS))
			return NULL;
	}
	terminal_die("lprof: still busy or blocked " G_STRINGIFY(
		PATIENCE_S) " s after the signal, "
			    "so it ends here; what was recorded so far can be read\n");
}

struct watchdog *watchdog_create(int signal_fd)
{
	struct watchdog *watchdog = g_new(struct watchdog, 1);

	watchdog->signal_fd = signal_fd;
	watchdog->stop_fd = eventfd(0, EFD_CLOEXEC);
	watchdog->thread = g_thread_new("lprof-watchdog", watch, watchdog);
	return watchdog;
}

void watchdog_destroy(struct watchdog *watchdog)
{
	eventfd_write(watchdog->stop_fd, 1);
	g_thread_join(watchdog->thread);
	close(watchdog->stop_fd);
	g_free(watchdog);
}
