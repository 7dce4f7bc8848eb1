/*
 * sleeping_owner: thread "owner" sleeps in splice() with a pipe's mutex held, 20 times for about
 * 5 ms, and thread "waiter" waits for that mutex.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define ROUNDS 20
#define PAUSE_US 5000

static int sockets[2], ends[2];
static pthread_barrier_t round_begins;

static void *own(void *unused)
{
	char byte;

	pthread_setname_np(pthread_self(), "owner");
	for (int i = 0; i < ROUNDS; i++) {
		pthread_barrier_wait(&round_begins);
		if (splice(sockets[0], NULL, ends[1], NULL, 1, 0) != 1 ||
		    read(ends[0], &byte, 1) != 1)
			err(1, "splice");
	}
	return unused;
}

static void *wait_for_pipe(void *unused)
{
	int bytes;

	pthread_setname_np(pthread_self(), "waiter");
	for (int i = 0; i < ROUNDS; i++) {
		pthread_barrier_wait(&round_begins);
		usleep(PAUSE_US);
		ioctl(ends[0], FIONREAD, &bytes);
	}
	return unused;
}

int main(void)
{
	pthread_t owner, waiter;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) || pipe(ends))
		err(1, "pipe");
	pthread_barrier_init(&round_begins, NULL, 3);
	pthread_create(&owner, NULL, own, NULL);
	pthread_create(&waiter, NULL, wait_for_pipe, NULL);
	for (int i = 0; i < ROUNDS; i++) {
		pthread_barrier_wait(&round_begins);
		usleep(2 * PAUSE_US);
		if (write(sockets[1], "x", 1) != 1)
			err(1, "write");
	}
	pthread_join(owner, NULL);
	pthread_join(waiter, NULL);
	return 0;
}
