#include "profiler/record/events.h"

#include <inttypes.h>
#include <unistd.h>

#include "profiler/record/locks/machine.h"
#include "profiler/record/locks/registers.h"
#include "profiler/record/trim.h"

#if defined(__x86_64__)
#define USER_REGISTERS 0xff01ffull /* the general ones and IP */
#elif defined(__aarch64__)
#define USER_REGISTERS ((1ull << 33) - 1)
#else
#define USER_REGISTERS 0
#endif

/* The kernel stretches a shorter period, but its samples still claim the one asked for. */
#define CLOCK_PERIOD_MIN_NS 10000

#define DEFAULT_STACK_BYTES 8192
/* The lock code of the C library needs the first, and an ordinary frame seldom more than that. */
#define STACK_BYTES_BASE 256
#define STACK_BYTES_PER_FRAME 384

/* What this user may do here, found by trying. */
struct limits {
	bool kernel;
	bool interrupt_registers;
	uint64_t frequency;
	uint64_t max_stack;
	struct event_place place; /* like those that the events will be opened at */
};

/* lprof itself stands for any task, and for a target that this user may not sample anyway. */
static struct event_place find_place(const struct target *target)
{
	struct event_place own = { 0, -1 },
			   place = { ANY_TASK, g_array_index(target->cpus, int, 0) };

	if (target_kind(target) == TARGET_CGROUPS) {
		place.pid = ((const struct cgroup *)target->cgroups->pdata[0])->fd;
		place.flags = PERF_FLAG_PID_CGROUP;
	} else if (target_kind(target) != TARGET_SYSTEM) {
		return own;
	}
	return perf_event_accepted_at(perf_event_dummy(), place) ? place : own;
}

static struct limits find_limits(const struct target *target)
{
	struct perf_event_attr kernel = perf_event_dummy(), registers = kernel;

	kernel.exclude_kernel = 0;
	registers.sample_type = PERF_SAMPLE_REGS_INTR; /* which lockdown refuses */
	registers.sample_regs_intr = USER_REGISTERS;
	return (struct limits){
		.kernel = perf_event_accepted(kernel, 0, -1),
		.interrupt_registers = USER_REGISTERS && perf_event_accepted(registers, 0, -1),
		.frequency = kernel_setting("perf_event_max_sample_rate", INT32_MAX),
		.max_stack = kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH),
		.place = find_place(target),
	};
}

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

static bool spec_accepted(const struct event_spec *spec, struct event_place place)
{
	if (spec->cpus)
		place.cpu = g_array_index(spec->cpus, int, 0);
	return perf_event_accepted_at(spec->attr, place);
}

static void keep_to_level(struct event_spec *spec, enum levels level)
{
	g_autofree char *name = spec->name;

	spec->attr.exclude_user = level == LEVELS_KERNEL;
	spec->attr.exclude_kernel = level == LEVELS_USER;
	spec->attr.exclude_hv = 1;
	spec->name = g_strconcat(name, strpbrk(name, "/:") && !spec->tracepoint ? "" : ":",
				 level == LEVELS_USER ? "u" : "k", NULL);
}

static void set_levels(struct event_spec *spec, const struct record_options *options,
		       const struct limits *limits, GPtrArray *notes)
{
	if (spec->chose_levels || (limits->kernel && !options->levels))
		return;
	keep_to_level(spec, options->levels ?: LEVELS_USER);
	if (options->levels)
		return;
	note_add(notes,
		 "recording user space only, so no kernel lock will show: "
		 "kernel.perf_event_paranoid is %" PRId64 "; set it to 1 or less (and "
		 "kernel.kptr_restrict to 0, for names), or run as root or with CAP_PERFMON",
		 kernel_setting("perf_event_paranoid", 2));
}

static void limit_clock(struct perf_event_attr *attr, GPtrArray *notes)
{
	uint64_t period = attr->freq ? 1000000000 / attr->sample_freq : attr->sample_period;

	if (period >= CLOCK_PERIOD_MIN_NS)
		return;
	attr->freq = 0;
	attr->sample_period = CLOCK_PERIOD_MIN_NS;
	note_add(notes, "sampling every %d ns, which is a clock's shortest period",
		 CLOCK_PERIOD_MIN_NS);
}

