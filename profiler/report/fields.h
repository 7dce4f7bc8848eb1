/* The columns of a report's table, as --fields chooses them. */
#pragma once

#include "profiler/model/count/attribute.h"

enum measure {
	MEASURE_OVERHEAD, /* under --lock-parent, the lock columns too */
	MEASURE_CHILDREN,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
	MEASURES,
};

struct report_field {
	const struct attribute *key; /* NULL for a measure */
	enum measure measure;
};

/* All zero is the usual columns. Sort keys that are not listed come last. */
struct report_fields {
	bool replace; /* the usual measures, and not add to them */
	unsigned int count;
	struct report_field at[MEASURES + SORT_MAX];
};

/** Parses a comma-separated list. After a leading "+" the fields add to the usual ones. */
bool report_fields_parse(const char *list, struct report_fields *ret, GError **error);

/** Adds @field, unless it is there. */
void report_fields_add(struct report_fields *fields, struct report_field field);

bool report_fields_have(const struct report_fields *fields, struct report_field field);

/** Makes the keys among @fields sort keys too, since a row can show only what it is made of. */
void report_fields_extend_order(const struct report_fields *fields, struct sort_order *order);
