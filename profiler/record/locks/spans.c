#include "profiler/record/locks/spans.h"

/* No slab is larger, so addresses that differ above these bits are of different slabs. */
#define SLAB_SHIFT 15
#define SLABS_NEEDED 3
#define WAITING_MAX 256 /* looks, for each claim */
#define SITES_MAX (64 << 10)
#define CLAIMS_MAX 16 /* for each site */

/* That a site uses locks of one name. */
struct claim {
	const char *name;
	uint64_t looks;
	GArray *waiting; /* struct look; NULL once the claim is borne out */
};

struct site {
	uint64_t key;
	uint64_t looks;
	GArray *claims;
};

struct span_keeper {
	struct lock_facts *facts;
	GHashTable *sites;
};

static void claim_clear(void *data)
{
	g_clear_pointer(&((struct claim *)data)->waiting, g_array_unref);
}

static void site_destroy(void *data)
{
	g_array_unref(((struct site *)data)->claims);
	g_free(data);
}

struct span_keeper *span_keeper_create(struct lock_facts *facts)
{
	struct span_keeper *keeper = g_new(struct span_keeper, 1);

	keeper->facts = facts;
	keeper->sites = g_hash_table_new_full(g_int64_hash, g_int64_equal, site_destroy, NULL);
	return keeper;
}

void span_keeper_destroy(struct span_keeper *keeper)
{
	g_hash_table_unref(keeper->sites);
	g_free(keeper);
}

static struct site *find_site(struct span_keeper *keeper, uint64_t key)
{
	struct site *site = g_hash_table_lookup(keeper->sites, &key);

	if (site || g_hash_table_size(keeper->sites) == SITES_MAX)
		return site;
	site = g_new(struct site, 1);
	*site = (struct site){ key, 0, g_array_new(false, false, sizeof(struct claim)) };
	g_array_set_clear_func(site->claims, claim_clear);
	g_hash_table_add(keeper->sites, site);
	return site;
}

static struct claim *find_claim(struct site *site, const char *name)
{
	unsigned int i = 0;

	while (i < site->claims->len &&
	       strcmp(g_array_index(site->claims, struct claim, i).name, name) != 0)
		i++;
	if (i == CLAIMS_MAX)
		return NULL;
	if (i == site->claims->len) {
		struct claim claim = { name, 0, g_array_new(false, false, sizeof(struct look)) };

		g_array_append_val(site->claims, claim);
	}
	return &g_array_index(site->claims, struct claim, i);
}

static bool is_borne_out(const struct site *site, const struct claim *claim,
			 const struct look *look)
{
	uint64_t slabs[SLABS_NEEDED] = { look->span.address >> SLAB_SHIFT };
	unsigned int count = 1;

	for (unsigned int i = 0; i < claim->waiting->len; i++) {
		const struct look *earlier = &g_array_index(claim->waiting, struct look, i);
		uint64_t slab = earlier->span.address >> SLAB_SHIFT;

		if (earlier->span.address == look->span.address &&
		    earlier->looked_us <= look->since_us)
			return true;
		if (count < SLABS_NEEDED && slab != slabs[0] && slab != slabs[count - 1])
			slabs[count++] = slab;
	}
	return count == SLABS_NEEDED && claim->looks > site->looks / 2;
}

/* So that no span of the address, from before to after, is taken to cover this time. */
static void add_unknown(struct span_keeper *keeper, struct lock_span span)
{
	span.name = NULL;
	if (lock_facts_has_address(keeper->facts, span.address))
		lock_facts_add_span(keeper->facts, &span);
}

static void accept(struct span_keeper *keeper, struct claim *claim)
{
	for (unsigned int i = 0; i < claim->waiting->len; i++)
		lock_facts_add_span(keeper->facts,
				    &g_array_index(claim->waiting, struct look, i).span);
	claim_clear(claim);
}

void span_keeper_add(struct span_keeper *keeper, const struct look *look)
{
	struct site *site = find_site(keeper, look->site);
	struct claim *claim = site && look->span.name ? find_claim(site, look->span.name) : NULL;

	if (site)
		site->looks++;
	if (claim)
		claim->looks++;
	if (claim && claim->waiting && is_borne_out(site, claim, look))
		accept(keeper, claim);

	if (claim && !claim->waiting)
		lock_facts_add_span(keeper->facts, &look->span);
	else if (claim && claim->waiting->len < WAITING_MAX)
		g_array_append_val(claim->waiting, *look);
	else
		add_unknown(keeper, look->span);
}

void span_keeper_outvote(struct span_keeper *keeper, uint64_t site)
{
	struct site *found = find_site(keeper, site);

	if (found)
		found->looks++;
}

/* A look that agrees with what other sites have shown for that time changes nothing. */
static void give_up(struct span_keeper *keeper, const struct claim *claim)
{
	for (unsigned int i = 0; claim->waiting && i < claim->waiting->len; i++) {
		const struct lock_span *span = &g_array_index(claim->waiting, struct look, i).span;
		const struct lock_span *known = lock_facts_span(keeper->facts, span->address,
								span->first_ns, span->last_ns);

		if (known && strcmp(known->name, span->name) != 0)
			add_unknown(keeper, *span);
	}
}

void span_keeper_finish(struct span_keeper *keeper)
{
	GHashTableIter iterator;
	const struct site *site;

	g_hash_table_iter_init(&iterator, keeper->sites);
	while (g_hash_table_iter_next(&iterator, (void **)&site, NULL)) {
		for (unsigned int i = 0; i < site->claims->len; i++)
			give_up(keeper, &g_array_index(site->claims, struct claim, i));
	}
}
