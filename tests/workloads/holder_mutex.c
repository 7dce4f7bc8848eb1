/*
 * holder_mutex SECONDS: the lock is pipe_inode_info.mutex. Thread "waiter" waits in pipe_ioctl(),
 * and thread "holder" holds it in the pipe's write and read functions.
 */
#include <sys/ioctl.h>

#include "pair.h"

static int ends[2];
static char block[1 << 16];

static void ask_for_size(void)
{
	int bytes;

	check(ioctl(ends[0], FIONREAD, &bytes), "ioctl");
}

static void fill_and_drain(void)
{
	check(write(ends[1], block, sizeof(block)), "write");
	check(read(ends[0], block, sizeof(block)), "read");
	decoy(8192);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: holder_mutex SECONDS");
	check(pipe2(ends, O_NONBLOCK), "pipe");
	run_pair(argv[1], (struct role){ "holder", fill_and_drain },
		 (struct role){ "waiter", ask_for_size });
	return 0;
}
