/* Counts the hits of sampled events and tracepoints by task and chain. */
#include "profiler/capture/bpf/event_counter_maps.h"
#include "profiler/capture/bpf/target_filter.bpf.h"

/* Offsets in the kernel's user-visible pt_regs. A sample's period follows the registers. */
#define X86_64_IP 128
#define X86_64_PERIOD 168
#define ARM64_LINK 240
#define ARM64_IP 256
#define ARM64_PERIOD 272

/* The verifier wants a constant offset, where the compiler would merge two branches' loads. */
#define CONTEXT_WORD(ctx, offset)                                                            \
	({                                                                                   \
		__u64 word;                                                                  \
		asm volatile("%0 = *(u64 *)(%1 + %2)" : "=r"(word) : "r"(ctx), "i"(offset)); \
		word;                                                                        \
	})

/* The kernel never runs a program on top of itself, so each needs one scratch on a CPU. */
enum program {
	SAMPLE,
	TRACEPOINT,
	PROBE,
	PROGRAMS
};

/* Twice the frames, for the verifier cannot see that the two parts of a chain add up. */
struct scratch {
	__u8 bytes[sizeof(struct counted_hits) + 2 * COUNTED_FRAMES_MAX * sizeof(__u64)];
};

const volatile struct counted_constants constants;
struct counted_state state;

MAP(scratch, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct scratch, PROGRAMS);

/* The loader sizes these. It reads one while the other fills. */
struct counts {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(struct counted_key));
	__uint(value_size, sizeof(struct counted_hits));
	__uint(max_entries, 1);
} even SEC(".maps"), odd SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, __u32);
	__uint(max_entries, 1);
	__array(values, struct counts);
} filling SEC(".maps") = { .values = { &even } };

static __always_inline void count_dropped(void)
{
	__sync_fetch_and_add(&state.dropped, 1);
}

/* The scratch, with what a hit has of its task; or NULL if the hit is not the target's. */
static __always_inline struct counted_hits *begin_hit(__u32 program)
{
	const struct filter_settings *set = only_entry(&settings);

	if (!set || !set->enabled)
		return NULL;

	struct bpf_pidns_info ids = current_ids(set);

	if (!in_target(set, ids) || (constants.held && !state.released))
		return NULL;

	struct counted_hits *hit = bpf_map_lookup_elem(&scratch, &program);

	if (hit)
		*hit = (struct counted_hits){
			.count = 1,
			.period = 1,
			.cgroup = constants.cgroups ? bpf_get_current_cgroup_id() : 0,
			.pid = ids.tgid,
			.tid = ids.pid,
			.epoch = state.epochs[ids.tgid % COUNTED_EPOCHS],
		};
	return hit;
}

/* Returns how many of at most @room frames there were. */
static __always_inline __u64 take_frames(void *ctx, __u64 *frames, __u64 room, __u64 flags)
{
	barrier_var(room);
	if (!room || room > COUNTED_FRAMES_MAX)
		return 0;

	long bytes = bpf_get_stack(ctx, frames, room * sizeof(*frames), flags);

	return bytes > 0 ? bytes / sizeof(*frames) : 0;
}

/* As in a sample, the limit is on the kernel's and the user's frames together. */
static __always_inline void take_chain(void *ctx, struct counted_hits *hit,
				       union counted_event event)
{
	__u64 kernel = event.user_only ? 0 : take_frames(ctx, hit->frames, event.frames, 0);

	barrier_var(kernel);
	if (kernel > COUNTED_FRAMES_MAX)
		return;
	hit->kernel_depth = kernel;
	hit->user_depth =
		take_frames(ctx, hit->frames + kernel, event.frames - kernel, BPF_F_USER_STACK);
}

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0xff51afd7ed558ccd;
	return hash ^ hash >> 32;
}

static __always_inline __u64 hash_hit(const struct counted_hits *hit)
{
	__u64 hash = mix(mix(0, (__u64)hit->pid << 32 | hit->epoch), hit->ip);
	__u32 depth = hit->kernel_depth + hit->user_depth;

	hash = mix(mix(hash, hit->link_register), hit->cgroup);
	for (__u32 i = 0; i < constants.frames && i < depth; i++)
		hash = mix(hash, hit->frames[i]);
	return hash;
}

