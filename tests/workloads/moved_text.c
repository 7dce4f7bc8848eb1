/*
 * moved_text SECONDS: puts an anonymous copy of its code in the code's place, as programs do to get
 * huge pages. Then it calls itself "moved", and spins.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* The largest page size of any architecture. */
#define BLOCK 65536

static volatile unsigned long sink;

__attribute__((noinline, section("moved"), aligned(BLOCK))) static void moved_loop(void)
{
	for (int i = 0; i < 2000000; i++)
		sink += i;
}

int main(int argc, char **argv)
{
	size_t size = getpagesize();
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc != 2)
		errx(2, "usage: moved_text SECONDS");
	if (copy == MAP_FAILED)
		err(1, "mmap");
	memcpy(copy, moved_loop, size);
	if (mprotect(copy, size, PROT_READ | PROT_EXEC) ||
	    mremap(copy, size, size, MREMAP_FIXED | MREMAP_MAYMOVE, moved_loop) == MAP_FAILED ||
	    mprotect(moved_loop, size, PROT_READ) ||
	    mprotect(moved_loop, size, PROT_READ | PROT_EXEC))
		err(1, "cannot move the code");
	prctl(PR_SET_NAME, "moved");
	while ((double)clock() < strtod(argv[1], NULL) * CLOCKS_PER_SEC)
		moved_loop();
	return 0;
}
