/*
 * Each ring belongs to an event of its own that never fires. The real events write nowhere until
 * they are connected to it, so they can be opened early and already running: enabling an event
 * later would race with the forks that inherit it.
 */
#include "profiler/capture/capture.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "profiler/capture/self.h"

/* Attaching scans for tasks until it finds no new one. A fork storm never lets that happen. */
#define SCANS_BEFORE_TREE 6
#define SCANS_MAX 40
/* For a fork that has passed the point of inheriting events, but is not in /proc yet. */
#define FORK_US 10000
#define TRACKING UINT_MAX
#define ALL_CPUS (-1)
#define SPARE_RING_PAGES 128
#define TRACKING_BYTES (256 << 10)

struct descriptor {
	int fd;
	unsigned int event; /* an index in specs, or TRACKING */
	const struct ring *ring;
};

/* What one set of descriptors watches, and how it starts. */
struct subject {
	pid_t pid; /* a thread, ANY_TASK or a cgroup's descriptor */
	unsigned long flags;
	enum follow follow;
	bool at_exec;
	bool descendant; /* found by lprof, and not named by the user */
};

struct capture_state {
	const GPtrArray *specs;
	struct target *target;
	struct capture_options options;
	GArray *cpus; /* those online at the start */
	int only_cpu; /* while one CPU's events are opened again; else ALL_CPUS */
	GArray *descriptors;
	unsigned int subject_start; /* the first descriptor of the subject that is being opened */
	unsigned int hung_up;	    /* the descriptors before this one have no task left */
	/* Draining reads the first without a lock, so new ids go into a copy, and all are kept. */
	GHashTable *event_of_id, *new_ids;
	GPtrArray *id_tables;
	GString *self_filter;
	uint64_t lost_before; /* by descriptors that are closed */
	bool enabled;
	bool per_task;
	bool first_event_tracks;
	struct rlimit old_limit;
	rlim_t limit;

	/* What the kernel can do. */
	bool build_ids, counts_lost, ksymbols;
};

static void descriptor_close(void *descriptor)
{
	close(((struct descriptor *)descriptor)->fd);
}

static const struct event_spec *spec_at(const struct capture *capture, unsigned int index)
{
	return capture->state->specs->pdata[index];
}

/* Events that share a ring must share their clock, and the trailer of their records. */
static struct perf_event_attr dummy_like(const struct perf_event_attr *other)
{
	struct perf_event_attr attr = perf_event_dummy();

	attr.sample_id_all = 1;
	attr.sample_type =
		other->sample_type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU);
	attr.use_clockid = other->use_clockid;
	attr.clockid = other->clockid;
	return attr;
}

static struct ring *open_ring(const struct capture *capture, const GPtrArray *rings, int cpu,
			      unsigned int pages, GError **error)
{
	struct perf_event_attr attr = dummy_like(&spec_at(capture, 0)->attr);

	attr.disabled = 1;
	attr.write_backward = rings == capture->histories;
	return ring_open(attr, getpid(), cpu, pages, error);
}

static bool add_rings(struct capture *capture, GPtrArray *rings, unsigned int pages, GError **error)
{
	const GArray *cpus = capture->state->cpus;

	for (unsigned int i = 0; i < cpus->len; i++) {
		struct ring *ring =
			open_ring(capture, rings, g_array_index(cpus, int, i), pages, error);

		if (!ring)
			return false;
		g_ptr_array_add(rings, ring);
	}
	return true;
}

/* Most CPUs that are offline stay so. Their rings come last, are small, and may be missing. */
static void add_spare_rings(struct capture *capture)
{
	g_autoptr(GArray) present = cpus_present(NULL);
	unsigned int pages = MIN(capture->ring_pages, SPARE_RING_PAGES);

	for (unsigned int i = 0; present && i < present->len; i++) {
		int cpu = g_array_index(present, int, i);
		struct ring *ring = cpus_contain(capture->state->cpus, cpu)
					    ? NULL
					    : open_ring(capture, capture->rings, cpu, pages, NULL);
		struct ring *history =
			ring && capture->histories->len
				? open_ring(capture, capture->histories, cpu, pages, NULL)
				: NULL;

		if (history)
			g_ptr_array_add(capture->histories, history);
		if (ring && capture->histories->len && !history)
			ring_close(ring);
		else if (ring)
			g_ptr_array_add(capture->rings, ring);
	}
}

