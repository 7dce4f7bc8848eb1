#include "profiler/perfdata/batch.h"

#include <sys/mman.h>

#include "profiler/perfdata/event.h"

struct pool {
	GAsyncQueue *returned;
	GPtrArray *batches, *buffers; /* stacks, so that the warmest is taken first */
};

static void batch_destroy(void *data)
{
	struct batch *batch = data;

	g_free(batch->records);
	g_array_unref(batch->runs);
	g_ptr_array_unref(batch->events);
	g_ptr_array_unref(batch->tool_records);
	g_free(batch);
}

struct pool *pool_create(void)
{
	struct pool *pool = g_new(struct pool, 1);

	pool->returned = g_async_queue_new();
	pool->batches = g_ptr_array_new_with_free_func(batch_destroy);
	pool->buffers = g_ptr_array_new_with_free_func(g_free);
	return pool;
}

static void recycle(struct pool *pool)
{
	for (struct batch *batch; (batch = g_async_queue_try_pop(pool->returned));) {
		for (size_t i = 0; i < G_N_ELEMENTS(batch->buffers); i++)
			pool_drop_buffer(pool, batch->buffers[i]);
		g_bytes_unref(batch->tracing_data);
		g_ptr_array_set_size(batch->events, 0);
		g_ptr_array_set_size(batch->tool_records, 0);
		*batch = (struct batch){
			.records = batch->records,
			.capacity = batch->capacity,
			.runs = g_array_set_size(batch->runs, 0),
			.events = batch->events,
			.tool_records = batch->tool_records,
		};
		g_ptr_array_add(pool->batches, batch);
	}
}

void pool_destroy(struct pool *pool)
{
	recycle(pool);
	g_async_queue_unref(pool->returned);
	g_ptr_array_unref(pool->batches);
	g_ptr_array_unref(pool->buffers);
	g_free(pool);
}

static void *pop(GPtrArray *stack)
{
	return stack->len ? g_ptr_array_steal_index_fast(stack, stack->len - 1) : NULL;
}

struct batch *pool_take_batch(struct pool *pool)
{
	if (!pool->batches->len)
		recycle(pool);

	struct batch *batch = pop(pool->batches);

	if (!batch) {
		batch = g_new0(struct batch, 1);
		batch->runs = g_array_new(false, false, sizeof(struct run_start));
		batch->events = g_ptr_array_new_with_free_func(event_release);
		batch->tool_records = g_ptr_array_new();
	}
	return batch;
}

struct buffer *pool_take_buffer(struct pool *pool)
{
	recycle(pool);

	struct buffer *buffer = pop(pool->buffers) ?: g_malloc(sizeof(*buffer) + BUFFER_SIZE);

	*buffer = (struct buffer){ .users = 1, .bytes = (uint8_t *)(buffer + 1) };
	return buffer;
}

struct buffer *pool_map_buffer(struct pool *pool, int fd, uint64_t offset, size_t size)
{
	recycle(pool);

	struct buffer window = { 1, mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, offset), size };

	return window.bytes == MAP_FAILED ? NULL : g_memdup2(&window, sizeof(window));
}

void pool_drop_buffer(struct pool *pool, struct buffer *buffer)
{
	if (!buffer || --buffer->users)
		return;
	if (buffer->mapped) {
		munmap(buffer->bytes, buffer->mapped);
		g_free(buffer);
	} else {
		g_ptr_array_add(pool->buffers, buffer);
	}
}

void pool_return(struct pool *pool, struct batch *batch)
{
	g_async_queue_push(pool->returned, batch);
}
