#include "profiler/latency/match.h"

#include <inttypes.h>

#include "profiler/latency/binding.h"
#include "profiler/latency/callers.h"
#include "profiler/latency/tally.h"

/*
 * The kernel reports a loss only when the ring has room again. Until then a task can end one wait
 * and start the next unseen on that CPU, and end the second on another, which looks like one long
 * wait. So the latest waits that are long enough for a move between CPUs are held back.
 */
#define HELD_WAITS 4096
#define MIGRATION_NS 10000

#define CPUS_MAX 8192

struct open_wait {
	struct word_entry entry; /* its key is the rule's, then the reader's domain */
	struct wait wait;
	unsigned int capacity; /* of wait.locations */
	bool ignored;	       /* filtered out, and followed only to explain its end */
};

struct reader {
	struct recording *recording;
	const struct recording_stats *stats;
	int64_t offset_ns;
	struct binding *binding;
	unsigned int domain;	 /* only events of one domain pair */
	struct callers *callers; /* NULL if no caller is needed */
	uint64_t lost;
	uint64_t *last_times; /* of each CPU's latest sample */
};

struct matcher {
	const struct rule *rule;
	const struct latency_options *options;
	struct reader *readers;
	unsigned int count;
	int caller_column; /* in the rule's "by", or -1 */

	struct word_table open; /* of struct open_wait */
	struct word_entry *free;
	struct open_wait *held[HELD_WAITS];
	uint64_t held_count;

	struct tally *tally;
	uint64_t unmatched_starts, unmatched_ends, spanned_loss;
	uint64_t filtered; /* pairs */
	struct chain chain;
};

/* A sample, and where it is from. */
struct hit {
	const struct sample *sample;
	const struct event_binding *event;
	struct reader *reader;
	unsigned int input;
	uint64_t time;
};

static void recycle(struct matcher *matcher, struct open_wait *open)
{
	open->entry.next = matcher->free;
	matcher->free = &open->entry;
}

/* For a wait that is not in the table any more. */
static void give_up(struct matcher *matcher, struct open_wait *open)
{
	matcher->unmatched_starts += !open->ignored;
	recycle(matcher, open);
}

/* Gives up the open waits that @reader may take part in, or with NULL all. */
static void give_up_open(struct matcher *matcher, const struct reader *reader)
{
	struct word_entry *entry = word_table_dissolve(&matcher->open), *next;

	word_table_init(&matcher->open);
	for (; entry; entry = next) {
		next = entry->next;
		if (reader && entry->key.words[RULE_FIELDS_MAX] != reader->domain)
			word_table_add(&matcher->open, word_table_find(&matcher->open, &entry->key),
				       entry);
		else
			give_up(matcher, (struct open_wait *)entry);
	}
}

void matcher_destroy(struct matcher *matcher)
{
	give_up_open(matcher, NULL);
	for (unsigned int i = 0; i < HELD_WAITS; i++) {
		if (matcher->held[i])
			recycle(matcher, matcher->held[i]);
	}
	while (matcher->free) {
		g_autofree struct open_wait *open = (struct open_wait *)matcher->free;

		matcher->free = open->entry.next;
		g_free(open->wait.locations);
	}
	for (unsigned int i = 0; i < matcher->count; i++) {
		binding_destroy(matcher->readers[i].binding);
		callers_destroy(matcher->readers[i].callers);
		g_free(matcher->readers[i].last_times);
	}
	g_free(matcher->readers);
	word_table_dissolve(&matcher->open);
	tally_destroy(matcher->tally);
	g_free(matcher);
}

static bool reader_init(struct matcher *matcher, unsigned int index,
			const struct latency_input *input, GError **error)
{
	struct reader *reader = &matcher->readers[index];
	const struct filter *filter = &recording_options(input->recording)->filter;

	reader->recording = input->recording;
	reader->stats = recording_stats(input->recording);
	reader->offset_ns = input->offset_ns;
	reader->last_times = g_new0(uint64_t, CPUS_MAX);
	if (matcher->caller_column >= 0 || filter->dsos || filter->symbols)
		reader->callers = callers_create(input->recording);
	if (matcher->options->family)
		task_family_bind(matcher->options->family, recording_header(input->recording));
	reader->binding = binding_create(matcher->rule, input->recording, index, error);
	if (reader->binding && reader->binding->stands_alone)
		reader->domain = index + 1;
	return reader->binding;
}