static bool open_rings_of(struct capture *capture, unsigned int pages, GError **error)
{
	capture->ring_pages = pages;
	g_ptr_array_set_size(capture->rings, 0);
	g_ptr_array_set_size(capture->histories, 0);
	if (capture->state->options.mode != CAPTURE_OVERWRITE)
		return add_rings(capture, capture->rings, pages, error);
	return add_rings(capture, capture->rings, TRACKING_BYTES / sysconf(_SC_PAGESIZE), error) &&
	       add_rings(capture, capture->histories, pages, error);
}

static bool open_rings(struct capture *capture, GError **error)
{
	const struct capture_options *options = &capture->state->options;
	unsigned int pages = options->ring_pages;

	for (; options->shrink_rings && pages > 8; pages /= 2) {
		if (open_rings_of(capture, pages, NULL))
			return true;
	}
	return open_rings_of(capture, pages, error);
}

void capture_describe_tracking(const struct capture *capture, struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->ksymbol = capture->state->ksymbols;
	perf_attr_flags(attr)->build_id = capture->state->build_ids;
	attr->cgroup = capture->state->options.cgroups;
}

static struct perf_event_attr attr_for(const struct capture *capture, unsigned int event,
				       const struct subject *subject)
{
	const struct capture_state *state = capture->state;
	struct perf_event_attr attr = dummy_like(&spec_at(capture, 0)->attr);

	if (event != TRACKING) {
		attr = spec_at(capture, event)->attr;
		attr.write_backward = state->options.mode == CAPTURE_OVERWRITE;
		attr.disabled = state->options.delayed || !state->per_task;
		attr.enable_on_exec = subject->at_exec && !attr.disabled;
		attr.disabled |= subject->at_exec;
	}
	if (event == TRACKING || (event == 0 && state->first_event_tracks))
		capture_describe_tracking(capture, &attr);
	attr.sample_type |= capture->identified ? PERF_SAMPLE_IDENTIFIER : 0;
	attr.read_format = state->counts_lost ? PERF_FORMAT_LOST : 0;
	attr.inherit = subject->follow != FOLLOW_NOTHING;
	perf_attr_flags(&attr)->inherit_thread = subject->follow == FOLLOW_THREADS;
	return attr;
}

static bool runs_on(const struct capture *capture, unsigned int event, int cpu)
{
	if (event == TRACKING)
		return true;

	const GArray *own = spec_at(capture, event)->cpus;

	return target_has_cpu(capture->state->target, cpu) && (!own || cpus_contain(own, cpu));
}

/* The first event of its group that is open for this subject on the CPU of @ring, or -1. */
static int find_leader(const struct capture *capture, unsigned int event, const struct ring *ring)
{
	const struct capture_state *state = capture->state;
	unsigned int group = event == TRACKING ? 0 : spec_at(capture, event)->group;

	for (unsigned int i = state->subject_start; group && i < state->descriptors->len; i++) {
		const struct descriptor *at =
			&g_array_index(state->descriptors, struct descriptor, i);

		if (at->ring == ring && spec_at(capture, at->event)->group == group)
			return at->fd;
	}
	return -1;
}

/* Only a leader may be pinned or exclusive, and it alone starts and stops its group. */
static int open_in_group(struct perf_event_attr attr, const struct subject *subject, int cpu,
			 int leader)
{
	if (leader >= 0)
		attr.pinned = attr.exclusive = attr.disabled = attr.enable_on_exec = 0;
	return perf_event_open_in_group(&attr, subject->pid, cpu, leader, subject->flags);
}

