/*
 * churn_stream PROCESSES SAMPLES_EACH: writes a perf.data pipe in which each process is forked,
 * execs, maps a program and a library at new addresses, is sampled, and exits. It is written
 * without lprof's code, and far faster than a kernel could record it.
 */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RECORD_ATTR 64
#define RECORD_FINISHED_ROUND 68
#define PROCESSES_A_ROUND 100
#define MAPPING_SIZE 0x10000

struct trailer {
	uint32_t pid, tid;
	uint64_t time;
};

static uint64_t now;

static void put(uint32_t type, uint16_t misc, const void *body, size_t size, uint32_t pid)
{
	struct trailer trailer = { pid, pid, ++now };
	struct perf_event_header header = { type, misc,
					    sizeof(header) + size + (pid ? sizeof(trailer) : 0) };

	fwrite_unlocked(&header, sizeof(header), 1, stdout);
	fwrite_unlocked(body, size, 1, stdout);
	if (pid)
		fwrite_unlocked(&trailer, sizeof(trailer), 1, stdout);
}

static void put_task(uint32_t type, uint32_t pid)
{
	struct {
		uint32_t pid, ppid, tid, ptid;
		uint64_t time;
	} task = { pid, 1, pid, 1, now + 1 };

	put(type, 0, &task, sizeof(task), pid);
}

static void put_mmap(uint32_t pid, uint64_t start, const char *path)
{
	struct {
		uint32_t pid, tid;
		uint64_t start, length, offset;
		char path[24];
	} mmap = { pid, pid, start, MAPPING_SIZE, 0, "" };

	snprintf(mmap.path, sizeof(mmap.path), "%s", path);
	put(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, &mmap, sizeof(mmap), pid);
}

static void put_process(uint32_t pid, unsigned long samples)
{
	uint64_t base = 0x550000000000 + (uint64_t)pid * 4 * MAPPING_SIZE;
	struct {
		uint32_t pid, tid;
		char name[8];
	} comm = { pid, pid, "churn" };

	put_task(PERF_RECORD_FORK, pid);
	put(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, &comm, sizeof(comm), pid);
	put_mmap(pid, base, "/churn/program");
	put_mmap(pid, base + MAPPING_SIZE, "/churn/library");
	for (unsigned long i = 0; i < samples; i++) {
		uint64_t offset = now * 2654435761U % (2 * MAPPING_SIZE) & ~15;
		struct {
			uint64_t ip;
			struct trailer who;
			uint64_t period;
		} sample = { base + offset, { pid, pid, now + 1 }, 250000 };

		put(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &sample, sizeof(sample), 0);
	}
	put_task(PERF_RECORD_EXIT, pid);
}

int main(int argc, char **argv)
{
	static char buffer[1 << 16];
	const struct {
		char magic[8];
		uint64_t size;
	} start = { { 'P', 'E', 'R', 'F', 'I', 'L', 'E', '2' }, sizeof(start) };
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER5,
		.sample_period = 250000,
		.sample_type =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD,
		.exclude_kernel = 1,
		.sample_id_all = 1,
	};

	if (argc != 3) {
		fputs("usage: churn_stream PROCESSES SAMPLES_EACH\n", stderr);
		return 2;
	}

	unsigned long processes = strtoul(argv[1], NULL, 10), samples = strtoul(argv[2], NULL, 10);

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	fwrite(&start, sizeof(start), 1, stdout);
	put(RECORD_ATTR, 0, &attr, attr.size, 0);
	for (unsigned long i = 1; i <= processes; i++) {
		put_process(i + 1, samples);
		if (i % PROCESSES_A_ROUND == 0)
			put(RECORD_FINISHED_ROUND, 0, "", 0, 0);
	}
	return fflush(stdout) != 0;
}
