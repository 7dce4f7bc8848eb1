/*
 * Two pinned, named threads that repeat a step each for a given time: the frame of the workloads
 * whose lock, waiter and holder are known.
 */
#pragma once

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DECOY_MAX (1 << 16)

struct role {
	const char *name;
	void (*step)(void);
	int index;
	unsigned long steps;
	pthread_t thread;
};

static atomic_bool stopping;

static inline long check(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

static inline char *map_anonymous(size_t size, int flags)
{
	char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);

	if (area == MAP_FAILED)
		err(1, "mmap");
	return area;
}

/* Kernel work under no shared lock. A tool that blames whatever the other CPU runs will name it. */
static inline void decoy(size_t bytes)
{
	static char noise[DECOY_MAX];

	check(syscall(SYS_getrandom, noise, bytes, GRND_INSECURE), "getrandom");
}

static void pin_to_allowed_cpu(int index)
{
	cpu_set_t allowed, only;

	check(sched_getaffinity(0, sizeof(allowed), &allowed), "sched_getaffinity");
	index %= CPU_COUNT(&allowed);
	CPU_ZERO(&only);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed) && !index--)
			CPU_SET(cpu, &only);
	}
	check(sched_setaffinity(0, sizeof(only), &only), "sched_setaffinity");
}

static void *play(void *argument)
{
	struct role *role = argument;
	unsigned long steps = 0;

	pthread_setname_np(pthread_self(), role->name);
	pin_to_allowed_cpu(role->index);
	for (; !stopping; steps++)
		role->step();
	role->steps = steps;
	return NULL;
}

/* With SOLO in the environment only the first role runs, so nothing is contended. */
static void run_pair(const char *seconds, struct role first, struct role second)
{
	struct role roles[] = { first, second };
	int count = getenv("SOLO") ? 1 : 2;
	char *end;
	double duration = strtod(seconds, &end);

	if (*end || !(duration > 0 && duration <= 3600))
		errx(2, "'%s' is not a number of seconds, up to 3600", seconds);
	for (int i = 0; i < count; i++) {
		roles[i].index = i;
		errno = pthread_create(&roles[i].thread, NULL, play, &roles[i]);
		if (errno)
			err(1, "cannot start a thread");
	}
	usleep(duration * 1e6);
	stopping = true;
	for (int i = 0; i < count; i++) {
		pthread_join(roles[i].thread, NULL);
		printf("%s: %lu steps\n", roles[i].name, roles[i].steps);
	}
}
