/*
 * user_locks [spin|mutex|rwlock|futex|all] [SECONDS]
 *
 * Two threads take pthread locks, one kind after the other, for SECONDS (0.25) of CPU time each.
 * Every lock is taken by a function called take_*, under run_phase(). Tests find the calls by the
 * comments at the ends of their lines.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static pthread_spinlock_t spinlock;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER; /* by main(), throughout */
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static volatile unsigned long shared;
static double seconds = 0.25;

/* Each of these ends in work of its own, so that no call becomes a jump. */

static NOINLINE void take_spin(void)
{
	pthread_spin_lock(&spinlock); /* spin lock */
	shared++;
	pthread_spin_unlock(&spinlock); /* spin unlock */
	shared++;
}

static inline __attribute__((always_inline)) void count_under_mutex(void)
{
	pthread_mutex_lock(&mutex); /* mutex lock */
	shared++;
	pthread_mutex_unlock(&mutex); /* mutex unlock */
}

static NOINLINE void take_mutex(void)
{
	count_under_mutex(); /* inlined call */
	shared++;
}

static NOINLINE void take_rwlock(void)
{
	pthread_rwlock_rdlock(&rwlock); /* read lock */
	pthread_rwlock_unlock(&rwlock); /* read unlock */
	pthread_rwlock_wrlock(&rwlock); /* write lock */
	shared++;
	pthread_rwlock_unlock(&rwlock); /* write unlock */
	shared++;
}

/* This enters the futex system call every time, however the threads are scheduled. */
static NOINLINE void take_futex(void)
{
	static const struct timespec past = { 1 };

	pthread_mutex_timedlock(&held, &past); /* timed lock */
	shared++;
}

static const struct phase {
	const char *name;
	void (*take)(void);
} phases[] = {
	{ "spin", take_spin },
	{ "mutex", take_mutex },
	{ "rwlock", take_rwlock },
	{ "futex", take_futex },
};

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static NOINLINE void *run_phase(void *data)
{
	const struct phase *phase = data;
	double end = cpu_seconds() + seconds;

	while (cpu_seconds() < end) {
		for (int i = 0; i < 2000; i++)
			phase->take();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	const char *wanted = argc > 1 ? argv[1] : "all";
	int ran = 0;

	if (argc > 2)
		seconds = strtod(argv[2], NULL);
	pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
	pthread_mutex_lock(&held);
	for (size_t i = 0; seconds > 0 && i < sizeof(phases) / sizeof(*phases); i++) {
		pthread_t threads[2];

		if (strcmp(wanted, "all") != 0 && strcmp(wanted, phases[i].name) != 0)
			continue;
		for (int j = 0; j < 2; j++) {
			if (pthread_create(&threads[j], NULL, run_phase, (void *)&phases[i])) {
				fputs("user_locks: cannot start a thread\n", stderr);
				return 1;
			}
		}
		for (int j = 0; j < 2; j++)
			pthread_join(threads[j], NULL);
		ran++;
	}
	if (!ran)
		fputs("usage: user_locks [spin|mutex|rwlock|futex|all] [SECONDS]\n", stderr);
	return ran ? 0 : 2;
}
