#include "profiler/model/counters.h"

struct total {
	uint64_t id;
	int32_t tid; /* each thread has its own copy of an inherited counter */
	uint64_t value;
};

static guint total_hash(gconstpointer key)
{
	const struct total *total = key;

	return total->id * 65599 + total->tid;
}

static gboolean total_equal(gconstpointer a, gconstpointer b)
{
	const struct total *x = a, *y = b;

	return x->id == y->id && x->tid == y->tid;
}

void counters_deinit(struct counters *counters)
{
	g_clear_pointer(&counters->totals, g_hash_table_unref);
}

static uint64_t advance(struct counters *counters, const struct total *now)
{
	if (!counters->totals)
		counters->totals = g_hash_table_new_full(total_hash, total_equal, g_free, NULL);

	struct total *total = g_hash_table_lookup(counters->totals, now);

	if (!total) {
		g_hash_table_add(counters->totals, g_memdup2(now, sizeof(*now)));
		return now->value;
	}

	uint64_t counted = now->value - MIN(total->value, now->value);

	total->value = now->value;
	return counted;
}

bool counters_next(struct counters *counters, const struct source *source,
		   const struct sample *sample, struct sample *ret)
{
	while (counters->next < sample->nr_counters) {
		struct total now = { .tid = sample->event->attr.inherit ? sample->tid : 0 };

		sample_counter(sample, counters->next++, &now.value, &now.id);
		*ret = *sample;
		ret->event = source_event(source, now.id);
		if (!ret->event)
			continue;
		ret->period = advance(counters, &now);
		if (ret->period || ret->event == sample->event)
			return true;
	}
	counters->next = 0;
	return false;
}
