#include "profiler/record/trim.h"

#include "unwind/lock_parent.h"

struct kernel_frames {
	const struct lock_ranges *ranges;
	const unaligned_u64 *addresses;
};

static struct lock_role role_at(const void *context, unsigned int index)
{
	const struct kernel_frames *frames = context;

	return lock_ranges_role(frames->ranges, frames->addresses[index] - (index > 0));
}

static bool is_marker(uint64_t entry)
{
	return entry >= PERF_CONTEXT_MAX;
}

/* How many entries to keep of a chain that reads "KERNEL frames... USER frames...". */
static unsigned int kernel_chain_keep(const struct trim *trim, const struct sample *sample)
{
	const unaligned_u64 *ips = sample->ips;
	unsigned int first = 1, end = 1;

	while (end < sample->nr_ips && !is_marker(ips[end]))
		end++;
	/* Some kernels give the first address of a tracepoint's chain twice. */
	if (sample->event->attr.type == PERF_TYPE_TRACEPOINT && end > 2 && ips[1] == ips[2])
		first++;

	struct kernel_frames frames = { trim->ranges, ips + first };
	struct lock_chain chain = { end - first, end - first, role_at, &frames };
	struct lock_part part = lock_part_find(&chain, LOCK_KERNEL_CLASSES | LOCK_EXTRA);
	unsigned int user_depth = end < sample->nr_ips ? sample->nr_ips - end - 1 : 0;
	unsigned int keep = depth_keep(&part, chain.depth + user_depth, trim->depth);

	return first + keep + (keep > chain.depth);
}

static unsigned int chain_keep(const struct trim *trim, const struct sample *sample)
{
	unsigned int keep = sample->nr_ips;

	if (sample->ips[0] == PERF_CONTEXT_KERNEL && trim->ranges)
		keep = kernel_chain_keep(trim, sample);
	else if (sample->ips[0] == PERF_CONTEXT_USER && !trim->user_locks)
		keep = MIN(keep, 1 + trim->depth);
	while (keep && is_marker(sample->ips[keep - 1]))
		keep--;
	return keep;
}

static void cut(struct perf_event_header *record, void *from, const void *to)
{
	size_t after = (char *)record + record->size - (const char *)to;

	if (after)
		memmove(from, to, after);
	record->size -= (const char *)to - (char *)from;
}

static void trim_chain(const struct trim *trim, struct perf_event_header *record,
		       struct sample *sample)
{
	unaligned_u64 *ips = (unaligned_u64 *)sample->ips;
	unsigned int keep = chain_keep(trim, sample);

	cut(record, ips + keep, ips + sample->nr_ips);
	ips[-1] = sample->nr_ips = keep;
}

/* The copy is laid out as its room, that many bytes, and how many of them were filled. */
static void trim_stack(struct perf_event_header *record, const struct sample *sample)
{
	unaligned_u64 *words = (unaligned_u64 *)sample->stack;
	uint64_t room = words[-1] / 8, filled = (sample->stack_size + 7) / 8;

	if (filled < room) {
		cut(record, words + filled, words + room);
		words[-1] = filled * 8;
	}
}

void trim_sample(const struct trim *trim, struct perf_event_header *record, struct sample *sample)
{
	if (sample->event->attr.sample_type & PERF_SAMPLE_STACK_USER) {
		/* Its user frames are not known yet, and would join a shortened chain wrongly. */
		if (sample->stack_size)
			trim_stack(record, sample);
	} else if (trim->depth && sample->nr_ips) {
		trim_chain(trim, record, sample);
	}
}
