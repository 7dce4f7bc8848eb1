/* Makes folders of synthetic runs, and looks into the JSON of their comparison. */
#pragma once

#include "tests/support/shell.h"

#define SPIN "native_queued_spin_lock_slowpath _raw_spin_lock "

struct fake_load {
	const char *stack;
	unsigned int samples;
	const char *lock;  /* the name of the lock that the last function of @stack takes */
	const char *holds; /* or of one that the first holds */
};

/* Each run has 1% more of every load than the one before, and a steady 1000 other samples. */
struct fake_runs {
	const char *folder;
	struct fake_load loads[5];
	unsigned int count; /* 5 */
	const char *boot;   /* "a"; "each" gives every run its own, and "" none */
	const char *event;  /* cpu-clock */
	const char *version;
	unsigned int cpus, idle, lost;
	unsigned int literal_depth;
	double work;
	const char *labels, *command;
	bool append; /* to the folder */
	bool holders, throttled, precise;
};

#define make_runs(...) fake_runs_save((struct fake_runs){ __VA_ARGS__ })
/** Unless @runs.append, it replaces the folder. */
void fake_runs_save(struct fake_runs runs);

/** The member of @comparison's rows that has @symbol, which must exist. */
struct json_object *row_of(struct json_object *comparison, const char *symbol);

#define assert_verdict(diff, symbol, verdict)                                          \
	cr_assert_str_eq(json_string(row_of(diff, symbol), "/verdict"), verdict, "%s", \
			 json_object_to_json_string(row_of(diff, symbol)))
