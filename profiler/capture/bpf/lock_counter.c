#include "profiler/capture/bpf/lock_counter.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/capture/bpf/lock_counter_maps.h"
#include "profiler/capture/self.h"
#include "profiler/capture/tracefs.h"

G_STATIC_ASSERT(1 << COUNTER_BUCKET_BITS == LOCK_WAIT_BUCKETS);
G_STATIC_ASSERT(COUNTER_FRAMES <= LOCK_WAIT_FRAMES_MAX);

static const uint8_t program[] __attribute__((aligned(8))) = {
#include "profiler/capture/bpf/lock_counter.bpf.inc"
};

struct lock_counter {
	struct bpf_object *object;
	GPtrArray *links;
	struct counter_settings settings;
};

static void destroy_link(void *link)
{
	bpf_link__destroy(link);
}

void lock_counter_destroy(struct lock_counter *counter)
{
	g_ptr_array_unref(counter->links);
	bpf_object__close(counter->object);
	g_free(counter);
}

static int map_fd(const struct lock_counter *counter, const char *name)
{
	return bpf_object__find_map_fd_by_name(counter->object, name);
}

static bool store_settings(const struct lock_counter *counter, GError **error)
{
	return !bpf_map_update_elem(map_fd(counter, "settings"), &(uint32_t){ 0 },
				    &counter->settings, BPF_ANY) ||
	       fail_errno(error, "cannot set up the BPF program");
}

static bool fail_no_tracepoints(GError **error)
{
	return fail(error, "this kernel has no lock contention tracepoints, which came in Linux "
			   "5.19; sample with lprof record instead");
}

/* A kernel that is too old for them refuses the program before it is asked for them. */
static bool lacks_tracepoints(void)
{
	int cause = errno;
	g_autoptr(Tracefs) tracefs = tracefs_open(NULL);
	g_autoptr(GPtrArray) names =
		tracefs ? tracepoint_names(tracefs, "lock:contention_begin") : NULL;

	errno = cause;
	return names && !names->len;
}

static bool explain_refusal(GError **error)
{
	if (lacks_tracepoints())
		return fail_no_tracepoints(error);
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

static bool load(struct lock_counter *counter, unsigned int entries, GError **error)
{
	libbpf_set_print(NULL);
	counter->object = bpf_object__open_mem(program, sizeof(program), NULL);
	if (!counter->object)
		return fail_errno(error, "libbpf cannot read lprof's BPF program");
	bpf_map__set_max_entries(bpf_object__find_map_by_name(counter->object, "sums"), entries);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(counter->object, "sleepers"),
				 entries);
	return !bpf_object__load(counter->object) || explain_refusal(error);
}

static bool attach(struct lock_counter *counter, GError **error)
{
	struct bpf_program *part;

	bpf_object__for_each_program(part, counter->object)
	{
		struct bpf_link *link = bpf_program__attach(part);

		if (!link && errno == ENOENT)
			return fail_no_tracepoints(error);
		if (!link)
			return explain_refusal(error);
		g_ptr_array_add(counter->links, link);
	}
	return true;
}

static bool find_namespace(struct counter_settings *settings, GError **error)
{
	struct stat status;

	if (!self_in_pid_namespace())
		return true;
	if (stat("/proc/self/ns/pid", &status))
		return fail_errno(error, "cannot find lprof's pid namespace");
	settings->namespace_dev = status.st_dev;
	settings->namespace_ino = status.st_ino;
	return true;
}

struct lock_counter *lock_counter_create(const struct lock_counter_options *options, GError **error)
{
	g_autoptr(LockCounter) counter = g_new0(struct lock_counter, 1);

	counter->links = g_ptr_array_new_with_free_func(destroy_link);
	counter->settings.self = options->include_self ? 0 : getpid();
	counter->settings.by_address = options->by_address;
	if (!find_namespace(&counter->settings, error) || !load(counter, options->entries, error) ||
	    !store_settings(counter, error) || !attach(counter, error))
		return NULL;
	return g_steal_pointer(&counter);
}

static bool add_seed(struct lock_counter *counter, struct counter_seed seed, uint32_t follows,
		     GError **error)
{
	if (!bpf_map_update_elem(map_fd(counter, "seeds"), &seed, &follows, BPF_ANY))
		return true;
	return fail(error, "the target has over %d tasks; use -a or -G", COUNTER_TASKS);
}

static bool add_tasks(struct lock_counter *counter, struct target *target, GError **error)
{
	g_autoptr(GArray) tasks = target_tasks(target);

	for (unsigned int i = 0; i < tasks->len; i++) {
		const struct task *task = &g_array_index(tasks, struct task, i);
		bool whole = task->follow != FOLLOW_NOTHING;

		if (!add_seed(counter,
			      (struct counter_seed){ whole ? task->pid : task->tid, whole },
			      task->follow == FOLLOW_ALL, error))
			return false;
	}
	return true;
}

