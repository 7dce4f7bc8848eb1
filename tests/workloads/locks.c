/* Threads that fight over kernel locks, for the demo, the tests and the benchmarks. */
#include <argp.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define DEEP_FRAMES 60
#define THREADS_MAX 4096
/* Operations between looks at the clock: few enough for an emulator to stop on time. */
#define BATCH 64

/* What all threads share, and so contend for. */
struct shared {
	int null, event, pipe[2];
	uint32_t futex;
};

struct mode {
	const char *name;
	void (*operate)(struct shared *shared);
	bool in_all;
};

struct options {
	const char *mode;
	unsigned int threads;
	double seconds;
	unsigned long operations; /* for each thread; 0 runs for @seconds */
};

struct phase {
	const struct options *options;
	const struct mode *mode;
	struct shared *shared;
	double seconds;
	pthread_barrier_t start;
	atomic_ulong operations;
};

static long check(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

/* The descriptor table's spinlock. */
static void operate_dup(struct shared *shared)
{
	close(check(dup(shared->null), "dup"));
}

/* A hash bucket's spinlock: the wait takes it, finds another value and returns. */
static void operate_futex(struct shared *shared)
{
	syscall(SYS_futex, &shared->futex, FUTEX_WAIT_PRIVATE, 1, NULL, NULL, 0);
}

/* Each thread writes before it reads, so no read blocks. */
static void write_then_read(int to, int from)
{
	uint64_t value = 1;

	check(write(to, &value, sizeof(value)), "write");
	check(read(from, &value, sizeof(value)), "read");
}

/* A wait queue's spinlock, with interrupts off. */
static void operate_eventfd(struct shared *shared)
{
	write_then_read(shared->event, shared->event);
}

/* The address space's rwsem. */
static void operate_mmap(struct shared *shared __attribute__((unused)))
{
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(page == MAP_FAILED ? -1 : munmap(page, 1), "mmap");
}

/* The pipe's mutex. */
static void operate_pipe(struct shared *shared)
{
	write_then_read(shared->pipe[1], shared->pipe[0]);
}

/*
 * libc's wrappers seldom keep a frame pointer, but they leave this function's in place, so the
 * chain goes on from its caller.
 */
static __attribute__((noinline)) void descend(struct shared *shared, unsigned int frames)
{
	if (frames)
		descend(shared, frames - 1);
	else
		operate_dup(shared);
	__asm__ volatile(""); /* keeps the calls from becoming jumps */
}

static void operate_deep(struct shared *shared)
{
	descend(shared, DEEP_FRAMES);
}

static const struct mode modes[] = {
	{ "dup", operate_dup, true },	      { "futex", operate_futex, true },
	{ "eventfd", operate_eventfd, true }, { "mmap", operate_mmap, true },
	{ "pipe", operate_pipe, true },	      { "deep", operate_deep, false },
};

static double now_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static void *work(void *argument)
{
	struct phase *phase = argument;
	unsigned long limit = phase->options->operations, done = 0;
	char name[16];

	snprintf(name, sizeof(name), "locks-%s", phase->mode->name);
	pthread_setname_np(pthread_self(), name);
	pthread_barrier_wait(&phase->start);

	double end = now_seconds() + phase->seconds;

	do {
		phase->mode->operate(phase->shared);
		done++;
	} while (limit ? done < limit : done % BATCH || now_seconds() < end);
	phase->operations += done;
	return NULL;
}

static int next_cpu(const cpu_set_t *allowed, int cpu)
{
	do
		cpu = (cpu + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(cpu, allowed));
	return cpu;
}

static pthread_t start_pinned(struct phase *phase, int cpu)
{
	pthread_attr_t attributes;
	pthread_t thread;
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(only), &only);
	errno = pthread_create(&thread, &attributes, work, phase);
	if (errno)
		err(1, "cannot start a thread on CPU %d", cpu);
	pthread_attr_destroy(&attributes);
	return thread;
}

static unsigned long run_phase(struct phase *phase, const cpu_set_t *allowed)
{
	unsigned int count = phase->options->threads;
	pthread_t threads[THREADS_MAX];
	int cpu = -1;

	pthread_barrier_init(&phase->start, NULL, count);
	for (unsigned int i = 0; i < count; i++) {
		cpu = next_cpu(allowed, cpu);
		threads[i] = start_pinned(phase, cpu);
	}
	for (unsigned int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&phase->start);
	return phase->operations;
}

static bool is_selected(const struct mode *mode, const char *name)
{
	return !strcmp(name, "all") ? mode->in_all : !strcmp(name, mode->name);
}

static unsigned int count_selected(const char *name)
{
	unsigned int count = 0;

	for (size_t i = 0; i < COUNT(modes); i++)
		count += is_selected(&modes[i], name);
	return count;
}

static double parse_number(struct argp_state *state, const char *arg, double min, double max)
{
	char *end;
	double value = strtod(arg, &end);

	if (*end || !(value >= min && value <= max))
		argp_error(state, "'%s' is not a number from %g to %g", arg, min, max);
	return value;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case 't':
		options->threads = parse_number(state, arg, 1, THREADS_MAX);
		return 0;
	case 'd':
		options->seconds = parse_number(state, arg, 1e-3, 1e6);
		return 0;
	case 'n':
		options->operations = parse_number(state, arg, 1, 1e15);
		return 0;
	case ARGP_KEY_ARG:
		if (state->arg_num || !count_selected(arg))
			argp_error(state,
				   "give one mode: dup, futex, eventfd, mmap, pipe, deep or all");
		options->mode = arg;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options =
		(const struct argp_option[]){
			{ "threads", 't', "N", 0,
			  "Threads (one for each allowed CPU, from 2 to 16)" },
			{ "duration", 'd', "SECONDS", 0,
			  "How long to run, all modes together (1)" },
			{ "operations", 'n', "N", 0,
			  "Instead, do N operations in each thread and mode" },
			{ 0 },
		},
	.parser = parse_option,
	.args_doc = "[dup|futex|eventfd|mmap|pipe|deep|all]",
	.doc = "Contend for kernel locks from pinned threads, and print the operation count.\v"
	       "all, the default, runs the first five in turn. deep is dup under 60 stack frames.",
};

int main(int argc, char **argv)
{
	struct options options = { .mode = "all", .seconds = 1 };
	struct shared shared = {
		.null = check(open("/dev/null", O_RDONLY), "/dev/null"),
		.event = check(eventfd(0, EFD_SEMAPHORE), "eventfd"),
	};
	unsigned long operations = 0;
	cpu_set_t allowed;

	check(pipe(shared.pipe), "pipe");
	check(sched_getaffinity(0, sizeof(allowed), &allowed), "sched_getaffinity");

	int cpus = CPU_COUNT(&allowed);

	options.threads = cpus < 2 ? 2 : cpus > 16 ? 16 : cpus;
	argp_parse(&parser, argc, argv, 0, NULL, &options);

	double start = now_seconds();

	for (size_t i = 0; i < COUNT(modes); i++) {
		struct phase phase = { &options, &modes[i], &shared,
				       options.seconds / count_selected(options.mode) };

		if (is_selected(&modes[i], options.mode))
			operations += run_phase(&phase, &allowed);
	}
	printf("%lu operations in %.3f s\n", operations, now_seconds() - start);
	return 0;
}
