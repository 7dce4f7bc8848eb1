#include "profiler/annotate/choose_symbol.h"

#include "symbols/name.h"

#define SUGGESTIONS 5

struct candidate {
	const char *symbol; /* interned */
	uint64_t samples;
};

bool symbol_is_wanted(const char *symbol, const char *wanted)
{
	size_t length = strlen(wanted);

	if (strncmp(symbol, wanted, length) != 0)
		return false;
	if (symbol[length] == '@')
		return strcmp(symbol + length, "@plt") != 0;
	return !symbol[length] || name_stem_length(symbol) == length;
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;

	if (first->samples != second->samples)
		return first->samples < second->samples ? 1 : -1;
	return strcmp(first->symbol, second->symbol);
}

/* The named functions that samples are charged to, most sampled first. */
static GArray *list_candidates(const struct profile *profile, const struct lock_options *locks)
{
	GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL); /* name -> index + 1 */
	struct profile_entry entry;

	for (size_t position = 0; profile_next_as(profile, locks, &position, &entry);) {
		struct candidate next = { entry.trace.charged->symbol };
		size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, next.symbol));

		if (!entry.trace.charged->end)
			continue;
		if (!number) {
			number = g_array_append_val(candidates, next)->len;
			g_hash_table_insert(numbers, (void *)next.symbol, GSIZE_TO_POINTER(number));
		}
		/* Waiting for work is not what anyone wants to see first. */
		if (!entry.idle)
			g_array_index(candidates, struct candidate, number - 1).samples +=
				entry.samples;
	}
	g_array_sort(candidates, compare_candidates);
	return candidates;
}

static bool is_lock_code(const struct profile *profile, const struct lock_options *locks,
			 const char *wanted)
{
	struct profile_entry entry;

	for (size_t position = 0; profile_next_as(profile, locks, &position, &entry);) {
		if (entry.trace.lock.length && symbol_is_wanted(entry.trace.leaf->symbol, wanted))
			return true;
	}
	return false;
}

/* The first few names that contain @part, or NULL. */
static char *suggest(const GArray *candidates, const char *part)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (unsigned int i = 0, count = 0; i < candidates->len && count < SUGGESTIONS; i++) {
		const char *symbol = g_array_index(candidates, struct candidate, i).symbol;

		if (strcasestr(symbol, part))
			g_string_append_printf(list, "%s%s", count++ ? ", " : "", symbol);
	}
	return list->len ? g_strdup(list->str) : NULL;
}

static void explain_absence(const struct profile *profile, const struct lock_options *locks,
			    const GArray *candidates, const char *wanted, GError **error)
{
	g_autofree char *similar = suggest(candidates, wanted);
	g_autofree char *hottest = suggest(candidates, "");

	if (is_lock_code(profile, locks, wanted))
		fail(error,
		     "--lock-parent charges the samples of %s to its callers; annotate one of "
		     "them, or leave the option out",
		     wanted);
	else if (similar)
		fail(error, "no samples in a function called %s; did you mean %s?", wanted,
		     similar);
	else
		fail(error,
		     "no samples in a function called %s (if it was inlined, name its "
		     "caller); the most sampled are %s",
		     wanted, hottest);
}

/* Debuggers and nm -C print a C++ function's parameters, and reports do not. */
static char *without_parameters(const char *name)
{
	const char *c = strrchr(name, ')');

	for (unsigned int open = 0; c && c > name; c--) {
		open += (*c == ')') - (*c == '(');
		if (!open)
			return g_strndup(name, c - name);
	}
	return NULL;
}

static bool has_candidate(const GArray *candidates, const char *wanted)
{
	for (unsigned int i = 0; wanted && i < candidates->len; i++) {
		if (symbol_is_wanted(g_array_index(candidates, struct candidate, i).symbol, wanted))
			return true;
	}
	return false;
}

const char *annotation_symbol(const struct profile *profile, const struct lock_options *locks,
			      const char *given, GError **error)
{
	g_autoptr(GArray) candidates = list_candidates(profile, locks);

	if (!candidates->len) {
		fail(error,
		     "%s has no samples in a named function; 'lprof report' shows what it has",
		     recording_name(profile_recording(profile)));
		return NULL;
	}
	if (!given)
		return g_array_index(candidates, struct candidate, 0).symbol;
	if (has_candidate(candidates, given))
		return g_intern_string(given);

	g_autofree char *shown = name_demangle(given) ?: without_parameters(given);

	if (has_candidate(candidates, shown))
		return g_intern_string(shown);
	explain_absence(profile, locks, candidates, given, error);
	return NULL;
}
