#include "profiler/report/advice.h"

#include <inttypes.h>

#define WORTH_SAYING 1.0	  /* percent of the samples */
#define IRQS_OFF_WORTH_SAYING 5.0 /* percent of the lock time */

const char *lock_class_name(unsigned int bit)
{
	static const char *const names[MISSED_CLASSES] = { "text", "spin", "sleep", "wrapper",
							   "user" };

	return names[bit];
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}

/* Those of LOCK_KEYS that the user asked for by name. */
static unsigned int wanted_lock_keys(const struct report *report)
{
	struct profile_options needs = { report->options.lock_keys };

	sort_order_needs(&report->options.sort, &needs);
	return needs.keys & LOCK_KEYS;
}

/* A recorder that could read no code has said why, and --holders would not have helped it. */
static bool was_refused_code(const struct lock_facts *facts)
{
	return lock_facts_caveats(facts)->len && !lock_facts_has_sites(facts);
}

void advice_on_lock_names(struct report *report, struct recording *recording)
{
	const struct identity *identity = recording_header(recording)->identity;
	struct lock_source *source = recording_lock_source(recording);
	unsigned int wanted = wanted_lock_keys(report);

	if (wanted || report->lock_parent)
		lock_source_caveats(source, report->advice);
	if (!wanted || was_refused_code(lock_source_facts(source)))
		return;
	if (!lock_source_has_names(source))
		note_add(report->advice,
			 "Locks are only described, since their names and holders were not "
			 "recorded: "
			 "use 'lprof record --holders', or give the kernel's --vmlinux.");
	else if (wanted & KEY_HOLDER && !lock_source_has_holders(source))
		note_add(report->advice,
			 "Holders and instances were not recorded: use 'lprof record --holders'.");
	else if (wanted & KEY_HOLDER && identity && identity->depth && !identity->holders)
		note_add(report->advice,
			 "Chains of depth %u show few holders: use 'lprof record --holders'.",
			 identity->depth);
}

static void advise_on_cut_off(struct report *report, const struct report_event *event)
{
	g_autofree char *remedy = NULL;

	if (!event->cut_off.samples)
		return;
	if (!(event->fields & PERF_SAMPLE_CALLCHAIN))
		remedy = g_strdup(
			"there are no call chains; record with 'lprof record -g --depth 2'");
	else if (event->fields & PERF_SAMPLE_STACK_USER && !event->literal_depth)
		remedy = g_strdup("their stacks end early; record a larger --depth or dwarf,SIZE, "
				  "or give missing binaries to --symfs");
	else if (event->literal_depth && event->literal_depth < 8)
		remedy = g_strdup_printf("the kernel cut chains at %u frames; 'lprof record -g "
					 "--depth 2' keeps the callers",
					 event->literal_depth);
	else
		remedy = g_strdup(
			"their chains end early; a larger --depth or --lock-reserve keeps more");
	note_add(report->advice, "%" PRIu64 " lock samples (%.1f%%) have no caller: %s.",
		 event->cut_off.samples,
		 percent(event->cut_off.samples, event->locks.total.samples), remedy);
}

/* @option is what --locks needs beside it, if anything. */
static void advise_on_classes(struct report *report, const struct report_event *event,
			      const char *option)
{
	static const char *const places[MISSED_CLASSES] = {
		"lock text", "spinlocks", "sleeping locks",
		"functions that only take a lock for their caller", "user locks"
	};
	bool several = report->events->len > 1;

	for (unsigned int bit = 0; bit < MISSED_CLASSES; bit++) {
		double share = percent(event->missed[bit].samples, event->total.samples);
		bool needs_stacks =
			1U << bit == LOCK_USER && !(event->fields & PERF_SAMPLE_STACK_USER);

		if (share <= WORTH_SAYING)
			continue;
		note_add(report->advice,
			 "%.1f%% of the %s%ssamples are in %s: %s%s--locks %s%s shows them.", share,
			 several ? event->name : "", several ? " " : "", places[bit],
			 needs_stacks ? "after 'record --call-graph dwarf', " : "", option,
			 1U << bit == LOCK_SPIN ? "" : "spin,", lock_class_name(bit));
	}
}

