#include "profiler/latency/tally.h"

#include "profiler/latency/callers.h"
#include "profiler/latency/distribution.h"
#include "profiler/model/word_table.h"
#include "symbols/hash.h"

struct row {
	struct word_entry entry;
	struct row_key key;
	const char *dso;
	const struct waited_lock *lock; /* if rows are by the name or the address of a lock */
	struct distribution whole;
	struct distribution stages[];
};

struct tally {
	const struct rule *rule;
	unsigned int stages; /* 0 for a plain pair */
	int lockname_column; /* or -1. Until locks are named, it holds their struct waited_lock. */
	bool by_lock;	     /* by its name or its address */
	struct waited_locks *locks;
	GPtrArray *rows;
	struct word_table index; /* of @rows */
	struct row *all;
	GArray *worst; /* struct wait, the longest first, with its own locations */
	unsigned int worst_wanted;
	GArray *points;
	unsigned int points_wanted;
	uint64_t random;
	struct profile *stacks; /* or NULL. Its samples are waits, and its periods their lengths. */
};

static struct row *row_create(const struct tally *tally)
{
	return g_malloc0(sizeof(struct row) + tally->stages * sizeof(struct distribution));
}

static void row_destroy(const struct tally *tally, struct row *row)
{
	distribution_clear(&row->whole);
	for (unsigned int i = 0; i < tally->stages; i++)
		distribution_clear(&row->stages[i]);
	g_free(row);
}

static void wait_clear(void *pointer)
{
	g_free(((struct wait *)pointer)->locations);
}

struct tally *tally_create(const struct rule *rule, unsigned int worst, struct recording *stacks_of)
{
	struct tally *tally = g_new0(struct tally, 1);

	tally->rule = rule;
	tally->stages = rule->vias ? rule->vias + 1 : 0;
	tally->lockname_column = rule_column(rule, BY_LOCKNAME);
	tally->by_lock = tally->lockname_column >= 0 || rule_column(rule, BY_ADDRESS) >= 0;
	tally->locks = waited_locks_create();
	tally->rows = g_ptr_array_new();
	word_table_init(&tally->index);
	tally->all = row_create(tally);
	tally->worst = g_array_new(false, false, sizeof(struct wait));
	g_array_set_clear_func(tally->worst, wait_clear);
	tally->worst_wanted = MIN(worst, LATENCY_WORST_MAX);
	tally->points = g_array_new(false, false, sizeof(struct latency_point));
	tally->points_wanted = LATENCY_POINTS_MAX - tally->worst_wanted;
	if (stacks_of)
		tally->stacks = profile_create(stacks_of,
					       &(struct profile_options){ .chains = CHAIN_FULL });
	return tally;
}

void tally_destroy(struct tally *tally)
{
	word_table_dissolve(&tally->index);
	for (unsigned int i = 0; i < tally->rows->len; i++)
		row_destroy(tally, tally->rows->pdata[i]);
	g_ptr_array_unref(tally->rows);
	row_destroy(tally, tally->all);
	g_array_unref(tally->worst);
	g_array_unref(tally->points);
	waited_locks_destroy(tally->locks);
	g_clear_pointer(&tally->stacks, profile_destroy);
	g_free(tally);
}

static struct row *find_row(struct tally *tally, const struct row_key *key, const char *dso)
{
	struct word_key words;

	G_STATIC_ASSERT(KEY_WORDS == RULE_FIELDS_MAX + 1);
	memcpy(words.words, key->words, sizeof(key->words));
	words.words[RULE_FIELDS_MAX] = key->texts;

	struct word_entry **link = word_table_find(&tally->index, &words);

	if (*link)
		return (struct row *)*link;

	struct row *row = row_create(tally);

	row->entry.key = words;
	row->key = *key;
	row->dso = dso;
	g_ptr_array_add(tally->rows, row);
	word_table_add(&tally->index, link, &row->entry);
	return row;
}

static struct row *find_lock_row(struct tally *tally, struct row_key key, const char *dso,
				 const struct contention *waits)
{
	const struct waited_lock *lock = waited_locks_add(tally->locks, waits);

	if (tally->lockname_column >= 0)
		row_key_set(&key, tally->lockname_column, VALUE_ADDRESS, (uintptr_t)lock);

	struct row *row = find_row(tally, &key, dso);

	row->lock = row->lock ?: lock;
	return row;
}

static struct contention contention_of(const struct wait *wait)
{
	return (struct contention){ wait->recording,	wait->locations,  wait->depth,
				    wait->lock_address, wait->lock_flags, wait->own_time_ns,
				    wait->own_time_ns };
}

static void add_to_row(const struct tally *tally, struct row *row, const struct wait *wait)
{
	distribution_add(&row->whole, wait->instance.duration_ns);
	for (unsigned int i = 0; i < tally->stages; i++) {
		if ((wait->seen >> i & 3) == 3)
			distribution_add(&row->stages[i], wait->marks[i + 1] - wait->marks[i]);
	}
}

