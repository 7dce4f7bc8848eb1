#include "profiler/latency/owners.h"

#include <inttypes.h>

#include "profiler/latency/summed.h"
#include "profiler/latency/waited_locks.h"
#include "profiler/model/kernel/kernel.h"

/* Owners and pairs read the clock at different points of the same wait. */
#define CLOCKS_DIFFER_MAX 1.25

static GPtrArray *stack_of(struct recording *recording, const struct lock_owner_sum *sum)
{
	GPtrArray *stack = g_ptr_array_new();

	for (unsigned int i = 0; i < sum->depth; i++) {
		const char *name =
			kernel_function(recording_kernel(recording), sum->stack[i] - 1).symbol.name;

		g_ptr_array_add(stack, (char *)g_intern_string(name ?: UNKNOWN_NAME));
	}
	return stack;
}

/* Its names are interned, so their addresses tell it from others. */
static char *key_of(const struct latency_owner *owner)
{
	GString *key = g_string_new(NULL);

	g_string_printf(key, "%p %d %d %p", owner->lockname, owner->state, owner->tid, owner->comm);
	for (unsigned int i = 0; i < owner->stack->len; i++)
		g_string_append_printf(key, " %p", owner->stack->pdata[i]);
	return g_string_free(key, false);
}

/* Takes over the stack of @more. @rows leads from a key to its index, plus 1. */
static void add_owner(GArray *owners, GHashTable *rows, const struct latency_owner *more)
{
	g_autofree char *key = key_of(more);
	unsigned int row = GPOINTER_TO_UINT(g_hash_table_lookup(rows, key));

	if (!row) {
		g_array_append_val(owners, *more);
		g_hash_table_insert(rows, g_steal_pointer(&key), GUINT_TO_POINTER(owners->len));
		return;
	}

	struct latency_owner *owner = &g_array_index(owners, struct latency_owner, row - 1);

	owner->count += more->count;
	owner->total_ns += more->total_ns;
	owner->max_ns = MAX(owner->max_ns, more->max_ns);
	g_ptr_array_unref(more->stack);
}

static void add_sums(struct latency *latency, GHashTable *rows, struct recording *recording,
		     const GArray *array)
{
	const struct lock_owner_sum *sums = (const void *)array->data;
	g_autoptr(WaitedLocks) locks = waited_locks_create();
	g_autofree const struct waited_lock **waited =
		g_new(const struct waited_lock *, array->len);
	struct chain chain;

	for (unsigned int i = 0; i < array->len; i++) {
		struct contention waits = contention_of_sum(recording, &sums[i].waits, &chain);

		waited[i] = waited_locks_add(locks, &waits);
	}
	waited_locks_name(locks, latency->remarks);
	for (unsigned int i = 0; i < array->len; i++) {
		const struct lock_owner_sum *sum = &sums[i];
		bool is_task = sum->state >= OWNER_RUNNING;

		add_owner(latency->owners, rows,
			  &(struct latency_owner){
				  .lockname = waited[i]->name,
				  .state = sum->state,
				  .comm = is_task ? g_intern_string(sum->comm) : NULL,
				  .pid = is_task ? sum->pid : NO_TASK,
				  .tid = is_task ? sum->tid : NO_TASK,
				  .count = sum->waits.count,
				  .total_ns = sum->waits.total_ns,
				  .max_ns = sum->waits.max_ns,
				  .stack = stack_of(recording, sum),
			  });
	}
}

static void add_recording(struct latency *latency, GHashTable *rows, struct recording *recording)
{
	GBytes *bytes = recording_header(recording)->payloads[PRIVATE_LOCK_OWNERS];
	g_autoptr(GError) error = NULL;
	g_autoptr(LockOwners) owners = bytes ? lock_owners_decode(bytes, &error) : NULL;

	if (error)
		note_add(latency->remarks, "The locks' owners are left out: %s.", error->message);
	if (!owners || !owners->sums->len)
		return;
	if (!owners->with_stacks)
		note_add(latency->remarks, "The stack of an owner that sleeps takes Linux 6.2.");
	if (owners->dropped)
		note_add(latency->remarks,
			 "The owners of %" PRIu64 " waits found no room; give a larger -M.",
			 owners->dropped);
	add_sums(latency, rows, recording, owners->sums);
}

static int compare_owners(const void *left, const void *right)
{
	const struct latency_owner *a = left, *b = right;

	return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

/* The owners are counted by BPF, which follows a task further than its perf events do. */
static bool owners_saw_more(const struct latency *latency)
{
	uint64_t total_ns = 0;

	for (unsigned int i = 0; i < latency->owners->len; i++)
		total_ns += g_array_index(latency->owners, struct latency_owner, i).total_ns;
	return !latency->aggregated && !latency->lost &&
	       total_ns > CLOCKS_DIFFER_MAX * latency->all.total_ns;
}

void latency_add_owners(struct latency *latency, const struct latency_input *inputs,
			unsigned int count, bool filtered)
{
	g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned int i = 0; i < count; i++)
		add_recording(latency, rows, inputs[i].recording);
	g_array_sort(latency->owners, compare_owners);
	if (filtered && latency->owners->len) {
		note_add(latency->remarks, "The locks' owners are known only for all waits "
					   "together, so they are left out.");
		g_array_set_size(latency->owners, 0);
	}
	if (owners_saw_more(latency))
		note_add(latency->remarks,
			 "The owners account for more waiting than the pairs: a task's events end "
			 "before it has exited. -a or --aggregate also pairs the waits in exit.");
}
