#include "profiler/capture/bpf/loader.h"

#include <bpf/bpf.h>
#include <errno.h>

static void destroy_link(void *link)
{
	bpf_link__destroy(link);
}

struct loader *loader_open(const void *bytes, size_t size, GError **error)
{
	libbpf_set_print(NULL);

	struct loader loader = { bpf_object__open_mem(bytes, size, NULL) };

	if (!loader.object) {
		fail_errno(error, "libbpf cannot read lprof's BPF program");
		return NULL;
	}
	loader.links = g_ptr_array_new_with_free_func(destroy_link);
	return g_memdup2(&loader, sizeof(loader));
}

void loader_destroy(struct loader *loader)
{
	g_ptr_array_unref(loader->links);
	bpf_object__close(loader->object);
	g_free(loader);
}

struct bpf_map *loader_map(const struct loader *loader, const char *name)
{
	return bpf_object__find_map_by_name(loader->object, name);
}

int loader_map_fd(const struct loader *loader, const char *name)
{
	return bpf_map__fd(loader_map(loader, name));
}

bool loader_refused(GError **error)
{
	if (errno == EPERM)
		return fail(error, "no permission to load BPF programs; run as root or with "
				   "CAP_BPF and CAP_PERFMON, or leave out --aggregate");
	if (errno == ENOMEM || errno == E2BIG)
		return fail(error, "the kernel has no room for the BPF maps; give a smaller -M");
	return fail(error,
		    "the kernel cannot run lprof's BPF program (%s); it needs CONFIG_BPF_SYSCALL "
		    "and CONFIG_BPF_EVENTS. Leave out --aggregate",
		    g_strerror(errno));
}

bool loader_load(struct loader *loader, GError **error)
{
	return !bpf_object__load(loader->object) || loader_refused(error);
}

bool loader_attach(struct loader *loader, const char *missing, GError **error)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, loader->object)
	{
		if (bpf_program__type(program) != BPF_PROG_TYPE_RAW_TRACEPOINT &&
		    bpf_program__type(program) != BPF_PROG_TYPE_TRACING)
			continue;

		struct bpf_link *link = bpf_program__attach(program);

		if (!link)
			return errno == ENOENT ? fail(error, "%s", missing) : loader_refused(error);
		g_ptr_array_add(loader->links, link);
	}
	return true;
}

uint64_t loader_skipped(const struct loader *loader)
{
	struct bpf_program *program;
	uint64_t skipped = 0;

	bpf_object__for_each_program(program, loader->object)
	{
		/* Linux 5.10's struct bpf_prog_info ends before this field. */
		struct {
			char earlier[offsetof(struct bpf_prog_info, run_cnt) + sizeof(uint64_t)];
			uint64_t recursion_misses;
		} info = { 0 };
		uint32_t size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			skipped += info.recursion_misses;
	}
	return skipped;
}
