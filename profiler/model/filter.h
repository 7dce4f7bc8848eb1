/* Which samples a command looks at. A NULL set lets everything through. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct filter {
	GHashTable *pids, *tids, *cpus;	    /* sets of GINT_TO_POINTER() */
	GHashTable *comms, *dsos, *symbols; /* sets of interned strings */
	bool by_time;
	uint64_t from_ns, to_ns; /* both included */
};