/* A task that has exited is no error, nor is a descendant that belongs to someone else. */
static bool open_event(struct capture *capture, unsigned int event, const struct subject *subject,
		       GError **error)
{
	struct perf_event_attr attr = attr_for(capture, event, subject);
	const char *name = spec_at(capture, event == TRACKING ? 0 : event)->name;
	const GPtrArray *rings = attr.write_backward ? capture->histories : capture->rings;
	int only_cpu = capture->state->only_cpu;

	for (unsigned int i = 0; i < rings->len; i++) {
		const struct ring *ring = rings->pdata[i];
		struct descriptor descriptor = { -1, event, ring };
		bool offline = only_cpu == ALL_CPUS && i >= capture->state->cpus->len;
		uint64_t id;

		if (!runs_on(capture, event, ring->cpu) ||
		    (only_cpu != ALL_CPUS && only_cpu != ring->cpu))
			continue;
		/* A task's event can wait for a CPU that is offline, but a whole CPU's cannot. */
		if (offline && !capture->state->per_task)
			continue;
		descriptor.fd =
			open_in_group(attr, subject, ring->cpu, find_leader(capture, event, ring));
		if (descriptor.fd < 0 && offline)
			continue;
		if (descriptor.fd < 0 && errno == EACCES && subject->descendant) {
			capture->forbidden = subject->pid;
			return true;
		}
		if (descriptor.fd < 0)
			return errno == ESRCH || perf_event_fail(error, name, &attr, subject->pid,
								 ring->cpu, subject->flags);
		g_array_append_val(capture->state->descriptors, descriptor);
		if (event != TRACKING && !ioctl(descriptor.fd, PERF_EVENT_IOC_ID, &id))
			g_hash_table_insert(capture->state->new_ids, GSIZE_TO_POINTER(id),
					    GUINT_TO_POINTER(event));
	}
	return true;
}

static bool open_events(struct capture *capture, const struct subject *subject, GError **error)
{
	if (capture->state->options.mode == CAPTURE_TRACKING)
		return true;
	capture->state->subject_start = capture->state->descriptors->len;
	for (unsigned int i = 0; i < capture->state->specs->len; i++) {
		if (!open_event(capture, i, subject, error))
			return false;
	}
	return true;
}

/*
 * On v2 the controller is meant to be on everywhere, but the kernel gives it to the root's children
 * only once the root's controllers have first been changed, as systemd does at boot.
 */
static bool lacks_controller(const struct capture *capture, const struct cgroup *cgroup)
{
	struct perf_event_attr attr = perf_event_dummy();
	int fd = perf_event_open(&attr, cgroup->fd, g_array_index(capture->state->cpus, int, 0),
				 PERF_FLAG_PID_CGROUP);

	if (fd >= 0)
		close(fd);
	return fd < 0 && errno == ENOENT;
}

static bool open_cgroup(struct capture *capture, const struct cgroup *cgroup, GError **error)
{
	if (!cgroup->can_sample)
		return fail(error,
			    "%s is on a cgroup v1 hierarchy without the perf_event controller; "
			    "name a cgroup of that controller, or of v2",
			    cgroup->path);
	if (lacks_controller(capture, cgroup))
		return fail(error,
			    "the perf_event controller is not on in %s; enabling any controller "
			    "in the root cgroup brings it, as with 'echo +pids "
			    ">cgroup.subtree_control' there",
			    cgroup->path);
	return open_events(capture, &(struct subject){ cgroup->fd, PERF_FLAG_PID_CGROUP }, error);
}

/* Tracking covers every task and CPU, for a task may move in with mappings made elsewhere. */
static bool open_on_cpus(struct capture *capture, GError **error)
{
	const struct target *target = capture->state->target;
	const struct subject everything = { ANY_TASK };
	bool by_cgroup = target_kind(target) == TARGET_CGROUPS &&
			 capture->state->options.mode != CAPTURE_TRACKING;

	capture->identified = capture->state->specs->len > 1;
	for (unsigned int i = 0; by_cgroup && i < target->cgroups->len; i++) {
		if (!open_cgroup(capture, target->cgroups->pdata[i], error))
			return false;
	}
	return (by_cgroup || open_events(capture, &everything, error)) &&
	       open_event(capture, TRACKING, &everything, error);
}

