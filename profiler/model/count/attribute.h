/* The keys of --sort: what makes a report's row. */
#pragma once

#include "profiler/model/count/profile.h"

union sort_value {
	const char *text; /* interned */
	int64_t number;
};

struct sort_subject {
	struct recording *recording;
	const struct profile_entry *entry;
	const struct frame *frame; /* the charged one, or a caller under --children */
};

/** What --sort srcline names, or NULL. */
const struct source_line *sort_subject_line(const struct sort_subject *subject);

struct sort_key {
	const char *name; /* in --sort, JSON and CSV */
	const char *alias;
	const char *title;
	union sort_value (*value)(const struct sort_subject *subject);
	bool numeric;	    /* -1 stands for unknown */
	unsigned int needs; /* enum profile_key */
	/* A sample field that not every recording has, and the option that records it. */
	uint64_t field;
	const char *remedy;
};

#define SORT_MAX 12
#define SORT_DEFAULT "dso,symbol"

struct sort_order {
	unsigned int count;
	const struct sort_key *keys[SORT_MAX];
};

/** Parses a comma-separated list of keys. After a leading "+" they add to the default. */
bool sort_order_parse(const char *list, struct sort_order *ret, GError **error);

/** The position of the key called @name, or -1. */
int sort_order_find(const struct sort_order *order, const char *name);
