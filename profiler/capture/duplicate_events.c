#include "profiler/capture/duplicate_events.h"

/* Copies fire at one rate, so a speaker that misses this many turns belonged to a dead task. */
#define TURNS_MISSED 3

bool duplicate_filter_admit(struct duplicate_filter *duplicates, uint32_t tid, unsigned int event,
			    uint64_t id)
{
	struct copy_slot *slot = &duplicates->slots[(tid + event * 1021) % COPY_SLOTS];
	uint64_t key = (uint64_t)(event + 1) << 32 | tid;

	if (slot->key == key && slot->speaker != id) {
		slot->rival = slot->rival ?: id;
		if (slot->rival != id || ++slot->heard < TURNS_MISSED)
			return false;
	}
	*slot = (struct copy_slot){ key, id };
	return true;
}
