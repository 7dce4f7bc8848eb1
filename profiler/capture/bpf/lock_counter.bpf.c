/* Pairs lock:contention_begin and _end in the kernel, and sums the waits by stack and length. */
#include "profiler/capture/bpf/lock_counter_maps.h"
#include "profiler/capture/bpf/lock_sightings.bpf.h"

struct sleeper {
	__u64 task, lock;
};

const volatile bool by_address;

MAP(cpus, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct counter_cpu, 1);
/* The loader sizes these two. One sum serves all CPUs, so that memory does not grow with them. */
MAP(sleepers, BPF_MAP_TYPE_HASH, struct sleeper, struct counter_wait, 1);
MAP(sums, BPF_MAP_TYPE_HASH, struct waiter, struct counter_sum, 1);

static __always_inline void count_dropped(void)
{
	struct counter_cpu *cpu = only_entry(&cpus);

	if (cpu)
		cpu->dropped++;
}

static __always_inline void fill_wait(struct counter_wait *wait,
				      struct bpf_raw_tracepoint_args *ctx)
{
	wait->lock = ctx->args[0];
	wait->key.address = by_address ? ctx->args[0] : 0;
	wait->key.flags = ctx->args[1];
	bpf_get_stack(ctx, wait->key.stack, sizeof(wait->key.stack), 0);
	/* Last, so that the time to take the stack is not charged to the lock. */
	wait->since_ns = bpf_ktime_get_ns();
}

/* The slot of an earlier wait for this lock, whose end was missed, or a free one, or the oldest. */
static __always_inline struct counter_wait *claim_spin(struct counter_cpu *cpu, __u64 lock)
{
	struct counter_wait *oldest = &cpu->spins[0];

	for (int i = 0; i < COUNTER_SPINS; i++) {
		if (cpu->spins[i].lock == lock)
			return &cpu->spins[i];
		if (cpu->spins[i].since_ns < oldest->since_ns)
			oldest = &cpu->spins[i];
	}
	return oldest;
}

static __always_inline void begin(struct bpf_raw_tracepoint_args *ctx, struct counter_cpu *cpu,
				  const struct filter_settings *set)
{
	struct sleeper sleeper = { bpf_get_current_task(), ctx->args[0] };
	struct counter_wait wait = { 0 };
	__u32 flags = ctx->args[1];

	if (!in_target(set, current_ids(set)))
		return;
	if (WAIT_IS_FOR_SPINLOCK(flags)) {
		cpu->starts++;
		fill_wait(claim_spin(cpu, sleeper.lock), ctx);
		return;
	}
	/* A mutex begins again whenever it turns from spinning to sleeping, or back. */
	if (flags & WAIT_MUTEX && bpf_map_lookup_elem(&sleepers, &sleeper))
		return;
	fill_wait(&wait, ctx);
	if (bpf_map_update_elem(&sleepers, &sleeper, &wait, BPF_ANY))
		cpu->dropped++;
	else
		cpu->starts++;
}

/* The leading bits of @ns, and where they are. Without branches, for the verifier's sake. */
static __always_inline __u32 bucket_of(__u64 ns)
{
	__u64 dropped = 0;

#pragma unroll
	for (int step = 32; step; step /= 2) {
		__u64 rest = ns >> (step + COUNTER_BUCKET_BITS);

		asm volatile("" : "+r"(rest));
		rest = -rest;
		asm volatile("" : "+r"(rest));

		__u64 shift = (rest >> 63) * step;

		ns >>= shift;
		dropped += shift;
	}
	return dropped << (COUNTER_BUCKET_BITS + 1) | ns;
}

/* Only CPUs that set a new extreme at the same moment retry. */
static __always_inline void extend(__u64 *bound, __u64 ns, bool upward)
{
	__u64 seen = *bound;

	for (int i = 0; i < 4 && (upward ? ns > seen : ns < seen); i++) {
		__u64 was = __sync_val_compare_and_swap(bound, seen, ns);

		if (was == seen)
			return;
		seen = was;
	}
}

static __always_inline void add_wait(struct counter_cpu *cpu, struct counter_wait *wait, __u64 now)
{
	__u64 ns = now > wait->since_ns ? now - wait->since_ns : 0;
	struct counter_sum *sum, first = { 1, ns, ns, ns };

	cpu->pairs++;
	tell(&wait->key, now);
	wait->key.bucket = bucket_of(ns);
	sum = bpf_map_lookup_elem(&sums, &wait->key);
	if (!sum) {
		if (!bpf_map_update_elem(&sums, &wait->key, &first, BPF_NOEXIST))
			return;
		sum = bpf_map_lookup_elem(&sums, &wait->key);
	}
	if (!sum) {
		cpu->dropped++;
		return;
	}
	__sync_fetch_and_add(&sum->count, 1);
	__sync_fetch_and_add(&sum->total_ns, ns);
	extend(&sum->min_ns, ns, false);
	extend(&sum->max_ns, ns, true);
}

static __always_inline struct counter_wait *find_spin(struct counter_cpu *cpu, __u64 lock)
{
	for (int i = 0; i < COUNTER_SPINS; i++) {
		if (cpu->spins[i].lock == lock)
			return &cpu->spins[i];
	}
	return NULL;
}

/* Spins first: the spinlock inside a sleeping lock may have the same address. */
static __always_inline void end(__u64 lock, __u64 now, struct counter_cpu *cpu,
				const struct filter_settings *set)
{
	struct counter_wait *wait = find_spin(cpu, lock);

	if (wait) {
		add_wait(cpu, wait, now);
		wait->lock = wait->since_ns = 0;
		return;
	}

	struct sleeper sleeper = { bpf_get_current_task(), lock };

	wait = bpf_map_lookup_elem(&sleepers, &sleeper);
	if (wait) {
		add_wait(cpu, wait, now);
		bpf_map_delete_elem(&sleepers, &sleeper);
	} else if (in_target(set, current_ids(set))) {
		cpu->unmatched_ends++;
	}
}

/*
 * The kernel skips a program that is already running on the CPU. So that no half of a wait is taken
 * then, the other program skips too.
 */
static __always_inline int handle(struct bpf_raw_tracepoint_args *ctx, bool is_end)
{
	const struct filter_settings *set = only_entry(&settings);
	struct counter_cpu *cpu = only_entry(&cpus);

	if (!set || !cpu || !set->enabled)
		return 0;
	if (cpu->busy) {
		cpu->missed++;
		return 0;
	}
	*(volatile __u64 *)&cpu->busy = true;
	if (is_end)
		end(ctx->args[0], bpf_ktime_get_ns(), cpu, set);
	else
		begin(ctx, cpu, set);
	*(volatile __u64 *)&cpu->busy = false;
	return 0;
}

SEC("raw_tp/contention_begin")
int lprof_begin(struct bpf_raw_tracepoint_args *ctx)
{
	return handle(ctx, false);
}

SEC("raw_tp/contention_end")
int lprof_end(struct bpf_raw_tracepoint_args *ctx)
{
	return handle(ctx, true);
}
