#include "profiler/model/count/fingerprint.h"

#include "profiler/perfdata/chain_part.h"
#include "symbols/hash.h"

#define RECORDS_AHEAD 12
/* A sample that has a cgroup or a lock's address is not plain, so those need no hashing. */
#define KNOWN_KEYS (KEY_COMM | KEY_PID | KEY_TID | KEY_CPU | KEY_CGROUP | LOCK_KEYS)
#define VIEWS 64
#define VIEW_MAPPINGS 128
/* A process may change its mappings all the time, so they are copied only once they have lasted. */
#define SAMPLES_BEFORE_COPY 16

/* A process's mappings in an array, which can be searched without a branch. */
struct view {
	struct maps *maps; /* borrowed for one run of samples */
	uint64_t version, samples;
	unsigned int count;		/* 0 if they have not been copied, or do not fit */
	size_t first_step;		/* of a binary search */
	uint64_t starts[VIEW_MAPPINGS]; /* the last is repeated, up to a power of two */
	struct mapping mappings[VIEW_MAPPINGS];
};

struct fingerprinter {
	struct tracer *tracer;
	const struct profile_options *options;
	struct view views[VIEWS];
};

/* What the samples of one task and event have in common. */
struct task_run {
	const struct event *event;
	uint64_t task; /* the pid and the tid */
	uint64_t seed;
	const struct view *view;
};

struct fingerprinter *fingerprinter_create(struct tracer *tracer,
					   const struct profile_options *options)
{
	if (options->slice_ns || options->keys & ~KNOWN_KEYS)
		return NULL;

	struct fingerprinter *printer = g_new0(struct fingerprinter, 1);

	printer->tracer = tracer;
	printer->options = options;
	return printer;
}

void fingerprinter_destroy(struct fingerprinter *printer)
{
	g_free(printer);
}

static inline location_t view_locate(const struct view *view, uint64_t address)
{
	size_t at = 0;

	if (G_UNLIKELY(!view->count))
		return maps_locate(view->maps, address);
	for (size_t step = view->first_step; step; step /= 2)
		at = view->starts[at + step] <= address ? at + step : at;

	const struct mapping *mapping = &view->mappings[at];
	uint64_t offset = address - mapping->start;

	return (mapping->location + offset) & -(uint64_t)(offset < mapping->end - mapping->start);
}

static struct view *view_of(struct fingerprinter *printer, struct maps *maps)
{
	uint64_t version = maps_version(maps);
	struct view *view = &printer->views[version % VIEWS];

	view->maps = maps;
	if (view->version != version) {
		view->version = version;
		view->samples = view->count = 0;
	}
	return view;
}

static void view_copy(struct view *view)
{
	view->count = maps_copy(view->maps, view->mappings, VIEW_MAPPINGS);
	view->first_step = view->count > 1 ? 1U << (g_bit_storage(view->count - 1) - 1) : 0;
	for (size_t i = 0; i < 2 * view->first_step; i++) {
		view->mappings[i] = view->mappings[MIN(i, view->count - 1)];
		view->starts[i] = view->mappings[i].start;
	}
}

static void view_count_uses(struct view *view, unsigned int samples)
{
	if (view->samples < SAMPLES_BEFORE_COPY && view->samples + samples >= SAMPLES_BEFORE_COPY)
		view_copy(view);
	view->samples += samples;
}

static inline const unaligned_u64 *word_at(const struct record *record, size_t offset)
{
	return (const void *)((const uint8_t *)record->data + offset);
}

static inline bool is_whole(const struct record *record, const struct layout *layout)
{
	int room = ((const struct unaligned_header *)record->data)->size - layout->fixed_size;

	if (!layout->has_chain)
		return room >= 0;
	return room >= (int)sizeof(uint64_t) &&
	       *word_at(record, layout->fixed_size) < room / sizeof(uint64_t);
}

/* A lock's name depends on when its address was seen, so such a sample is read in full. */
static inline bool has_lock_address(const struct fingerprinter *printer,
				    const struct record *record, const struct layout *layout)
{
	return layout->addr && printer->options->keys & LOCK_KEYS && *word_at(record, layout->addr);
}

/* User addresses count by location, so that all processes of a program share their fingerprints. */
static inline uint64_t hash_user_frames(uint64_t hash, const struct record *record,
					const struct layout *layout, uint64_t ip,
					const struct view *view)
{
	const unaligned_u64 *chain = word_at(record, layout->fixed_size);
	const unaligned_u64 *word = chain + 1, *end = word + chain[0];

	/* Without markers, the other frames may be user addresses too. */
	if (word < end && !chain_is_marker(*word))
		hash = hash_mix(hash_mix(hash, view->version), ip);
	word += record->kernel_chain & KERNEL_CHAIN_WORDS;
	if (end - word < 2)
		return hash;

	hash = hash_mix(hash, word[1] == ip);
	while (++word < end)
		hash = hash_mix(hash, view_locate(view, *word) - chain_is_marker(*word));
	return hash;
}