struct matcher *matcher_create(const struct rule *rule, const struct latency_input *inputs,
			       unsigned int count, const struct latency_options *options,
			       GError **error)
{
	g_autoptr(Matcher) matcher = g_new0(struct matcher, 1);
	g_autofree struct binding **bindings = g_new(struct binding *, count);

	matcher->rule = rule;
	matcher->options = options;
	matcher->readers = g_new0(struct reader, count);
	matcher->count = count;
	word_table_init(&matcher->open);
	matcher->tally =
		tally_create(rule, options->worst, options->flame ? inputs->recording : NULL);
	matcher->caller_column = rule_column(rule, BY_CALLER);
	for (unsigned int i = 0; i < count; i++) {
		if (!reader_init(matcher, i, &inputs[i], error))
			return NULL;
		bindings[i] = matcher->readers[i].binding;
	}
	if (!bindings_check(rule, bindings, count, error))
		return NULL;
	for (unsigned int i = 0; i < count; i++) {
		if (!binding_is_used(bindings[i])) {
			fail(error, "%s has none of the events of rule '%s'; leave it out",
			     recording_name(inputs[i].recording), rule->name);
			return NULL;
		}
	}
	return g_steal_pointer(&matcher);
}

static bool in_set(GHashTable *set, const void *member)
{
	return !set || g_hash_table_contains(set, member);
}

/* Fills in whose wait it is, and returns whether that task's waits count. */
static bool find_owner(const struct matcher *matcher, const struct action *action,
		       const struct hit *hit, struct latency_instance *ret)
{
	const struct filter *owners = &matcher->options->owners;
	const struct task_family *family = matcher->options->family;
	struct field *global_id = action->task_id ?: hit->event->common_pid;

	ret->cpu = hit->sample->cpu;
	if (action->task_id) {
		ret->tid = field_word(action->task_id, hit->sample);
		ret->pid = recording_pid_of(hit->reader->recording, ret->tid);
		ret->comm = UNKNOWN_NAME;
		if (action->task_name)
			ret->comm = (char *)(uintptr_t)field_word(action->task_name, hit->sample);
	} else {
		ret->tid = hit->sample->tid;
		ret->pid = hit->sample->pid;
		ret->comm = recording_comm(hit->reader->recording, hit->sample);
	}
	return in_set(owners->pids, GINT_TO_POINTER(ret->pid)) &&
	       in_set(owners->tids, GINT_TO_POINTER(ret->tid)) &&
	       in_set(owners->cpus, GINT_TO_POINTER(ret->cpu)) &&
	       in_set(owners->comms, ret->comm) &&
	       (!family ||
		task_family_has(family,
				global_id ? (pid_t)field_word(global_id, hit->sample) : ret->tid));
}

/* Fills in the columns of the row that are still open, and that this event has. */
static void fill_row(struct wait *wait, const struct action *action, const struct hit *hit)
{
	for (unsigned int left = action->columns & ~wait->filled; left; left &= left - 1) {
		unsigned int i = __builtin_ctz(left);

		row_key_set(&wait->row, i, action->by[i]->kind,
			    field_word(action->by[i], hit->sample));
	}
	wait->filled |= action->columns;
}

/* False if the chain is filtered out. */
static bool keep_chain(struct matcher *matcher, struct open_wait *open, const struct hit *hit)
{
	struct wait *wait = &open->wait;

	/* The tracepoint's own address tells nothing, and is not worth reading symbols for. */
	wait->depth = 0;
	if (!hit->reader->callers && !hit->sample->nr_ips && hit->sample->event->format)
		return true;
	tracer_chain(recording_tracer(hit->reader->recording), hit->sample, CHAIN_FULL,
		     &matcher->chain);
	wait->depth = matcher->chain.depth;
	if (wait->depth > open->capacity) {
		open->capacity = MAX(wait->depth, 16);
		wait->locations = g_renew(location_t, wait->locations, open->capacity);
	}
	memcpy(wait->locations, matcher->chain.locations, wait->depth * sizeof(location_t));
	if (!hit->reader->callers)
		return true;

	const struct frame *caller =
		callers_find(hit->reader->callers, wait->locations, wait->depth);

	if (caller && matcher->caller_column >= 0) {
		row_key_set(&wait->row, matcher->caller_column, VALUE_TEXT,
			    (uintptr_t)caller->symbol);
		wait->dso = caller->dso_name;
	}
	return caller;
}

