#include "profiler/record/locks/analysis.h"

#include <inttypes.h>

#include "profiler/record/locks/spans.h"
#include "symbols/hash.h"

/* Code shrinks to under half in the file. */
#define CODE_MAX (512 << 10)
#define CODE_MAX_HOLDERS (1 << 20)
#define FUNCTION_MAX (64 << 10)
/* So often a name by type is checked against the address, before it is taken on trust. */
#define CHECKS_NEEDED 32
#define IMAGE_DATA_MAX (64 << 20)

#define LOCK_PROPER (LOCK_TEXT | LOCK_SPIN | LOCK_SLEEP)

struct lock_analysis {
	struct analysis_setup setup;
	struct lock_flow *flow;
	struct span_keeper *spans;
	GHashTable *checks;	     /* struct lock_site -> how many in a row found no other name */
	struct address_names *names; /* made for the first address, if there are types */
};

struct lock_analysis *lock_analysis_create(const struct analysis_setup *setup)
{
	struct lock_analysis *analysis = g_new0(struct lock_analysis, 1);

	analysis->setup = *setup;
	analysis->flow = lock_flow_create(&setup->view->code);
	analysis->spans = span_keeper_create(setup->facts);
	analysis->checks = g_hash_table_new(NULL, NULL);
	return analysis;
}

void lock_analysis_destroy(struct lock_analysis *analysis)
{
	g_hash_table_unref(analysis->checks);
	span_keeper_destroy(analysis->spans);
	address_names_destroy(analysis->names);
	lock_flow_destroy(analysis->flow);
	g_free(analysis);
}

static void store_function(struct lock_analysis *analysis, uint64_t address)
{
	const struct analysis_setup *setup = &analysis->setup;
	const struct kernel_code *code = &setup->view->code;
	struct symbol function;
	const char *module;

	if (stored_code_find(setup->code, address, 1) ||
	    !code->function(code->context, address, &function, &module))
		return;

	size_t size = function.end - function.start;

	if (size > FUNCTION_MAX ||
	    stored_code_size(setup->code) + size > (setup->holders ? CODE_MAX_HOLDERS : CODE_MAX))
		return;

	g_autofree void *bytes = g_malloc(size);

	if (code->read(code->context, function.start, bytes, size))
		stored_code_add(setup->code, function.start, bytes, size);
}

static void store_frame(struct lock_analysis *analysis, const struct kernel_chain *chain,
			unsigned int index)
{
	store_function(analysis, chain->ips[index] - (index > 0));
}

static struct kernel_chain with_classes(const struct lock_analysis *analysis,
					struct kernel_chain chain, unsigned int classes)
{
	chain.parent =
		kernel_path_lock_part(&analysis->setup.symbols, chain.ips, chain.depth, classes);
	return chain;
}

/* The reader chooses the classes, and with them the parent. */
static void learn_sites(struct lock_analysis *analysis, const struct kernel_chain *chain)
{
	static const unsigned int choices[] = { LOCK_TEXT, LOCK_TEXT | LOCK_SPIN, LOCK_SLEEP,
						LOCK_PROPER, LOCK_KERNEL_CLASSES };
	unsigned int done = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
		struct kernel_chain chosen = with_classes(analysis, *chain, choices[i]);

		if (!chosen.parent || chosen.parent == done || chosen.parent == chain->depth)
			continue;
		done = chosen.parent;

		const struct lock_site *site =
			lock_facts_learn_site(analysis->setup.facts, analysis->flow, &chosen);

		if (site && site->via)
			store_function(analysis, site->via);
	}
	for (unsigned int i = 0; i <= chain->parent && i < chain->depth; i++)
		store_frame(analysis, chain, i);
}

void lock_analysis_add_chain(struct lock_analysis *analysis, const struct kernel_chain *chain)
{
	if (stale_modules_have(analysis->setup.stale, chain->ips, chain->depth))
		return;
	if (chain->parent)
		learn_sites(analysis, chain);
	if (lock_facts_learn_irq_unlock(analysis->setup.facts, analysis->flow, chain))
		store_frame(analysis, chain, 0);
	if (!analysis->setup.holders)
		return;

	const struct lock_holds *holds =
		lock_facts_learn_holds(analysis->setup.facts, analysis->flow, chain);

	for (unsigned int i = 0; holds && i < holds->count; i++)
		store_frame(analysis, chain, holds->locks[i].frame);
}

static struct address_name look_up(struct lock_analysis *analysis, const struct sighting *use)
{
	const struct memory_view *view = &analysis->setup.view->data;
	const char *global = lock_flow_global_name(analysis->flow, use->address, use->type);

	if (global || !view->types)
		return (struct address_name){ global, global != NULL, global != NULL };
	if (!analysis->names) {
		analysis->names = address_names_create(view);
		if (!address_names_know_slabs(analysis->names))
			lock_facts_add_caveat(analysis->setup.facts,
					      "slab objects have no names by address: lprof does "
					      "not recognise this kernel's memory map");
	}
	return address_names_find(analysis->names, use->address, use->type);
}

