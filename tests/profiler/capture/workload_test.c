#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "profiler/capture/stop_signals.h"
#include "tests/support/shell.h"

static struct workload *hold(const char *script, enum workload_output output)
{
	char *argv[] = { "sh", "-c", (char *)script, NULL };

	scratch_enter();
	return workload_create(argv, output, NULL);
}

Test(workload, a_command_that_is_never_released_never_runs)
{
	struct workload *workload = hold("touch ran", WORKLOAD_TO_STDOUT);
	pid_t pid = workload->pid;

	workload_destroy(workload);
	cr_assert_eq(kill(pid, 0), -1);
	sh_ok("[[ ! -e ran ]]");
}

Test(workload, its_output_and_status_come_back)
{
	g_autoptr(Workload) workload = hold("echo hello; exit 42", WORKLOAD_TO_PIPE);
	struct pollfd exited = { workload->exit_fd, POLLIN };
	char text[16] = "";

	cr_assert_eq(poll(&exited, 1, 0), 0);
	cr_assert(workload_release(workload, NULL));
	cr_assert_eq(poll(&exited, 1, -1), 1);
	cr_assert_eq(read(workload->pipe_fds[0], text, sizeof(text)), 6);
	cr_assert_str_eq(text, "hello\n");
	cr_assert_eq(workload_wait(workload), 42);
	cr_assert_eq(workload_wait(workload), 42);
}

Test(workload, a_stop_signal_is_passed_on_and_shows_in_the_status)
{
	int fd = stop_signals_open(NULL);
	g_autoptr(Workload) workload = hold("exec sleep 100", WORKLOAD_TO_STDOUT);

	cr_assert(workload_release(workload, NULL));
	cr_assert_eq(stop_signals_read(fd, workload), 0);
	raise(SIGTERM);
	cr_assert_eq(stop_signals_read(fd, workload), SIGTERM);
	cr_assert_eq(workload_wait(workload), 128 + SIGTERM);
}

Test(workload, a_program_that_cannot_run_says_why)
{
	static const char *const cases[][2] = {
		{ "no-such-program", "no such program on PATH" },
		{ "./missing", "No such file" },
		{ "./plain", "Permission denied" },
		{ "./folder", "Is a directory" },
		{ "./script", "or its interpreter" },
	};

	sh_ok("touch plain; mkdir folder; echo '#!/no/such/shell' >script; chmod +x script");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		char *argv[] = { (char *)cases[i][0], NULL };
		g_autoptr(GError) error = NULL;
		g_autoptr(Workload) workload = workload_create(argv, WORKLOAD_TO_STDOUT, &error);

		cr_assert(!workload || !workload_release(workload, &error));
		assert_contains(error->message, cases[i][1]);
	}
}
