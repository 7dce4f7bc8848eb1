#include "profiler/compare/facts.h"

#include <math.h>

#include "profiler/perfdata/event_kind.h"

/* Shares of lock samples, and of all samples, from which a comparison suffers. */
#define CUT_OFF_MAX 0.05
#define LOST_MAX 0.01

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

/* Other recorders, and lprof 0.1, have it only after the "--" of their own command line. */
static const char *command_fact(const struct header *header)
{
	const char *dashes = header->command_line ? strstr(header->command_line, " -- ") : NULL;

	if (header->identity && header->identity->command)
		return g_intern_string(header->identity->command);
	return dashes ? g_intern_string(dashes + strlen(" -- ")) : NULL;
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
	ret[FACT_COMMAND] = command_fact(header);
}

static const char *noun(const struct study *study)
{
	return study->sets[0]->is_side ? "side" : "set";
}

static void warn_of_mixture(struct study *study, const struct run_set *set)
{
	for (int fact = 0; fact < FACTS; fact++) {
		if (set->mixed_facts & 1 << fact && fact != FACT_EVENT)
			note_add(study->warnings,
				 "The runs of the %s differ in %s, so they are not repeats of one "
				 "experiment.",
				 set->title, fact_names[fact]);
	}
	/* record --repeat adds to a folder, so a bisection may have left earlier kernels in it. */
	if (set->mixed_facts & (1 << FACT_RELEASE | 1 << FACT_BUILD))
		study->unjudged = intern_printf(
			"a %s holds runs of several kernels; give each its own folder",
			noun(study));
}

static void warn_of_set(struct study *study, unsigned int s)
{
	const struct run_set *set = study->sets[s];
	bool by_caller = study->options.lock_parent;

	if (by_caller && set->cut_off > CUT_OFF_MAX)
		note_add(study->warnings,
			 "%.0f%% of the %s's lock samples have no caller, so its rows are too "
			 "small. Record with 'lprof record -g --depth 2'.",
			 100 * set->cut_off, set->title);
	if (set->lost > LOST_MAX)
		note_add(study->warnings,
			 "The %s lost %.0f%% of its samples, most of them when it was busiest.",
			 set->title, 100 * set->lost);
	if (set->throttles)
		note_add(study->warnings,
			 "The kernel throttled the %s %.0f time%s, so it lacks samples of its "
			 "busiest CPUs. Record at a lower rate (-F).",
			 set->title, set->throttles, set->throttles > 1 ? "s" : "");

	for (unsigned int i = 0; i < set->runs->len; i++) {
		if (!set_run(set, i)->complete && study->options.normalize != NORMALIZE_SHARE)
			note_add(study->warnings, "%s was cut short, so its times are too small.",
				 set_run(set, i)->path);
		if (set_run(set, i)->kernel_unnamed) {
			note_add(study->warnings,
				 "The %s side has no kernel symbols. Give them with --%s-kallsyms.",
				 set->role, set->role);
			study->unjudged = "a side has no kernel symbols";
		}
		if (by_caller && set->series[i]->user_only && !study->total->cells[s].amount) {
			note_add(study->warnings,
				 "The %s sampled user space only, so it saw no kernel lock.",
				 set->title);
			study->unjudged =
				intern_printf("a %s did not sample the kernel", noun(study));
		}
	}
}

static gint by_time(gconstpointer left, gconstpointer right)
{
	const struct run *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(a->first_time, b->first_time)
		       ?: compare_numbers(a->last_time, b->last_time);
}

/* Copies agree perfectly, so they would confirm whatever chance put into the one run. */
static void warn_of_copies(struct study *study, const struct run_set *set)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	g_ptr_array_extend(sorted, set->runs, NULL, NULL);
	g_ptr_array_sort(sorted, by_time);
	for (unsigned int i = 1; i < sorted->len; i++) {
		struct run **pair = (struct run **)&sorted->pdata[i - 1];

		if (pair[0]->last_time && !by_time(pair, pair + 1)) {
			note_add(study->warnings,
				 "%s and %s are one run, and counting it twice makes noise look "
				 "like a change. Remove the copies.",
				 pair[0]->path, pair[1]->path);
			return;
		}
	}
}

static bool differ(const struct run_set *a, const struct run_set *b, enum fact fact)
{
	return a->facts[fact] && b->facts[fact] && a->facts[fact] != b->facts[fact];
}

static bool is_preempt_rt(const struct run_set *set)
{
	return !g_strcmp0(set->facts[FACT_PREEMPTION], "PREEMPT_RT");
}