static __always_inline void add_hit(struct counted_hits *hit, union counted_event event)
{
	struct counted_key key = { hit->tid, event.index, hash_hit(hit) };
	void *counts = only_entry(&filling);
	struct counted_hits *sum = counts ? bpf_map_lookup_elem(counts, &key) : NULL;

	/* A task runs on one CPU at a time, but the idle tasks all have the id 0. */
	if (sum && hit->tid) {
		sum->count++;
		sum->period += hit->period;
		return;
	}
	if (!sum && counts) {
		hit->event = event.index;
		hit->first_ns = bpf_ktime_get_ns();
		if (!bpf_map_update_elem(counts, &key, hit, BPF_NOEXIST))
			return;
		sum = bpf_map_lookup_elem(counts, &key);
	}
	if (!sum) {
		count_dropped();
		return;
	}
	__sync_fetch_and_add(&sum->count, 1);
	__sync_fetch_and_add(&sum->period, hit->period);
}

/* The event is lprof's own, and 0 keeps the kernel from writing the sample. */
SEC("perf_event")
int lprof_sample(void *ctx)
{
	struct counted_hits *hit = begin_hit(SAMPLE);

	if (!hit)
		return 0;

	union counted_event event = { .cookie = bpf_get_attach_cookie(ctx) };

	if (constants.arch == COUNTED_X86_64) {
		hit->ip = CONTEXT_WORD(ctx, X86_64_IP);
		hit->period = CONTEXT_WORD(ctx, X86_64_PERIOD);
	} else {
		hit->ip = CONTEXT_WORD(ctx, ARM64_IP);
		hit->period = CONTEXT_WORD(ctx, ARM64_PERIOD);
		hit->link_register = event.link_register ? CONTEXT_WORD(ctx, ARM64_LINK) : 0;
	}
	if (constants.frames)
		take_chain(ctx, hit, event);
	add_hit(hit, event);
	return 0;
}

static __always_inline __u64 read_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_kernel(&word, sizeof(word), (void *)address);
	return word;
}

/* Asking for the first kernel frame alone would start the unwinder, which costs far more. */
static __always_inline __u64 read_ip(void *ctx, enum program program)
{
	/* A probe's context is the registers. A tracepoint's begins with their address. */
	__u64 registers = program == PROBE ? (__u64)ctx : read_word((__u64)ctx);

	return read_word(registers + (constants.arch == COUNTED_X86_64 ? X86_64_IP : ARM64_IP));
}

/* The programs of a tracepoint decide together for all who trace it, so 0 would hide the hit. */
static __always_inline int trace(void *ctx, enum program program)
{
	struct counted_hits *hit = begin_hit(program);

	if (!hit)
		return 1;

	union counted_event event = { .cookie = bpf_get_attach_cookie(ctx) };

	if (constants.frames)
		take_chain(ctx, hit, event);
	if (hit->kernel_depth || hit->user_depth)
		hit->ip = hit->frames[0];
	else if (event.user_only)
		take_frames(ctx, &hit->ip, 1, BPF_F_USER_STACK);
	else
		hit->ip = read_ip(ctx, program);
	add_hit(hit, event);
	return 1;
}

SEC("tracepoint")
int lprof_trace(void *ctx)
{
	return trace(ctx, TRACEPOINT);
}

SEC("kprobe")
int lprof_probe(void *ctx)
{
	return trace(ctx, PROBE);
}

/* An exec renames its task just before the records of the new program. It has its old name here. */
SEC("raw_tp/task_rename")
int lprof_rename(void *ctx)
{
	const struct filter_settings *set = only_entry(&settings);
	__u32 pid = set ? current_ids(set).tgid : 0;
	__u64 name[2];

	__sync_fetch_and_add(&state.epochs[pid % COUNTED_EPOCHS], 1);
	if (pid == constants.held && !bpf_get_current_comm(name, sizeof(name)) &&
	    name[0] == constants.held_name)
		state.released = true;
	return 0;
}

/* The process's id may be given to another within the interval. */
SEC("raw_tp/sched_process_exit")
int lprof_exit(void *ctx)
{
	const struct filter_settings *set = only_entry(&settings);

	if (!set)
		return 0;

	struct bpf_pidns_info ids = current_ids(set);

	if (ids.pid == ids.tgid)
		__sync_fetch_and_add(&state.epochs[ids.tgid % COUNTED_EPOCHS], 1);
	return 0;
}