/* It is inlined for each @need, which then costs no branch. */
static inline __attribute__((always_inline)) unsigned int
take_run(const struct fingerprinter *printer, const struct task_run run, enum chain_need need,
	 const struct record *records, unsigned int count, struct fingerprint *ret)
{
	const struct layout layout = run.event->layout;
	bool by_cpu = layout.cpu && printer->options->keys & KEY_CPU;
	bool ignores_user_code = printer->tracer->machine->ignores_user_code;
	uint64_t fixed_period = event_fixed_period(run.event);
	unsigned int i = 0;

	do {
		const struct record *record = &records[i];
		const struct unaligned_header *header = record->data;
		unsigned int mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
		uint64_t ip = *word_at(record, layout.ip), leaf = ip, hash = run.seed + mode;

		if (i + RECORDS_AHEAD < count) {
			__builtin_prefetch(record[RECORDS_AHEAD].data);
			__builtin_prefetch(word_at(&record[RECORDS_AHEAD], 64));
			if (need == CHAIN_FULL)
				__builtin_prefetch(word_at(&record[RECORDS_AHEAD], 128));
		}
		if (mode == PERF_RECORD_MISC_USER)
			leaf = ignores_user_code ? LOCATION_UNKNOWN : view_locate(run.view, ip);
		if (G_UNLIKELY(by_cpu))
			hash = hash_mix(hash, *word_at(record, layout.cpu));
		hash = hash_mix(hash, leaf);
		if (need != CHAIN_LEAF)
			hash = hash_mix(hash, record->kernel_chain);
		if (need == CHAIN_FULL)
			hash = hash_user_frames(hash, record, &layout, ip, run.view);
		ret[i].hash = hash ?: 1;
		ret[i].period = layout.period ? *word_at(record, layout.period) : fixed_period;
	} while (++i < count && records[i].event == run.event && is_whole(&records[i], &layout) &&
		 *word_at(&records[i], layout.tid) == run.task &&
		 !has_lock_address(printer, &records[i], &layout));
	return i;
}

static bool is_plain(const struct fingerprinter *printer, const struct record *record)
{
	const struct layout *layout = &record->event->layout;

	return layout->ip && layout->tid && !layout->has_more && is_whole(record, layout) &&
	       !has_lock_address(printer, record, layout);
}

static uint64_t seed_of(const struct fingerprinter *printer, const struct event *event, int32_t pid,
			struct thread *thread)
{
	unsigned int keys = printer->options->keys;
	uint64_t seed = hash_mix(event->index + 1, printer->tracer->machine->module_epoch);

	seed = hash_mix(seed, keys & KEY_TID ? thread->tid : !thread->tid);
	if (keys & KEY_PID)
		seed = hash_mix(seed, pid);
	return keys & KEY_COMM ? hash_mix(seed, (uintptr_t)thread_comm(thread)) : seed;
}

/* Meeting a task may change the machine, under the samples before it. So only the @first may. */
static unsigned int take_task(struct fingerprinter *printer, const struct record *records,
			      unsigned int count, bool first, struct fingerprint *ret)
{
	struct tasks *tasks = printer->tracer->machine->tasks;
	struct task_run run = { records->event, *word_at(records, records->event->layout.tid) };
	struct {
		int32_t pid, tid;
	} ids;

	memcpy(&ids, &run.task, sizeof(ids));

	struct thread *thread =
		first ? tasks_get(tasks, ids.pid, ids.tid) : tasks_find(tasks, ids.tid);

	if (!thread || (!first && thread->process->pid != ids.pid))
		return 0;

	struct view *view = view_of(printer, thread->process->maps);
	enum chain_need need = run.event->layout.has_chain ? printer->options->chains : CHAIN_LEAF;

	run.view = view;
	run.seed = seed_of(printer, run.event, ids.pid, thread);
	if (!view->count)
		count = MIN(count, SAMPLES_BEFORE_COPY);
	if (need == CHAIN_LEAF)
		count = take_run(printer, run, CHAIN_LEAF, records, count, ret);
	else if (tracer_needs_user_frames(printer->tracer, need))
		count = take_run(printer, run, CHAIN_FULL, records, count, ret);
	else
		count = take_run(printer, run, CHAIN_LOCK_PARENT, records, count, ret);
	view_count_uses(view, count);
	return count;
}

unsigned int fingerprints_take(struct fingerprinter *printer, const struct record *records,
			       unsigned int count, struct fingerprint *ret)
{
	unsigned int taken = 0, more = 1;

	for (; more && taken < count && is_plain(printer, &records[taken]); taken += more)
		more = take_task(printer, records + taken, count - taken, !taken, ret + taken);
	return taken;
}