static GArray *list_tasks(const struct capture_state *state)
{
	if (target_kind(state->target) == TARGET_TASKS)
		return target_tasks(state->target);

	struct task task = { state->options.command, state->options.command,
			     state->target->no_inherit ? FOLLOW_THREADS : FOLLOW_ALL };

	return g_array_append_val(g_array_new(false, false, sizeof(task)), task);
}

static bool open_with_tree(struct capture *capture, GError **error)
{
	struct capture_state *state = capture->state;

	state->per_task = state->first_event_tracks = false;
	capture->has_duplicates = capture->unsettled = false;
	capture->forbidden = 0;
	g_array_set_size(state->descriptors, 0);
	capture->tree = task_tree_create(state->cpus, error);
	if (!capture->tree)
		return false;

	g_autoptr(GArray) tasks = list_tasks(state);

	task_tree_seed(capture->tree, tasks);
	return open_on_cpus(capture, error);
}

static bool may_watch_cpus(const struct capture_state *state)
{
	return perf_event_accepted(perf_event_dummy(), ANY_TASK,
				   g_array_index(state->cpus, int, 0));
}

/* Whether @more tasks can be given events of their own. */
static bool suits_task_events(const struct capture_state *state, unsigned int more)
{
	uint64_t needed = state->descriptors->len +
			  (uint64_t)more * state->cpus->len * (state->specs->len + 1);
	/* A quarter of the limit is for mapped files, and a little for all the rest. */
	bool fits = needed + state->cpus->len + 32 <= state->limit - state->limit / 4;
	bool tree_takes_more = needed <= (uint64_t)state->cpus->len * (state->specs->len + 2);
	struct perf_event_attr threads_only = perf_event_dummy();

	threads_only.inherit = perf_attr_flags(&threads_only)->inherit_thread = 1;
	return (fits || tree_takes_more) && needed <= state->options.max_task_events &&
	       (!state->target->no_inherit || perf_event_accepted(threads_only, 0, -1));
}

static bool open_task(struct capture *capture, const struct task *task, GError **error)
{
	struct subject subject = { task->tid, 0, task->follow,
				   task->tid == capture->state->options.command, task->descendant };

	return open_events(capture, &subject, error) &&
	       (capture->state->first_event_tracks ||
		open_event(capture, TRACKING, &subject, error));
}

/* The tasks that are not in @seen yet, with the youngest, which fork the most, first. */
static GArray *list_new_tasks(const struct capture_state *state, GHashTable *seen)
{
	g_autoptr(GArray) all = list_tasks(state);
	GArray *new = g_array_new(false, false, sizeof(struct task));

	for (unsigned int i = all->len; i--;) {
		const struct task *task = &g_array_index(all, struct task, i);

		if (g_hash_table_add(seen, GINT_TO_POINTER(task->tid)))
			g_array_append_val(new, *task);
	}
	return new;
}

/*
 * A task that starts before its creator has events is found by the next scan. Nothing tells it
 * from one that started just after, which thus gets them twice.
 */
static bool open_on_tasks(struct capture *capture, GError **error)
{
	struct capture_state *state = capture->state;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	bool attaching = target_kind(state->target) == TARGET_TASKS;

	state->per_task = true;
	/* One event fewer to inherit and to switch, if it runs from the start and everywhere. */
	state->first_event_tracks = state->options.mode == CAPTURE_STREAM && !attaching &&
				    !state->options.delayed && !state->target->cpu_list &&
				    !spec_at(capture, 0)->cpus;
	capture->identified = attaching || state->specs->len > 1;

	for (unsigned int scan = 0; scan < (attaching ? SCANS_MAX : 1); scan++) {
		g_autoptr(GArray) tasks = list_new_tasks(state, seen);

		if (!tasks->len) {
			g_usleep(FORK_US);
			g_array_unref(tasks);
			tasks = list_new_tasks(state, seen);
		}
		capture->unsettled = attaching && tasks->len;
		if (!tasks->len)
			break;
		if ((scan == SCANS_BEFORE_TREE || !suits_task_events(state, tasks->len)) &&
		    may_watch_cpus(state))
			return open_with_tree(capture, error);
		capture->has_duplicates = scan > 0;
		for (unsigned int i = 0; i < tasks->len; i++) {
			if (!open_task(capture, &g_array_index(tasks, struct task, i), error))
				return false;
		}
	}
	return state->descriptors->len ||
	       fail(error, "the target has exited, so there is nothing to record");
}

