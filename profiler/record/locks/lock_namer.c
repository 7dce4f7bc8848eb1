#include "profiler/record/locks/lock_namer.h"

#include "profiler/record/locks/analysis.h"
#include "profiler/record/locks/watch.h"

#define TOLD_SLOTS (32 << 10)
#define TOLD_SLOTS_HOLDERS (1 << 20)
/* With so many batches behind it, a batch is too old for a look at memory. */
#define BATCHES_BEHIND_MAX 256
#define NEWS_INTERVAL_US 200000
#define POLL_INTERVAL_US 20000
/* After the last sample. A recorder that has fallen further behind leaves the rest out. */
#define FINISH_MAX_US (20 * G_USEC_PER_SEC)

struct lock_namer {
	struct lock_namer_setup setup;
	struct watch_context context;
	GMutex lock; /* over the watches */
	GPtrArray *watches;
	GThread *thread;
	_Atomic gint64 deadline_us;
	atomic_bool watched; /* so the file has its header */

	/* The thread's own. */
	bool opened, missed_objects;
	struct kernel_view *view;	/* NULL if the kernel refuses */
	struct lock_analysis *analysis; /* likewise */
	struct stale_modules *stale;
	struct lock_facts *facts;
	struct stored_code *code;
	GQueue waiting;		   /* batches whose chains are still to be followed */
	unsigned int next;	   /* in the first of them */
	struct lock_watch *summed; /* or NULL */
	gint64 news_us, poll_us;   /* when each is next due */
};

static void add_caveat(struct lock_namer *namer, const char *lacking, GError *error)
{
	g_autofree char *sentence = g_strdup_printf("%s: %s", lacking, error->message);

	lock_facts_add_caveat(namer->facts, sentence);
	g_error_free(error);
}

static void open_kernel(struct lock_namer *namer)
{
	GError *error = NULL;

	namer->opened = true;
	namer->view = kernel_view_open(namer->setup.symbols.kallsyms, &error);
	if (!namer->view)
		add_caveat(namer,
			   namer->setup.holders ? "locks have no names and no holders"
						: "locks have no names",
			   error);
}

static bool begin_analysis(struct lock_namer *namer)
{
	GError *error = NULL;

	if (!namer->opened)
		open_kernel(namer);
	if (namer->analysis || !namer->view)
		return namer->analysis;
	if (!kernel_view_load_types(namer->view, &error))
		add_caveat(namer, "only global locks have names", error);
	namer->analysis = lock_analysis_create(
		&(struct analysis_setup){ namer->view, namer->setup.symbols, namer->stale,
					  namer->setup.holders, namer->facts, namer->code });
	return true;
}

static void release(struct lock_namer *namer, struct sighting_batch *batch)
{
	namer->context.backlog -= batch->frames->len;
	sighting_batch_destroy(batch);
}

static bool is_late(struct lock_namer *namer)
{
	if (g_get_monotonic_time() <= namer->deadline_us)
		return false;
	namer->context.dropped = true;
	return true;
}

static bool has_addresses(const struct sighting_batch *batch)
{
	for (unsigned int i = 0; i < batch->sightings->len; i++) {
		if (g_array_index(batch->sightings, struct sighting, i).address)
			return true;
	}
	return false;
}

static void receive(struct lock_namer *namer, struct sighting_batch *batch)
{
	if (is_late(namer) || !begin_analysis(namer)) {
		release(namer, batch);
		return;
	}
	if (g_async_queue_length(namer->context.batches) < BATCHES_BEHIND_MAX)
		lock_analysis_add_uses(namer->analysis, batch);
	else
		namer->missed_objects |= has_addresses(batch);
	g_queue_push_tail(&namer->waiting, batch);
}

static void follow_one_chain(struct lock_namer *namer)
{
	struct sighting_batch *batch = g_queue_peek_head(&namer->waiting);
	const struct sighting *sighting =
		&g_array_index(batch->sightings, struct sighting, namer->next++);
	struct kernel_chain chain = sighting_chain(batch, sighting);

	if (!sighting->address && !is_late(namer))
		lock_analysis_add_chain(namer->analysis, &chain);
	if (namer->next < batch->sightings->len)
		return;
	release(namer, g_queue_pop_head(&namer->waiting));
	namer->next = 0;
}

/* A failure to write is final, so the draining threads will report it. */
static void send_news(struct lock_namer *namer)
{
	if (!namer->setup.news || !namer->watched || g_get_monotonic_time() < namer->news_us)
		return;

	g_autoptr(GBytes) news = lock_facts_encode_news(namer->facts);

	if (news)
		writer_append_private(namer->setup.news, PRIVATE_LOCK_NEWS, news, NULL);
	namer->news_us = g_get_monotonic_time() + NEWS_INTERVAL_US;
}

static void poll_summed(struct lock_namer *namer)
{
	const GPtrArray *sources = namer->setup.summed;

	lock_watch_begin(namer->summed);
	for (unsigned int i = 0; i < sources->len; i++)
		lock_sightings_read(sources->pdata[i], lock_watch_summed, namer->summed);
	lock_watch_flush(namer->summed);
	namer->poll_us = g_get_monotonic_time() + POLL_INTERVAL_US;
}

