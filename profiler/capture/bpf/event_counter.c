/*
 * Events are opened on whole CPUs whatever the target, and the program picks its tasks. A
 * tracepoint's program sees every task in any case, and a task that inherited a sampled event as
 * well as being given one would be counted twice.
 */
#include "profiler/capture/bpf/event_counter.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "profiler/capture/bpf/target_filter.h"
#include "profiler/capture/workload.h"

#if defined(__x86_64__)
#define ARCH COUNTED_X86_64
#elif defined(__aarch64__)
#define ARCH COUNTED_ARM64
#else
#define ARCH (-1)
#endif

#define ENTRIES_MIN 32768
#define ENTRIES_PER_CPU 4096
#define MAP_BYTES_MAX (256 << 20)
#define BATCH 512
#define ATTACH_PERF_EVENT 41 /* BPF_PERF_EVENT, which the headers of Linux 5.10 lack */

static const uint8_t program[] __attribute__((aligned(8))) = {
#include "profiler/capture/bpf/event_counter.bpf.inc"
};

struct event_counter {
	const struct capture *capture;
	const GPtrArray *specs;
	const struct target *target;
	bool enabled;
	struct loader *loader;
	struct target_filter filter;
	GArray *fds;	 /* of events and links */
	GArray *sampled; /* those of the events that must be enabled */
	size_t value_size;
	bool odd; /* which map is filling */
	struct counter_losses told;
};

static unsigned int frames_of(const struct perf_event_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return 0;

	int64_t frames = attr->sample_max_stack
				 ?: kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH);

	return MIN(frames, COUNTED_FRAMES_MAX);
}

static unsigned int most_frames(const GPtrArray *specs)
{
	unsigned int most = 0;

	for (unsigned int i = 0; i < specs->len; i++)
		most = MAX(most, frames_of(&((struct event_spec *)specs->pdata[i])->attr));
	return most;
}

static size_t value_size(const GPtrArray *specs)
{
	return sizeof(struct counted_hits) + most_frames(specs) * sizeof(uint64_t);
}

unsigned int event_counter_entries(const GPtrArray *specs, const struct target *target)
{
	return CLAMP(target->cpus->len * ENTRIES_PER_CPU, ENTRIES_MIN,
		     MAP_BYTES_MAX / value_size(specs));
}

static bool load_with_maps(struct event_counter *counter, unsigned int entries, GError **error)
{
	struct loader *loader = counter->loader;
	struct bpf_map *maps[] = { loader_map(loader, "even"), loader_map(loader, "odd") };
	/* libbpf 1.4 and later crash on resizing an inner map, so that is made here. */
	int inner = bpf_map_create(BPF_MAP_TYPE_HASH, NULL, sizeof(struct counted_key),
				   counter->value_size, 1, NULL);

	if (inner < 0)
		return loader_refused(error);
	bpf_map__set_inner_map_fd(loader_map(loader, "filling"), inner);
	for (size_t i = 0; i < G_N_ELEMENTS(maps); i++) {
		bpf_map__set_value_size(maps[i], counter->value_size);
		bpf_map__set_max_entries(maps[i], entries);
	}

	bool loaded = loader_load(loader, error);

	close(inner);
	return loaded;
}

static bool load(struct event_counter *counter, const GPtrArray *specs,
		 const struct event_counter_options *options, GError **error)
{
	const struct event_spec *first = specs->pdata[0];
	struct loader *loader = counter->loader;
	struct counted_constants constants = {
		.held = options->command,
		.frames = most_frames(specs),
		.arch = ARCH,
		.cgroups = !!(first->attr.sample_type & PERF_SAMPLE_CGROUP),
	};

	memcpy(&constants.held_name, WORKLOAD_HELD_NAME, sizeof(constants.held_name));
	bpf_map__set_initial_value(loader_map(loader, ".rodata"), &constants, sizeof(constants));
	return load_with_maps(counter, options->entries, error) &&
	       loader_attach(loader, "this kernel has no tracepoints; leave out --aggregate",
			     error);
}

