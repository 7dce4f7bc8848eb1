/*
 * holder_rwsem write|read SECONDS: the lock is mm_struct.mmap_lock. Thread "waiter" maps and unmaps
 * a page, and thread "holder" holds it in mprotect() for writing, or in madvise() for reading.
 */
#include "pair.h"

#ifndef MADV_POPULATE_READ /* glibc 2.35 */
#define MADV_POPULATE_READ 22
#endif

#define SIZE (32 << 20)

static char *area;

static void map_one_page(void)
{
	munmap(mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
}

static void hold_for_writing(void)
{
	check(mprotect(area, SIZE, PROT_READ), "mprotect");
	check(mprotect(area, SIZE, PROT_READ | PROT_WRITE), "mprotect");
	decoy(32768);
}

static void hold_for_reading(void)
{
	check(madvise(area, SIZE, MADV_POPULATE_READ), "madvise");
	decoy(32768);
}

int main(int argc, char **argv)
{
	if (argc != 3 || (strcmp(argv[1], "write") != 0 && strcmp(argv[1], "read") != 0))
		errx(2, "usage: holder_rwsem write|read SECONDS");
	area = map_anonymous(SIZE, MAP_PRIVATE);
	madvise(area, SIZE, MADV_NOHUGEPAGE);
	memset(area, 1, SIZE);
	run_pair(argv[2],
		 (struct role){ "holder",
				strcmp(argv[1], "read") ? hold_for_writing : hold_for_reading },
		 (struct role){ "waiter", map_one_page });
	return 0;
}
