#include "profiler/perfdata/feed.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The bytes that the thread may have ready, while as many again are being worked on. */
#define LEAD (48 * BUFFER_SIZE)

struct part {
	struct scanner *scanner;
	uint64_t latest; /* time in its last batch */
	bool ended;
};

struct feed {
	struct scan_context context;
	struct part *parts;
	size_t count;

	GThread *thread;
	bool can_block; /* so that a batch must not wait for the next */
	GQueue taken;	/* all that was ready, so that the lock is seldom needed */

	GMutex lock; /* over the rest */
	GCond changed;
	GQueue ready;
	size_t lead; /* the weight of @ready */
	bool waiting, ended, stopping;
};

static struct batch *scan(struct feed *feed)
{
	for (;;) {
		struct part *behind = NULL;

		for (struct part *part = feed->parts; part < feed->parts + feed->count; part++) {
			if (!part->ended && (!behind || part->latest < behind->latest))
				behind = part;
		}
		if (!behind)
			return NULL;

		struct batch *batch = scanner_next(behind->scanner);

		if (batch) {
			behind->latest = batch->latest;
			return batch;
		}
		behind->ended = true;
	}
}

/* A recorder that keeps up with ease writes rounds of a few records, and each is a batch. */
static size_t weight(const struct batch *batch)
{
	bool decompressed = batch->buffers[1];

	return decompressed ? BUFFER_SIZE : CLAMP(batch->bytes_read, LEAD / 256, BUFFER_SIZE);
}

/* Only one side waits at a time: the queue cannot be both full and empty. */
static void wait_for_other(struct feed *feed)
{
	feed->waiting = true;
	g_cond_wait(&feed->changed, &feed->lock);
}

/* g_cond_signal() makes a system call even if nobody waits. */
static void wake_other(struct feed *feed)
{
	if (feed->waiting)
		g_cond_signal(&feed->changed);
	feed->waiting = false;
}

/* False when there is no more to do. */
static bool hand_over(struct feed *feed, struct batch *batch)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);

	if (batch) {
		g_queue_push_tail(&feed->ready, batch);
		feed->lead += weight(batch);
	} else {
		feed->ended = true;
	}
	if (feed->ended || feed->can_block || feed->lead >= LEAD / 8)
		wake_other(feed);
	while (feed->lead >= LEAD && !feed->stopping)
		wait_for_other(feed);
	return batch && !feed->stopping;
}

static void *read_ahead_main(void *data)
{
	sigset_t all;

	/* Signals are for the threads that wait for them. */
	sigfillset(&all);
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	while (hand_over(data, scan(data)))
		continue;
	return NULL;
}

struct feed *feed_create(const struct scan_input *inputs, size_t count, const GPtrArray *events,
			 struct pool *pool, bool read_ahead)
{
	struct feed *feed = g_new0(struct feed, 1);

	feed->context.pool = pool;
	feed->context.cancel_fd = eventfd(0, EFD_CLOEXEC);
	/* A round in one file says nothing about the others. */
	feed->context.heed_rounds = count == 1;
	event_table_init(&feed->context.indexer.table);
	for (unsigned int i = 0; i < events->len; i++)
		event_table_add(&feed->context.indexer.table, events->pdata[i]);

	feed->parts = g_new0(struct part, count);
	feed->count = count;
	for (size_t i = 0; i < count; i++) {
		feed->parts[i].scanner = scanner_create(&inputs[i], &feed->context);
		feed->can_block |= inputs[i].can_block;
	}

	g_mutex_init(&feed->lock);
	g_cond_init(&feed->changed);
	if (read_ahead && feed->context.cancel_fd >= 0)
		feed->thread = g_thread_try_new("read-ahead", read_ahead_main, feed, NULL);
	return feed;
}

static void stop_thread(struct feed *feed)
{
	g_mutex_lock(&feed->lock);
	feed->stopping = true;
	wake_other(feed);
	g_mutex_unlock(&feed->lock);
	eventfd_write(feed->context.cancel_fd, 1);
	g_thread_join(feed->thread);
}

void feed_destroy(struct feed *feed)
{
	if (feed->thread)
		stop_thread(feed);
	while (feed->taken.length)
		pool_return(feed->context.pool, g_queue_pop_head(&feed->taken));
	while (feed->ready.length)
		pool_return(feed->context.pool, g_queue_pop_head(&feed->ready));
	for (size_t i = 0; i < feed->count; i++)
		scanner_destroy(feed->parts[i].scanner);
	event_table_clear(&feed->context.indexer.table);
	close(feed->context.cancel_fd);
	g_cond_clear(&feed->changed);
	g_mutex_clear(&feed->lock);
	g_free(feed->parts);
	g_free(feed);
}

static void take_ready(struct feed *feed)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);

	while (!feed->ready.length && !feed->ended)
		wait_for_other(feed);
	feed->taken = feed->ready;
	g_queue_init(&feed->ready);
	feed->lead = 0;
	wake_other(feed);
}

struct batch *feed_next(struct feed *feed)
{
	if (!feed->thread)
		return scan(feed);
	if (!feed->taken.length)
		take_ready(feed);
	return g_queue_pop_head(&feed->taken);
}

const char *feed_damage(const struct feed *feed)
{
	const char *damage = NULL;

	for (size_t i = 0; i < feed->count && !damage; i++)
		damage = scanner_damage(feed->parts[i].scanner);
	return damage;
}
