#include "profiler/compare/facts.h"

#include <math.h>

#include "profiler/perfdata/event_kind.h"

/* Shares of lock samples, and of all samples, from which a comparison suffers. */
#define CUT_OFF_MAX 0.05
#define LOST_MAX 0.01

const char *const diff_fact_names[FACTS] = {
	[FACT_RELEASE] = "kernel",	  [FACT_BUILD] = "build",     [FACT_COMPILER] = "compiler",
	[FACT_PREEMPTION] = "preemption", [FACT_MACHINE] = "machine", [FACT_CPUS] = "cpus",
	[FACT_EVENT] = "event",		  [FACT_RATE] = "rate",	      [FACT_DEPTH] = "depth",
};

const char *const side_names[SIDES] = { "base", "new" };

static const char *G_GNUC_PRINTF(1, 2) intern_printf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	return g_intern_string(text);
}

/* What the first group of @pattern matches, or NULL. */
static const char *capture(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(regex, text, 0, &match))
		return NULL;

	g_autofree char *group = g_match_info_fetch(match, 1);

	return g_intern_string(group);
}

/* "Linux version RELEASE (BUILDER) (COMPILER, LINKER) #1 SMP PREEMPT_DYNAMIC DATE" */
static void read_version(const char *version, const char *ret[FACTS])
{
	ret[FACT_RELEASE] = capture("^Linux version (\\S+)", version) ?: ret[FACT_RELEASE];
	ret[FACT_COMPILER] = capture("\\) \\((.+?)(?:, .*)?\\) #", version);
	ret[FACT_BUILD] = capture(" (#.*\\S)", version);
	if (ret[FACT_BUILD])
		ret[FACT_PREEMPTION] = capture(" (PREEMPT\\w*)", ret[FACT_BUILD])
					       ?: g_intern_static_string("none or voluntary");
}

static const char *depth_fact(const struct header *header)
{
	if (header->identity && header->identity->depth)
		return intern_printf("%u%s", header->identity->depth,
				     header->identity->lock_reserve ? "" : ", literal");

	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);

		/* Of a wait's two events, only the first has chains. */
		if (event_is_dummy(event) || !(event->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
			continue;
		if (event->attr.sample_max_stack &&
		    event->attr.sample_max_stack < PERF_MAX_STACK_DEPTH)
			return intern_printf("%u, literal", event->attr.sample_max_stack);
		return g_intern_static_string("full");
	}
	return header->payloads[PRIVATE_LOCK_WAITS] ? NULL : g_intern_static_string("no chains");
}

void facts_read(const struct header *header, bool preempt_rt, const char *ret[FACTS])
{
	ret[FACT_RELEASE] = g_intern_string(header->os_release);
	if (header->identity && header->identity->kernel_version)
		read_version(header->identity->kernel_version, ret);
	if (preempt_rt)
		ret[FACT_PREEMPTION] = g_intern_static_string("PREEMPT_RT");
	ret[FACT_MACHINE] = g_intern_string(header->cpu_description ?: header->arch);
	ret[FACT_CPUS] = header->cpus_online ? intern_printf("%u", header->cpus_online) : NULL;
	ret[FACT_DEPTH] = depth_fact(header);
}

static const char *run_fact(const struct chosen *chosen, enum diff_fact fact)
{
	return fact == FACT_EVENT  ? chosen->series->event
	       : fact == FACT_RATE ? chosen->series->rate
				   : chosen->run->facts[fact];
}

static void gather_fact(struct diff *diff, enum side s, const struct chosen *runs,
			enum diff_fact fact)
{
	g_autoptr(GPtrArray) values = g_ptr_array_new();

