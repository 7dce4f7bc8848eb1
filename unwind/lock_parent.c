#include "unwind/lock_parent.h"

/*
 * The longest run of frames from @start that holds only @code and @helpers, and ends in @code.
 * The innermost lock function says whether it spins, and the outermost what the lock is for: an
 * inner unlock under rt_spin_lock() is acquiring.
 */
static struct lock_part find_run(const struct lock_chain *chain, unsigned int start,
				 unsigned int end, unsigned int code, unsigned int helpers)
{
	struct lock_part part = { 0 };
	struct lock_role inner = { 0 }, outer = { 0 };

	for (unsigned int i = start; i < end; i++) {
		struct lock_role role = chain->role(chain->context, i);

		if (role.classes & code) {
			if (!part.length) {
				part.inner = i;
				inner = role;
			}
			outer = role;
			part.length = i + 1;
		} else if (!(role.classes & helpers)) {
			break;
		}
	}
	if (!part.length)
		return part;

	part.cut_off = part.length == end;
	if (inner.kind == LOCK_SPINNING)
		part.kind = LOCK_SPINNING;
	else
		part.kind = outer.kind == LOCK_RELEASE ? LOCK_RELEASE : LOCK_ACQUIRE;
	part.irqs_off = part.kind == LOCK_RELEASE && inner.enables_irqs;
	return part;
}

/* Kernel time belongs to a user lock only inside futex(), and not under an interrupt there. */
static bool kernel_serves_user_lock(const struct lock_chain *chain)
{
	for (unsigned int i = 0; i < chain->kernel_depth; i++) {
		unsigned int classes = chain->role(chain->context, i).classes;

		if (classes & (LOCK_FUTEX | LOCK_INTERRUPT))
			return classes & LOCK_FUTEX;
	}
	return !chain->kernel_depth;
}

struct lock_part lock_part_find(const struct lock_chain *chain, unsigned int classes)
{
	unsigned int kernel = classes & ~LOCK_USER;
	unsigned int helpers = kernel & (LOCK_SPIN | LOCK_SLEEP | LOCK_WRAPPER) ? LOCK_HELPER : 0;

	if (classes & LOCK_USER && kernel_serves_user_lock(chain)) {
		struct lock_part part = find_run(chain, chain->kernel_depth, chain->depth,
						 classes & (LOCK_USER | LOCK_EXTRA), LOCK_LIBC);

		if (part.length)
			return part;
	}
	if (!chain->kernel_depth)
		return find_run(chain, 0, chain->depth, classes & LOCK_EXTRA, 0);
	/* User code never calls a kernel lock, so the walk ends with the kernel's frames. */
	return find_run(chain, 0, chain->kernel_depth, kernel, helpers);
}

unsigned int depth_keep(const struct lock_part *part, unsigned int chain_depth, unsigned int depth)
{
	unsigned int folded = part->length ? part->length - 1 : 0;

	return MIN(chain_depth, folded + depth);
}