static void *next_batch(struct lock_namer *namer)
{
	GAsyncQueue *queue = namer->context.batches;

	if (namer->summed && g_get_monotonic_time() >= namer->poll_us)
		poll_summed(namer);
	if (namer->waiting.length)
		return g_async_queue_try_pop(queue);
	if (namer->summed)
		return g_async_queue_timeout_pop(queue, POLL_INTERVAL_US);
	if (namer->setup.news && namer->opened)
		return g_async_queue_timeout_pop(queue, NEWS_INTERVAL_US);
	return g_async_queue_pop(queue);
}

/*
 * New batches go first, for the objects that their locks are in may soon be freed. Chains then get
 * as long as that took, so that neither starves.
 */
static void take_turns(struct lock_namer *namer, struct sighting_batch *batch)
{
	gint64 start_us = g_get_monotonic_time();

	if (batch)
		receive(namer, batch);

	gint64 until_us = 2 * g_get_monotonic_time() - start_us;

	while (namer->waiting.length) {
		follow_one_chain(namer);
		if (g_get_monotonic_time() >= until_us)
			break;
	}
}

static void *work(void *data)
{
	struct lock_namer *namer = data;

	for (void *batch; (batch = next_batch(namer)) != namer; send_news(namer))
		take_turns(namer, batch);
	if (namer->summed)
		poll_summed(namer);
	for (void *batch; (batch = g_async_queue_try_pop(namer->context.batches));)
		receive(namer, batch);
	while (namer->waiting.length)
		follow_one_chain(namer);
	return NULL;
}

struct lock_namer *lock_namer_create(const struct lock_namer_setup *setup)
{
	struct lock_namer *namer = g_new0(struct lock_namer, 1);

	namer->setup = *setup;
	namer->context.symbols = setup->symbols;
	namer->context.holders = setup->holders;
	namer->context.late = setup->late;
	namer->context.told_slots = setup->holders ? TOLD_SLOTS_HOLDERS : TOLD_SLOTS;
	namer->context.told = g_malloc0_n(namer->context.told_slots, sizeof(uint64_t));
	namer->context.batches = g_async_queue_new();
	g_mutex_init(&namer->lock);
	namer->watches = g_ptr_array_new_with_free_func((GDestroyNotify)lock_watch_destroy);
	if (setup->summed && setup->summed->len)
		namer->summed = lock_watch_create(&namer->context);
	namer->deadline_us = G_MAXINT64;
	namer->stale = stale_modules_create(setup->symbols.kallsyms);
	namer->facts = lock_facts_create();
	namer->code = stored_code_create();
	if (setup->holders)
		open_kernel(namer);
	if (namer->view) {
		namer->context.rules = address_rules_create(&namer->view->code, &setup->symbols);
		begin_analysis(namer);
	}
	namer->thread = g_thread_new("lprof-locks", work, namer);
	return namer;
}

bool lock_namer_finds_holders(const struct lock_namer *namer)
{
	return namer->context.rules;
}

static void stop(struct lock_namer *namer, gint64 grace_us)
{
	if (!namer->thread)
		return;
	namer->deadline_us = g_get_monotonic_time() + grace_us;
	g_async_queue_push(namer->context.batches, namer);
	g_thread_join(g_steal_pointer(&namer->thread));
}

void lock_namer_destroy(struct lock_namer *namer)
{
	stop(namer, 0);
	g_clear_pointer(&namer->summed, lock_watch_destroy);
	g_ptr_array_unref(namer->watches);
	g_mutex_clear(&namer->lock);
	g_async_queue_unref(namer->context.batches);
	g_free((void *)namer->context.told);
	g_clear_pointer(&namer->context.rules, address_rules_destroy);
	g_clear_pointer(&namer->analysis, lock_analysis_destroy);
	kernel_view_close(namer->view);
	stored_code_destroy(namer->code);
	lock_facts_destroy(namer->facts);
	stale_modules_destroy(namer->stale);
	g_free(namer);
}

struct lock_watch *lock_namer_watch(struct lock_namer *namer, unsigned int index)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&namer->lock);

	namer->watched = true;
	while (namer->watches->len <= index)
		g_ptr_array_add(namer->watches, lock_watch_create(&namer->context));
	lock_watch_begin(namer->watches->pdata[index]);
	return namer->watches->pdata[index];
}

void lock_namer_finish(struct lock_namer *namer, struct header *header, GPtrArray *notes)
{
	const GPtrArray *caveats = lock_facts_caveats(namer->facts);

	stop(namer, FINISH_MAX_US);
	if (namer->analysis)
		lock_analysis_finish(namer->analysis);
	if (namer->context.dropped)
		lock_facts_add_caveat(namer->facts,
				      "samples came too fast to follow every call path, so some "
				      "names and holders are missing; lower -F");
	if (namer->missed_objects)
		lock_facts_add_caveat(namer->facts,
				      "lprof got too little CPU time to look at some locks while "
				      "their objects lived, so only the code names those");
	notes_merge(notes, caveats);
	header->payloads[PRIVATE_LOCK_FACTS] = lock_facts_encode(namer->facts);
	header->payloads[PRIVATE_KERNEL_CODE] = stored_code_encode(namer->code);
}
