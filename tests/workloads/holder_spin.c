/*
 * holder_spin cloexec|fork SECONDS: the lock is files_struct.file_lock. Thread "waiter" calls dup()
 * and close(), and thread "holder" holds it in close_range(), or in dup_fd() when it forks.
 */
#include <linux/close_range.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "pair.h"

#ifndef CLOSE_RANGE_CLOEXEC /* Linux 5.11 */
#define CLOSE_RANGE_CLOEXEC (1U << 2)
#endif

#define FIRST_FILLER 64
#define TABLE_MARKED (1 << 20)
#define TABLE_COPIED 16384

static int source;

static void dup_and_close(void)
{
	close(dup(source));
}

static void mark_whole_table(void)
{
	for (int i = 0; i < 64; i++)
		check(syscall(SYS_close_range, FIRST_FILLER, ~0U, CLOSE_RANGE_CLOEXEC),
		      "close_range");
	decoy(16384);
}

static void copy_whole_table(void)
{
	pid_t child = check(fork(), "fork");

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	decoy(65536);
}

/* Returns how many descriptors there may be: TABLE_MARKED, or the hard limit where that binds. */
static rlim_t allow_many_descriptors(void)
{
	struct rlimit limit = { TABLE_MARKED, TABLE_MARKED };

	if (setrlimit(RLIMIT_NOFILE, &limit)) {
		check(getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
		limit.rlim_cur = limit.rlim_max;
		check(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
	}
	return limit.rlim_cur;
}

int main(int argc, char **argv)
{
	if (argc != 3 || (strcmp(argv[1], "cloexec") != 0 && strcmp(argv[1], "fork") != 0))
		errx(2, "usage: holder_spin cloexec|fork SECONDS");

	bool forks = !strcmp(argv[1], "fork");
	rlim_t allowed = allow_many_descriptors();

	source = check(open("/dev/null", O_RDONLY), "/dev/null");

	int filler = check(open("/dev/zero", O_RDONLY), "/dev/zero");

	if (forks) {
		for (rlim_t fd = FIRST_FILLER; fd < allowed && fd < TABLE_COPIED; fd++)
			check(dup2(filler, fd), "dup2");
	} else {
		check(dup2(filler, allowed - 1), "dup2");
	}
	run_pair(argv[2], (struct role){ "holder", forks ? copy_whole_table : mark_whole_table },
		 (struct role){ "waiter", dup_and_close });
	return 0;
}