/* An event for one kind of core has nowhere to run if -C chooses only the other. */
static bool check_cpus(const struct capture *capture, GError **error)
{
	const struct capture_state *state = capture->state;

	for (unsigned int event = 0; event < state->specs->len; event++) {
		for (unsigned int i = 0; i < state->cpus->len; i++) {
			if (runs_on(capture, event, g_array_index(state->cpus, int, i)))
				return true;
		}
	}
	return fail(error, "none of the chosen CPUs has %s; name other CPUs, or another event",
		    spec_at(capture, 0)->name);
}

static void probe_kernel(struct capture_state *state)
{
	struct perf_event_attr build_ids = perf_event_dummy(), counts_lost = build_ids;
	struct perf_event_attr ksymbols = build_ids;

	ksymbols.ksymbol = 1; /* since Linux 5.1, and not in early RHEL 8 */
	state->ksymbols = perf_event_accepted(ksymbols, 0, -1);
	build_ids.mmap2 = perf_attr_flags(&build_ids)->build_id = 1;
	state->build_ids = perf_event_accepted(build_ids, 0, -1);
	counts_lost.read_format = PERF_FORMAT_LOST; /* since Linux 6.0 */
	state->counts_lost = perf_event_accepted(counts_lost, 0, -1);
}

struct capture *capture_create(const GPtrArray *specs, struct target *target,
			       const struct capture_options *options, GError **error)
{
	g_autoptr(Capture) capture = g_new0(struct capture, 1);
	struct capture_state *state = g_new(struct capture_state, 1);
	enum target_kind kind = target_kind(target);

	*state = (struct capture_state){
		.specs = specs,
		.target = target,
		.options = *options,
		.cpus = cpus_online(error),
		.descriptors = g_array_new(false, false, sizeof(struct descriptor)),
		.only_cpu = ALL_CPUS,
		.id_tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref),
		.self_filter = g_string_new(NULL),
	};
	state->event_of_id = state->new_ids = g_hash_table_new(NULL, NULL);
	g_ptr_array_add(state->id_tables, state->event_of_id);
	g_array_set_clear_func(state->descriptors, descriptor_close);
	capture->state = state;
	capture->rings = g_ptr_array_new_with_free_func((GDestroyNotify)ring_close);
	capture->histories = g_ptr_array_new_with_free_func((GDestroyNotify)ring_close);
	capture->tracks_all_tasks = kind == TARGET_SYSTEM || kind == TARGET_CGROUPS;

	getrlimit(RLIMIT_NOFILE, &state->old_limit);
	state->limit = state->old_limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ state->limit, state->limit }))
		state->limit = state->old_limit.rlim_cur;

	probe_kernel(state);
	if (!state->cpus || !check_cpus(capture, error) || !open_rings(capture, error))
		return NULL;
	add_spare_rings(capture);
	capture->hotplug = hotplug_create(state->cpus);
	if (!(capture->tracks_all_tasks ? open_on_cpus : open_on_tasks)(capture, error))
		return NULL;
	return g_steal_pointer(&capture);
}

void capture_destroy(struct capture *capture)
{
	struct capture_state *state = capture->state;

	g_array_unref(state->descriptors);
	g_ptr_array_unref(state->id_tables);
	g_string_free(state->self_filter, true);
	g_clear_pointer(&capture->hotplug, hotplug_destroy);
	g_clear_pointer(&state->cpus, g_array_unref);
	g_clear_pointer(&capture->tree, task_tree_destroy);
	g_ptr_array_unref(capture->rings);
	g_ptr_array_unref(capture->histories);
	setrlimit(RLIMIT_NOFILE, &state->old_limit); /* or the next command would inherit ours */
	g_free(state);
	g_free(capture);
}

