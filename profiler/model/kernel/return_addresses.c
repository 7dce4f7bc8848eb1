#include "profiler/model/kernel/return_addresses.h"

#include "profiler/perfdata/source.h"

#define CHAINS_WANTED 20000
#define SAMPLES_SEARCHED 500000

void return_addresses_deinit(struct return_addresses *addresses)
{
	g_clear_pointer(&addresses->returns, g_hash_table_unref);
}

bool return_addresses_add(struct return_addresses *addresses, const struct sample *sample)
{
	if (sample->nr_ips < 3 || sample->ips[0] != PERF_CONTEXT_KERNEL)
		return ++addresses->others < SAMPLES_SEARCHED;
	if (!addresses->returns)
		addresses->returns =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

	for (unsigned int i = 2; i < sample->nr_ips && sample->ips[i] < PERF_CONTEXT_MAX; i++) {
		uint64_t address = sample->ips[i];

		if (address != sample->ips[1] &&
		    !g_hash_table_contains(addresses->returns, &address))
			g_hash_table_add(addresses->returns, g_memdup2(&address, sizeof(address)));
	}
	return ++addresses->chains < CHAINS_WANTED;
}

void return_addresses_read(struct return_addresses *addresses, const char *path)
{
	g_autoptr(Source) source = source_open(path, &(struct source_options){ 0 }, NULL);
	const struct record *records;
	struct sample sample = { 0 };
	ssize_t count;

	while (source && (count = source_read(source, &records, NULL)) > 0) {
		for (ssize_t i = 0; i < count && record_is_sample(records); i++) {
			if (sample_parse(&records[i], &sample) &&
			    !return_addresses_add(addresses, &sample))
				return;
		}
	}
}

bool return_addresses_load_kernel(struct return_addresses *addresses, struct kernel *kernel,
				  GError **error)
{
	g_autoptr(GArray) returns = g_array_new(false, false, sizeof(uint64_t));

	if (addresses->returns) {
		GHashTableIter iter;
		gpointer address;

		g_hash_table_iter_init(&iter, addresses->returns);
		while (g_hash_table_iter_next(&iter, &address, NULL))
			g_array_append_vals(returns, address, 1);
	}
	return_addresses_deinit(addresses);
	return kernel_load(kernel, (const uint64_t *)returns->data, returns->len, error);
}
