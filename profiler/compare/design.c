#include "profiler/compare/design.h"

static const struct series *find_series(const struct diff_run *run, const char *identity)
{
	for (unsigned int i = 0; i < run->series->len; i++) {
		const struct series *series = run->series->pdata[i];

		if (series->identity == identity)
			return series;
	}
	return NULL;
}

/* Returns the first run that lacks the event, or NULL. */
static const struct diff_run *choose(const GPtrArray *runs, const char *identity,
				     struct chosen *ret)
{
	for (unsigned int i = 0; i < runs->len; i++) {
		ret[i] = (struct chosen){ runs->pdata[i], find_series(runs->pdata[i], identity) };
		if (!ret[i].series)
			return runs->pdata[i];
	}
	return NULL;
}

/* The first event that every run has. Failing that, each side's own first. */
static bool choose_event(GPtrArray *const runs[SIDES], struct chosen *const ret[SIDES],
			 GError **error)
{
	const struct diff_run *first = runs[BASE]->pdata[0];

	for (unsigned int i = 0; i < first->series->len; i++) {
		const struct series *series = first->series->pdata[i];

		if (!choose(runs[BASE], series->identity, ret[BASE]) &&
		    !choose(runs[NEW], series->identity, ret[NEW]))
			return true;
	}
	for (int s = 0; s < SIDES; s++) {
		first = runs[s]->pdata[0];

		const struct series *series = first->series->pdata[0];
		const struct diff_run *odd = choose(runs[s], series->identity, ret[s]);

		if (odd) {
			fail(error,
			     "%s recorded %s, and %s did not; keep only repeats of one "
			     "experiment in a folder",
			     first->path, series->event, odd->path);
			return false;
		}
	}
	return true;
}

static void note_other_events(struct diff *diff, const struct chosen *first)
{
	g_autoptr(GString) others = g_string_new(NULL);

	for (unsigned int i = 0; i < first->run->series->len; i++) {
		const struct series *series = first->run->series->pdata[i];

		if (series != first->series)
			g_string_append_printf(others, "%s%s", others->len ? ", " : "",
					       series->event);
	}
	if (others->len)
		note_add(diff->notes, "Only %s is compared. --event picks another: %s.",
			 diff->event, others->str);
}

static bool check_units(const struct diff *diff, const struct chosen *base,
			const struct chosen *new, GError **error)
{
	if (base->series->waits != new->series->waits)
		return fail(error,
			    "%s has %s and %s has %s, which cannot be compared; record both sides "
			    "alike",
			    base->run->path, base->series->event, new->run->path,
			    new->series->event);
	if (diff->options.normalize != NORMALIZE_SHARE &&
	    base->series->identity != new->series->identity &&
	    !(base->series->timer && new->series->timer))
		return fail(error,
			    "%s and %s have different units; compare them with --normalize share, "
			    "or record both with the same -e",
			    base->series->event, new->series->event);
	return true;
}

static bool check_run(const struct diff *diff, enum side s, const struct diff_run *run,
		      GError **error)
{
	if (diff->options.normalize == NORMALIZE_WORK && !run->work)
		return fail(error,
			    "%s has no operation count for --normalize work; record it with --work "
			    "REGEX",
			    run->path);
	if (run->kernel_unnamed && diff_is_by_caller(diff))
		return fail(error,
			    "%s has no kernel symbols to find locks by; give the /proc/kallsyms of "
			    "its kernel with --%s-kallsyms",
			    run->path, side_names[s]);
	return true;
}

/* A run without a boot id may share its boot with any other, so then the side counts as one. */
static void group_by_boot(struct diff_side *side, struct design_side *design,
			  const struct chosen *runs)
{
	g_autoptr(GPtrArray) ids = g_ptr_array_new();

	side->boots_known = true;
	for (unsigned int i = 0; i < side->runs; i++)
		side->boots_known = side->boots_known && runs[i].run->boot_id;

	design->boot = g_new0(unsigned int, side->runs);
	for (unsigned int i = 0; side->boots_known && i < side->runs; i++) {
		if (g_ptr_array_find(ids, runs[i].run->boot_id, &design->boot[i]))
			continue;
		design->boot[i] = ids->len;
		g_ptr_array_add(ids, (char *)runs[i].run->boot_id);
	}
	design->boots = side->boots = MAX(ids->len, 1);
}

static double divisor(enum normalize normalize, const struct chosen *chosen)
{
	return normalize == NORMALIZE_SHARE  ? chosen->series->total.amount
	       : normalize == NORMALIZE_WORK ? chosen->run->work
					     : 1;
}

static bool has_one_known_boot(const struct diff_side *side)
{
	return side->boots_known && side->boots == 1;
}

bool design_lay_out(struct diff *diff, GPtrArray *const runs[SIDES],
		    struct chosen *const ret[SIDES], GError **error)
{
	if (!choose_event(runs, ret, error) || !check_units(diff, ret[BASE], ret[NEW], error))
		return false;
	diff->event = ret[BASE]->series->event;
	diff->waits = ret[BASE]->series->waits;
	note_other_events(diff, ret[BASE]);

	for (int s = 0; s < SIDES; s++) {
		struct design_side *design = &diff->design.sides[s];

		design->runs = diff->sides[s].runs = runs[s]->len;
		design->divisor = g_new(double, design->runs);
		for (unsigned int i = 0; i < design->runs; i++) {
			if (!check_run(diff, s, ret[s][i].run, error))
				return false;
			design->divisor[i] = divisor(diff->options.normalize, &ret[s][i]);
		}
		group_by_boot(&diff->sides[s], design, ret[s]);
	}
	diff->design.fractions = diff->options.normalize == NORMALIZE_SHARE && !diff->waits;
	diff->design.boot_noise = diff->options.boot_noise;
	diff->design.same_boot = has_one_known_boot(&diff->sides[BASE]) &&
				 has_one_known_boot(&diff->sides[NEW]) &&
				 ret[BASE]->run->boot_id == ret[NEW]->run->boot_id;
	return true;
}
