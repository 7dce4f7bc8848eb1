#include "profiler/latency/summed.h"

#include "profiler/latency/callers.h"
#include "profiler/latency/distribution.h"
#include "profiler/latency/tally.h"
#include "profiler/model/kernel/kernel.h"
#include "profiler/perfdata/lock_waits.h"

/* The program, the kernel's trampolines and a repeat of the first address. */
#define BPF_FRAMES_MAX 5

static bool picks_samples(const struct filter *filter)
{
	return filter->pids || filter->tids || filter->cpus || filter->comms || filter->by_time;
}

bool latency_is_filtered(const struct rule *rule, const struct latency_options *options,
			 const struct recording_options *reading)
{
	return rule->filter.text || picks_samples(&options->owners) ||
	       picks_samples(&reading->filter);
}

bool latency_check_summable(const struct rule *rule, const struct latency_options *options,
			    const struct recording_options *reading, bool *by_address,
			    GError **error)
{
	static const char remedy[] = "record single events, without --aggregate";

	*by_address = false;
	if (!rule_is_lock(rule))
		return fail_usage(
			error, "only the built-in rule 'lock' is summed in the kernel; %s", remedy);
	if (rule->filter.text)
		return fail_usage(error, "waits that are summed cannot be filtered; %s", remedy);
	if (latency_is_filtered(rule, options, reading))
		return fail_usage(error, "summed waits have no task, CPU or time to filter by; "
					 "choose a target when recording them");
	for (char **name = rule->by.names; *name; name++) {
		if (column_of(*name) == BY_FIELD)
			return fail_usage(error,
					  "waits are summed by caller, lockname, type or address; "
					  "for '%s' %s",
					  *name, remedy);
		*by_address |= column_of(*name) == BY_ADDRESS || column_of(*name) == BY_LOCKNAME;
	}
	return true;
}

/* How many frames the counting itself has put on top of the lock code. */
static unsigned int count_bpf_frames(struct kernel *kernel, const struct lock_wait_sum *sum)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < MIN(sum->depth, BPF_FRAMES_MAX); i++) {
		const char *name = kernel_function(kernel, sum->stack[i] - 1).symbol.name;

		if (name && (g_str_has_prefix(name, "bpf_trace_run") ||
			     g_str_has_prefix(name, "__bpf_trace_")))
			count = i + 1;
	}
	return count;
}

struct contention contention_of_sum(struct recording *recording, const struct lock_wait_sum *sum,
				    struct chain *chain)
{
	unsigned int skip = count_bpf_frames(recording_kernel(recording), sum);

	tracer_kernel_chain(recording_tracer(recording), sum->stack + skip, sum->depth - skip,
			    chain);
	return (struct contention){ recording,	  chain->locations, chain->depth,
				    sum->address, sum->flags,	    .last_ns = UINT64_MAX };
}

static void add_sum(struct tally *tally, const struct rule *rule, struct recording *recording,
		    const struct lock_wait_sum *sum)
{
	struct trace trace;
	struct row_key key = { 0 };
	const char *dso = NULL;
	struct chain chain;
	struct contention waits = contention_of_sum(recording, sum, &chain);

	if (!callers_trace(recording, chain.locations, chain.depth, &trace))
		return;
	for (unsigned int i = 0; rule->by.names[i]; i++) {
		switch (column_of(rule->by.names[i])) {
		case BY_CALLER:
			row_key_set(&key, i, VALUE_TEXT, (uintptr_t)trace.charged->symbol);
			dso = trace.charged->dso_name;
			break;
		case BY_TYPE:
			row_key_set(&key, i, VALUE_TEXT,
				    (uintptr_t)contention_type_name(sum->flags));
			break;
		case BY_ADDRESS:
			row_key_set(&key, i, VALUE_ADDRESS, sum->address);
			break;
		default:
			break;
		}
	}
	tally_add_sum(tally, &key, dso, &waits,
		      &(struct latency_stats){ sum->count, sum->total_ns, sum->min_ns,
					       .max_ns = sum->max_ns });
}

/* Adds a recording's sums to @tally, and what it could not sum to @counts. */
static bool add_recording(struct tally *tally, const struct rule *rule, struct recording *recording,
			  struct lock_waits *counts, GError **error)
{
	GBytes *bytes = recording_header(recording)->payloads[PRIVATE_LOCK_WAITS];

	if (!bytes)
		return fail(error, "it has no summed waits, as the others do; read it on its own");

	g_autoptr(LockWaits) waits = lock_waits_decode(bytes, error);

	if (!waits)
		return false;
	if (rule_column(rule, BY_ADDRESS) >= 0 && !waits->by_address)
		return fail(error,
			    "its waits were not summed by address; record with --by address");
	for (unsigned int i = 0; i < waits->sums->len; i++)
		add_sum(tally, rule, recording,
			&g_array_index(waits->sums, struct lock_wait_sum, i));
	counts->unmatched_starts += waits->unmatched_starts;
	counts->unmatched_ends += waits->unmatched_ends;
	counts->dropped += waits->dropped;
	counts->missed += waits->missed;
	return true;
}

struct latency *latency_from_sums(const struct rule *rule, const struct latency_input *inputs,
				  unsigned int count, const struct latency_options *options,
				  GError **error)
{
	g_autoptr(Tally) tally = tally_create(rule, 0, options->flame ? inputs->recording : NULL);
	struct lock_waits counts = { 0 };
	bool by_address, complete = true;

	if (!latency_check_summable(rule, options, recording_options(inputs->recording),
				    &by_address, error))
		return NULL;
	for (unsigned int i = 0; i < count; i++) {
		if (!add_recording(tally, rule, inputs[i].recording, &counts, error)) {
			g_prefix_error(error, "%s: ", recording_name(inputs[i].recording));
			return NULL;
		}
		complete &= recording_stats(inputs[i].recording)->complete;
	}

	struct latency *latency = tally_finish(tally);

	latency->aggregated = true;
	latency->complete = complete;
	latency->percentile_error = 1.0 / LOCK_WAIT_BUCKETS + DISTRIBUTION_ERROR;
	latency->unmatched_starts = counts.unmatched_starts;
	latency->unmatched_ends = counts.unmatched_ends;
	latency->dropped = counts.dropped;
	latency->lost = counts.missed;
	return latency;
}
