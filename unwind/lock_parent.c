#include "unwind/lock_parent.h"

/* What a lock part may hold. */
struct rule {
	unsigned int code;
	unsigned int helpers;
	unsigned int unlisted_max; /* below each waiting function */
};

/* The outermost function says what the lock is for: an unlock under rt_spin_lock() is acquiring. */
static void set_kind(struct lock_part *part, const struct lock_chain *chain, bool waits)
{
	struct lock_role inner = chain->role(chain->context, part->inner);
	struct lock_role outer = chain->role(chain->context, part->outer);

	part->kind = waits ? LOCK_SPINNING : outer.kind;
	part->irqs_off = part->kind == LOCK_RELEASE && inner.enables_irqs;
}

/* The longest run of frames from @start that obeys @rule, and ends in lock code. */
static struct lock_part find_run(const struct lock_chain *chain, unsigned int start,
				 unsigned int end, struct rule rule)
{
	struct lock_part part = { .inner = end };
	unsigned int unlisted = 0; /* frames that no waiting function has vouched for yet */
	bool waits = false;

	for (unsigned int i = start; i < end; i++) {
		struct lock_role role = chain->role(chain->context, i);

		if (role.classes & rule.code) {
			part.inner = MIN(part.inner, i);
			if (role.kind == LOCK_SPINNING) {
				waits = true;
				unlisted = 0;
			}
			if (!unlisted) {
				part.outer = i;
				part.length = i + 1;
			}
		} else if (role.classes & rule.helpers) {
			/* A thunk is not a parent either. */
			part.length += role.classes & LOCK_NOBODY && i && part.length == i;
		} else if (role.classes & LOCK_BOUNDARY || ++unlisted > rule.unlisted_max) {
			break;
		}
	}
	if (!part.length)
		return (struct lock_part){ 0 };
	part.cut_off = part.length == end;
	set_kind(&part, chain, waits);
	return part;
}

static struct rule kernel_rule(unsigned int classes)
{
	struct rule rule = { .code = classes & ~LOCK_USER };

	if (classes & (LOCK_SPIN | LOCK_SLEEP | LOCK_WRAPPER)) {
		rule.helpers = LOCK_HELPER | LOCK_NOBODY;
		rule.unlisted_max = LOCK_UNLISTED_MAX;
	}
	return rule;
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
	if (classes & LOCK_USER && kernel_serves_user_lock(chain)) {
		struct rule rule = { classes & (LOCK_USER | LOCK_EXTRA), LOCK_LIBC };
		struct lock_part part = find_run(chain, chain->kernel_depth, chain->depth, rule);

		if (part.length)
			return part;
	}
	if (!chain->kernel_depth)
		return find_run(chain, 0, chain->depth, (struct rule){ classes & LOCK_EXTRA });
	/* User code never calls a kernel lock, so the walk ends with the kernel's frames. */
	return find_run(chain, 0, chain->kernel_depth, kernel_rule(classes));
}

/*
 * A wrapper's other calls are not lock code, and neither is the work of a helper such as
 * try_to_wake_up(), unless it is done while waiting.
 */
bool lock_part_is_hidden(const struct lock_chain *chain, unsigned int classes,
			 const struct lock_part *part, unsigned int *ret)
{
	struct rule rule = kernel_rule(classes & ~(LOCK_WRAPPER | LOCK_EXTRA));
	unsigned int end = MIN(chain->kernel_depth, MAX(part->length, 1) + LOCK_REACH);
	bool found = false, through_helper = false;

	for (unsigned int i = part->length; rule.helpers && i < end; i++) {
		struct lock_role role = chain->role(chain->context, i);

		if (role.classes & rule.code)
			return found && (role.kind == LOCK_SPINNING || !through_helper);
		if (role.classes & LOCK_BOUNDARY)
			break;
		if (!role.classes) {
			*ret = i;
			found = true;
		}
		if (!(role.classes & LOCK_NOBODY))
			through_helper = role.classes;
	}
	return false;
}

unsigned int depth_keep(const struct lock_part *part, unsigned int chain_depth, unsigned int depth)
{
	unsigned int folded = part->length ? part->length - 1 : 0;

	return MIN(chain_depth, folded + depth);
}
