#include "profiler/record/locks/address_rules.h"

#include "symbols/hash.h"

/* The upper half of the address space, on both machines and with arm64's tags. */
#define KERNEL_BIT (1ull << 55)

struct address_rules {
	const struct kernel_code *code;
	GMutex lock;
	struct lock_flow *flow;
};

static void analyse_lock_functions(struct lock_flow *flow, const struct path_symbols *symbols)
{
	size_t count;

	for (const struct symbol *function = symtab_symbols(symbols->kallsyms->functions, &count);
	     count--; function++) {
		struct lock_address ignored;

		if (lock_ranges_role(symbols->ranges, function->start).classes &
		    (LOCK_TEXT | LOCK_SPIN | LOCK_SLEEP))
			lock_flow_address(flow, &(struct kernel_chain){ &function->start, 1, 1 },
					  &ignored);
	}
}

struct address_rules *address_rules_create(const struct kernel_code *code,
					   const struct path_symbols *symbols)
{
	struct address_rules *rules = g_new(struct address_rules, 1);

	rules->code = code;
	g_mutex_init(&rules->lock);
	rules->flow = lock_flow_create(code);
	analyse_lock_functions(rules->flow, symbols);
	return rules;
}

void address_rules_destroy(struct address_rules *rules)
{
	lock_flow_destroy(rules->flow);
	g_mutex_clear(&rules->lock);
	g_free(rules);
}

static struct recent_rule find_rule(struct address_rules *rules, const struct kernel_chain *chain,
				    uint64_t key)
{
	if (!chain->parent && !code_follows_irq_enable(rules->code, chain->ips[0]))
		return (struct recent_rule){ key };

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&rules->lock);
	struct lock_address where;

	if (!lock_flow_address(rules->flow, chain, &where))
		return (struct recent_rule){ key };
	return (struct recent_rule){ key, where.reg < 0 ? 0 : lock_register_bit(where.reg),
				     where.offset, where.type };
}

uint64_t address_rules_apply(struct address_rules *rules, struct recent_rules *recent,
			     const struct kernel_chain *chain,
			     const struct taken_registers *registers, enum lock_type *type_ret)
{
	/* The rule may depend on nothing that is not in the key. */
	struct kernel_chain part = { chain->ips, MIN(chain->parent + 1, chain->depth),
				     chain->parent };
	uint64_t key = hash_words(0, part.ips, part.depth), address = 0;
	struct recent_rule *rule = &recent->rules[(key >> 32) % G_N_ELEMENTS(recent->rules)];

	if (rule->key != key)
		*rule = find_rule(rules, &part, key);
	if (rule->bit && !taken_register(registers, rule->bit, &address))
		return 0;
	address += rule->offset;
	*type_ret = rule->type;
	/* Should a rule ever be wrong, this keeps most of what is no address out of the file. */
	return address & KERNEL_BIT && !(address % sizeof(int)) ? address : 0;
}
