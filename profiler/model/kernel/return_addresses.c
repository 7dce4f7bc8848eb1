#include "profiler/model/kernel/return_addresses.h"

#include "profiler/perfdata/chain_part.h"
#include "profiler/perfdata/source.h"

#define CHAINS_WANTED 20000
#define SAMPLES_SEARCHED 500000

void return_addresses_deinit(struct return_addresses *addresses)
{
	g_clear_pointer(&addresses->returns, g_hash_table_unref);
}

bool return_addresses_add(struct return_addresses *addresses, const struct sample *sample)
{
	struct chain_part part = sample_kernel_part(sample);

	if (sample->nr_ips < 3 || !part.count)
		return ++addresses->others < SAMPLES_SEARCHED;
	if (!addresses->returns)
		addresses->returns =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

	for (unsigned int i = 1; i < part.count; i++) {
		uint64_t address = part.ips[i];

		if (address != part.ips[0] && !g_hash_table_contains(addresses->returns, &address))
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
