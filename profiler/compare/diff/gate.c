#include "profiler/compare/diff/diff.h"

#include <math.h>

#include "profiler/compare/print.h"

const char *const side_names[SIDES] = { "base", "new" };

/* In percent of a base run. */
static double points_of(const struct study *diff, const struct study_row *row)
{
	const struct run_set *base = diff->sets[BASE];
	const double whole_run[] = {
		[NORMALIZE_SHARE] = 1,
		[NORMALIZE_TIME] = base->total,
		[NORMALIZE_WORK] = base->total / (base->work ?: 1),
	};

	return 100 * row->test.difference.value / whole_run[diff->options.normalize];
}

static bool is_open_rise(const struct study_row *row)
{
	return row->test.runs_needed && row->test.difference.value > 0;
}

struct findings {
	double regression, slowdown; /* the largest confirmed, in percent; or -1 */
	bool any_change, open_rise;
};

static void consider(struct findings *findings, const struct study *diff,
		     const struct study_row *row)
{
	if (row->test.verdict == VERDICT_REGRESSED)
		findings->regression = fmax(findings->regression, fmax(points_of(diff, row), 0));
	findings->any_change |= row_changed(row);
	findings->open_rise |= is_open_rise(row);
}

/* Of a class that was not selected, only the total counts. */
static struct findings find(const struct study *diff)
{
	struct findings findings = { -1, -1 };

	for (unsigned int i = 0; i < diff->rows->len; i++)
		consider(&findings, diff, diff->rows->pdata[i]);
	for (unsigned int g = 0; g < diff_group_count(diff); g++)
		consider(&findings, diff, diff_group(diff, g).total);
	if (diff->throughput) {
		const struct comparison *test = &diff->throughput->test;

		if (test->verdict == VERDICT_REGRESSED)
			findings.slowdown = fmax(100 * (1 - test->ratio.value), 0);
		findings.any_change |= comparison_is_confirmed(test);
		findings.open_rise |= test->runs_needed && test->difference.value < 0;
	}
	return findings;
}

static enum gate_result not_clear_yet(const struct study *diff, GError **error)
{
	fail(error, "the verdict is not clear after %u of %u %s a side; add one more",
	     design_repeats(diff->design), diff->options.planned_repeats,
	     design_has_one_boot(diff->design) ? "runs" : "boots");
	return GATE_NOT_CLEAR_YET;
}

enum gate_result gate_judge(const struct gate *gate, const struct study *diff, GError **error)
{
	bool gated = gate->on_regression || gate->on_slowdown;
	bool early = design_repeats(diff->design) < diff->options.planned_repeats;
	struct findings findings = find(diff);
	bool regressed = gate->on_regression && findings.regression >= gate->points;

	if (!gated)
		return early && (diff->unjudged || !findings.any_change)
			       ? not_clear_yet(diff, error)
			       : GATE_PASSED;
	if (diff->unjudged && !(early && diff->needs_runs)) {
		fail(error, "cannot judge: %s", diff->unjudged);
		return GATE_CANNOT_JUDGE;
	}
	if (regressed || (gate->on_slowdown && findings.slowdown >= gate->slowdown)) {
		fail(error, "a %s is confirmed", regressed ? "regression" : "slowdown");
		return GATE_FAILED;
	}
	if (gate->on_slowdown && !diff->throughput) {
		fail(error, "cannot judge: --fail-on-slowdown needs a throughput in every run; "
			    "record with --work or --rate");
		return GATE_CANNOT_JUDGE;
	}

	bool sharp = diff->total->test.detectable <= gate->min_detectable;
	bool could_miss_slowdown =
		gate->on_slowdown && diff->throughput->test.detectable > gate->min_detectable;

	/* Passing early raises no alarm, so it needs only what the user asked the runs to show. */
	if (early && (!sharp || could_miss_slowdown || diff->unjudged || findings.open_rise))
		return not_clear_yet(diff, error);
	if (gate->min_detectable && !sharp) {
		fail(error,
		     "cannot judge: these runs could have missed a change of %gx in all lock time, "
		     "and detect only %s; make more or longer runs",
		     gate->min_detectable, format_detectable(&diff->total->test).text);
		return GATE_CANNOT_JUDGE;
	}
	return GATE_PASSED;
}

void gate_explain_pass(const struct gate *gate, const struct study *diff, GPtrArray *notes)
{
	struct findings findings = find(diff);

	if (gate->on_regression && findings.regression >= 0)
		note_add(notes,
			 "the gate passes, since the largest confirmed regression is %.3g%% of a "
			 "base "
			 "run, and it allows %g%%",
			 findings.regression, gate->points);
	if (gate->on_slowdown && findings.slowdown >= 0)
		note_add(notes,
			 "the gate passes, since throughput fell by %.3g%%, and it allows %g%%",
			 findings.slowdown, gate->slowdown);
	else if (gate->on_regression && findings.slowdown >= 0)
		note_add(notes, "throughput fell by %.3g%%, which only --fail-on-slowdown fails",
			 findings.slowdown);
	if (gate->on_slowdown && gate->min_detectable &&
	    diff->throughput->test.detectable > gate->min_detectable)
		note_add(
			notes,
			"--min-detectable is of lock time; in throughput these runs detect only %s",
			format_detectable(&diff->throughput->test).text);
}
