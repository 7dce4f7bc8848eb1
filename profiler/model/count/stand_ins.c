#include "profiler/model/count/stand_ins.h"

/* The end of a module's last function is a guess, so a symbol is trusted only this far at a time.
 */
#define TRUSTED_BYTES 256

/* The locations that have been given one stand-in. */
struct group {
	const struct region *region;
	struct symbol function; /* without a name, if the last location had none */
	location_t end;		/* of those that are known to be in it */
	location_t stand_in, unnamed;
};

static struct symbol function_at(struct tracer *tracer, const struct region *region,
				 uint64_t address)
{
	struct symbol symbol = { 0 };

	if (!region->dso)
		return kernel_function_in(tracer_kernel(tracer), address, region->module_epoch)
			.symbol;
	dso_symbol(region->dso, address, &symbol);
	return symbol;
}

static void enter(struct group *group, struct tracer *tracer, location_t leaf)
{
	const struct region *region = regions_get(tracer->machine->regions, leaf);
	uint64_t address = region->base + (leaf & LOCATION_OFFSET);
	struct symbol function = function_at(tracer, region, address);

	if (region != group->region)
		*group = (struct group){ region };
	if (!function.name) {
		/* Unnamed kernel code is in many modules. */
		if (!group->unnamed || !region->dso)
			group->unnamed = leaf;
		group->stand_in = group->unnamed;
	} else if (!group->function.name || function.start != group->function.start) {
		group->stand_in = leaf;
	}
	group->function = function;
	group->end = leaf + (function.name ? MIN(function.end - address, TRUSTED_BYTES) : 1);
}

/* Such a place is lock time, and the rest of its function is not. */
static bool is_irq_unlock(struct tracer *tracer, location_t leaf)
{
	const struct region *region = regions_get(tracer->machine->regions, leaf);

	tracer_kernel(tracer);
	return lock_source_is_irq_unlock(tracer->machine->locks,
					 region->base + (leaf & LOCATION_OFFSET));
}

static void choose(struct tracer *tracer, struct keyed *leaves, size_t count, location_t kernel)
{
	struct group group = { 0 };

	for (struct keyed *leaf = leaves; leaf < leaves + count; leaf++) {
		if (!location_is_known(leaf->key) || (leaf->key & LOCATION_KERNEL) != kernel)
			continue;
		if (kernel && is_irq_unlock(tracer, leaf->key))
			continue;
		if (leaf->key >= group.end)
			enter(&group, tracer, leaf->key);
		leaf->key = group.stand_in;
	}
}

void stand_ins_choose(struct tracer *tracer, struct keyed *leaves, size_t count)
{
	if (!count)
		return;
	radix_sort(leaves, count);
	/* User code comes first, since the kernel's symbols may still be on their way. */
	choose(tracer, leaves, count, 0);
	choose(tracer, leaves, count, LOCATION_KERNEL);
}
