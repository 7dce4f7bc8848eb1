#include "profiler/record/user_symbols.h"

#include <stdatomic.h>
#include <sys/resource.h>

#include "profiler/capture/stop_signals.h"
#include "profiler/model/location.h"
#include "profiler/model/moved_text.h"
#include "profiler/model/tasks.h"
#include "profiler/perfdata/chain_part.h"
#include "profiler/record/mapped_file.h"
#include "symbols/hash.h"

#define BACKLOG_MAX (1 << 20) /* items */
/* Where rounds last for hours, the items that wait for their end. Past it, names may be missed. */
#define WAITING_MAX (1 << 18)
#define OPEN_FILES_MAX 1024
#define FINISH_MAX_S 30
#define SIGNAL_CHECK_US 250000
#define FIRST_SIGNAL_CHECKS 16 /* well within the watchdog's patience */
#define FILE_OFFSET ((UINT64_C(1) << REGION_SHIFT) - 1)

/* Of a stack copy. Frames beyond are reached only with the binaries, which have the names too. */
#define STACK_WORDS_SEARCHED 256
#define LOWEST_CODE 0x10000
#ifdef __aarch64__
#define UNSIGNED_POINTER(word) ((word) & ((UINT64_C(1) << 48) - 1))
#else
#define UNSIGNED_POINTER(word) (word)
#endif

/* A record about tasks or mappings, or else an address that a sample needs a name for. */
struct item {
	uint64_t time;
	void *record;
	uint64_t value; /* the address, or for an MMAP the number of its file */
	int32_t pid, tid;
};

struct user_symbols {
	GThread *thread;
	/* Arrays of items. An empty one ends a round, and the queue itself ends the thread. */
	GAsyncQueue *queue;
	atomic_uint backlog;
	atomic_bool dropped;

	/* A file can keep the thread for as long as its owner likes, so it may be left behind. */
	GMutex lock;
	GCond progress;
	bool done;
	struct stored_files *stored;
	uint64_t files_gone;
	atomic_bool given_up;

	/* The thread's own. */
	struct event event; /* without what it points to */
	bool long_rounds;
	struct mapped_files *files;
	struct tasks *tasks;
	GArray *waiting;
	uint64_t newest, certain;
};

static GArray *items_create(void)
{
	return g_array_new(false, false, sizeof(struct item));
}

static void add_item(struct sightings *sightings, struct item item)
{
	if (!sightings->items)
		sightings->items = items_create();
	g_array_append_val(sightings->items, item);
}

static void forget_addresses(struct sightings *sightings)
{
	sightings->salt += 0xd1b54a32d192ed03;
}

static void add_address(struct sightings *sightings, const struct sample *sample, uint64_t address)
{
	uint64_t key = hash_mix(0, address ^ (uint64_t)sample->pid << 42);
	uint64_t *slot = &sightings->seen[(key >> 32) % G_N_ELEMENTS(sightings->seen)];

	if (*slot != (key ^ sightings->salt)) {
		*slot = key ^ sightings->salt;
		add_item(sightings,
			 (struct item){ sample->time, NULL, address, sample->pid, sample->tid });
	}
}

/* Return addresses are among these, and a word that only looks like one costs a spare name. */
static void add_words(struct sightings *sightings, const struct sample *sample,
		      const unaligned_u64 *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t address = UNSIGNED_POINTER(words[i]);

		if (address >= LOWEST_CODE && !(address >> 48))
			add_address(sightings, sample, address);
	}
}

void sightings_add_sample(struct sightings *sightings, const struct sample *sample)
{
	struct chain_part part = sample_user_part(sample);

	if (sample_mode(sample) == PERF_RECORD_MISC_USER)
		add_address(sightings, sample, sample->ip);
	for (unsigned int i = 0; i < part.count; i++)
		add_address(sightings, sample, part.ips[i]);
	if (sample->user_regs.abi)
		add_words(sightings, sample, sample->user_regs.values,
			  __builtin_popcountll(sample->user_regs.mask));
	add_words(sightings, sample, sample->stack,
		  MIN(sample->stack_size / 8, STACK_WORDS_SEARCHED));
}

void sightings_add_record(struct sightings *sightings, const struct event *event,
			  const struct perf_event_header *record)
{
	uint64_t time;

	if (record->type != PERF_RECORD_MMAP2 && record->type != PERF_RECORD_COMM &&
	    record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT)
		return;
	memcpy(&time, (const char *)record + record->size - event->layout.trailer_time,
	       sizeof(time));
	add_item(sightings, (struct item){ time, g_memdup2(record, record->size) });
	if (record->type == PERF_RECORD_MMAP2)
		forget_addresses(sightings);
}