static struct open_wait *add_wait(struct matcher *matcher, struct word_entry **link,
				  const struct word_key *key)
{
	struct word_entry *entry = matcher->free ?: g_malloc0(sizeof(struct open_wait));

	matcher->free = entry->next;
	entry->key = *key;
	word_table_add(&matcher->open, link, entry);
	return (struct open_wait *)entry;
}

static void start(struct matcher *matcher, const struct action *action, const struct hit *hit,
		  struct open_wait *open)
{
	struct wait *wait = &open->wait;

	wait->row = (struct row_key){ 0 };
	wait->filled = 0;
	wait->seen = 1u << action->step->stage;
	wait->marks[action->step->stage] = wait->instance.time_ns = hit->time;
	wait->instance.input = hit->input;
	wait->recording = hit->reader->recording;
	open->ignored = !find_owner(matcher, action, hit, &wait->instance) ||
			(action->filter && !condition_holds(action->filter, hit->sample)) ||
			!keep_chain(matcher, open, hit);
	if (open->ignored)
		return;
	fill_row(wait, action, hit);
	wait->lock_address =
		action->lock_address ? field_word(action->lock_address, hit->sample) : 0;
	wait->lock_flags = action->lock_flags ? field_word(action->lock_flags, hit->sample) : 0;
	wait->own_time_ns = hit->sample->time;
}

/* False if the wait has passed this mark, or the sample came late and is from before. */
static bool advance(struct wait *wait, unsigned int mark, uint64_t time)
{
	if (wait->seen >> mark || time < wait->marks[g_bit_storage(wait->seen) - 1])
		return false;
	wait->marks[mark] = time;
	wait->seen |= 1u << mark;
	return true;
}

static void commit(struct matcher *matcher, struct open_wait *open)
{
	if (!open)
		return;
	tally_add(matcher->tally, &open->wait);
	recycle(matcher, open);
}

static void end(struct matcher *matcher, const struct action *action, const struct hit *hit,
		struct open_wait *open)
{
	if (open->ignored) {
		matcher->filtered++;
		recycle(matcher, open);
		return;
	}

	struct latency_instance *instance = &open->wait.instance;

	fill_row(&open->wait, action, hit);
	instance->duration_ns = hit->time - instance->time_ns;
	instance->end_input = hit->input;
	if (instance->duration_ns < MIGRATION_NS && instance->cpu == hit->sample->cpu) {
		commit(matcher, open);
		return;
	}

	struct open_wait **slot = &matcher->held[matcher->held_count++ % HELD_WAITS];

	commit(matcher, *slot);
	*slot = open;
}

/* Returns false if the step has no wait to apply to, so that the next may take the sample. */
static bool act(struct matcher *matcher, const struct action *action, const struct hit *hit)
{
	struct word_key key = action->constants;

	for (unsigned int i = 0; i < action->key_length; i++) {
		if (action->key[i])
			key.words[i] = field_identity(action->key[i], hit->sample);
	}
	key.words[RULE_FIELDS_MAX] = hit->reader->domain;

	struct word_entry **link = word_table_find(&matcher->open, &key);
	struct open_wait *open = (struct open_wait *)*link;

	if (action->step->role == STEP_START) {
		if (open)
			matcher->unmatched_starts += !open->ignored;
		start(matcher, action, hit, open ?: add_wait(matcher, link, &key));
		return true;
	}
	if (!open)
		return false;

	switch (action->step->role) {
	case STEP_END:
		if (!advance(&open->wait, matcher->rule->vias + 1, hit->time))
			return false;
		word_table_remove(&matcher->open, link);
		end(matcher, action, hit, open);
		return true;
	case STEP_VIA:
		return advance(&open->wait, action->step->stage, hit->time);
	case STEP_CANCEL:
		word_table_remove(&matcher->open, link);
		give_up(matcher, open);
		return true;
	default:
		return true;
	}
}