/* BPF can ask only about v2. A v1 cgroup is taken as the threads in it, and those they start. */
static bool add_cgroup(struct lock_counter *counter, const struct cgroup *cgroup, GError **error)
{
	g_autoptr(GArray) tids = g_array_new(false, false, sizeof(pid_t));

	if (!cgroup->v1) {
		uint32_t index = counter->settings.cgroups++;

		if (index == COUNTER_CGROUPS)
			return fail(error, "--aggregate takes %d cgroups; name one above them",
				    COUNTER_CGROUPS);
		return !bpf_map_update_elem(map_fd(counter, "cgroups"), &index, &cgroup->fd,
					    BPF_ANY) ||
		       fail_errno(error, "cannot watch the cgroup %s", cgroup->path);
	}
	counter->settings.by_task = true;
	cgroup_threads(cgroup, tids);
	for (unsigned int i = 0; i < tids->len; i++) {
		if (!add_seed(counter, (struct counter_seed){ g_array_index(tids, pid_t, i) }, true,
			      error))
			return false;
	}
	return true;
}

static bool add_target(struct lock_counter *counter, struct target *target, pid_t command,
		       GError **error)
{
	switch (target_kind(target)) {
	case TARGET_COMMAND:
		counter->settings.by_task = true;
		return add_seed(counter, (struct counter_seed){ command, true },
				!target->no_inherit, error);
	case TARGET_TASKS:
		counter->settings.by_task = true;
		if (!store_settings(counter, error) || !add_tasks(counter, target, error))
			return false;
		/* For those that were started before their parent had been added. */
		return add_tasks(counter, target, error);
	case TARGET_CGROUPS:
		for (unsigned int i = 0; i < target->cgroups->len; i++) {
			if (!add_cgroup(counter, target->cgroups->pdata[i], error))
				return false;
		}
		return true;
	default:
		counter->settings.everyone = true;
		return true;
	}
}

bool lock_counter_start(struct lock_counter *counter, struct target *target, pid_t command,
			GError **error)
{
	for (int cpu = 0; cpu < COUNTER_CPUS; cpu++)
		counter->settings.cpus[cpu] = !target->cpu_list || cpus_contain(target->cpus, cpu);
	if (!add_target(counter, target, command, error))
		return false;
	counter->settings.enabled = true;
	return store_settings(counter, error);
}

static void read_sums(const struct lock_counter *counter, GArray *sums)
{
	int fd = map_fd(counter, "sums");
	struct counter_key key, *previous = NULL;
	struct counter_sum value;

	for (; !bpf_map_get_next_key(fd, previous, &key) && !bpf_map_lookup_elem(fd, &key, &value);
	     previous = &key) {
		struct lock_wait_sum sum = { value.count,  value.total_ns, value.min_ns,
					     value.max_ns, key.address,	   key.flags };

		for (; sum.depth < COUNTER_FRAMES && key.stack[sum.depth]; sum.depth++)
			sum.stack[sum.depth] = key.stack[sum.depth];
		g_array_append_val(sums, sum);
	}
}

static void read_counts(const struct lock_counter *counter, struct lock_waits *waits)
{
	int count = MAX(libbpf_num_possible_cpus(), 0);
	g_autofree struct counter_cpu *cpus = g_new0(struct counter_cpu, count);
	uint64_t starts = 0, pairs = 0;

	bpf_map_lookup_elem(map_fd(counter, "cpus"), &(uint32_t){ 0 }, cpus);
	for (int i = 0; i < count; i++) {
		starts += cpus[i].starts;
		pairs += cpus[i].pairs;
		waits->unmatched_ends += cpus[i].unmatched_ends;
		waits->dropped += cpus[i].dropped;
		waits->missed += cpus[i].missed;
	}
	waits->unmatched_starts = starts - MIN(starts, pairs);
}

/* The kernel does not run a program on top of itself, and counts that from Linux 6.1. */
static uint64_t count_skipped(const struct lock_counter *counter)
{
	struct bpf_program *part;
	uint64_t skipped = 0;

	bpf_object__for_each_program(part, counter->object)
	{
		/* Linux 5.10's struct bpf_prog_info ends before this field. */
		struct {
			char earlier[offsetof(struct bpf_prog_info, run_cnt) + sizeof(uint64_t)];
			uint64_t recursion_misses;
		} info = { 0 };
		uint32_t size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(bpf_program__fd(part), &info, &size))
			skipped += info.recursion_misses;
	}
	return skipped;
}

struct lock_waits *lock_counter_stop(struct lock_counter *counter)
{
	struct lock_waits *waits = lock_waits_create();

	/* This stops both programs at once, where detaching takes them one by one. */
	counter->settings.enabled = false;
	store_settings(counter, NULL);
	g_ptr_array_set_size(counter->links, 0);
	waits->by_address = counter->settings.by_address;
	read_sums(counter, waits->sums);
	read_counts(counter, waits);
	waits->missed += count_skipped(counter);
	return waits;
}