static void advise_on_hidden(struct report *report, const struct report_event *event)
{
	double share = percent(event->hidden.samples, event->total.samples);

	if (share <= WORTH_SAYING)
		return;

	const struct lock_leaf *hiders = (const void *)event->hiders->data, *most = hiders;

	for (unsigned int i = 0; i < event->hiders->len; i++)
		most = hiders[i].count.samples > most->count.samples ? &hiders[i] : most;
	note_add(report->advice,
		 "%.1f%% of the samples are under lock code that unlisted frames such as %s hide: "
		 "--lock-func counts those frames as lock code.",
		 share, most->symbol);
}

static void advise_on_doubts(struct report *report, const struct report_event *event)
{
	if (event->doubtful.samples > event->skidded.samples)
		note_add(report->advice,
			 "%" PRIu64
			 " lock samples name a parent whose code calls something else there, so "
			 "the chain skipped the real caller. Their rows are marked (?).",
			 event->doubtful.samples - event->skidded.samples);
	if (event->skidded.samples)
		note_add(report->advice,
			 "%" PRIu64
			 " lock samples may name the wrong parent, because a precise event takes "
			 "its chain later than its address. Their rows are marked (?): record with "
			 "plain -e cycles.",
			 event->skidded.samples);
}

static void advise_on_irqs_off(struct report *report, const struct report_event *event)
{
	const struct lock_time *locks = &event->locks;

	if (percent(locks->irqs_off_period, locks->total.period) > IRQS_OFF_WORTH_SAYING)
		note_add(report->advice,
			 "%.0f%% of the release time ran with interrupts off, where %s cannot "
			 "sample, so it includes waiting for those locks and holding them.",
			 percent(locks->irqs_off_period, locks->kind_period[LOCK_RELEASE]),
			 event->timer ? "a timer" : "this PMU");
}

static void advise_on_locks(struct report *report, const struct report_event *event)
{
	double share = percent(event->in_locks.samples, event->total.samples);
	bool several = report->events->len > 1;

	if (!strcmp(event->name, "lock:contention_begin"))
		note_add(report->advice, "Lock waits are only counted here: 'lprof latency --rule "
					 "lock -i FILE' times them.");
	advise_on_hidden(report, event);
	if (!report->lock_parent && wanted_lock_keys(report) & KEY_LOCKNAME) {
		advise_on_classes(report, event, "");
		return;
	}
	if (!report->lock_parent) {
		if (share > WORTH_SAYING)
			note_add(
				report->advice,
				"%.1f%% of the %s%ssamples are in lock code: --lock-parent charges "
				"them to its callers.",
				share, several ? event->name : "", several ? " " : "");
		advise_on_classes(report, event, "--lock-parent ");
		return;
	}
	if (!event->sees_kernel && !(report->lock_classes & (LOCK_USER | LOCK_EXTRA)))
		note_add(report->advice,
			 "%s leaves out the kernel, so no kernel lock can show: record as root, "
			 "and without :u or --all-user.",
			 event->name);
	advise_on_cut_off(report, event);
	advise_on_doubts(report, event);
	advise_on_irqs_off(report, event);
	advise_on_classes(report, event, "");
}

static void advise_on_fields(struct report *report, const struct report_event *event)
{
	const struct report_options *options = &report->options;

	for (unsigned int i = 0; i < options->sort.count; i++) {
		const struct attribute *key = options->sort.keys[i];

		if (key->field & ~event->fields)
			note_add(report->advice, "The samples do not say their %s: record with %s.",
				 key->name, key->remedy);
	}
	if ((options->graph || options->children) &&
	    !(event->fields & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)))
		note_add(report->advice, "The samples have no call chains: record with -g.");
}

void advice_write(struct report *report)
{
	uint64_t shown = 0;

	for (unsigned int i = 0; i < report->events->len; i++) {
		const struct report_event *event = report->events->pdata[i];

		if (!event->total.samples)
			continue;
		shown += event->total.samples;
		advise_on_locks(report, event);
		advise_on_fields(report, event);
	}
	if (report->lock_sums)
		note_add(report->advice, "Summed lock waits are not samples: 'lprof latency --rule "
					 "lock' shows them.");
	else if (!report->samples)
		note_add(report->advice,
			 "There are no samples: record for longer, or at a higher -F.");
	else if (!shown)
		note_add(report->advice, "None of the %" PRIu64 " samples passes the filters.",
			 report->samples);
}