static void keep_if_worst(struct tally *tally, const struct wait *wait)
{
	unsigned int place = tally->worst->len;

	while (place && g_array_index(tally->worst, struct wait, place - 1).instance.duration_ns <
				wait->instance.duration_ns)
		place--;
	if (place == tally->worst_wanted)
		return;

	struct wait copy = *wait;

	copy.locations = g_memdup2(wait->locations, wait->depth * sizeof(location_t));
	g_array_insert_val(tally->worst, place, copy);
	if (tally->worst->len > tally->worst_wanted)
		g_array_set_size(tally->worst, tally->worst_wanted);
}

static struct latency_point point_of(const struct latency_instance *instance)
{
	return (struct latency_point){ instance->time_ns, instance->duration_ns, instance->comm,
				       instance->tid, instance->cpu };
}

/* Reservoir sampling, with the same choices on every run. */
static void sample_point(struct tally *tally, const struct wait *wait)
{
	struct latency_point point = point_of(&wait->instance);
	uint64_t seen = tally->all->whole.count;

	tally->random = hash_mix(0, tally->random ^ seen);
	tally->random ^= tally->random >> 29;

	uint64_t place = (unsigned __int128)tally->random * seen >> 64;

	if (seen <= tally->points_wanted)
		g_array_append_val(tally->points, point);
	else if (place < tally->points_wanted)
		g_array_index(tally->points, struct latency_point, place) = point;
}

static void add_stack(struct tally *tally, const struct contention *waits, uint64_t count,
		      uint64_t total_ns)
{
	if (!tally->stacks || !waits->depth)
		return;

	/* A profile tells events apart, which waits do not need. */
	const struct event *any = header_event(recording_header(waits->recording), 0);

	profile_add_chain(tally->stacks,
			  &(struct chain_count){ any, waits->locations, waits->depth,
						 .samples = count, .period = total_ns });
}

void tally_add(struct tally *tally, const struct wait *wait)
{
	struct contention waits = contention_of(wait);

	add_to_row(tally,
		   tally->by_lock ? find_lock_row(tally, wait->row, wait->dso, &waits)
				  : find_row(tally, &wait->row, wait->dso),
		   wait);
	add_to_row(tally, tally->all, wait);
	keep_if_worst(tally, wait);
	sample_point(tally, wait);
	add_stack(tally, &waits, 1, wait->instance.duration_ns);
}

void tally_add_sum(struct tally *tally, const struct row_key *key, const char *dso,
		   const struct contention *waits, const struct latency_stats *sum)
{
	struct row *row =
		tally->by_lock ? find_lock_row(tally, *key, dso, waits) : find_row(tally, key, dso);

	distribution_add_sum(&row->whole, sum);
	distribution_add_sum(&tally->all->whole, sum);
	add_stack(tally, waits, sum->count, sum->total_ns);
}

/* One row for each name, where there was one for each address and chain. */
static void merge_by_name(struct tally *tally)
{
	g_autoptr(GPtrArray) unnamed = tally->rows;

	word_table_dissolve(&tally->index);
	word_table_init(&tally->index);
	tally->rows = g_ptr_array_new();
	for (unsigned int r = 0; r < unnamed->len; r++) {
		struct row *part = unnamed->pdata[r];

		row_key_set(&part->key, tally->lockname_column, VALUE_TEXT,
			    (uintptr_t)part->lock->name);

		struct row *row = find_row(tally, &part->key, part->dso);

		distribution_merge(&row->whole, &part->whole);
		for (unsigned int i = 0; i < tally->stages; i++)
			distribution_merge(&row->stages[i], &part->stages[i]);
		row_destroy(tally, part);
	}
}

static void name_locks(struct tally *tally, GPtrArray *remarks)
{
	struct wait *worst = (struct wait *)tally->worst->data;
	const struct waited_lock *locks[LATENCY_WORST_MAX];
	bool by_name = tally->lockname_column >= 0;

	for (unsigned int i = 0; i < tally->worst->len; i++) {
		struct contention waits = contention_of(&worst[i]);

		locks[i] = waits.address || by_name ? waited_locks_add(tally->locks, &waits) : NULL;
	}
	waited_locks_name(tally->locks, by_name ? remarks : NULL);
	for (unsigned int i = 0; i < tally->worst->len; i++) {
		worst[i].instance.lockname = waited_lock_name(locks[i]);
		if (by_name)
			row_key_set(&worst[i].row, tally->lockname_column, VALUE_TEXT,
				    (uintptr_t)locks[i]->name);
	}
	if (by_name)
		merge_by_name(tally);
}

static char *row_name(const struct rule *rule, const struct row_key *key)
{
	if (!rule->by.names)
		return g_strdup("all");

	GString *name = g_string_new(NULL);

	for (unsigned int i = 0; rule->by.names[i]; i++) {
		if (i)
			g_string_append_c(name, ' ');
		word_append(name, key->kinds[i], key->words[i]);
	}
	return g_string_free(name, false);
}

