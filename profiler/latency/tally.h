/* Sums up finished waits: by row, by stage and in all, with the longest and a sample of the rest.
 */
#pragma once

#include "profiler/latency/field.h"
#include "profiler/latency/latency.h"
#include "profiler/latency/rule.h"
#include "profiler/latency/waited_locks.h"

/* One word, as field_word() gives it, for each field that the rule groups by. Starts zeroed. */
struct row_key {
	uint64_t words[RULE_FIELDS_MAX];
	uint8_t kinds[RULE_FIELDS_MAX]; /* enum value_kind */
	uint8_t texts;			/* a bit for each that is text */
};

static inline void row_key_set(struct row_key *key, unsigned int column, enum value_kind kind,
			       uint64_t word)
{
	key->words[column] = word;
	key->kinds[column] = kind;
	key->texts |= (kind == VALUE_TEXT) << column;
}

struct wait {
	struct row_key row;
	unsigned int filled; /* a bit for each word of @row that a field has given */
	const char *dso;     /* of the caller, if that is in @row */
	/* The times of the start, of each via and of the end, and a bit for each that was seen. */
	uint64_t marks[RULE_VIAS_MAX + 2];
	unsigned int seen;

	struct latency_instance instance; /* without key and stack */
	struct recording *recording;	  /* of the start, whose chain follows */
	unsigned int depth;
	location_t *locations;
	uint64_t lock_address; /* 0 unless it is for a lock */
	uint32_t lock_flags;
	uint64_t own_time_ns; /* of the start, without the input's offset */
};

typedef struct tally Tally;

/**
 * Keeps the @worst longest waits. Unless @stacks_of is NULL, all waits are from that recording, and
 * their stacks make latency.flame. It and @rule must outlive the result.
 */
struct tally *tally_create(const struct rule *rule, unsigned int worst,
			   struct recording *stacks_of);
void tally_destroy(struct tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_destroy)

void tally_add(struct tally *tally, const struct wait *wait);
/** Adds waits that the kernel has summed. */
void tally_add_sum(struct tally *tally, const struct row_key *key, const char *dso,
		   const struct contention *waits, const struct latency_stats *sum);

/** The result, but for the counts of what did not match. The recordings must be finished. */
struct latency *tally_finish(struct tally *tally);
