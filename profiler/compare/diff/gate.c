#include "profiler/compare/diff/diff.h"

#include "profiler/compare/print.h"

const char *const side_names[SIDES] = { "base", "new" };

static bool regressed_by(const struct study *diff, const struct study_row *row, double points)
{
	const struct run_set *base = diff->sets[BASE];
	const double whole_run[] = {
		[NORMALIZE_SHARE] = 1,
		[NORMALIZE_TIME] = base->total,
		[NORMALIZE_WORK] = base->total / (base->work ?: 1),
	};

	return row->test.verdict == VERDICT_REGRESSED &&
	       (!points ||
		100 * row->test.difference.value >= points * whole_run[diff->options.normalize]);
}

static bool is_open_rise(const struct study_row *row)
{
	return row->test.runs_needed && row->test.difference.value > 0;
}

struct findings {
	bool regression, slowdown;
	bool any_change, open_rise;
};

static void consider(struct findings *findings, const struct gate *gate, const struct study *diff,
		     const struct study_row *row)
{
	findings->regression |= gate->on_regression && regressed_by(diff, row, gate->points);
	findings->any_change |= row_changed(row);
	findings->open_rise |= is_open_rise(row);
}

/* Of a class that was not selected, only the total counts. */
static struct findings find(const struct gate *gate, const struct study *diff)
{
	struct findings findings = { 0 };

	for (unsigned int i = 0; i < diff->rows->len; i++)
		consider(&findings, gate, diff, diff->rows->pdata[i]);
	for (unsigned int g = 0; g < diff_group_count(diff); g++)
		consider(&findings, gate, diff, diff_group(diff, g).total);
	if (diff->throughput) {
		const struct comparison *test = &diff->throughput->test;

		findings.slowdown = gate->on_slowdown && test->verdict == VERDICT_REGRESSED &&
				    100 * (1 - test->ratio.value) >= gate->slowdown;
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
	struct findings findings = find(gate, diff);

	if (!gated)
		return early && (diff->unjudged || !findings.any_change)
			       ? not_clear_yet(diff, error)
			       : GATE_PASSED;
	if (diff->unjudged && !(early && diff->needs_runs)) {
		fail(error, "cannot judge: %s", diff->unjudged);
		return GATE_CANNOT_JUDGE;
	}
	if (findings.regression || findings.slowdown) {
		fail(error, "a %s is confirmed", findings.regression ? "regression" : "slowdown");
		return GATE_FAILED;
	}
	if (gate->on_slowdown && !diff->throughput) {
		fail(error, "cannot judge: --fail-on-slowdown needs a throughput in every run; "
			    "record with --work or --rate");
		return GATE_CANNOT_JUDGE;
	}

	bool sharp = diff->total->test.detectable <= gate->min_detectable;

	/* Passing early raises no alarm, so it needs only what the user asked the runs to show. */
	if (early && (!sharp || diff->unjudged || findings.open_rise))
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