	for (unsigned int i = 0; i < diff->sides[s].runs; i++) {
		const char *value = run_fact(&runs[i], fact);

		if (value && !g_ptr_array_find(values, value, NULL))
			g_ptr_array_add(values, (char *)value);
	}
	if (values->len > 1 && fact != FACT_EVENT)
		note_add(diff->warnings,
			 "The %s runs differ in %s, so they are not repeats of one experiment.",
			 side_names[s], diff_fact_names[fact]);
	/* record --repeat adds to a folder, so a bisection may have left earlier kernels in it. */
	if (values->len > 1 && (fact == FACT_RELEASE || fact == FACT_BUILD))
		diff->unjudged = "a side holds runs of several kernels; give each its own folder";
	g_ptr_array_add(values, NULL);

	g_autofree char *joined = g_strjoinv(", ", (char **)values->pdata);

	diff->sides[s].facts[fact] = *joined ? g_intern_string(joined) : NULL;
}

static void gather_figures(struct diff_side *side, const struct chosen *runs)
{
	double cut_off = 0, locks = 0;
	bool all_work = true;

	side->in_ns = runs->series->timer || runs->series->waits;
	for (unsigned int i = 0; i < side->runs; i++) {
		const struct series *series = runs[i].series;
		const struct diff_run *run = runs[i].run;

		g_ptr_array_add(side->paths, (char *)run->path);
		side->samples += series->total.count / side->runs;
		side->total += series->total.amount / side->runs;
		side->duration_ns += run->duration_ns / side->runs;
		side->lost += run->lost / side->runs;
		side->work += run->work / side->runs;
		side->throughput += run->work * 1e9 / MAX(run->duration_ns, 1) / side->runs;
		all_work = all_work && run->work;
		cut_off += series->cut_off;
		locks += series->locks.count;
	}
	side->cut_off = locks ? cut_off / locks : 0;
	if (!all_work)
		side->work = side->throughput = 0;
}

static void warn_of_side(struct diff *diff, enum side s, const struct chosen *runs)
{
	const struct diff_side *side = &diff->sides[s];
	bool by_caller = diff_is_by_caller(diff);

	if (by_caller && side->cut_off > CUT_OFF_MAX)
		note_add(diff->warnings,
			 "%.0f%% of the %s side's lock samples have no caller, so its rows are too "
			 "small. Record with 'lprof record -g --depth 2'.",
			 100 * side->cut_off, side_names[s]);
	if (side->lost > LOST_MAX)
		note_add(
			diff->warnings,
			"The %s side lost %.0f%% of its samples, most of them when it was busiest.",
			side_names[s], 100 * side->lost);

	for (unsigned int i = 0; i < side->runs; i++) {
		if (!runs[i].run->complete && diff->options.normalize != NORMALIZE_SHARE)
			note_add(diff->warnings, "%s was cut short, so its times are too small.",
				 runs[i].run->path);
		if (runs[i].run->kernel_unnamed) {
			note_add(diff->warnings,
				 "The %s side has no kernel symbols. Give them with --%s-kallsyms.",
				 side_names[s], side_names[s]);
			diff->unjudged = "a side has no kernel symbols";
		}
		if (by_caller && runs[i].series->user_only && !diff->total->amount[s]) {
			note_add(diff->warnings,
				 "The %s side sampled user space only, so it saw no kernel lock.",
				 side_names[s]);
			diff->unjudged = "a side did not sample the kernel";
		}
	}
}

static gint by_time(gconstpointer left, gconstpointer right)
{
	const struct diff_run *a = ((const struct chosen *)left)->run;
	const struct diff_run *b = ((const struct chosen *)right)->run;

	return compare_numbers(a->first_time, b->first_time)
		       ?: compare_numbers(a->last_time, b->last_time);
}

/* Copies agree perfectly, so they would confirm whatever chance put into the one run. */
static void warn_of_copies(struct diff *diff, enum side s, const struct chosen *runs)
{
	g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(*runs));

	g_array_append_vals(sorted, runs, diff->sides[s].runs);
	g_array_sort(sorted, by_time);
	for (unsigned int i = 1; i < sorted->len; i++) {
		const struct chosen *pair = &g_array_index(sorted, struct chosen, i - 1);

		if (pair->run->last_time && !by_time(pair, pair + 1)) {
			note_add(diff->warnings,
				 "%s and %s are one run, and counting it twice makes noise look "
				 "like a change. Remove the copies.",
				 pair[0].run->path, pair[1].run->path);
			return;
		}
	}
}