static bool parse_item(const struct user_symbols *symbols, const struct item *item,
		       struct sideband *ret)
{
	return item->record &&
	       sideband_parse(&(struct record){ item->time, item->record, &symbols->event }, ret);
}

static bool is_moved_text(struct user_symbols *symbols, const struct sideband *record)
{
	struct thread *thread = tasks_get(symbols->tasks, record->mmap.pid, record->mmap.tid);
	const struct mapping *old = moved_text_origin(thread->process->maps, record);

	return old && !mapped_files_is_memory(symbols->files, old->location >> REGION_SHIFT);
}

static void apply_record(struct user_symbols *symbols, const struct sideband *record,
			 uint64_t number)
{
	if (record->type == PERF_RECORD_COMM) {
		tasks_comm(symbols->tasks, record);
	} else if (record->type == PERF_RECORD_FORK) {
		tasks_fork(symbols->tasks, record);
	} else if (record->type == PERF_RECORD_EXIT) {
		tasks_exit(symbols->tasks, record);
	} else if (number && !is_moved_text(symbols, record)) {
		struct mapping mapping = { record->mmap.start,
					   record->mmap.start + record->mmap.length,
					   number << REGION_SHIFT |
						   (record->mmap.offset & FILE_OFFSET) };

		tasks_map(symbols->tasks, record->mmap.pid, record->mmap.tid, &mapping);
	}
}

static void apply_hit(struct user_symbols *symbols, const struct item *hit)
{
	struct thread *thread = tasks_get(symbols->tasks, hit->pid, hit->tid);
	const struct mapping *mapping = maps_find(thread->process->maps, hit->value);

	if (mapping)
		mapped_files_hit(symbols->files, mapping->location >> REGION_SHIFT,
				 (mapping->location & FILE_OFFSET) + hit->value - mapping->start,
				 hit->value);
}

static int compare_times(const void *a, const void *b)
{
	const struct item *x = a, *y = b;

	return (x->time > y->time) - (x->time < y->time);
}

static void apply_until(struct user_symbols *symbols, uint64_t time)
{
	struct item *items = (struct item *)symbols->waiting->data;
	unsigned int done = 0;

	g_array_sort(symbols->waiting, compare_times);
	for (; done < symbols->waiting->len && items[done].time <= time; done++) {
		struct sideband record;

		if (parse_item(symbols, &items[done], &record))
			apply_record(symbols, &record, items[done].value);
		else if (!items[done].record)
			apply_hit(symbols, &items[done]);
		g_free(items[done].record);
	}
	g_array_remove_range(symbols->waiting, 0, done);
}

/* Files are opened at once, for their process may be gone by the time that their turn comes. */
static void receive(struct user_symbols *symbols, GArray *items)
{
	for (unsigned int i = 0; i < items->len; i++) {
		struct item *item = &g_array_index(items, struct item, i);
		struct sideband record;

		symbols->newest = MAX(symbols->newest, item->time);
		if (parse_item(symbols, item, &record) && record.type == PERF_RECORD_MMAP &&
		    record.mmap.pid != NO_TASK)
			item->value = mapped_files_add(symbols->files, &record);
	}
	g_array_append_vals(symbols->waiting, items->data, items->len);
	symbols->backlog -= items->len;
}

static void store_files(struct user_symbols *symbols)
{
	for (unsigned int i = 1; i <= mapped_files_count(symbols->files) && !symbols->given_up;
	     i++) {
		mapped_files_read(symbols->files, i);
		g_mutex_lock(&symbols->lock);
		symbols->files_gone += !mapped_files_store(symbols->files, i, symbols->stored);
		g_mutex_unlock(&symbols->lock);
	}
}

static void release(void *data)
{
	struct user_symbols *symbols = data;

	g_array_unref(symbols->waiting);
	tasks_destroy(symbols->tasks);
	mapped_files_destroy(symbols->files);
	stored_files_destroy(symbols->stored);
	g_async_queue_unref(symbols->queue);
	g_cond_clear(&symbols->progress);
	g_mutex_clear(&symbols->lock);
}

static void shed_oldest(struct user_symbols *symbols)
{
	if (!symbols->long_rounds || symbols->waiting->len < WAITING_MAX)
		return;
	g_array_sort(symbols->waiting, compare_times);
	apply_until(symbols, g_array_index(symbols->waiting, struct item, WAITING_MAX / 2).time);
}

