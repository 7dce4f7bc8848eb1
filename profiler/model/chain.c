#include "profiler/model/chain.h"

#include "profiler/perfdata/chain_part.h"
#include "profiler/perfdata/event_kind.h"
#include "unwind/link_register.h"

/* Leaves room for a part's first frames, whatever the other part took. */
#define PART_MAX (CHAIN_MAX / 2 - 2)

void chain_builder_deinit(struct chain_builder *builder)
{
	g_clear_pointer(&builder->unwinder, unwinder_destroy);
}

static inline void append(struct chain *chain, uint64_t address, location_t location)
{
	chain->addresses[chain->depth] = address;
	chain->locations[chain->depth++] = location;
}

/* The part's first address is the leaf again, unless the event is precise. */
static inline void append_first(struct chain *chain, const struct sample *sample, unsigned int mode,
				uint64_t address, location_t location)
{
	if (sample_mode(sample) != mode)
		append(chain, address, location);
	else if (address != sample->ip)
		append(chain, address, location | LOCATION_CANDIDATE);
}

/* 0 unless @regs hold an arm64 link register that may be missing from @part. */
static uint64_t missing_link(const struct chain_builder *builder, const struct sample_regs *regs,
			     const struct chain_part *part)
{
	uint64_t lr;

	if (regs->abi != PERF_SAMPLE_REGS_ABI_64 || !header_is_arm64(builder->header) ||
	    !sample_register(regs, ARM64_PERF_LR, &lr))
		return 0;
	return link_register_candidate(lr, part->ips[0], part->count > 1 ? part->ips[1] : 0);
}

static void add_kernel(struct chain_builder *builder, const struct sample *sample,
		       struct chain *chain)
{
	struct machine *machine = builder->machine;
	struct chain_part part = sample_kernel_part(sample);

	if (!part.count)
		return;
	append_first(chain, sample, PERF_RECORD_MISC_KERNEL, part.ips[0],
		     machine_locate_kernel(machine, part.ips[0]));

	if (sample->event->attr.type != PERF_TYPE_TRACEPOINT) {
		uint64_t link = missing_link(builder, &sample->intr_regs, &part);

		if (link)
			append(chain, link,
			       machine_locate_kernel(machine, link) | LOCATION_RETURN |
				       LOCATION_CANDIDATE);
	}
	/* powerpc writes a zero in place of a frame that it doubts. */
	for (unsigned int i = 1; i < MIN(part.count, PART_MAX); i++) {
		if (part.ips[i])
			append(chain, part.ips[i],
			       machine_locate_kernel(machine, part.ips[i]) | LOCATION_RETURN);
	}
}

static void add_frame_pointers(struct chain_builder *builder, const struct sample *sample,
			       struct maps *maps, struct chain *chain)
{
	struct chain_part part = sample_user_part(sample);

	if (!part.count)
		return;
	append_first(chain, sample, PERF_RECORD_MISC_USER, part.ips[0],
		     maps_locate(maps, part.ips[0]));

	uint64_t link = missing_link(builder, &sample->user_regs, &part);

	if (link)
		append(chain, link, maps_locate(maps, link) | LOCATION_RETURN | LOCATION_CANDIDATE);
	for (unsigned int i = 1; i < MIN(part.count, PART_MAX); i++)
		append(chain, part.ips[i], maps_locate(maps, part.ips[i]) | LOCATION_RETURN);
}

struct address_space {
	const struct regions *regions;
	struct maps *maps;
};

static bool find_mapping(void *context, uint64_t address, struct unwinder_mapping *ret)
{
	struct address_space *space = context;
	const struct mapping *mapping = maps_find(space->maps, address);

	if (!mapping)
		return false;

	const struct region *region = regions_get(space->regions, mapping->location);

	*ret = (struct unwinder_mapping){
		.dso = region->dso,
		.start = mapping->start,
		.end = mapping->end,
		.offset = region->base + (mapping->location & LOCATION_OFFSET),
	};
	return true;
}

static void add_unwound(struct chain_builder *builder, const struct sample *sample,
			struct maps *maps, struct chain *chain)
{
	struct address_space space = { builder->machine->regions, maps };
	struct unwinder_process process = { find_mapping, &space, maps_version(maps) };
	struct stack_frame frames[PART_MAX];
	struct user_stack stack = { .frames = frames, .limit = MIN(builder->user_limit, PART_MAX) };

	if (!builder->unwinder)
		builder->unwinder = unwinder_create(builder->header);

	enum unwind_end end = unwinder_user_stack(builder->unwinder, sample, &process, &stack);

	if (sample->user_regs.abi != PERF_SAMPLE_REGS_ABI_NONE)
		builder->unwind_ends[end]++;
	for (unsigned int i = 0; i < stack.depth; i++) {
		location_t location = maps_locate(maps, frames[i].address);

		if (!i)
			append_first(chain, sample, PERF_RECORD_MISC_USER, frames[i].address,
				     location);
		else
			append(chain, frames[i].address,
			       location | (frames[i].exact ? 0 : LOCATION_RETURN));
	}
}

void chain_callers(struct chain_builder *builder, const struct sample *sample, bool user,
		   struct chain *chain)
{
	/* A precise event may be sampled in user code and unwound later, in the kernel. */
	if (sample_mode(sample) == PERF_RECORD_MISC_KERNEL)
		add_kernel(builder, sample, chain);
	else if (sample_mode(sample) != PERF_RECORD_MISC_USER)
		return;
	if (!user)
		return;

	struct maps *maps =
		tasks_get(builder->machine->tasks, sample->pid, sample->tid)->process->maps;

	if (event_copies_stack(sample->event))
		add_unwound(builder, sample, maps, chain);
	else
		add_frame_pointers(builder, sample, maps, chain);
}

uint64_t chain_next_unmapped(const struct chain *chain, unsigned int *index)
{
	while (*index < chain->depth) {
		location_t location = chain->locations[(*index)++];

		if (!location_is_known(location) && !(location & LOCATION_CANDIDATE))
			return chain->addresses[*index - 1];
	}
	return 0;
}
