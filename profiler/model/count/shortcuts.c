#include "profiler/model/count/shortcuts.h"

#include "profiler/model/namer.h"
#include "profiler/model/word_map.h"
#include "profiler/perfdata/chain_part.h"
#include "profiler/perfdata/format.h"

#define LEAF_BITS 15
#define CHAIN_BITS 12
#define CALLER_BITS 15
#define CHAIN_WORDS 16
/* Besides a word for each frame: the context marker, a tracepoint's repeated leaf, and the end. */
#define CHAIN_EXTRA_WORDS 3
#define RECORDS_AHEAD 16

/* The owner is all that tells buckets apart but the addresses. It is 0 in a free slot. */
struct leaf_slot {
	uint64_t owner, ip;
	size_t place;
};

struct chain_slot {
	struct leaf_slot leaf;
	uint64_t count, words[CHAIN_WORDS]; /* the first of the sample's call chain */
};

struct shortcuts {
	const struct machine *machine;
	struct namer *namer;
	unsigned int module_epoch;
	bool has_chains, has_callers;
	/* Return addresses outside lock code, each above a byte for namer_reach_used(). */
	uint64_t callers[1 << CALLER_BITS];
	struct leaf_slot leaves[1 << LEAF_BITS];
	struct chain_slot chains[1 << CHAIN_BITS];
};

/* The owners of one task's samples of one event, but for their mode. */
struct owners {
	uint64_t any, user; /* the second is added in user mode */
};

struct shortcuts *shortcuts_create(const struct machine *machine, struct namer *namer)
{
	struct shortcuts *shortcuts = g_new0(struct shortcuts, 1);

	shortcuts->machine = machine;
	shortcuts->namer = namer;
	return shortcuts;
}

void shortcuts_destroy(struct shortcuts *shortcuts)
{
	g_free(shortcuts);
}

/* Samples with further fields are left to sample_parse(), which finds the damaged ones. */
static bool has_shortcuts(const struct event *event)
{
	return event->layout.ip && event->layout.tid && !event->layout.has_more;
}

/* From the top, an owner is: the version of the mappings, the event, idle, 1, and the mode. */
static struct owners make_owners(uint64_t maps_version, const struct event *event, int32_t tid)
{
	return (struct owners){ event->index << 5 | !tid << 4 | 1 << 3,
				maps_version * MAX_EVENTS << 5 };
}

/* It does not branch on the mode, which no CPU can predict. */
static inline uint64_t owner_in_mode(struct owners owners, uint16_t misc)
{
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return owners.any + mode + (owners.user & -(uint64_t)(mode == PERF_RECORD_MISC_USER));
}

static inline struct leaf_slot *leaf_slot(struct shortcuts *shortcuts, uint64_t owner, uint64_t ip)
{
	return &shortcuts->leaves[hash_mix(owner, ip) >> (64 - LEAF_BITS)];
}

static inline struct chain_slot *chain_slot(struct shortcuts *shortcuts, uint64_t ip,
					    const unaligned_u64 *words, unsigned int count)
{
	uint64_t sum = ip;

	for (unsigned int i = 0; i < count; i++)
		sum = 9 * sum + words[i];
	return &shortcuts->chains[hash_mix(0, sum) >> (64 - CHAIN_BITS)];
}

static inline const unaligned_u64 *word_at(const struct record *record, size_t offset)
{
	return (const void *)((const uint8_t *)record->data + offset);
}

static inline bool is_whole(const struct record *record, const struct layout *layout)
{
	size_t size = ((const struct unaligned_header *)record->data)->size;

	if (!layout->has_chain)
		return size >= layout->fixed_size;
	return size >= layout->fixed_size + sizeof(uint64_t) &&
	       *word_at(record, layout->fixed_size) <
		       (size - layout->fixed_size) / sizeof(uint64_t);
}

static inline uint64_t *caller_slot(struct shortcuts *shortcuts, uint64_t address)
{
	return &shortcuts->callers[hash_mix(0, address) >> (64 - CALLER_BITS)];
}

/* Whether a kernel sample's chain is known to have no lock code within reach of its leaf. */
static inline bool has_plain_callers(struct shortcuts *shortcuts, uint64_t ip,
				     const unaligned_u64 *chain)
{
	const unaligned_u64 *word = chain + 2, *end = chain + 1 + chain[0];
	unsigned int used = 0;

	if (chain[0] < 2 || chain[1] != PERF_CONTEXT_KERNEL || chain_is_marker(*word))
		return !chain[0];
	/* A precise event starts elsewhere, at an address that is named as it is. */
	if (*word != ip && (*caller_slot(shortcuts, *word + 1) ^ (*word + 1) << 8) >> 8)
		return false;
	while (++word < end && used < LOCK_REACH && !chain_is_marker(*word)) {
		uint64_t step = *caller_slot(shortcuts, *word) ^ *word << 8;

		if (step >> 8)
			return false;
		used += step;
	}
	return true;
}

static void add_plain_callers(struct shortcuts *shortcuts, const struct chain *chain)
{
	for (unsigned int i = 1; i < chain->examined; i++) {
		uint64_t address = chain->addresses[i] + !(chain->locations[i] & LOCATION_RETURN);

		*caller_slot(shortcuts, address) =
			address << 8 | namer_reach_used(shortcuts->namer, chain->locations[i]);
	}
	shortcuts->has_callers = true;
}

/* Tries the chains of the unknown samples from @start on, and keeps those that stay unknown. */
static void follow_chains(struct shortcuts *shortcuts, const struct record *records,
			  struct owners owners, unsigned int start, struct destinations *found)
{
	unsigned int left = start;