static void set_rate(struct perf_event_attr *attr, const struct record_options *options,
		     const struct limits *limits, GPtrArray *notes)
{
	bool tracepoint = attr->type == PERF_TYPE_TRACEPOINT;

	if (!attr->sample_period) {
		attr->freq = options->frequency || (!options->period && !tracepoint);
		attr->sample_period = attr->freq ? options->frequency ?: DEFAULT_FREQUENCY
						 : options->period ?: 1;
	}
	if (attr->freq && attr->sample_freq > limits->frequency) {
		if (attr->sample_freq != FREQUENCY_MAX)
			note_add(notes,
				 "sampling at %" PRIu64 " Hz, which is all that "
				 "kernel.perf_event_max_sample_rate allows",
				 limits->frequency);
		attr->sample_freq = limits->frequency;
	}
	if (is_clock(attr))
		limit_clock(attr, notes);
	/* Asked for the period, an event that software counts would sample every hit. */
	if (attr->freq || attr->sample_period == 1 || is_clock(attr) ||
	    (!tracepoint && attr->type != PERF_TYPE_SOFTWARE))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void set_frame_pointers(struct perf_event_attr *attr, const struct record_options *options,
			       const struct limits *limits, GPtrArray *notes)
{
	unsigned int frames = options->max_stack;

	if (options->depth) {
		frames = options->depth + options->lock_reserve;
		if (options->lock_reserve && attr->type == PERF_TYPE_TRACEPOINT)
			frames += TRACING_FRAMES;
	}
	if (MAX(options->depth, options->max_stack) > limits->max_stack)
		note_add(notes,
			 "chains end after %" PRIu64 " frames; raise kernel.perf_event_max_stack "
			 "for more",
			 limits->max_stack);
	attr->sample_max_stack = MIN(frames, limits->max_stack);
	if (LINK_REGISTER && !attr->exclude_user) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = LINK_REGISTER;
	}
}

/* The kernel is asked for all its frames: they tell whether a user lock waits in futex(). */
static void set_stack_copy(struct perf_event_attr *attr, const struct record_options *options)
{
	unsigned int for_depth = STACK_BYTES_BASE + options->depth * STACK_BYTES_PER_FRAME;

	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->exclude_callchain_user = 1;
	attr->sample_regs_user = USER_REGISTERS;
	attr->sample_stack_user = options->stack_bytes;
	if (!options->stack_bytes)
		attr->sample_stack_user =
			options->depth ? MIN(for_depth, DEFAULT_STACK_BYTES) : DEFAULT_STACK_BYTES;
}

static void set_chain(struct perf_event_attr *attr, const struct record_options *options,
		      const struct limits *limits, GPtrArray *notes)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	/* Newer kernels take the one without the other for a wish to see kernel addresses. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	if (options->call_graph == CALL_GRAPH_DWARF)
		set_stack_copy(attr, options);
	else
		set_frame_pointers(attr, options, limits, notes);

	/* The kernel's unwinder skips the caller of a leaf that has no frame. */
	if (!LINK_REGISTER || attr->exclude_kernel || attr->type == PERF_TYPE_TRACEPOINT)
		return;
	if (limits->interrupt_registers) {
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = LINK_REGISTER;
	} else {
		note_add(notes, "the kernel withholds the link register (lockdown does), so some "
				"lock parents may be grandparents");
	}
}

/* Intel's precise sampling and Apple's PMU need exclude_guest, and AMD's IBS refuses it. */
static bool find_guest_setting(struct event_spec *spec, struct event_place place)
{
	if (spec->chose_guest)
		return spec_accepted(spec, place);
	for (int exclude = 1; exclude >= 0; exclude--) {
		spec->attr.exclude_guest = exclude;
		if (spec_accepted(spec, place))
			return true;
	}
	spec->attr.exclude_guest = 1;
	return false;
}

static void fit_to_pmu(struct event_spec *spec, struct event_place place)
{
	unsigned int least = spec->attr.precise_ip, level = spec->most_precise ? 3 : least;

	do {
		spec->attr.precise_ip = level;
	} while (!find_guest_setting(spec, place) && level-- > least);
}

static void note_imprecise(const struct event_spec *spec, GPtrArray *notes)
{
	struct event_spec whole = *spec;

	whole.attr.exclude_user = whole.attr.exclude_kernel = whole.attr.exclude_hv = 0;
	whole.attr.exclude_callchain_kernel = 0;
	fit_to_pmu(&whole, (struct event_place){ ANY_TASK, 0 });
	note_add(notes, "%s is not precise: %s", spec->name,
		 whole.attr.precise_ip
			 ? "this CPU samples precisely only with -a, and without :u or :k"
			 : "this machine has no precise sampling for it");
}

static void set_lock_address(struct event_spec *spec, const struct limits *limits, GPtrArray *notes)
{
	if (!limits->interrupt_registers)
		note_add(notes, "locks will have no addresses: the kernel withholds the registers "
				"(lockdown=confidentiality does)");
	else if (spec->attr.precise_ip || spec->most_precise)
		note_add(notes,
			 "locks will have no addresses in %s: a precise event's registers are "
			 "not those of the sampled instruction",
			 spec->name);
	else
		lock_registers_request(&spec->attr);
}

static void complete(struct event_spec *spec, const struct record_options *options,
		     const struct limits *limits, GPtrArray *notes)
{
	struct perf_event_attr *attr = &spec->attr;

	attr->sample_id_all = 1;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			    (spec->tracepoint ? PERF_SAMPLE_RAW : 0) |
			    (options->all_cgroups ? PERF_SAMPLE_CGROUP : 0);
	set_levels(spec, options, limits, notes);
	set_rate(attr, options, limits, notes);
	if (options->call_graph && !spec->no_chain)
		set_chain(attr, options, limits, notes);
	if (options->holders && !spec->no_chain && !spec->tracepoint && !attr->exclude_kernel)
		set_lock_address(spec, limits, notes);
	attr->exclude_guest |= !spec->chose_guest;
	if (spec->tracepoint || attr->type == PERF_TYPE_SOFTWARE)
		return;
	fit_to_pmu(spec, limits->place);
	if (spec->most_precise && !attr->precise_ip && spec_accepted(spec, limits->place))
		note_imprecise(spec, notes);
}

