/*
 * A synthetic recording with what its recorder knew about locks. Paths and stacks are written as in
 * struct fake_sample, and a name in brackets is a description.
 */
#pragma once

#include "tests/support/fake_recording.h"
#include "unwind/facts/lock_facts.h"

typedef struct fake_locks {
	struct fake_recording *fake;
	struct lock_facts *facts;
} FakeLocks;

/** With @holders, as if by `record --holders`: samples may then have an address. */
struct fake_locks fake_locks_create(bool holders);
void fake_locks_clear(struct fake_locks *locks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FakeLocks, fake_locks_clear)

struct fake_lock {
	const char *name;
	enum lock_type type; /* a spinlock */
	bool partial;
	/* Only at a site, as in struct lock_site. */
	bool irq_unlock;
	unsigned int to_caller;
	/* Only where it is held. */
	const char *taken_at; /* the call site; by default the holder's frame */
	unsigned int frame;
	bool may_hold, shared;
};

/** The call at the start of @path takes this lock, which the end of @path has passed down. */
#define fake_site(locks, path, ...) fake_add_site(locks, path, (struct fake_lock){ __VA_ARGS__ })
void fake_add_site(struct fake_locks *locks, const char *text, struct fake_lock lock);

/** Samples of @stack hold these, each a struct fake_lock. */
#define fake_holds(locks, stack, ...) \
	fake_add_holds(locks, stack, (struct fake_lock[]){ __VA_ARGS__, { NULL } })
void fake_add_holds(struct fake_locks *locks, const char *stack, const struct fake_lock *held);

void fake_span(struct fake_locks *locks, uint64_t address, const char *name, uint64_t first_ns,
	       uint64_t last_ns);

void fake_locks_save(struct fake_locks *locks, const char *path);
