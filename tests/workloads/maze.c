/* maze SECONDS: runs down random call paths, so that nearly every sample has a stack of its own. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define DEPTH 20
#define ROOMS(X) X(hall) X(cellar) X(attic) X(library) X(kitchen) X(tower) X(garden) X(vault)

static void (*const rooms[8])(uint64_t path, int depth);

/* Each takes a kernel lock at the end of the path. */
#define DEFINE(name)                                          \
	static void name(uint64_t path, int depth)            \
	{                                                     \
		if (depth)                                    \
			rooms[path % 8](path / 8, depth - 1); \
		else                                          \
			close(dup(STDERR_FILENO));            \
	}
#define LIST(name) name,

ROOMS(DEFINE)
static void (*const rooms[8])(uint64_t path, int depth) = { ROOMS(LIST) };

int main(int argc, char **argv)
{
	if (argc != 2) {
		fputs("usage: maze SECONDS\n", stderr);
		return 2;
	}

	time_t end = time(NULL) + strtol(argv[1], NULL, 10);

	for (uint64_t path = 1; time(NULL) <= end; path = path * 6364136223846793005 + 1)
		hall(path >> 4, DEPTH);
	return 0;
}