struct plan {
	GPtrArray *specs;
	const struct record_options *options;
	struct limits limits;
	struct tracefs **tracefs;
	GPtrArray *notes;
};

/* Overlapping globs would record a tracepoint twice. */
static bool is_repeat(const GPtrArray *specs, unsigned int index)
{
	const struct event_spec *spec = specs->pdata[index];

	for (unsigned int i = 0; i < index; i++) {
		const struct event_spec *earlier = specs->pdata[i];

		if (!memcmp(&earlier->attr, &spec->attr, sizeof(spec->attr)) &&
		    !g_strcmp0(earlier->filter, spec->filter) && earlier->group == spec->group &&
		    (spec->tracepoint || !strcmp(earlier->name, spec->name)))
			return true;
	}
	return false;
}

static bool add_request(struct plan *plan, const char *name, const char *filter, GError **error)
{
	unsigned int next = plan->specs->len;

	if (!event_specs_parse(plan->specs, name, PMU_DEVICES, plan->tracefs, error))
		return false;
	while (next < plan->specs->len) {
		struct event_spec *spec = plan->specs->pdata[next];

		if (filter && !spec->tracepoint)
			return fail_usage(error, "--filter works on tracepoints, and %s is none",
					  name);
		spec->filter = g_strdup(filter);
		complete(spec, plan->options, &plan->limits, plan->notes);
		if (is_repeat(plan->specs, next))
			g_ptr_array_remove_index(plan->specs, next);
		else
			next++;
	}
	return true;
}

static bool add_default(struct plan *plan, GError **error)
{
	bool accepted = add_request(plan, "cycles", NULL, NULL);

	for (unsigned int i = 0; accepted && i < plan->specs->len; i++)
		accepted = spec_accepted(plan->specs->pdata[i], plan->limits.place);
	if (accepted)
		return true;

	g_ptr_array_set_size(plan->specs, 0);
	note_add(plan->notes, "no cycles counter here, so sampling with the cpu-clock timer, which "
			      "cannot see code that runs with interrupts off");
	return add_request(plan, "cpu-clock", NULL, error);
}

GPtrArray *events_plan(const struct record_options *options, const struct target *target,
		       struct tracefs **tracefs, GPtrArray *notes, GError **error)
{
	g_autoptr(GPtrArray) specs =
		g_ptr_array_new_with_free_func((GDestroyNotify)event_spec_destroy);
	struct plan plan = { specs, options, find_limits(target), tracefs, notes };

	if (options->call_graph == CALL_GRAPH_DWARF && !USER_REGISTERS) {
		fail(error, "--call-graph dwarf works on x86-64 and arm64; use -g here");
		return NULL;
	}
	if (!options->events->len && !add_default(&plan, error))
		return NULL;
	for (unsigned int i = 0; i < options->events->len; i++) {
		const struct event_request *request =
			&g_array_index(options->events, struct event_request, i);

		if (!add_request(&plan, request->name, request->filter, error))
			return NULL;
	}
	return g_steal_pointer(&specs);
}

void events_add_reserve(GPtrArray *specs, unsigned int frames)
{
	uint64_t limit = kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH);

	for (unsigned int i = 0; i < specs->len; i++) {
		struct perf_event_attr *attr = &((struct event_spec *)specs->pdata[i])->attr;

		if (attr->sample_max_stack)
			attr->sample_max_stack = MIN(attr->sample_max_stack + frames, limit);
	}
}

static uint64_t bytes_per_second(const struct perf_event_attr *attr)
{
	uint64_t frames = attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH / 2;
	uint64_t size = 64 + attr->sample_stack_user +
			(attr->sample_type & PERF_SAMPLE_CALLCHAIN ? 8 * frames : 0);
	uint64_t busy_rate = 200000; /* a guess, for what is not counted in time */

	if (attr->freq)
		return size * attr->sample_freq;
	return size *
	       (is_clock(attr) ? MIN(1000000000 / attr->sample_period, busy_rate) : busy_rate);
}

unsigned int events_ring_pages(const GPtrArray *specs, unsigned int cpus)
{
	/* The least is what kernel.perf_event_mlock_kb gives anyone by default. */
	uint64_t least = 512 << 10, bytes = 0;
	uint64_t most = CLAMP((1u << 30) >> g_bit_storage(cpus - 1), least, 8 << 20);

	for (unsigned int i = 0; i < specs->len; i++)
		bytes += bytes_per_second(&((struct event_spec *)specs->pdata[i])->attr) / 2;
	return 1u << g_bit_storage((CLAMP(bytes, least, most) - 1) / sysconf(_SC_PAGESIZE));
}

bool events_sample_kernel(const GPtrArray *specs)
{
	for (unsigned int i = 0; i < specs->len; i++) {
		if (!((struct event_spec *)specs->pdata[i])->attr.exclude_kernel)
			return true;
	}
	return false;
}
