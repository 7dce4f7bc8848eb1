/*
 * Tasks that each repeat a system call that nothing else makes, so a trace tells them apart.
 *
 *   calls [-n COUNT] [-w FILE] CALL [thread:CALL | child:CALL]...
 *
 * Each task prints "CALL TID" when it starts, and ends after COUNT calls. With -w, the threads and
 * children start only once FILE exists.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAUSE_US 10000

static const struct call {
	const char *name;
	long number;
} calls[] = {
	{ "getsid", SYS_getsid },
	{ "getpriority", SYS_getpriority },
	{ "getitimer", SYS_getitimer },
	{ "sched_getparam", SYS_sched_getparam },
	{ "sched_getscheduler", SYS_sched_getscheduler },
};

static long count = 30000;

static const struct call *announce(const char *name)
{
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++) {
		if (!strcmp(name, calls[i].name)) {
			dprintf(STDOUT_FILENO, "%s %d\n", name, gettid());
			return &calls[i];
		}
	}
	errx(2, "unknown call '%s'", name);
}

static void make_call(const struct call *call)
{
	syscall(call->number, 0, 0);
	usleep(PAUSE_US);
}

static void *repeat(void *name)
{
	const struct call *call = announce(name);

	for (long i = 0; i < count; i++)
		make_call(call);
	return NULL;
}

static void start(char *task)
{
	char *name = strchr(task, ':');
	pthread_t thread;

	if (!name)
		errx(2, "'%s' is not thread:CALL or child:CALL", task);
	if (*task == 't') {
		pthread_create(&thread, NULL, repeat, name + 1);
	} else if (!fork()) {
		repeat(name + 1);
		_exit(0);
	}
}

int main(int argc, char **argv)
{
	const char *gate = "/";

	for (int option; (option = getopt(argc, argv, "n:w:")) != -1;) {
		if (option == 'n')
			count = strtol(optarg, NULL, 10);
		else if (option == 'w')
			gate = optarg;
		else
			return 2;
	}
	if (optind == argc)
		errx(2, "name a call");

	const struct call *call = announce(argv[optind++]);

	for (long i = 0; i < count; i++) {
		while (optind < argc && !access(gate, F_OK))
			start(argv[optind++]);
		make_call(call);
	}
	return 0;
}
