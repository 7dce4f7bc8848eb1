#include "profiler/perfdata/lock_owners.h"

#include "symbols/packed.h"

/* docs/reference/file-format.md describes the layout. */
#define FLAG_WITH_STACKS 1
#define SUMS_MAX (256 << 10)

struct lock_owners *lock_owners_create(void)
{
	struct lock_owners *owners = g_new0(struct lock_owners, 1);

	owners->sums = g_array_new(false, false, sizeof(struct lock_owner_sum));
	return owners;
}

void lock_owners_destroy(struct lock_owners *owners)
{
	g_array_unref(owners->sums);
	g_free(owners);
}

static void put_stack(GString *out, const uint64_t *stack, uint32_t depth)
{
	pack_number(out, depth);
	for (uint32_t i = 0; i < depth; i++)
		pack_number(out, stack[i]);
}

static uint32_t get_stack(struct cursor *cur, uint64_t stack[LOCK_WAIT_FRAMES_MAX])
{
	uint64_t depth = cursor_number(cur);

	if (depth > LOCK_WAIT_FRAMES_MAX) {
		cursor_fail(cur);
		return 0;
	}
	for (uint32_t i = 0; i < depth; i++)
		stack[i] = cursor_number(cur);
	return depth;
}

static void put_sum(GString *out, const struct lock_owner_sum *sum)
{
	pack_number(out, sum->waits.count);
	pack_number(out, sum->waits.total_ns);
	pack_number(out, sum->waits.max_ns);
	pack_number(out, sum->waits.address);
	pack_number(out, sum->waits.flags);
	put_stack(out, sum->waits.stack, sum->waits.depth);
	pack_number(out, sum->state);
	pack_number(out, (uint32_t)sum->pid);
	pack_number(out, (uint32_t)sum->tid);
	pack_string(out, sum->comm);
	put_stack(out, sum->stack, sum->depth);
}

static void get_sum(struct cursor *cur, struct lock_owner_sum *sum)
{
	sum->waits.count = cursor_number(cur);
	sum->waits.total_ns = cursor_number(cur);
	sum->waits.max_ns = cursor_number(cur);
	sum->waits.address = cursor_number(cur);
	sum->waits.flags = cursor_number(cur);
	sum->waits.depth = get_stack(cur, sum->waits.stack);

	uint64_t state = cursor_number(cur);

	sum->state = state < OWNER_STATES ? state : OWNER_UNKNOWN;
	sum->pid = cursor_number(cur);
	sum->tid = cursor_number(cur);
	g_strlcpy(sum->comm, cursor_string(cur), sizeof(sum->comm));
	sum->depth = get_stack(cur, sum->stack);
}

GBytes *lock_owners_encode(const struct lock_owners *owners)
{
	g_autoptr(GString) out = g_string_new(NULL), fields = g_string_new(NULL);
	const struct lock_owner_sum *sums = (const void *)owners->sums->data;
	unsigned int count = MIN(owners->sums->len, SUMS_MAX);
	uint64_t dropped = owners->dropped;

	for (unsigned int i = count; i < owners->sums->len; i++)
		dropped += sums[i].waits.count;
	pack_number(out, owners->with_stacks ? FLAG_WITH_STACKS : 0);
	pack_number(out, dropped);
	for (unsigned int i = 0; i < count; i++) {
		put_sum(g_string_truncate(fields, 0), &sums[i]);
		pack_sized(out, fields);
	}
	return pack(out);
}

struct lock_owners *lock_owners_decode(GBytes *bytes, GError **error)
{
	g_autoptr(LockOwners) owners = lock_owners_create();
	struct cursor cur;
	g_autoptr(GBytes) body =
		unpack(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &cur, error);

	if (!body)
		return NULL;
	owners->with_stacks = cursor_number(&cur) & FLAG_WITH_STACKS;
	owners->dropped = cursor_number(&cur);
	while (cursor_left(&cur)) {
		struct cursor fields = cursor_sized(&cur);
		struct lock_owner_sum sum = { 0 };

		get_sum(&fields, &sum);
		if (fields.failed || owners->sums->len == SUMS_MAX)
			cursor_fail(&cur);
		g_array_append_val(owners->sums, sum);
	}
	if (cur.failed) {
		fail(error, "they are damaged");
		return NULL;
	}
	return g_steal_pointer(&owners);
}