/* Sets that a label of the user's made are meant to differ, perhaps in these. */
static void warn_of_conditions(struct study *study, const struct run_set *a,
			       const struct run_set *b, const char *both)
{
	if (study->label && strcmp(study->label, "kernel") != 0 &&
	    strcmp(study->label, "host") != 0)
		return;
	if (differ(a, b, FACT_COMMAND))
		note_add(study->warnings,
			 "%s ran different commands, so a change may be the workload's.", both);
	if (differ(a, b, FACT_CPUS))
		note_add(study->warnings,
			 "%s differ in CPUs, and contention grows with their number.", both);
}

static void warn_of_differences(struct study *study, const struct run_set *a,
				const struct run_set *b)
{
	const struct series *before = a->series[0], *after = b->series[0];
	const char *both =
		a->is_side ? "The sides" : intern_printf("The sets %s and %s", a->name, b->name);

	if (before->identity != after->identity) {
		study->unjudged = intern_printf("the %ss recorded different events", noun(study));
		note_add(study->warnings,
			 "%s recorded different events, %s and %s%s. Record both with the same -e.",
			 both, before->event, after->event,
			 before->timer != after->timer
				 ? ": a timer cannot sample with interrupts off, where a PMU can"
				 : "");
	} else if (differ(a, b, FACT_RATE)) {
		note_add(study->warnings,
			 "%s differ in rate, so recording slowed one more than the other.", both);
	}
	if (differ(a, b, FACT_PRECISION))
		note_add(study->warnings,
			 "%s differ in precision, and skid moves samples between a lock and its "
			 "caller. Record both with the same -e.",
			 both);
	/* Time that only moved to or from the row of cut-off chains would read as a change. */
	if (study->options.lock_parent && !study->unjudged && differ(a, b, FACT_DEPTH) &&
	    fabs(a->cut_off - b->cut_off) > CUT_OFF_MAX)
		study->unjudged = intern_printf(
			"the %ss differ in depth, and one lacks callers that the other has",
			noun(study));
	warn_of_conditions(study, a, b, both);
	if (differ(a, b, FACT_MACHINE))
		note_add(study->warnings,
			 "%s ran on different processors, so a change may be the hardware's.",
			 both);
	if (is_preempt_rt(a) != is_preempt_rt(b) && !study->waits)
		note_add(study->warnings,
			 "Only one %s is PREEMPT_RT, where spinlocks sleep, and samples do not see "
			 "sleep. Compare lock waits too.",
			 a->is_side ? "side" : intern_printf("of %s and %s", a->name, b->name));
}

static void warn_of_shares(struct study *study)
{
	if (study->options.normalize == NORMALIZE_SHARE && study->throughput &&
	    row_changed(study->throughput))
		note_add(study->warnings,
			 "Throughput changed, so shares mislead: a lock's share can rise while "
			 "each operation spends less time on it. Use --normalize work.");
}

static void note_assumptions(struct study *study)
{
	double percent = 100 * study->options.boot_noise;
	bool boots_known = true;
	unsigned int runs = 0;

	for (unsigned int s = 0; s < study->count; s++) {
		boots_known &= study->sets[s]->boots_known;
		runs += study->sets[s]->runs->len;
	}
	if (design_is_single(study->design)) {
		study->needs_runs = !study->unjudged;
		study->unjudged =
			study->unjudged ?: intern_printf("a %s has only one run", noun(study));
		note_add(study->notes, "One run cannot tell a change from noise. Make several: "
				       "lprof record --repeat 5 -o DIR");
	}
	if (runs == study->count)
		note_add(study->notes, "The intervals assume a spread of %g%% between runs.",
			 100 * ASSUMED_SPREAD);

	if (!design_assumes_boot_noise(study->design))
		return;
	if (!boots_known)
		note_add(study->notes,
			 "perf's recordings have no boot id, so their %s counts as one boot of "
			 "its own, and a spread of %g%% between boots is assumed.%s",
			 noun(study), percent,
			 percent ? " If all runs share a boot, give --boot-noise 0." : "");
	else
		note_add(study->notes,
			 "The %ss come from different boots and one has only a single boot, so a "
			 "spread of %g%% between boots is assumed (--boot-noise). With two boots "
			 "or more a %s, it is measured.",
			 noun(study), percent, noun(study));
}

void facts_compare(struct study *study)
{
	for (unsigned int s = 0; s < study->count; s++) {
		warn_of_mixture(study, study->sets[s]);
		warn_of_set(study, s);
		warn_of_copies(study, study->sets[s]);
	}
	for (unsigned int s = 1; s < study->count; s++)
		warn_of_differences(study, study->sets[s - 1], study->sets[s]);
	warn_of_shares(study);
	note_assumptions(study);
}
