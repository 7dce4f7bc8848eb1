#include "profiler/capture/bpf/kernel_memory.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "profiler/capture/bpf/loader.h"
#include "symbols/kernel/kcore.h"

#define CHUNK 4096

static const uint8_t program[] __attribute__((aligned(8))) = {
#include "profiler/capture/bpf/kernel_memory.bpf.inc"
};

struct kernel_memory {
	struct kcore *kcore; /* or else the rest */
	struct loader *loader;
	int program_fd, map_fd;
	GMutex lock; /* over the map */
};

static bool read_chunk(struct kernel_memory *memory, uint64_t address, void *buffer, size_t size)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&memory->lock);
	uint64_t arguments[] = { address, size };
	struct bpf_test_run_opts run = { .sz = sizeof(run),
					 .ctx_in = arguments,
					 .ctx_size_in = sizeof(arguments) };
	uint8_t chunk[CHUNK];

	if (bpf_prog_test_run_opts(memory->program_fd, &run) || run.retval ||
	    bpf_map_lookup_elem(memory->map_fd, &(uint32_t){ 0 }, chunk))
		return false;
	memcpy(buffer, chunk, size);
	return true;
}

bool kernel_memory_read(struct kernel_memory *memory, uint64_t address, void *buffer, size_t size)
{
	if (memory->kcore)
		return kcore_read(memory->kcore, address, buffer, size);
	for (size_t done = 0; done < size; done += CHUNK) {
		if (!read_chunk(memory, address + done, (char *)buffer + done,
				MIN(size - done, CHUNK)))
			return false;
	}
	return true;
}

static bool load_program(struct kernel_memory *memory)
{
	memory->loader = loader_open(program, sizeof(program), NULL);
	if (!memory->loader || bpf_object__load(memory->loader->object))
		return false;
	memory->program_fd =
		bpf_program__fd(bpf_object__next_program(memory->loader->object, NULL));
	memory->map_fd = loader_map_fd(memory->loader, "chunk");
	return true;
}

static bool is_locked_down(void)
{
	g_autofree char *modes = NULL;

	return g_file_get_contents("/sys/kernel/security/lockdown", &modes, NULL, NULL) &&
	       strstr(modes, "[confidentiality]");
}

static void explain(int kcore_errno, int bpf_errno, GError **error)
{
	if (is_locked_down())
		fail(error, "the kernel is locked down (lockdown=confidentiality), and shows its "
			    "code to nobody");
	else if (bpf_errno == EPERM)
		fail(error, "reading the kernel's code takes root, or CAP_BPF and CAP_PERFMON");
	else
		fail(error,
		     "the kernel's code cannot be read: " RUNNING_KCORE " gives \"%s\", and BPF "
		     "\"%s\"; it takes CONFIG_PROC_KCORE or CONFIG_BPF_EVENTS, and a kernel "
		     "without lockdown=confidentiality",
		     g_strerror(kcore_errno), g_strerror(bpf_errno));
}

struct kernel_memory *kernel_memory_open(uint64_t probe, GError **error)
{
	g_autoptr(KernelMemory) memory = g_new0(struct kernel_memory, 1);
	uint8_t byte;

	g_mutex_init(&memory->lock);
	memory->kcore = kcore_open(RUNNING_KCORE);

	int kcore_errno = memory->kcore ? ENODATA : errno;

	/* Containers put /dev/null in its place. */
	if (memory->kcore && !kernel_memory_read(memory, probe, &byte, 1))
		g_clear_pointer(&memory->kcore, kcore_close);
	if (memory->kcore || (load_program(memory) && kernel_memory_read(memory, probe, &byte, 1)))
		return g_steal_pointer(&memory);
	explain(kcore_errno, errno, error);
	return NULL;
}

void kernel_memory_close(struct kernel_memory *memory)
{
	if (!memory)
		return;
	kcore_close(memory->kcore);
	g_clear_pointer(&memory->loader, loader_destroy);
	g_mutex_clear(&memory->lock);
	g_free(memory);
}
