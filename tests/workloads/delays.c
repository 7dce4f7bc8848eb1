/*
 * delays: sleeps 200 times for 1 ms by CLOCK_MONOTONIC, then once for 30 ms by CLOCK_BOOTTIME.
 * delays exec: executes /bin/true from a second thread.
 */
#include <pthread.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static int64_t timed_sleep(clockid_t clock, int64_t ns)
{
	int64_t start = now();

	clock_nanosleep(clock, 0, &(struct timespec){ ns / 1000 / MS, ns / 1000 % MS * 1000 },
			NULL);
	return now() - start;
}

static void *execute(void *program)
{
	execl(program, program, NULL);
	_exit(1);
}

int main(int argc, char **argv)
{
	int64_t planted = 30 * MS;
	pthread_t thread;

	(void)argv;
	if (argc > 1)
		return pthread_create(&thread, NULL, execute, "/bin/true") ?: pause();
	for (int i = 0; i < 200; i++) {
		int64_t took = timed_sleep(CLOCK_MONOTONIC, MS);

		/* The last is the longest on a busy machine too. */
		if (planted < 2 * took)
			planted = 2 * took;
	}
	timed_sleep(CLOCK_BOOTTIME, planted);
	return 0;
}
