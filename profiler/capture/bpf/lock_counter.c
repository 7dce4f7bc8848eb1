#include "profiler/capture/bpf/lock_counter.h"

#include <bpf/bpf.h>

#include "profiler/capture/bpf/lock_counter_maps.h"
#include "profiler/capture/bpf/target_filter.h"
#include "profiler/capture/tracefs.h"

G_STATIC_ASSERT(1 << COUNTER_BUCKET_BITS == LOCK_WAIT_BUCKETS);

static const uint8_t program[] __attribute__((aligned(8))) = {
#include "profiler/capture/bpf/lock_counter.bpf.inc"
};

struct lock_counter {
	struct lock_counter_options options;
	struct loader *loader;
	struct target_filter filter;
	struct lock_sightings *sightings;
};

void lock_counter_destroy(struct lock_counter *counter)
{
	g_clear_pointer(&counter->sightings, lock_sightings_destroy);
	g_clear_pointer(&counter->loader, loader_destroy);
	g_free(counter);
}

static bool lacks_tracepoints(void)
{
	g_autoptr(Tracefs) tracefs = tracefs_open(NULL);
	g_autoptr(GPtrArray) names =
		tracefs ? tracepoint_names(tracefs, "lock:contention_begin") : NULL;

	return names && !names->len;
}

static bool load(struct loader *loader, GError **error)
{
	static const char too_old[] =
		"this kernel has no lock contention tracepoints, which came in "
		"Linux 5.19; sample with lprof record instead";

	if (loader_load(loader, error))
		return loader_attach(loader, too_old, error);
	if (!lacks_tracepoints())
		return false;
	/* A kernel that is too old for them refuses the program before it is asked for them. */
	g_clear_error(error);
	return fail(error, "%s", too_old);
}

struct lock_counter *lock_counter_create(const struct lock_counter_options *options, GError **error)
{
	g_autoptr(LockCounter) counter = g_new0(struct lock_counter, 1);
	struct loader *loader = loader_open(program, sizeof(program), error);

	if (!loader)
		return NULL;
	counter->options = *options;
	counter->loader = counter->filter.loader = loader;
	bpf_map__set_max_entries(loader_map(loader, "sums"), options->entries);
	bpf_map__set_max_entries(loader_map(loader, "sleepers"), options->entries);
	bpf_map__set_initial_value(loader_map(loader, ".rodata"), &options->by_address,
				   sizeof(options->by_address));
	if (load(loader, error))
		counter->sightings = lock_sightings_create(loader, error);
	return counter->sightings ? g_steal_pointer(&counter) : NULL;
}

struct lock_sightings *lock_counter_sightings(struct lock_counter *counter)
{
	return counter->sightings;
}

bool lock_counter_start(struct lock_counter *counter, struct target *target, pid_t command,
			GError **error)
{
	return target_filter_aim(&counter->filter, target, command, counter->options.include_self,
				 error) &&
	       target_filter_enable(&counter->filter, true, error);
}

static void read_sums(const struct lock_counter *counter, GArray *sums)
{
	int fd = loader_map_fd(counter->loader, "sums");
	struct waiter key, *previous = NULL;
	struct counter_sum value;

	for (; !bpf_map_get_next_key(fd, previous, &key) && !bpf_map_lookup_elem(fd, &key, &value);
	     previous = &key) {
		struct lock_wait_sum sum = lock_wait_of(&key);

		sum.count = value.count;
		sum.total_ns = value.total_ns;
		sum.min_ns = value.min_ns;
		sum.max_ns = value.max_ns;
		g_array_append_val(sums, sum);
	}
}

static void read_counts(const struct lock_counter *counter, struct lock_waits *waits)
{
	int count = MAX(libbpf_num_possible_cpus(), 0);
	g_autofree struct counter_cpu *cpus = g_new0(struct counter_cpu, count);
	uint64_t starts = 0, pairs = 0;

	bpf_map_lookup_elem(loader_map_fd(counter->loader, "cpus"), &(uint32_t){ 0 }, cpus);
	for (int i = 0; i < count; i++) {
		starts += cpus[i].starts;
		pairs += cpus[i].pairs;
		waits->unmatched_ends += cpus[i].unmatched_ends;
		waits->dropped += cpus[i].dropped;
		waits->missed += cpus[i].missed;
	}
	waits->unmatched_starts = starts - MIN(starts, pairs);
}

struct lock_waits *lock_counter_stop(struct lock_counter *counter)
{
	struct lock_waits *waits = lock_waits_create();

	target_filter_enable(&counter->filter, false, NULL);
	g_ptr_array_set_size(counter->loader->links, 0);
	waits->by_address = counter->options.by_address;
	read_sums(counter, waits->sums);
	read_counts(counter, waits);
	waits->missed += loader_skipped(counter->loader);
	return waits;
}
