/* What can be said of a sample: the keys of --sort and --by, and of a comparison's rows. */
#pragma once

#include "profiler/model/count/profile.h"

union attribute_value {
	const char *text; /* interned */
	int64_t number;
};

struct attribute_subject {
	struct recording *recording;
	const struct profile_entry *entry;
	const struct frame *frame; /* the charged one, or a caller under --children */
};

/** What --sort srcline names, or NULL. */
const struct source_line *attribute_subject_line(const struct attribute_subject *subject);

struct attribute {
	const char *name; /* in --sort, JSON and CSV */
	const char *alias;
	const char *title;
	union attribute_value (*value)(const struct attribute_subject *subject);
	bool numeric;		/* -1 stands for unknown */
	bool of_code;		/* it reads the frame or the trace */
	bool by_function;	/* and is the same throughout the leaf's function */
	unsigned int needs;	/* enum profile_key */
	enum chain_need chains; /* the least that it takes */
	/* A sample field that not every recording has, and the option that records it. */
	uint64_t field;
	const char *remedy;
};

/** The one at @index in the table, or NULL past its end. */
const struct attribute *attribute_at(size_t index);
/** By name or alias, in any letter case; or NULL. */
const struct attribute *attribute_find(const char *name);
/** "comm, pid, ...", with @last_joint before the last name. The caller frees it. */
char *attribute_names(const char *last_joint);

#define SORT_MAX 20
#define SORT_DEFAULT "dso,symbol"

struct sort_order {
	unsigned int count;
	const struct attribute *keys[SORT_MAX];
};

/** Parses a comma-separated list of keys. After a leading "+" they add to the default. */
bool sort_order_parse(const char *list, struct sort_order *ret, GError **error);

/** Adds to @needs what a profile must keep for these keys, and may clear its by_function. */
void sort_order_needs(const struct sort_order *order, struct profile_options *needs);

/** The position of the key called @name, or -1. */
int sort_order_find(const struct sort_order *order, const char *name);
