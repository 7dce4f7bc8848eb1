#include "profiler/capture/bpf/owner_counter.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "profiler/capture/bpf/owner_counter_maps.h"
#include "profiler/capture/bpf/target_filter.h"

G_STATIC_ASSERT(OWNER_FRAMES <= LOCK_WAIT_FRAMES_MAX);
G_STATIC_ASSERT(FOUND_NOBODY == OWNER_UNKNOWN && FOUND_READERS == OWNER_READERS &&
		FOUND_RUNNING == OWNER_RUNNING && FOUND_PREEMPTED == OWNER_PREEMPTED &&
		FOUND_ASLEEP == OWNER_ASLEEP);

static const uint8_t program[] __attribute__((aligned(8))) = {
#include "profiler/capture/bpf/owner_counter.bpf.inc"
};

struct owner_counter {
	struct target_filter filter; /* and its loader */
	struct lock_sightings *sightings;
	bool with_stacks;
};

void owner_counter_destroy(struct owner_counter *counter)
{
	g_clear_pointer(&counter->sightings, lock_sightings_destroy);
	g_clear_pointer(&counter->filter.loader, loader_destroy);
	g_free(counter);
}

static bool load(struct owner_counter *counter, unsigned int entries, bool with_stacks)
{
	g_clear_pointer(&counter->filter.loader, loader_destroy);

	struct loader *loader = counter->filter.loader =
		loader_open(program, sizeof(program), NULL);

	if (!loader)
		return false;
	counter->with_stacks = with_stacks;
	bpf_map__set_max_entries(loader_map(loader, "sums"), entries);
	bpf_map__set_max_entries(loader_map(loader, "sleepers"), entries);
	bpf_map__set_initial_value(loader_map(loader, ".rodata"), &with_stacks,
				   sizeof(with_stacks));
	return !bpf_object__load(loader->object);
}

struct owner_counter *owner_counter_create(unsigned int entries, GError **error)
{
	g_autoptr(OwnerCounter) counter = g_new0(struct owner_counter, 1);

	/* Before Linux 6.2 a program cannot get hold of another task, and so of its stack. */
	if (!load(counter, entries, true) && (errno == EPERM || !load(counter, entries, false))) {
		if (errno == EPERM)
			fail(error, "the kernel refuses the BPF program; it takes root, or CAP_BPF "
				    "and CAP_PERFMON");
		else
			fail_errno(error, "it takes Linux 5.19 with CONFIG_BPF_EVENTS and "
					  "CONFIG_DEBUG_INFO_BTF");
		return NULL;
	}
	counter->sightings = lock_sightings_create(counter->filter.loader, error);
	if (!counter->sightings ||
	    !loader_attach(counter->filter.loader, "this kernel has no lock tracepoints", error))
		return NULL;
	return g_steal_pointer(&counter);
}

bool owner_counter_start(struct owner_counter *counter, struct target *target, pid_t command,
			 bool include_self, GError **error)
{
	return target_filter_aim(&counter->filter, target, command, include_self, error) &&
	       target_filter_enable(&counter->filter, true, error);
}

struct lock_sightings *owner_counter_sightings(struct owner_counter *counter)
{
	return counter->sightings;
}

static void add_sum(GArray *sums, const struct owner_key *key, const struct owner_sum *value)
{
	struct lock_owner_sum sum = { lock_wait_of(&key->waiter), key->state, key->pid, key->tid };

	sum.waits.count = value->count;
	sum.waits.total_ns = value->total_ns;
	sum.waits.max_ns = value->max_ns;
	g_strlcpy(sum.comm, key->comm, sizeof(sum.comm));
	for (; sum.depth < OWNER_FRAMES && key->stack[sum.depth]; sum.depth++)
		sum.stack[sum.depth] = key->stack[sum.depth];
	g_array_append_val(sums, sum);
}

struct lock_owners *owner_counter_stop(struct owner_counter *counter)
{
	struct loader *loader = counter->filter.loader;
	struct lock_owners *owners = lock_owners_create();
	int fd = loader_map_fd(loader, "sums");
	struct owner_key key, *previous = NULL;
	struct owner_sum value;

	target_filter_enable(&counter->filter, false, NULL);
	g_ptr_array_set_size(loader->links, 0);
	for (; !bpf_map_get_next_key(fd, previous, &key) && !bpf_map_lookup_elem(fd, &key, &value);
	     previous = &key)
		add_sum(owners->sums, &key, &value);
	bpf_map_lookup_elem(loader_map_fd(loader, "dropped"), &(uint32_t){ 0 }, &owners->dropped);
	owners->with_stacks = counter->with_stacks;
	return owners;
}