/* Its distance from the start of the kernel is the same in every boot, and in System.map. */
static bool describe_global(struct lock_analysis *analysis, uint64_t address)
{
	const struct kallsyms *symbols = analysis->setup.symbols.kallsyms;

	if (address - symbols->etext >= IMAGE_DATA_MAX)
		return false;

	g_autofree char *text =
		g_strdup_printf("[global at _stext+%#" PRIx64 "]", address - symbols->stext);

	lock_facts_add_span(analysis->setup.facts,
			    &(struct lock_span){ address, 0, UINT64_MAX, text });
	return true;
}

/* A cache's name may say nothing, as kmalloc's do, and then its size and the code can. */
static void infer_name(struct lock_analysis *analysis, const struct kernel_chain *chain,
		       struct address_name *found)
{
	const char *name = lock_flow_name_in_object(analysis->flow, chain, found->size_above,
						    found->size_max, found->offset);

	found->name = name ?: found->name;
	found->named = name;
}

static bool names_fully(const struct lock_site *site)
{
	return site && !site->lock.unnamed && !site->lock.partial;
}

static const struct lock_site *site_of(struct lock_analysis *analysis,
				       const struct kernel_chain *chain)
{
	if (!chain->parent || chain->parent == chain->depth)
		return NULL;

	const struct lock_site *known = lock_facts_site(
		analysis->setup.facts, chain->ips + chain->parent, chain->depth - chain->parent);

	return names_fully(known)
		       ? known
		       : lock_facts_learn_site(analysis->setup.facts, analysis->flow, chain);
}

/* "table+0x18" is one instance of "table[]". */
static bool is_same_lock(const char *by_address, const char *by_type)
{
	size_t stem = strcspn(by_address, "+");

	return g_str_equal(by_address, by_type) ||
	       (!strncmp(by_address, by_type, stem) && g_str_equal(by_type + stem, "[]"));
}

/* Objects can be many, and most add nothing to what the code says. False for those. */
static bool check_name(struct lock_analysis *analysis, const struct lock_site *site,
		       const struct sighting *use, struct address_name *ret)
{
	bool has_spans = lock_facts_has_address(analysis->setup.facts, use->address);
	size_t checks = GPOINTER_TO_SIZE(g_hash_table_lookup(analysis->checks, site));

	if (checks >= CHECKS_NEEDED && !has_spans)
		return false;
	*ret = look_up(analysis, use);

	bool differs = ret->named && !is_same_lock(ret->name, site->lock.name);

	g_hash_table_insert(analysis->checks, (void *)site,
			    GSIZE_TO_POINTER(differs ? 0 : checks + 1));
	if (ret->name && !differs)
		*ret = (struct address_name){ site->lock.name, true, ret->lasting };
	return differs || has_spans;
}

static void add_use(struct lock_analysis *analysis, const struct sighting_batch *batch,
		    const struct sighting *use)
{
	struct lock_facts *facts = analysis->setup.facts;
	struct kernel_chain chain = sighting_chain(batch, use);
	const struct lock_site *site = site_of(analysis, &chain);
	const uint64_t *path = chain.ips + chain.parent;
	unsigned int depth = chain.depth - chain.parent;
	uint64_t site_key = hash_words(
		use->type, path, site ? lock_site_depth(path, depth, &site->lock) : !chain.parent);
	struct address_name found;

	if (!names_fully(site)) {
		found = look_up(analysis, use);
	} else if (!check_name(analysis, site, use, &found)) {
		span_keeper_outvote(analysis->spans, site_key);
		return;
	}
	if (site && found.name && !found.named)
		infer_name(analysis, &chain, &found);

	struct look look = {
		{ use->address, use->first_ns, use->last_ns, found.name, found.named },
		site_key,
		batch->since_us,
		g_get_monotonic_time(),
	};

	/* The code has described it already, and knows whether it is one of an array. */
	if (!found.name && site && site->lock.unnamed == LOCK_UNNAMED_GLOBAL)
		return;
	if (found.lasting)
		lock_facts_add_span(facts, &(struct lock_span){ use->address, 0, UINT64_MAX,
								found.name, true });
	else if (found.name || !describe_global(analysis, use->address))
		span_keeper_add(analysis->spans, &look);
}

void lock_analysis_add_uses(struct lock_analysis *analysis, const struct sighting_batch *batch)
{
	struct stale_modules *stale = analysis->setup.stale;

	for (unsigned int i = 0; i < batch->sightings->len; i++) {
		const struct sighting *sighting =
			&g_array_index(batch->sightings, struct sighting, i);
		struct kernel_chain chain = sighting_chain(batch, sighting);

		if (!sighting->address)
			continue;
		if (stale_modules_have(stale, &sighting->address, 1) ||
		    stale_modules_have(stale, chain.ips, chain.depth))
			span_keeper_add(analysis->spans,
					&(struct look){ { sighting->address, sighting->first_ns,
							  sighting->last_ns } });
		else
			add_use(analysis, batch, sighting);
	}
}

void lock_analysis_finish(struct lock_analysis *analysis)
{
	span_keeper_finish(analysis->spans);
	if (lock_facts_is_full(analysis->setup.facts))
		lock_facts_add_caveat(
			analysis->setup.facts,
			"the recording met more call paths or locks than it can hold, "
			"so some names and holders are missing; record a shorter time");
}