/* Takes back the held waits that ended after @time, when a ring of the @input'th went blind. */
static void retract(struct matcher *matcher, unsigned int input, uint64_t time)
{
	for (uint64_t i = 1; i <= MIN(matcher->held_count, HELD_WAITS); i++) {
		struct open_wait **slot = &matcher->held[(matcher->held_count - i) % HELD_WAITS];

		if (!*slot)
			continue;

		const struct latency_instance *instance = &(*slot)->wait.instance;

		if (instance->time_ns + instance->duration_ns <= time)
			break;
		if (instance->input == input || instance->end_input == input) {
			matcher->unmatched_ends++;
			give_up(matcher, g_steal_pointer(slot));
		}
	}
}

static void handle_loss(struct matcher *matcher, unsigned int input)
{
	struct reader *reader = &matcher->readers[input];
	uint32_t cpu = reader->stats->lost_cpu;
	uint64_t before = matcher->unmatched_starts;

	reader->lost = reader->stats->lost;
	give_up_open(matcher, reader);
	if (cpu < CPUS_MAX && reader->last_times[cpu])
		retract(matcher, input, reader->last_times[cpu]);
	matcher->spanned_loss += matcher->unmatched_starts - before;
}

void matcher_add(struct matcher *matcher, unsigned int input, const struct sample *sample)
{
	/* A sample is one step of a wait. It can also end another, and cancel a third. */
	static const unsigned int excludes[STEP_ROLES] = {
		[STEP_END] = 1 << STEP_END,
		[STEP_VIA] = 1 << STEP_VIA | 1 << STEP_AGAIN | 1 << STEP_START,
		[STEP_AGAIN] = 1 << STEP_AGAIN | 1 << STEP_START,
		[STEP_START] = 1 << STEP_START,
		[STEP_CANCEL] = 1 << STEP_CANCEL,
	};
	struct reader *reader = &matcher->readers[input];
	GArray *events = reader->binding->events;
	struct hit hit = { sample, NULL, reader, input, sample->time + reader->offset_ns };
	const struct action *idle_end = NULL; /* one that found nothing to end */
	struct latency_instance owner;
	unsigned int excluded = 0;

	if (reader->stats->lost != reader->lost)
		handle_loss(matcher, input);
	if (sample->cpu < CPUS_MAX)
		reader->last_times[sample->cpu] = hit.time;
	if (matcher->options->family)
		task_family_follow(matcher->options->family, sample);
	if (sample->event->index >= events->len)
		return;
	hit.event = &g_array_index(events, struct event_binding, sample->event->index);
	for (unsigned int i = 0; i < hit.event->actions->len; i++) {
		const struct action *action = hit.event->actions->pdata[i];

		if (excluded & 1u << action->step->role ||
		    (action->condition && !condition_holds(action->condition, sample)))
			continue;
		if (act(matcher, action, &hit))
			excluded |= excludes[action->step->role];
		else if (action->step->role == STEP_END)
			idle_end = action;
	}
	if (idle_end && !(excluded & 1u << STEP_END))
		matcher->unmatched_ends += find_owner(matcher, idle_end, &hit, &owner);
}

static void explain_emptiness(const struct matcher *matcher, GPtrArray *remarks)
{
	if (matcher->filtered)
		note_add(remarks, "The %s out every wait, %" PRIu64 " in all.",
			 matcher->options->family ? "target and the filters leave"
						  : "filters leave",
			 matcher->filtered);
	if (recording_options(matcher->readers->recording)->filter.by_time)
		note_add(remarks, "Only waits that both start and end within --time count.");
}

struct latency *matcher_finish(struct matcher *matcher)
{
	for (unsigned int i = 0; i < matcher->count; i++) {
		if (matcher->readers[i].stats->lost != matcher->readers[i].lost)
			handle_loss(matcher, i);
	}
	give_up_open(matcher, NULL);
	for (unsigned int i = 0; i < HELD_WAITS; i++)
		commit(matcher,
		       g_steal_pointer(&matcher->held[(matcher->held_count + i) % HELD_WAITS]));

	struct latency *latency = tally_finish(matcher->tally);

	latency->unmatched_starts = matcher->unmatched_starts;
	latency->unmatched_ends = matcher->unmatched_ends;
	latency->spanned_loss = matcher->spanned_loss;
	if (!latency->all.count)
		explain_emptiness(matcher, latency->remarks);
	for (unsigned int i = 0; i < matcher->count; i++) {
		latency->lost += matcher->readers[i].stats->lost;
		latency->complete &= matcher->readers[i].stats->complete;
	}
	return latency;
}