	for (unsigned int i = start; i < found->unknown_count; i++) {
		const struct record *record = &records[found->unknown[i]];
		const struct unaligned_header *header = record->data;
		const unaligned_u64 *chain = word_at(record, record->event->layout.fixed_size);
		uint64_t ip = *word_at(record, record->event->layout.ip);
		uint64_t count = MIN(chain[0], CHAIN_WORDS);
		const struct chain_slot *slot = chain_slot(shortcuts, ip, chain + 1, count);

		if (slot->leaf.ip == ip && slot->count == count &&
		    slot->leaf.owner == owner_in_mode(owners, header->misc) &&
		    !memcmp(slot->words, chain + 1, count * sizeof(*chain)))
			found->places[found->unknown[i]] = slot->leaf.place;
		else
			found->unknown[left++] = found->unknown[i];
	}
	found->unknown_count = left;
}

/* Follows the sample at @i, and the next of the same task and event. Returns where it stopped. */
static unsigned int follow_task(struct shortcuts *shortcuts, const struct record *records,
				unsigned int i, unsigned int count, struct destinations *found)
{
	const struct event *event = records[i].event;
	const struct layout layout = event->layout;
	uint64_t task = *word_at(&records[i], layout.tid), period = event_fixed_period(event);
	unsigned int start = found->unknown_count, unknown = start;
	bool checks_callers = shortcuts->has_callers && layout.has_chain;
	int32_t ids[2];

	memcpy(ids, &task, sizeof(ids));

	struct owners owners = make_owners(machine_maps_version(shortcuts->machine, ids[0], ids[1]),
					   event, ids[1]);

	do {
		const struct unaligned_header *header = records[i].data;
		uint64_t owner = owner_in_mode(owners, header->misc);
		uint64_t ip = *word_at(&records[i], layout.ip);
		const struct leaf_slot *slot = leaf_slot(shortcuts, owner, ip);
		/* No branch, since no CPU can predict which samples are in lock code. */
		bool differs = (slot->owner ^ owner) | (slot->ip ^ ip);

		if (checks_callers &&
		    (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
			differs |= !has_plain_callers(shortcuts, ip,
						      word_at(&records[i], layout.fixed_size));
		if (i + RECORDS_AHEAD < count) {
			__builtin_prefetch(records[i + RECORDS_AHEAD].data);
			__builtin_prefetch(word_at(&records[i + RECORDS_AHEAD], layout.fixed_size));
		}
		found->places[i] = slot->place | -(size_t)differs;
		found->periods[i] = layout.period ? *word_at(&records[i], layout.period) : period;
		found->unknown[unknown] = i;
		unknown += differs;
	} while (++i < count && records[i].event == event && is_whole(&records[i], &layout) &&
		 *word_at(&records[i], layout.tid) == task);

	found->unknown_count = unknown;
	if (shortcuts->has_chains && layout.has_chain)
		follow_chains(shortcuts, records, owners, start, found);
	return i;
}

/* An address in a module may be another function from now on. */
static void forget_all(struct shortcuts *shortcuts)
{
	shortcuts->module_epoch = shortcuts->machine->module_epoch;
	memset(shortcuts->callers, 0, sizeof(shortcuts->callers));
	memset(shortcuts->leaves, 0, sizeof(shortcuts->leaves));
	memset(shortcuts->chains, 0, sizeof(shortcuts->chains));
}

void shortcuts_follow(struct shortcuts *shortcuts, const struct record *records, unsigned int count,
		      struct destinations *ret)
{
	if (shortcuts->module_epoch != shortcuts->machine->module_epoch)
		forget_all(shortcuts);
	ret->unknown_count = 0;
	for (unsigned int i = 0; i < count;) {
		const struct event *event = records[i].event;

		if (has_shortcuts(event) && is_whole(&records[i], &event->layout)) {
			i = follow_task(shortcuts, records, i, count, ret);
		} else {
			ret->places[i] = NO_SHORTCUT;
			ret->unknown[ret->unknown_count++] = i++;
		}
	}
}

/* Whether the first CHAIN_WORDS of its call chain are all that went into @chain. */
static bool first_words_decide(const struct sample *sample, const struct chain *chain)
{
	return chain->source == CHAIN_FROM_KERNEL_PART && sample->nr_ips &&
	       sample->ips[0] == PERF_CONTEXT_KERNEL &&
	       (sample->nr_ips < CHAIN_WORDS || chain->examined + CHAIN_EXTRA_WORDS <= CHAIN_WORDS);
}

size_t *shortcuts_add(struct shortcuts *shortcuts, const struct sample *sample,
		      const struct chain *chain)
{
	if (!has_shortcuts(sample->event))
		return NULL;

	bool in_user = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	uint64_t version =
		in_user ? machine_maps_version(shortcuts->machine, sample->pid, sample->tid) : 0;
	uint64_t owner =
		owner_in_mode(make_owners(version, sample->event, sample->tid), sample->misc);
	struct leaf_slot *slot = leaf_slot(shortcuts, owner, sample->ip);

	if (version == MAPS_UNKNOWN)
		return NULL;
	if (chain->source == CHAIN_FROM_PLAIN_CALLERS) {
		add_plain_callers(shortcuts, chain);
	} else if (chain->source != CHAIN_FROM_LEAF) {
		if (!first_words_decide(sample, chain))
			return NULL;

		unsigned int count = MIN(sample->nr_ips, CHAIN_WORDS);
		struct chain_slot *longer = chain_slot(shortcuts, sample->ip, sample->ips, count);

		longer->count = count;
		memcpy(longer->words, sample->ips, count * sizeof(*longer->words));
		shortcuts->has_chains = true;
		slot = &longer->leaf;
	}
	slot->owner = owner;
	slot->ip = sample->ip;
	return &slot->place;
}