static bool append_self_filter(GString *filter, const struct tracefs *tracefs, GError **error)
{
	g_autoptr(GArray) tids = self_global_tids(tracefs, error);

	for (unsigned int i = 0; tids && i < tids->len; i++)
		g_string_append_printf(filter, "%scommon_pid != %d", i ? " && " : "",
				       g_array_index(tids, pid_t, i));
	return tids;
}

static bool set_filter(int fd, const struct event_spec *spec, const char *self, GError **error)
{
	if (!spec->tracepoint || (!spec->filter && !*self))
		return true;

	g_autofree char *filter = spec->filter && *self
					  ? g_strdup_printf("(%s) && %s", spec->filter, self)
					  : g_strdup(spec->filter ?: self);

	if (!ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter))
		return true;
	if (!spec->filter)
		return fail_errno(error,
				  "cannot keep lprof out of %s (--include-self does not try)",
				  spec->name);
	return fail(error,
		    "the kernel rejects the filter '%s' for %s; compare its fields with "
		    "==, !=, <, >, & or ~, and join conditions with && or ||",
		    spec->filter, spec->name);
}

bool capture_filter(struct capture *capture, const struct tracefs *tracefs, GError **error)
{
	const GArray *descriptors = capture->state->descriptors;
	GString *self = capture->state->self_filter;

	if (tracefs && !capture->state->per_task && !append_self_filter(self, tracefs, error))
		return false;
	for (unsigned int i = 0; i < descriptors->len; i++) {
		const struct descriptor *at = &g_array_index(descriptors, struct descriptor, i);

		if (at->event != TRACKING &&
		    !set_filter(at->fd, spec_at(capture, at->event), self->str, error))
			return false;
	}
	return true;
}

static bool connect_rings(struct capture *capture, bool tracking, GError **error)
{
	const GArray *descriptors = capture->state->descriptors;

	for (unsigned int i = 0; i < descriptors->len; i++) {
		const struct descriptor *at = &g_array_index(descriptors, struct descriptor, i);

		/* Newer kernels refuse an event whose task has exited. */
		if ((at->event == TRACKING) == tracking &&
		    ioctl(at->fd, PERF_EVENT_IOC_SET_OUTPUT, at->ring->fd) && errno != ENODEV)
			return fail_errno(error, "cannot start sampling on CPU %d", at->ring->cpu);
	}
	return true;
}

static void tell_all(struct capture *capture, unsigned long request)
{
	const GArray *descriptors = capture->state->descriptors;

	for (unsigned int i = 0; i < descriptors->len; i++)
		ioctl(g_array_index(descriptors, struct descriptor, i).fd, request, 0);
}

bool capture_track(struct capture *capture, GError **error)
{
	return connect_rings(capture, true, error);
}

bool capture_enable(struct capture *capture, GError **error)
{
	struct capture_state *state = capture->state;

	if (!connect_rings(capture, false, error))
		return false;
	state->enabled = true;
	if (!state->per_task || state->options.delayed)
		tell_all(capture, PERF_EVENT_IOC_ENABLE);
	/* Again, for the tasks that were inheriting a disabled event just then. */
	if (state->per_task && state->options.delayed)
		tell_all(capture, PERF_EVENT_IOC_ENABLE);
	return true;
}

void capture_disable(struct capture *capture)
{
	tell_all(capture, PERF_EVENT_IOC_DISABLE);
}

/* An event hangs up once its task and all that inherited it are gone. */
bool capture_follows_tasks(struct capture *capture)
{
	struct capture_state *state = capture->state;

	if (capture->tree)
		return task_tree_has_offspring(capture->tree);
	for (; state->hung_up < state->descriptors->len; state->hung_up++) {
		const struct descriptor *at =
			&g_array_index(state->descriptors, struct descriptor, state->hung_up);

		if (at->event == TRACKING && !poll(&(struct pollfd){ at->fd }, 1, 0))
			return true;
	}
	return false;
}