static bool differ(const struct diff *diff, enum diff_fact fact)
{
	const char *base = diff->sides[BASE].facts[fact], *new = diff->sides[NEW].facts[fact];

	return base && new &&base != new;
}

static bool is_preempt_rt(const struct diff_side *side)
{
	return !g_strcmp0(side->facts[FACT_PREEMPTION], "PREEMPT_RT");
}

static void warn_of_differences(struct diff *diff, const struct series *base,
				const struct series *new)
{
	if (base->identity != new->identity) {
		diff->unjudged = "the sides recorded different events";
		note_add(diff->warnings,
			 "The sides recorded different events, %s and %s%s. Record both with the "
			 "same -e.",
			 base->event, new->event,
			 base->timer != new->timer
				 ? ": a timer cannot sample with interrupts off, where a PMU can"
				 : "");
	} else if (differ(diff, FACT_RATE)) {
		note_add(diff->warnings,
			 "The sides differ in rate, so recording slowed one more than the other.");
	}
	/* Time that only moved to or from the row of cut-off chains would read as a change. */
	if (diff_is_by_caller(diff) && differ(diff, FACT_DEPTH) &&
	    fabs(diff->sides[BASE].cut_off - diff->sides[NEW].cut_off) > CUT_OFF_MAX)
		diff->unjudged = diff->unjudged
					 ?: "the sides differ in depth, and one lacks callers that "
					    "the other has";
	if (differ(diff, FACT_CPUS))
		note_add(diff->warnings,
			 "The sides differ in CPUs, and contention grows with their number.");
	if (differ(diff, FACT_MACHINE))
		note_add(diff->warnings, "The sides ran on different processors, so a change may "
					 "be the hardware's.");
	if (is_preempt_rt(&diff->sides[BASE]) != is_preempt_rt(&diff->sides[NEW]) && !diff->waits)
		note_add(diff->warnings, "Only one side is PREEMPT_RT, where spinlocks sleep, and "
					 "samples do not see sleep. Compare lock waits too.");
}

static void note_assumptions(struct diff *diff)
{
	const struct diff_side *sides = diff->sides;
	double percent = 100 * diff->options.boot_noise;

	if (design_is_single(&diff->design)) {
		diff->unjudged = diff->unjudged ?: "a side has only one run";
		note_add(diff->notes, "One run cannot tell a change from noise. Make several: "
				      "lprof record --repeat 5 -o DIR");
	}
	if (sides[BASE].runs + sides[NEW].runs == 2)
		note_add(diff->notes, "The intervals assume a spread of %g%% between runs.",
			 100 * ASSUMED_SPREAD);

	if (!design_assumes_boot_noise(&diff->design))
		return;
	if (!sides[BASE].boots_known || !sides[NEW].boots_known)
		note_add(diff->notes,
			 "perf's recordings have no boot id, so their side counts as one boot of "
			 "its own, and a spread of %g%% between boots is assumed.%s",
			 percent, percent ? " If all runs share a boot, give --boot-noise 0." : "");
	else
		note_add(diff->notes,
			 "The sides come from different boots and one has only a single boot, so a "
			 "spread of %g%% between boots is assumed (--boot-noise). With two boots "
			 "or more a side, it is measured.",
			 percent);
}

void facts_compare(struct diff *diff, struct chosen *const runs[SIDES])
{
	for (int s = 0; s < SIDES; s++) {
		for (int fact = 0; fact < FACTS; fact++)
			gather_fact(diff, s, runs[s], fact);
		gather_figures(&diff->sides[s], runs[s]);
		warn_of_side(diff, s, runs[s]);
		warn_of_copies(diff, s, runs[s]);
	}
	warn_of_differences(diff, runs[BASE]->series, runs[NEW]->series);
	note_assumptions(diff);
}
