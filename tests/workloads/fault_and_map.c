/*
 * fault_and_map SECONDS: one thread takes page faults while another changes an unrelated mapping.
 * Until Linux 6.4 a fault takes mm_struct.mmap_lock for reading, and waits for the other thread.
 * Since then it locks only its own mapping.
 */
#include "pair.h"

#define PAGE 4096
#define FAULTED (256 * PAGE)
#define CHANGED (1024 * PAGE)

static char *faulted, *changed;

static void take_faults(void)
{
	for (size_t at = 0; at < FAULTED; at += PAGE)
		faulted[at] = 1;
	check(madvise(faulted, FAULTED, MADV_DONTNEED), "madvise");
}

static void change_protection(void)
{
	check(mprotect(changed, CHANGED, PROT_READ), "mprotect");
	check(mprotect(changed, CHANGED, PROT_READ | PROT_WRITE), "mprotect");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: fault_and_map SECONDS");
	faulted = map_anonymous(FAULTED, MAP_PRIVATE);
	changed = map_anonymous(CHANGED, MAP_SHARED | MAP_POPULATE);
	run_pair(argv[1], (struct role){ "faults", take_faults },
		 (struct role){ "changes", change_protection });
	return 0;
}
