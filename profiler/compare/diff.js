// Two sets of runs. A mean or a difference is [value, low, high].
/* global FlameGraph, caption, formatAmount, formatCount, formatDuration, formatPercent, heading,
   html, largest, legend, nameButton, noteList, plural, proportion, section, signed, svg, table */
/* exported drawPage */

const SIDES = ["base", "new"];
const VERDICT_MARKS = { regressed: "▲ ", improved: "▼ ", unconfirmed: "? ", unchanged: "" };

function diffUnit({ normalize, inNs }) {
	const amount = inNs ? formatDuration : formatAmount;

	if (normalize === "share")
		return {
			about: "shares of a run, and changes are in percentage points",
			format: (share) => formatPercent(share),
			change: (share) => signed((size) => (100 * size).toFixed(2), share),
		};
	return {
		about: normalize === "work" ? "per operation" : "totals of a run",
		format: amount,
		change: (value) => signed(amount, value),
	};
}

function rowName(row) {
	return row.symbol || "All lock time";
}

function diffAnswer(diff, { format }) {
	const judged = (verdict) => diff.rows.filter((row) => row.verdict === verdict);
	const verdict = ["regressed", "unconfirmed", "improved"].find((v) => judged(v).length);
	const change = (row) => `from ${format(row.base.mean[0])} to ${format(row.new.mean[0])}.`;

	if (diff.total.verdict === "regressed" && verdict !== "regressed")
		return [html("b", {}, "Lock time regressed"), ` as a whole, ${change(diff.total)}`];
	if (!verdict)
		return diff.unjudged ? "These runs cannot be judged." :
			"These runs confirm no change.";

	const rows = judged(verdict);
	const claim = verdict === "unconfirmed" ? "may have changed" : verdict;

	return [
		html("b", {}, `${plural(rows.length, diff.byCaller ? "lock caller" : "function")} ${claim}.`),
		" ", html("b", {}, html("code", {}, rows[0].symbol)), ` went ${change(rows[0])}`,
	];
}

function rowEnd(row) {
	return largest(SIDES, (side) => Math.max(row[side].mean[2], ...row[side].runs));
}

// Each row has its own scale, so that small callers can be read; `leastEnd` keeps stray samples small.
function runsPlot(diff, row, { format }, leastEnd) {
	const end = Math.max(rowEnd(row), leastEnd);
	const x = (value) => proportion(Math.max(0, value) * 0.98, end);
	const strip = (side, y) => {
		const [mean, low, high] = row[side].mean;

		return svg("g", { class: side },
			svg("rect", { class: "interval", x: x(low), y: y - 5, height: 10,
				width: x((high === null ? end : high) - Math.max(0, low)) }),
			svg("line", { class: "mean", x1: x(mean), x2: x(mean), y1: y - 6, y2: y + 6 }),
			row[side].runs.map((value, run) => svg("circle", {
				class: "run", cx: x(value), cy: y, r: 2.7,
				tip: () => [format(value), diff[side].paths[run]],
			})));
	};

	return svg("svg", { class: "runs" }, svg("line", { class: "grid", y2: "100%" }),
		strip("base", 8), strip("new", 22));
}

function rowsSection(diff, unit, showInFlame) {
	const { format, change } = unit;
	const leastEnd = largest(diff.rows, rowEnd) / 5;
	const range = ([, low, high], show) =>
		low === null || high === null ? "unknown" : `${show(low)} to ${show(high)}`;
	const columns = [
		{ title: diff.byCaller ? "Caller" : "Function", class: "symbol", cell: (row) => row.symbol ?
			nameButton(row.symbol, () => showInFlame(row.symbol)) : html("b", {}, rowName(row)) },
		{ title: "Base", class: "number", cell: (row) => format(row.base.mean[0]) },
		{ title: "New", class: "number", cell: (row) => format(row.new.mean[0]) },
		{ title: "Runs", cell: (row) => runsPlot(diff, row, unit, leastEnd) },
		{ title: "Change", class: "number", cell: (row) => change(row.difference[0]) },
		{ title: "Its interval", class: "number range dim", cell: (row) => range(row.difference, change) },
		{ title: "Verdict", class: "verdict", cell: ({ verdict, verdictText }) =>
			html("span", { class: verdict }, VERDICT_MARKS[verdict] + verdictText) },
	];
	const tip = (row) => [
		rowName(row), row.dso,
		SIDES.map((side) => `${side}: ${format(row[side].mean[0])} (${range(row[side].mean, format)})`),
	];

	return section("rows", diff.byCaller ? "Lock callers" : "Functions",
		legend([["release", "base (upper, hollow)"], ["spinning", "new (lower, filled)"]]),
		table(columns, [diff.total, ...diff.rows], { omitted: diff.omitted, tip }),
		caption(`Values are ${unit.about}. A dot is one run, the line is the mean, and the band is its ` +
			"interval. Each row has its own scale, from zero."),
		diff.notes.map((note) => caption(note)));
}

function sidesSection(diff) {
	const both = (title, value) => ({ title, values: SIDES.map((side) => value(diff[side])) });
	const facts = [
		both("runs", (side) => `${side.paths.length}, in ${side.name}`),
		both("boots", (side) => side.boots && formatCount(side.boots)),
		Object.keys(diff.base.facts).map((fact) => both(fact, (side) => side.facts[fact])),
		both(diff.waits ? "waits a run" : "samples a run", (side) => formatCount(side.samples)),
		both("operations a second", (side) => side.throughput && formatCount(side.throughput)),
		both("callers cut off", (side) => formatPercent(side.cutOff)),
		both("lost", (side) => formatPercent(side.lost)),
	].flat().filter(({ values }) => values.some(Boolean));
	const columns = [
		{ class: "wide dim", cell: (fact) => fact.title },
		{ title: "Base", class: "fact", cell: ({ values }) => values[0] || "unknown" },
		{ title: "New", class: "fact", cell: ({ values: [base, now] }) =>
			html(base === now ? "span" : "b", {}, now || "unknown") },
	];

	return section("sides", "What was compared", [], table(columns, facts, { atFirst: Infinity }));
}

// Widths are the mean of both sides, so that a path that is new and one that is gone both show.
function differenceLook({ format, change }) {
	return {
		title: "Differential flame graph",
		width: (frame) => (frame.baseline + frame.value) / 2,
		format,
		paint({ baseline: base, value }) {
			const strength = Math.min(1, (1.5 * Math.abs(value - base)) / Math.max(base, value));

			return `color-mix(in srgb, var(--${value > base ? "more" : "less"}) ` +
				`${proportion(strength || 0)}, var(--neutral))`;
		},
		describe: ({ baseline: base, value }) => `${format(base)} → ${format(value)} (${change(value - base)})`,
		legend: [["more", "more in new"], ["neutral", "the same"], ["less", "less in new"]],
		caption: "Widths are the mean of both sides, and full colour is a factor of three. Colours " +
			"are raw differences: only the table says which exceed the noise.",
	};
}

function drawPage(diff) {
	const unit = diffUnit(diff);
	const flame = diff.flame.frames.length > 1 &&
		new FlameGraph(diff.flame, differenceLook(unit), { locksOnly: diff.byCaller });

	return [
		heading(`${diff.base.name} → ${diff.new.name}`),
		html("p", { class: "answer" }, diffAnswer(diff, unit)),
		html("div", { class: "dim" }, diff.summary),
		noteList([diff.unjudged, diff.warnings]),
		rowsSection(diff, unit, (symbol) => flame && flame.show(symbol)),
		flame.section,
		sidesSection(diff),
	];
}
