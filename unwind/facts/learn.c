/* From the data-flow pass into the table. */
#include "unwind/facts/lock_facts_private.h"

unsigned int lock_site_depth(const uint64_t *path, unsigned int depth,
			     const struct lock_identity *lock)
{
	for (unsigned int used = MIN(depth, SITE_DEPTH_MAX); used; used--) {
		if (path[used - 1] == lock->site)
			return used;
	}
	return !lock->site;
}

const struct lock_site *lock_facts_learn_site(struct lock_facts *facts, struct lock_flow *flow,
					      const struct kernel_chain *chain)
{
	const uint64_t *path = chain->ips + chain->parent;
	unsigned int depth = chain->depth - chain->parent;
	struct lock_call call = lock_flow_call(flow, chain);
	struct lock_site site = { lock_flow_name(flow, chain), call.via };
	unsigned int used = lock_site_depth(path, depth, &site.lock);

	if (used && call.wrong && call.parent >= chain->parent)
		site.to_caller = call.parent - chain->parent + 1;
	lock_facts_add_site(facts, path, MAX(used, site.to_caller), &site);
	return lock_facts_site(facts, path, depth);
}

const struct lock_site *lock_facts_learn_irq_unlock(struct lock_facts *facts,
						    struct lock_flow *flow,
						    const struct kernel_chain *chain)
{
	struct lock_site site = { .irq_unlock = true };

	if (!lock_flow_irq_unlock(flow, chain, &site.lock))
		return NULL;
	lock_facts_add_site(facts, chain->ips,
			    lock_site_depth(chain->ips, chain->depth, &site.lock), &site);
	return lock_facts_site(facts, chain->ips, chain->depth);
}

const struct lock_holds *lock_facts_learn_holds(struct lock_facts *facts, struct lock_flow *flow,
						const struct kernel_chain *chain)
{
	const struct lock_holds *known = lock_facts_holds(facts, chain->ips, chain->depth);

	if (known)
		return known;

	g_autoptr(GArray) held = g_array_new(false, false, sizeof(struct held_lock));
	bool complete = lock_flow_held(flow, chain, held);

	if (!held->len && complete)
		return NULL;
	lock_facts_add_holds(facts, chain->ips, chain->depth, (void *)held->data, held->len,
			     complete);
	return lock_facts_holds(facts, chain->ips, chain->depth);
}