static bool link_program(struct event_counter *counter, const char *name, int event_fd,
			 union counted_event event)
{
	struct bpf_program *part = bpf_object__find_program_by_name(counter->loader->object, name);
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = event.cookie);
	int fd = bpf_link_create(bpf_program__fd(part), event_fd, ATTACH_PERF_EVENT, &options);

	if (fd >= 0)
		g_array_append_val(counter->fds, fd);
	return fd >= 0;
}

/*
 * The kernel prepares a sample before it runs the program, so it is asked for no more than the
 * trailer of a THROTTLE record. A precise event must also bring its own chain, from both levels.
 */
static struct perf_event_attr bare_attr(struct perf_event_attr attr, const struct capture *capture)
{
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			   (capture->identified ? PERF_SAMPLE_IDENTIFIER : 0) |
			   (attr.precise_ip ? PERF_SAMPLE_CALLCHAIN : 0);
	attr.exclude_callchain_kernel = attr.exclude_callchain_user = 0;
	attr.sample_regs_user = attr.sample_regs_intr = 0;
	attr.disabled = 1;
	return attr;
}

static bool open_event(struct event_counter *counter, const struct event_spec *spec,
		       unsigned int index, const struct ring *ring, GError **error)
{
	struct perf_event_attr attr = bare_attr(spec->attr, counter->capture);
	int fd = perf_event_open(&attr, ANY_TASK, ring->cpu, 0);
	union counted_event event = {
		.index = index,
		.frames = frames_of(&spec->attr),
		/* A system call's sample is taken where the user made the call. */
		.user_only = attr.exclude_kernel ||
			     (spec->tracepoint && !strcmp(spec->tracepoint->system, "syscalls")),
		.link_register = spec->attr.sample_regs_intr || spec->attr.sample_regs_user,
	};

	if (fd < 0)
		return perf_event_fail(error, spec->name, &attr, ANY_TASK, ring->cpu, 0);
	g_array_append_val(counter->fds, fd);
	if (!spec->tracepoint) {
		g_array_append_val(counter->sampled, fd);
		ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd);
	}
	/* Only the kernel knows whether a tracepoint is a kprobe or a uprobe. */
	if (spec->tracepoint ? link_program(counter, "lprof_trace", fd, event) ||
				       link_program(counter, "lprof_probe", fd, event)
			     : link_program(counter, "lprof_sample", fd, event))
		return true;
	return fail(error, "the kernel lets no BPF program count %s (%s); leave out --aggregate",
		    spec->name, g_strerror(errno));
}

static bool open_sampled(struct event_counter *counter, const struct ring *ring, GError **error)
{
	for (unsigned int i = 0;
	     i < counter->specs->len && target_has_cpu(counter->target, ring->cpu); i++) {
		const struct event_spec *spec = counter->specs->pdata[i];

		if (!spec->tracepoint && (!spec->cpus || cpus_contain(spec->cpus, ring->cpu)) &&
		    !open_event(counter, spec, i, ring, error))
			return false;
	}
	return true;
}

/* A tracepoint's program runs on all CPUs, and also while its event is disabled, as these stay. */
static bool open_events(struct event_counter *counter, GError **error)
{
	const GPtrArray *rings = counter->capture->rings;

	for (unsigned int i = 0; i < counter->specs->len; i++) {
		const struct event_spec *spec = counter->specs->pdata[i];

		if (spec->tracepoint && !open_event(counter, spec, i, rings->pdata[0], error))
			return false;
	}
	for (unsigned int i = 0; i < rings->len; i++) {
		const struct ring *ring = rings->pdata[i];

		if (cpus_contain(counter->target->cpus, ring->cpu) &&
		    !open_sampled(counter, ring, error))
			return false;
	}
	return true;
}

static void close_fd(void *fd)
{
	close(*(int *)fd);
}