unsigned int capture_event_index(const struct capture *capture, uint64_t id)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(
		g_atomic_pointer_get(&capture->state->event_of_id), GSIZE_TO_POINTER(id)));
}

static bool any_ring_was_full(const struct capture *capture)
{
	for (unsigned int i = 0; i < capture->rings->len; i++) {
		if (((const struct ring *)capture->rings->pdata[i])->was_full)
			return true;
	}
	return false;
}

static uint64_t descriptor_lost(const struct descriptor *descriptor)
{
	struct {
		uint64_t count, lost;
	} values;

	return read(descriptor->fd, &values, sizeof(values)) == sizeof(values) ? values.lost : 0;
}

/* Newer kernels count some timer samples as lost however empty the rings are. */
uint64_t capture_lost(const struct capture *capture)
{
	const GArray *descriptors = capture->state->descriptors;
	uint64_t lost = capture->state->lost_before;

	if (!capture->state->counts_lost || !any_ring_was_full(capture))
		return 0;
	for (unsigned int i = 0; i < descriptors->len; i++)
		lost += descriptor_lost(&g_array_index(descriptors, struct descriptor, i));
	return lost;
}

const struct ring *capture_ring(const struct capture *capture, int cpu)
{
	for (unsigned int i = 0; i < capture->rings->len; i++) {
		if (((const struct ring *)capture->rings->pdata[i])->cpu == cpu)
			return capture->rings->pdata[i];
	}
	return NULL;
}

static void close_cpu(struct capture_state *state, int cpu)
{
	for (unsigned int i = state->descriptors->len; i--;) {
		const struct descriptor *at =
			&g_array_index(state->descriptors, struct descriptor, i);

		if (at->ring->cpu == cpu) {
			state->lost_before += descriptor_lost(at);
			g_array_remove_index(state->descriptors, i);
		}
	}
}

static void copy_entry(void *key, void *value, void *table)
{
	g_hash_table_insert(table, key, value);
}

/* Before capture_enable(), that call will start the samples with all the others. */
static bool start_descriptor(struct capture *capture, const struct descriptor *at, GError **error)
{
	const struct capture_state *state = capture->state;

	if (at->event != TRACKING &&
	    !set_filter(at->fd, spec_at(capture, at->event), state->self_filter->str, error))
		return false;
	if (at->event != TRACKING && !state->enabled)
		return true;
	return (!ioctl(at->fd, PERF_EVENT_IOC_SET_OUTPUT, at->ring->fd) &&
		!ioctl(at->fd, PERF_EVENT_IOC_ENABLE, 0)) ||
	       fail_errno(error, "cannot start sampling");
}

bool capture_add_cpu(struct capture *capture, int cpu, GError **error)
{
	struct capture_state *state = capture->state;

	if (!capture_ring(capture, cpu)) {
		errno = ENOENT;
		return fail(error, "it was not there at the start");
	}
	if (state->per_task)
		return true;
	if (!perf_event_accepted(perf_event_dummy(), ANY_TASK, cpu))
		return fail_errno(error, "it takes no event");
	close_cpu(state, cpu);
	state->new_ids = g_hash_table_new(NULL, NULL);
	g_ptr_array_add(state->id_tables, state->new_ids);
	g_hash_table_foreach(state->event_of_id, copy_entry, state->new_ids);
	state->only_cpu = cpu;

	unsigned int first = state->descriptors->len;
	bool ok = (!capture->tree || task_tree_add_cpu(capture->tree, cpu, error)) &&
		  open_on_cpus(capture, error);

	g_atomic_pointer_set(&state->event_of_id, state->new_ids);
	for (unsigned int i = first; ok && i < state->descriptors->len; i++)
		ok = start_descriptor(
			capture, &g_array_index(state->descriptors, struct descriptor, i), error);
	return ok;
}