static void finish_rows(struct tally *tally, struct latency *latency)
{
	for (unsigned int r = 0; r < tally->rows->len; r++) {
		struct row *row = tally->rows->pdata[r];
		struct latency_row result = {
			.key = row_name(tally->rule, &row->key),
			.dso = row->dso,
			.lockname = waited_lock_name(row->lock),
			.stats = distribution_stats(&row->whole),
			.stages = g_new(struct latency_stats, tally->stages),
		};

		for (unsigned int i = 0; i < tally->stages; i++)
			result.stages[i] = distribution_stats(&row->stages[i]);
		g_array_append_val(latency->rows, result);
		if (result.dso && strstr(result.key, CUT_OFF_NAME))
			note_add(latency->remarks,
				 "Some stacks end inside lock code, so their caller is unknown. "
				 "Record the start events with -g.");
	}
	latency_sort(latency, LATENCY_TOTAL);
}

/* The event that leaves a mark, without its subsystem. */
static const char *mark_name(const struct rule *rule, unsigned int mark)
{
	enum step_role role = !mark ? STEP_START : mark <= rule->vias ? STEP_VIA : STEP_END;

	for (unsigned int i = 0;; i++) {
		const struct step *step = rule->steps->pdata[i];
		const char *colon = strchr(step->event, ':');

		if (step->role == role && (role != STEP_VIA || step->stage == mark))
			return colon ? colon + 1 : step->event;
	}
}

static void finish_stages(struct tally *tally, struct latency *latency)
{
	for (unsigned int i = 0; i < tally->stages; i++) {
		struct latency_stage stage = {
			.name = g_strconcat(mark_name(tally->rule, i), " -> ",
					    mark_name(tally->rule, i + 1), NULL),
			.stats = distribution_stats(&tally->all->stages[i]),
		};

		g_array_append_val(latency->stages, stage);
	}
}

static void finish_worst(struct tally *tally, struct latency *latency)
{
	for (unsigned int i = 0; i < tally->worst->len; i++) {
		const struct wait *wait = &g_array_index(tally->worst, struct wait, i);
		struct latency_instance instance = wait->instance;
		struct trace trace = { 0 };

		instance.key = row_name(tally->rule, &wait->row);
		instance.stack = g_ptr_array_new();
		if (wait->depth)
			callers_trace(wait->recording, wait->locations, wait->depth, &trace);
		for (unsigned int j = 0; j < trace.depth; j++)
			g_ptr_array_add(instance.stack, (char *)trace.frames[j]->symbol);
		g_array_append_val(latency->worst, instance);
	}
}

static int compare_points(const void *a, const void *b)
{
	const struct latency_point *x = a, *y = b;

	if (x->time_ns != y->time_ns)
		return x->time_ns < y->time_ns ? -1 : 1;
	return (x->duration_ns > y->duration_ns) - (x->duration_ns < y->duration_ns);
}

static void finish_points(struct tally *tally, struct latency *latency)
{
	g_array_sort(tally->points, compare_points);
	g_array_append_vals(latency->points, tally->points->data, tally->points->len);
	for (unsigned int i = 0; i < latency->worst->len; i++) {
		struct latency_point point =
			point_of(&g_array_index(latency->worst, struct latency_instance, i));

		if (!g_array_binary_search(tally->points, &point, compare_points, NULL))
			g_array_append_val(latency->points, point);
	}
	g_array_sort(latency->points, compare_points);
}

static struct flame *flame_of(const struct profile *stacks)
{
	struct lock_options locks = callers_lock_options(profile_recording(stacks));
	struct flame *flame = NULL;
	struct profile_entry entry;

	for (size_t position = 0; profile_next_as(stacks, &locks, &position, &entry);) {
		flame = flame ?: flame_create();
		flame_add_entry(flame, &entry);
	}
	return flame;
}

struct latency *tally_finish(struct tally *tally)
{
	const struct rule *rule = tally->rule;
	struct latency *latency = latency_create(distribution_histogram(&tally->all->whole));

	latency->rule = g_strdup(rule->name);
	latency->about = g_strdup(rule->about.text);
	latency->by = rule->by.names ? g_strjoinv(",", rule->by.names) : g_strdup("");
	latency->all = distribution_stats(&tally->all->whole);
	if (latency->all.count > DISTRIBUTION_EXACT)
		latency->percentile_error = DISTRIBUTION_ERROR;
	if (rule->note.text)
		note_add(latency->remarks, "%s", rule->note.text);
	name_locks(tally, latency->remarks);
	finish_rows(tally, latency);
	finish_stages(tally, latency);
	finish_worst(tally, latency);
	finish_points(tally, latency);
	if (tally->stacks)
		latency->flame = flame_of(tally->stacks);
	return latency;
}
