/*
 * false_jit link|copy FILE: spins in generated code at a fixed address, with a JIT map that is a
 * link to FILE or a copy of it. It prints its pid.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

#define ADDRESS 0x10000000

#ifdef __aarch64__
static const char count_down[] = "\x00\x04\x00\xf1\xe1\xff\xff\x54\xc0\x03\x5f\xd6";
#else
static const char count_down[] = "\x48\xff\xcf\x75\xfb\xc3";
#endif

static int copy(const char *from, const char *to)
{
	return sendfile(creat(to, 0600), open(from, O_RDONLY), NULL, 1 << 30) < 0;
}

int main(int argc, char **argv)
{
	char map[64];

	if (argc != 3)
		errx(2, "usage: false_jit link|copy FILE");
	snprintf(map, sizeof(map), "/tmp/perf-%d.map", getpid());
	if ((strcmp(argv[1], "link") ? copy : symlink)(argv[2], map))
		err(1, "%s", map);

	char *code = mmap((void *)ADDRESS, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	if (code == MAP_FAILED)
		err(1, "mmap");
	memcpy(code, count_down, sizeof(count_down));
	__builtin___clear_cache(code, code + sizeof(count_down));
	while (clock() < CLOCKS_PER_SEC / 2)
		((void (*)(long))code)(1000000);
	printf("%d\n", getpid());
	return 0;
}
