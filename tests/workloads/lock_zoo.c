/* lock_zoo MODE SECONDS: two threads do the same thing, and meet at a known lock. */
#include <linux/futex.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "pair.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PAGES_SIZE (16 << 20)

static int file, event, word;

static void step_dup(void)
{
	close(dup(file));
}

static void step_futex(void)
{
	syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL);
}

static void step_shared_futex(void)
{
	syscall(SYS_futex, &word, FUTEX_WAIT, 1, NULL);
}

static void step_dentry(void)
{
	if (!access("/proc/missing", F_OK))
		errx(1, "/proc/missing exists");
}

static void step_eventfd(void)
{
	eventfd_write(event, 1);
}

static void step_inode(void)
{
	check(pwrite(file, "x", 1, 0), "pwrite");
}

static void step_position(void)
{
	lseek(file, 0, SEEK_SET);
}

static void step_tasklist(void)
{
	setpgid(0, getpgrp());
}

static void step_runqueue(void)
{
	sched_rr_get_interval(getpid(), &(struct timespec){ 0 });
}

static void step_signal(void)
{
	signal(SIGUSR1, SIG_IGN);
}

static void step_pages(void)
{
	char *area = map_anonymous(PAGES_SIZE, MAP_PRIVATE);

	madvise(area, PAGES_SIZE, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < PAGES_SIZE; at += 4096)
		area[at] = 1;
	munmap(area, PAGES_SIZE);
}

static const struct {
	const char *name;
	void (*step)(void);
	const char *lock;
} modes[] = {
	{ "dup", step_dup, "files_struct.file_lock" },
	{ "futex", step_futex, "futex_hash_bucket.lock" },
	{ "shared-futex", step_shared_futex, "futex_hash_bucket.lock, in the global table" },
	{ "dentry", step_dentry, "dentry.d_lockref.lock" },
	{ "eventfd", step_eventfd, "eventfd_ctx.wqh.lock" },
	{ "inode", step_inode, "inode.i_rwsem" },
	{ "position", step_position, "file.f_pos_lock" },
	{ "tasklist", step_tasklist, "tasklist_lock" },
	{ "runqueue", step_runqueue, "task_struct.pi_lock, with rq.__lock nested inside" },
	{ "signal", step_signal, "sighand_struct.siglock" },
	{ "pages", step_pages, "page table locks, lruvec.lru_lock and zone.lock" },
};

int main(int argc, char **argv)
{
	file = check(open("/tmp", O_TMPFILE | O_RDWR, 0600), "a file in /tmp");
	event = check(eventfd(0, EFD_NONBLOCK), "eventfd");
	for (size_t i = 0; argc == 3 && i < COUNT(modes); i++) {
		struct role role = { modes[i].name, modes[i].step };

		if (!strcmp(argv[1], role.name)) {
			run_pair(argv[2], role, role);
			return 0;
		}
	}
	fputs("usage: lock_zoo MODE SECONDS\n", stderr);
	for (size_t i = 0; i < COUNT(modes); i++)
		fprintf(stderr, "  %-13s %s\n", modes[i].name, modes[i].lock);
	return 2;
}
