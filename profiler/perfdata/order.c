#include "profiler/perfdata/order.h"

/* Past these, the oldest records are delivered although older ones might still come. */
#define MAX_HELD_WITHOUT_ROUNDS (96 << 20)
#define MAX_HELD (512 << 20)

struct run {
	uint64_t time;	 /* of @next */
	uint64_t number; /* in file order, which breaks ties */
	const struct record *next, *end;
	struct batch *batch;
};

/* The earliest run is on top. */
struct heap {
	struct run *runs;
	size_t count, capacity;
};

struct order {
	struct pool *pool;
	bool merge_samples, by_time;
	struct heap samples, others;
	uint64_t nr_runs;

	GQueue held; /* batches */
	size_t held_size, max_held, slack;
	struct batch *spent; /* what the last records delivered point into */

	uint64_t round_latest, previous_round_latest;
	bool releasing;
	uint64_t limit; /* while releasing: the latest time that is certain */

	uint64_t latest_delivered, latest_other, late_records;
};

static inline bool before(const struct run *a, const struct run *b)
{
	return a->time < b->time || (a->time == b->time && a->number < b->number);
}

static void heap_push(struct heap *heap, const struct run *run)
{
	size_t place = heap->count++;

	if (heap->count > heap->capacity) {
		heap->capacity = 2 * heap->count;
		heap->runs = g_renew(struct run, heap->runs, heap->capacity);
	}
	for (; place && before(run, &heap->runs[(place - 1) / 2]); place = (place - 1) / 2)
		heap->runs[place] = heap->runs[(place - 1) / 2];
	heap->runs[place] = *run;
}

static void heap_replace_top(struct heap *heap, struct run run)
{
	size_t place = 0;

	for (size_t child; (child = 2 * place + 1) < heap->count; place = child) {
		if (child + 1 < heap->count && before(&heap->runs[child + 1], &heap->runs[child]))
			child++;
		if (before(&run, &heap->runs[child]))
			break;
		heap->runs[place] = heap->runs[child];
	}
	heap->runs[place] = run;
}

struct order *order_create(struct pool *pool, size_t nr_files, bool merge_samples)
{
	struct order *order = g_new0(struct order, 1);

	order->pool = pool;
	order->merge_samples = merge_samples;
	order->max_held = MAX_HELD_WITHOUT_ROUNDS;
	order->slack = nr_files * 2 * BUFFER_SIZE;
	return order;
}

void order_destroy(struct order *order)
{
	if (order->spent)
		pool_return(order->pool, order->spent);
	while (order->held.length)
		pool_return(order->pool, g_queue_pop_head_link(&order->held)->data);
	g_free(order->samples.runs);
	g_free(order->others.runs);
	g_free(order);
}

static size_t batch_size(const struct batch *batch)
{
	return (!!batch->buffers[0] + !!batch->buffers[1]) * BUFFER_SIZE +
	       batch->count * sizeof(struct record) + batch->runs->len * sizeof(struct run);
}

static void release(struct order *order, uint64_t limit)
{
	order->releasing = true;
	order->limit = limit;
}

static void hold(struct order *order, struct batch *batch)
{
	const struct run_start *starts = (const void *)batch->runs->data;

	batch->runs_left = batch->runs->len;
	for (size_t i = 0; i < batch->runs_left; i++) {
		size_t end = i + 1 < batch->runs_left ? starts[i + 1].index : batch->count;
		struct run run = {
			.time = order->by_time ? batch->records[starts[i].index].time : 0,
			.number = order->nr_runs++,
			.next = batch->records + starts[i].index,
			.end = batch->records + end,
			.batch = batch,
		};

		heap_push(starts[i].samples ? &order->samples : &order->others, &run);
	}
	batch->link.data = batch;
	g_queue_push_tail_link(&order->held, &batch->link);
	order->held_size += batch_size(batch);
}

void order_add(struct order *order, struct batch *batch, bool by_time)
{
	order->by_time = by_time;
	order->round_latest = MAX(order->round_latest, batch->latest);
	if (batch->ends_round) {
		release(order, order->previous_round_latest);
		order->previous_round_latest = order->round_latest;
		order->round_latest = 0;
		order->max_held = MAX_HELD;
	}
	if (batch->count)
		hold(order, batch);
	else
		pool_return(order->pool, batch);
}

void order_finish(struct order *order)
{
	release(order, UINT64_MAX);
}

/* Hands out the first @count records of the top run. */
static size_t deliver(struct order *order, struct heap *heap, size_t count,
		      const struct record **ret)
{
	struct run run = heap->runs[0];
	bool relaxed = heap == &order->samples && !order->merge_samples;
	uint64_t passed = relaxed ? order->latest_other : order->latest_delivered;

	for (size_t i = 0; order->by_time && i < count && run.next[i].time < passed; i++)
		order->late_records += run.next[i].time != 0;
	order->latest_delivered = MAX(order->latest_delivered, run.next[count - 1].time);
	if (heap == &order->others)
		order->latest_other = MAX(order->latest_other, run.time);

	*ret = run.next;
	run.next += count;
	if (run.next < run.end) {
		run.time = order->by_time ? run.next->time : 0;
		heap_replace_top(heap, run);
		return count;
	}
	heap_replace_top(heap, heap->runs[--heap->count]);
	if (!--run.batch->runs_left) {
		g_queue_unlink(&order->held, &run.batch->link);
		order->held_size -= batch_size(run.batch);
		order->spent = run.batch;
	}
	return count;
}

/* The latest time at which @run may go on before @rival, which starts no earlier, has its turn. */
static inline uint64_t yield_time(const struct run *run, const struct run *rival)
{
	return rival->time - (rival->number < run->number);
}

static size_t count_ready_samples(const struct order *order)
{
	const struct run *run = order->samples.runs;
	uint64_t limit = order->limit;
	size_t count = 1;

	if (order->others.count)
		limit = MIN(limit, yield_time(run, order->others.runs));
	for (size_t child = 1; order->merge_samples && child < MIN(order->samples.count, 3);
	     child++)
		limit = MIN(limit, yield_time(run, run + child));

	if (!order->by_time || run->end[-1].time <= limit)
		return run->end - run->next;
	while (run->next[count].time <= limit)
		count++;
	return count;
}

/* The heap with the earliest run, or NULL if that is not ready. */
static struct heap *ready_heap(struct order *order)
{
	struct heap *heap = &order->samples;

	if (!heap->count || (order->others.count && before(order->others.runs, heap->runs)))
		heap = &order->others;
	return order->releasing && heap->count && heap->runs->time <= order->limit ? heap : NULL;
}

/* Releases just enough to free one batch. */
static void make_room(struct order *order)
{
	uint64_t limit = UINT64_MAX;

	for (const GList *link = order->held.head; link; link = link->next)
		limit = MIN(limit, ((const struct batch *)link->data)->latest);
	release(order, limit);
}

size_t order_next(struct order *order, const struct record **ret)
{
	struct heap *heap = ready_heap(order);

	if (order->spent)
		pool_return(order->pool, g_steal_pointer(&order->spent));
	if (!heap && order->held_size > order->max_held + order->slack) {
		make_room(order);
		heap = ready_heap(order);
	}
	if (!heap) {
		order->releasing = false;
		return 0;
	}
	return deliver(order, heap, heap == &order->samples ? count_ready_samples(order) : 1, ret);
}

uint64_t order_late_records(const struct order *order)
{
	return order->late_records;
}
