#include "profiler/record/locks/path.h"

#include "profiler/perfdata/chain_part.h"
#include "profiler/record/locks/machine.h"
#include "unwind/link_register.h"
#include "unwind/lock_parent.h"

static struct symbol function_at(const struct path_symbols *symbols, uint64_t address)
{
	const struct kallsyms_module *module;
	const struct symbol *function = kallsyms_find(symbols->kallsyms, address, &module);

	return function ? *function : (struct symbol){ 0 };
}

/* The caller of a leaf that has made no frame, or 0. */
static uint64_t missing_caller(const struct path_symbols *symbols, const struct sample *sample,
			       uint64_t next)
{
	if (!LINK_REGISTER || sample->intr_regs.mask != LINK_REGISTER ||
	    sample->intr_regs.abi != PERF_SAMPLE_REGS_ABI_64)
		return 0;

	uint64_t link = link_register_candidate(sample->intr_regs.values[0], sample->ip, next);

	if (!link)
		return 0;

	struct symbol leaf = function_at(symbols, sample->ip);
	struct symbol holder = function_at(symbols, link - 1);

	return link_register_is_caller(&leaf, &holder, link) ? link : 0;
}

/* A precise event's chain begins where the CPU had got to, which may be in another function. */
static bool begins_elsewhere(const struct path_symbols *symbols, uint64_t leaf, uint64_t first)
{
	return first != leaf &&
	       function_at(symbols, first).start != function_at(symbols, leaf).start;
}

bool kernel_path_of_sample(const struct path_symbols *symbols, const struct sample *sample,
			   struct kernel_path *ret)
{
	struct chain_part part = sample_kernel_part(sample);

	if (!part.count || sample_mode(sample) != PERF_RECORD_MISC_KERNEL)
		return false;
	ret->depth = 0;
	ret->ips[ret->depth++] = sample->ip;
	if (begins_elsewhere(symbols, sample->ip, part.ips[0]))
		ret->ips[ret->depth++] = part.ips[0];

	uint64_t link = missing_caller(symbols, sample, part.count > 1 ? part.ips[1] : 0);

	if (link)
		ret->ips[ret->depth++] = link;
	for (unsigned int i = 1; i < part.count && ret->depth < KERNEL_PATH_MAX; i++)
		ret->ips[ret->depth++] = part.ips[i];
	return true;
}

struct walk {
	const struct lock_ranges *ranges;
	const uint64_t *ips;
};

static struct lock_role role_at(const void *context, unsigned int index)
{
	const struct walk *walk = context;

	return lock_ranges_role(walk->ranges, walk->ips[index] - (index > 0));
}

unsigned int kernel_path_lock_part(const struct path_symbols *symbols, const uint64_t *ips,
				   unsigned int depth, unsigned int classes)
{
	struct walk walk = { symbols->ranges, ips };

	return lock_part_find(&(struct lock_chain){ depth, depth, role_at, &walk }, classes).length;
}