static void *follow(void *data)
{
	struct user_symbols *symbols = data;

	for (void *next; (next = g_async_queue_pop(symbols->queue)) != symbols->queue;) {
		g_autoptr(GArray) items = next;

		if (items->len) {
			receive(symbols, items);
			shed_oldest(symbols);
		} else {
			apply_until(symbols, symbols->certain);
			symbols->certain = symbols->newest;
		}
	}
	apply_until(symbols, UINT64_MAX);
	store_files(symbols);

	g_mutex_lock(&symbols->lock);
	symbols->done = true;
	g_cond_signal(&symbols->progress);
	g_mutex_unlock(&symbols->lock);
	g_atomic_rc_box_release_full(symbols, release);
	return NULL;
}

struct user_symbols *user_symbols_create(const struct event *event, bool long_rounds)
{
	struct user_symbols *symbols = g_atomic_rc_box_new0(struct user_symbols);
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	symbols->queue = g_async_queue_new();
	symbols->event = (struct event){ .attr = event->attr, .layout = event->layout };
	symbols->stored = stored_files_create();
	g_mutex_init(&symbols->lock);
	g_cond_init(&symbols->progress);
	symbols->long_rounds = long_rounds;
	symbols->files = mapped_files_create(MIN(limit.rlim_cur / 4, OPEN_FILES_MAX));
	symbols->tasks = tasks_create();
	symbols->waiting = items_create();
	symbols->thread = g_thread_new("lprof-symbols", follow, g_atomic_rc_box_acquire(symbols));
	return symbols;
}

/* Returns why it stopped waiting, or NULL if the thread is done. */
/* @patience is how many checks a pending signal may wait. */
static const char *stop(struct user_symbols *symbols, unsigned int patience)
{
	gint64 deadline_us = g_get_monotonic_time() + FINISH_MAX_S * G_USEC_PER_SEC;
	const char *cause = NULL;

	g_async_queue_push(symbols->queue, symbols->queue);
	g_mutex_lock(&symbols->lock);
	while (!symbols->done && !cause) {
		/* One that the recorder is about to take is gone by the end of the wait. */
		bool signalled = stop_signal_is_pending();

		g_cond_wait_until(&symbols->progress, &symbols->lock,
				  g_get_monotonic_time() + SIGNAL_CHECK_US);
		if (!symbols->done && signalled && stop_signal_is_pending() && !patience--)
			cause = "a signal came while symbols were being read";
		else if (!symbols->done && g_get_monotonic_time() > deadline_us)
			cause = "reading symbols took over " G_STRINGIFY(FINISH_MAX_S) " s";
	}
	g_mutex_unlock(&symbols->lock);
	symbols->given_up = true;
	if (cause)
		g_thread_unref(g_steal_pointer(&symbols->thread));
	else
		g_thread_join(g_steal_pointer(&symbols->thread));
	return cause;
}

void user_symbols_destroy(struct user_symbols *symbols)
{
	symbols->given_up = true;
	if (symbols->thread)
		stop(symbols, 0);
	g_atomic_rc_box_release_full(symbols, release);
}

void user_symbols_take(struct user_symbols *symbols, struct sightings *sightings)
{
	g_autoptr(GArray) items = g_steal_pointer(&sightings->items);

	forget_addresses(sightings);
	if (!items)
		return;
	if (symbols->backlog < BACKLOG_MAX) {
		symbols->backlog += items->len;
		g_async_queue_push(symbols->queue, g_steal_pointer(&items));
		return;
	}
	/* This can only leave a function out: readers place samples by the recording itself. */
	symbols->dropped = true;
	for (unsigned int i = 0; i < items->len; i++)
		g_free(g_array_index(items, struct item, i).record);
}

void user_symbols_end_round(struct user_symbols *symbols)
{
	g_async_queue_push(symbols->queue, items_create());
}

const char *user_symbols_finish(struct user_symbols *symbols, struct header *header, bool last)
{
	const char *cause = stop(symbols, last ? 0 : FIRST_SIGNAL_CHECKS);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbols->lock);

	header->payloads[PRIVATE_USER_SYMBOLS] = stored_files_encode(symbols->stored);
	header->closing->files_gone = symbols->files_gone;
	if (symbols->done)
		header->closing->symbol_notes = mapped_files_notes(symbols->files);
	return cause ?: symbols->dropped ? "samples came too fast" : NULL;
}
