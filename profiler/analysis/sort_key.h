/* The keys of --sort: what makes a report's row. */
#pragma once

#include "profiler/model/profile.h"

union sort_value {
	const char *text; /* interned */
	int64_t number;
};

struct sort_key {
	const char *name; /* in --sort, JSON and CSV */
	const char *alias;
	const char *title;
	bool numeric;
	unsigned int needs; /* enum profile_key */
	/* @frame is the one that the row is for: the charged one, or a caller under --children. */
	union sort_value (*value)(struct recording *recording, const struct profile_entry *entry,
				  const struct frame *frame);
};

#define SORT_MAX 12
#define SORT_DEFAULT "dso,symbol"

struct sort_order {
	unsigned int count;
	const struct sort_key *keys[SORT_MAX];
};

/** Parses a comma-separated list of keys. */
bool sort_order_parse(const char *list, struct sort_order *ret, GError **error);

/** The position of the key called @name, or -1. */
int sort_order_find(const struct sort_order *order, const char *name);