struct event_counter *event_counter_create(const GPtrArray *specs, struct target *target,
					   const struct event_counter_options *options,
					   GError **error)
{
	g_autoptr(EventCounter) counter = g_new0(struct event_counter, 1);

	counter->fds = g_array_new(false, false, sizeof(int));
	counter->sampled = g_array_new(false, false, sizeof(int));
	counter->capture = options->capture;
	counter->specs = specs;
	counter->target = target;
	counter->value_size = value_size(specs);
	g_array_set_clear_func(counter->fds, close_fd);
	if (ARCH < 0) {
		fail(error, "--aggregate works on x86-64 and arm64; leave it out here");
		return NULL;
	}
	counter->loader = counter->filter.loader = loader_open(program, sizeof(program), error);
	if (!counter->loader || !load(counter, specs, options, error) ||
	    !open_events(counter, error) ||
	    !target_filter_aim(&counter->filter, target, options->command, options->include_self,
			       error))
		return NULL;
	return g_steal_pointer(&counter);
}

void event_counter_destroy(struct event_counter *counter)
{
	g_array_unref(counter->fds);
	g_array_unref(counter->sampled);
	g_clear_pointer(&counter->loader, loader_destroy);
	g_free(counter);
}

static void tell_sampled(const struct event_counter *counter, unsigned long request)
{
	for (unsigned int i = 0; i < counter->sampled->len; i++)
		ioctl(g_array_index(counter->sampled, int, i), request, 0);
}

bool event_counter_enable(struct event_counter *counter, GError **error)
{
	counter->told.skipped = loader_skipped(counter->loader);
	counter->enabled = true;
	tell_sampled(counter, PERF_EVENT_IOC_ENABLE);
	return target_filter_enable(&counter->filter, true, error);
}

bool event_counter_add_cpu(struct event_counter *counter, int cpu, GError **error)
{
	if (!open_sampled(counter, capture_ring(counter->capture, cpu), error))
		return false;
	if (counter->enabled)
		tell_sampled(counter, PERF_EVENT_IOC_ENABLE);
	return true;
}

void event_counter_disable(struct event_counter *counter)
{
	target_filter_enable(&counter->filter, false, NULL);
	tell_sampled(counter, PERF_EVENT_IOC_DISABLE);
}

static bool empty_map(const struct event_counter *counter, int fd, counted_visitor *visit,
		      void *context)
{
	g_autofree uint8_t *values = g_malloc(BATCH * counter->value_size);
	struct counted_key keys[BATCH];
	uint32_t bucket = 0;

	for (int status = 0; status != -ENOENT;) {
		uint32_t count = BATCH;

		status = bpf_map_lookup_and_delete_batch(fd, &bucket, &bucket, keys, values, &count,
							 NULL);
		if (status && status != -ENOENT)
			return false;
		for (uint32_t i = 0; i < count; i++)
			visit(context, (struct counted_hits *)(values + i * counter->value_size));
	}
	return true;
}

bool event_counter_read(struct event_counter *counter, counted_visitor *visit, void *context,
			struct counter_losses *ret, GError **error)
{
	const struct loader *loader = counter->loader;
	int full = loader_map_fd(loader, counter->odd ? "odd" : "even");
	int empty = loader_map_fd(loader, counter->odd ? "even" : "odd");
	struct counted_state state;
	uint32_t zero = 0;

	counter->odd = !counter->odd;
	/* The update of a map of maps returns only when no program can be using the old one. */
	if (bpf_map_update_elem(loader_map_fd(loader, "filling"), &zero, &empty, BPF_ANY) ||
	    !empty_map(counter, full, visit, context) ||
	    bpf_map_lookup_elem(loader_map_fd(loader, ".bss"), &zero, &state))
		return fail_errno(error, "cannot read the kernel's counts");

	struct counter_losses all = { state.dropped, loader_skipped(loader) };

	*ret = (struct counter_losses){ all.dropped - counter->told.dropped,
					all.skipped - counter->told.skipped };
	counter->told = all;
	return true;
}
