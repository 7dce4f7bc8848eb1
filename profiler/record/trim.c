#include "profiler/record/trim.h"

#include "profiler/perfdata/chain_part.h"
#include "unwind/lock_parent.h"
#include "unwind/skid.h"

#define TRIMMED_CLASSES (LOCK_KERNEL_CLASSES | LOCK_EXTRA)

/* The kernel's part of a chain that reads "KERNEL frames... USER frames...". */
struct kernel_frames {
	const struct lock_ranges *ranges;
	const unaligned_u64 *ips;
	unsigned int first, depth;
	unsigned int spare; /* so many more are kept, in case they hide the parent */
};

/* A precise event sampled lock code, and unwound when the task had left it. */
static bool ran_past_lock(const struct lock_ranges *ranges, uint64_t ip, uint64_t first)
{
	return first != ip && lock_ranges_role(ranges, ip).classes & TRIMMED_CLASSES &&
	       !(lock_ranges_role(ranges, first).classes & TRIMMED_CLASSES);
}

/* A precise event may be sampled in user code and unwound in the kernel; that is left alone. */
static bool find_kernel_frames(const struct trim *trim, const struct sample *sample,
			       struct kernel_frames *ret)
{
	if (!trim->ranges || sample->ips[0] != PERF_CONTEXT_KERNEL ||
	    sample_mode(sample) == PERF_RECORD_MISC_USER)
		return false;

	struct chain_part part = sample_kernel_part(sample);

	*ret = (struct kernel_frames){ trim->ranges, sample->ips, part.ips - sample->ips,
				       part.count };
	if (part.count && ran_past_lock(trim->ranges, sample->ip, part.ips[0]))
		ret->spare = SKID_FRAMES - 1;
	return true;
}

/* User frames have no names yet, so any of them might be lock code. */
static struct lock_role role_at(const void *context, unsigned int index)
{
	const struct kernel_frames *frames = context;

	if (index >= frames->depth)
		return (struct lock_role){ LOCK_USER };
	return lock_ranges_role(frames->ranges, frames->ips[frames->first + index] - (index > 0));
}

static unsigned int frames_kept(const struct trim *trim, const struct kernel_frames *frames,
				unsigned int user_depth, unsigned int classes)
{
	struct lock_chain chain = { frames->depth + user_depth, frames->depth, role_at, frames };
	struct lock_part part = lock_part_find(&chain, classes);

	return depth_keep(&part, chain.depth, trim->depth + frames->spare);
}

static void cut(struct perf_event_header *record, const void *from, const void *to)
{
	size_t after = (const char *)record + record->size - (const char *)to;

	if (after)
		memmove((void *)from, to, after);
	record->size -= (const char *)to - (const char *)from;
}

static void cut_chain(struct perf_event_header *record, struct sample *sample, unsigned int keep)
{
	unaligned_u64 *ips = (unaligned_u64 *)sample->ips;

	while (keep && chain_is_marker(ips[keep - 1]))
		keep--;
	cut(record, ips + keep, ips + sample->nr_ips);
	ips[-1] = sample->nr_ips = keep;
}

static void trim_chain(const struct trim *trim, struct perf_event_header *record,
		       struct sample *sample)
{
	struct kernel_frames frames;
	unsigned int keep = sample->nr_ips;

	if (find_kernel_frames(trim, sample, &frames)) {
		unsigned int rest = sample->nr_ips - frames.first - frames.depth;

		keep = frames_kept(trim, &frames, rest ? rest - 1 : 0, TRIMMED_CLASSES);
		keep += frames.first + (keep > frames.depth); /* the markers */
	} else if (sample->ips[0] == PERF_CONTEXT_USER && !trim->user_locks) {
		keep = MIN(keep, 1 + trim->depth);
	}
	cut_chain(record, sample, keep);
}

/* The copy is laid out as its room, that many bytes, and how many of them were filled. */
static void cut_unfilled_stack(struct perf_event_header *record, const struct sample *sample)
{
	unaligned_u64 *words = (unaligned_u64 *)sample->stack;
	uint64_t filled = (sample->stack_size + 7) / 8;

	cut(record, words + filled, words + words[-1] / 8);
	words[-1] = filled * 8;
}

/* Leaves an ABI of none and a room of 0, as in a sample of a kernel thread. */
static void cut_user_state(struct perf_event_header *record, const struct sample *sample)
{
	unaligned_u64 *registers = (unaligned_u64 *)sample->user_regs.values;
	const unaligned_u64 *stack = sample->stack;

	cut(record, registers + 1, stack + stack[-1] / 8 + 1);
	registers[-1] = registers[0] = 0;
}

/* The kernel's frames can be cut only where no user frame will be wanted after them. */
static void trim_with_stack(const struct trim *trim, struct perf_event_header *record,
			    struct sample *sample)
{
	struct kernel_frames frames;

	if (trim->depth && sample->nr_ips && find_kernel_frames(trim, sample, &frames)) {
		unsigned int keep = frames_kept(trim, &frames, 1, TRIMMED_CLASSES | LOCK_USER);

		if (keep <= frames.depth) {
			if (sample->stack_size)
				cut_user_state(record, sample);
			if (sample->stack_size || !sample->user_regs.abi)
				cut_chain(record, sample, frames.first + keep);
			return;
		}
	}
	if (sample->stack_size)
		cut_unfilled_stack(record, sample);
}

void trim_sample(const struct trim *trim, struct perf_event_header *record, struct sample *sample)
{
	uint64_t fields = sample->event->attr.sample_type;

	if (fields & PERF_SAMPLE_STACK_USER)
		trim_with_stack(trim, record, sample);
	else if (trim->depth && sample->nr_ips)
		trim_chain(trim, record, sample);
	if (fields & PERF_SAMPLE_REGS_USER) /* they have moved */
		sample_parse(&(struct record){ sample->time, record, sample->event }, sample);
}
