/*
 * Tasks for a recorder to attach to.
 *
 *   crowd busy NAME SECONDS   spins in busy_loop() under that name, calling getppid() now and then
 *   crowd threads COUNT       starts that many threads, and prints a line when they are there
 *   crowd storm               has threads and processes start one another, until its input ends
 *   crowd jit SECONDS         spins in generated code, which it lists in /tmp/perf-PID.map
 *
 * SECONDS is CPU time. With threads and storm, each task calls getppid() exactly CALLS times once
 * the input has ended, and the last line printed is the number of tasks.
 */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CALLS 5
#define CHAINS 4
#define STORM_MAX 800

static atomic_int *tasks; /* shared with child processes */

static void *check(void *result, const char *what)
{
	if (!result || result == MAP_FAILED) {
		perror(what);
		exit(1);
	}
	return result;
}

static double cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

__attribute__((noinline)) static void busy_loop(void)
{
	for (volatile int i = 0; i < 100000; i++)
		continue;
}

static void spin(void (*loop)(void), const char *seconds)
{
	for (double end = cpu_time() + strtod(seconds, NULL); cpu_time() < end; getppid())
		loop();
}

static void spin_in_generated_code(const char *seconds)
{
#if defined(__x86_64__)
	/* mov $0x100000, %ecx; 1: dec %ecx; jnz 1b; ret */
	static const uint8_t loop[] = { 0xb9, 0, 0, 0x10, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3 };
#else
	/* mov w0, #0x100000; 1: subs w0, w0, #1; b.ne 1b; ret */
	static const uint32_t loop[] = { 0x52a00200, 0x71000400, 0x54ffffe1, 0xd65f03c0 };
#endif
	char *code = check(mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			   "mmap");
	char path[64];

	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = check(fopen(path, "w"), path);

	fprintf(map, "%lx %zx generated_loop\n", (unsigned long)code, sizeof(loop));
	fclose(map);
	spin((void (*)(void))code, seconds);
	unlink(path);
}

static int input_ended(int timeout_ms)
{
	return poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, timeout_ms) > 0;
}

static void *make_calls(void *unused)
{
	while (!input_ended(-1))
		continue;
	for (int i = 0; i < CALLS; i++)
		getppid();
	return unused;
}

static pthread_t start_thread(void *(*run)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 << 10);
	check(pthread_create(&thread, &attr, run, NULL) ? NULL : &thread, "pthread_create");
	return thread;
}

/* Only the youngest task of a chain starts another, so missing one loses all that follow. */
static void *extend_chain(void *unused)
{
	if (input_ended(1) || *tasks >= STORM_MAX)
		return make_calls(unused);
	if (++*tasks % 16) {
		pthread_t next = start_thread(extend_chain);

		make_calls(unused);
		pthread_join(next, NULL);
		return unused;
	}

	pid_t child = fork();

	if (!child) {
		extend_chain(unused);
		_exit(0);
	}
	make_calls(unused);
	waitpid(child, NULL, 0);
	return unused;
}

static void run_crowd(int count, void *(*run)(void *))
{
	pthread_t *threads = check(calloc(count, sizeof(*threads)), "calloc");

	tasks = check(mmap(NULL, sizeof(*tasks), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			   -1, 0),
		      "mmap");
	*tasks = 1 + count;
	for (int i = 0; i < count; i++)
		threads[i] = start_thread(run);
	dprintf(STDOUT_FILENO, "ready\n");
	make_calls(NULL);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%d\n", *tasks);
	free(threads);
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "busy")) {
		prctl(PR_SET_NAME, argv[2]);
		spin(busy_loop, argv[3]);
	} else if (argc == 3 && !strcmp(argv[1], "threads")) {
		run_crowd(atoi(argv[2]), make_calls);
	} else if (argc == 2 && !strcmp(argv[1], "storm")) {
		run_crowd(CHAINS, extend_chain);
	} else if (argc == 3 && !strcmp(argv[1], "jit")) {
		spin_in_generated_code(argv[2]);
	} else {
		fputs("usage: crowd busy NAME SECONDS | threads COUNT | storm | jit SECONDS\n",
		      stderr);
		return 2;
	}
	return 0;
}
