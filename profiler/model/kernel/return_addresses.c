#include "profiler/model/evidence.h"

#include "profiler/perfdata/source.h"

#define CHAINS_WANTED 20000
#define SAMPLES_SEARCHED 500000

void evidence_deinit(struct evidence *evidence)
{
	g_clear_pointer(&evidence->returns, g_hash_table_unref);
}

bool evidence_add(struct evidence *evidence, const struct sample *sample)
{
	if (sample->nr_ips < 3 || sample->ips[0] != PERF_CONTEXT_KERNEL)
		return ++evidence->others < SAMPLES_SEARCHED;
	if (!evidence->returns)
		evidence->returns =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

	for (unsigned int i = 2; i < sample->nr_ips && sample->ips[i] < PERF_CONTEXT_MAX; i++) {
		uint64_t address = sample->ips[i];

		if (address != sample->ips[1] &&
		    !g_hash_table_contains(evidence->returns, &address))
			g_hash_table_add(evidence->returns, g_memdup2(&address, sizeof(address)));
	}
	return ++evidence->chains < CHAINS_WANTED;
}

void evidence_read(struct evidence *evidence, const char *path)
{
	g_autoptr(Source) source = source_open(path, &(struct source_options){ 0 }, NULL);
	const struct record *records;
	struct sample sample = { 0 };
	ssize_t count;

	while (source && (count = source_read(source, &records, NULL)) > 0) {
		for (ssize_t i = 0; i < count && record_is_sample(records); i++) {
			if (sample_parse(&records[i], &sample) && !evidence_add(evidence, &sample))
				return;
		}
	}
}

bool evidence_load_kernel(struct evidence *evidence, struct kernel *kernel, GError **error)
{
	g_autoptr(GArray) returns = g_array_new(false, false, sizeof(uint64_t));

	if (evidence->returns) {
		GHashTableIter iter;
		gpointer address;

		g_hash_table_iter_init(&iter, evidence->returns);
		while (g_hash_table_iter_next(&iter, &address, NULL))
			g_array_append_vals(returns, address, 1);
	}
	evidence_deinit(evidence);
	return kernel_load(kernel, (const uint64_t *)returns->data, returns->len, error);
}
