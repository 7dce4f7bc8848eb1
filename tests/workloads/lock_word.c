/*
 * lock_word {held|free|all file_lock|mmap_lock SHELL_COMMAND}...
 *
 * The truth that lprof's holders are measured against. Run as the command of `lprof record`, it
 * puts a BPF program on that recorder's events, which reads the lock's word at each sample and
 * keeps only the samples at which it is held, or free. In a lone thread, held means held by that
 * thread. After each command it prints the address at which it last saw the lock held.
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/lock_word.h"

#define USAGE "usage: lock_word {held|free|all file_lock|mmap_lock SHELL_COMMAND}..."

static const uint8_t program[] __attribute__((aligned(8))) = {
#include "tests/workloads/lock_word.bpf.inc"
};

static bool is_perf_event(const char *link)
{
	char target[64] = "";

	return readlink(link, target, sizeof(target) - 1) > 0 && strstr(target, "[perf_event]");
}

/* The threads and processes that start from now on inherit the program with the events. */
static void attach_to_recorder(int sieve)
{
	int recorder = syscall(SYS_pidfd_open, getppid(), 0), attached = 0;
	char pattern[64];
	glob_t links;

	snprintf(pattern, sizeof(pattern), "/proc/%d/fd/*", getppid());
	if (recorder < 0 || glob(pattern, 0, NULL, &links))
		err(1, "cannot list the recorder's files");
	for (size_t i = 0; i < links.gl_pathc; i++) {
		if (!is_perf_event(links.gl_pathv[i]))
			continue;

		long number = strtol(strrchr(links.gl_pathv[i], '/') + 1, NULL, 10);
		int event = syscall(SYS_pidfd_getfd, recorder, number, 0);

		if (event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, sieve))
			err(1, "cannot put the program on the recorder's event");
		close(event);
		attached++;
	}
	globfree(&links);
	if (!attached)
		errx(1, "the parent process has no perf events; run this under 'lprof record'");
}

static bool is_one_of(const char *word, const char *first, const char *second)
{
	return !strcmp(word, first) || !strcmp(word, second);
}

static void run_sifted(const struct bpf_map *map, const char *keep, const char *lock, char *command)
{
	struct lock_word shared = {
		.watch_mmap_lock = !strcmp(lock, "mmap_lock"),
		.keep_held = is_one_of(keep, "held", "all"),
		.keep_free = is_one_of(keep, "free", "all"),
	};
	int zero = 0, status;
	pid_t child;

	if (!is_one_of(lock, "file_lock", "mmap_lock") || !(shared.keep_held || shared.keep_free))
		errx(2, USAGE);
	if (bpf_map__update_elem(map, &zero, sizeof(zero), &shared, sizeof(shared), 0))
		err(1, "cannot tell the BPF program what to keep");
	if (posix_spawnp(&child, "sh", NULL, NULL, (char *[]){ "sh", "-c", command, NULL },
			 environ) ||
	    waitpid(child, &status, 0) < 0 || status)
		errx(1, "'%s' failed", command);
	if (bpf_map__lookup_elem(map, &zero, sizeof(zero), &shared, sizeof(shared), 0))
		err(1, "cannot read the lock's address");
	printf("address: 0x%llx\n", shared.last_held);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	if (argc < 4 || argc % 3 != 1)
		errx(2, USAGE);

	struct bpf_object *object = bpf_object__open_mem(program, sizeof(program), NULL);

	if (!object || bpf_object__load(object))
		err(1, "cannot load the BPF program");
	attach_to_recorder(bpf_program__fd(bpf_object__next_program(object, NULL)));
	for (int i = 1; i < argc; i += 3)
		run_sifted(bpf_object__find_map_by_name(object, ".bss"), argv[i], argv[i + 1],
			   argv[i + 2]);
	return 0;
}
