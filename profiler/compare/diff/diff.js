// Two sets of runs. A mean or a difference is [value, low, high].
/* global FlameGraph, VERDICT_MARKS, caption, formatCount, formatPercent, heading, headline, html,
   largest, legend, nameButton, noteList, present, proportion, section, stepThrough, svg, table,
   unitOf */
/* exported drawPage */

const SIDES = ["base", "new"];
const CLASS_TITLES = { sleep: "Sleeping locks", wrapper: "Lock wrappers" };

function rowEnd(row) {
	return largest(SIDES, (side) => Math.max(row[side].mean[2], ...row[side].runs));
}

// Each row has its own scale, so that small callers can be read; `leastEnd` keeps stray samples small.
function runsPlot(diff, row, leastEnd) {
	const { format } = unitOf(row.unit);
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

	return stepThrough(svg("svg", { class: "runs" }, svg("line", { class: "grid", y2: "100%" }),
		strip("base", 8), strip("new", 22)), ".run");
}

// The verdict comes first, and a narrow window drops the dots and the bare change.
function rowsTable(diff, title, rows, { leastEnd = 0, omitted, showInFlame }) {
	const show = (row, value) => unitOf(row.unit).format(value);
	const change = (row, value) => unitOf(row.unit).change(value);
	const range = (row, [, low, high], as) =>
		low === null || high === null ? "unknown" : `${as(row, low)} to ${as(row, high)}`;
	const mark = (row) => (row.unit === "op/s" ? "" : VERDICT_MARKS[row.verdict]);
	const columns = [
		{ title: "Verdict", class: "verdict", cell: (row) =>
			html("span", { class: row.verdict }, mark(row) + row.verdictText) },
		{ title, class: "symbol", cell: (row) => row.symbol ?
			nameButton(row.label, () => showInFlame(row.symbol)) : html("b", {}, row.label) },
		{ title: "Base", class: "number", cell: (row) => show(row, row.base.mean[0]) },
		{ title: "New", class: "number", cell: (row) => show(row, row.new.mean[0]) },
		{ title: "Change", class: "number change", cell: (row) => change(row, row.difference[0]) },
		{ title: "Interval of change", class: "number range dim", cell: (row) => range(row, row.difference, change) },
		{ title: "Runs", class: "dots", cell: (row) => runsPlot(diff, row, leastEnd) },
	];
	const tip = (row) => [row.label, SIDES.map((side) =>
		`${side}: ${show(row, row[side].mean[0])} (${range(row, row[side].mean, show)})`)];

	return html("div", { class: "changes" }, table(columns, rows, { omitted, tip }));
}

function sidesLegend() {
	return html("div", { class: "dots" },
		legend([["release", "base (upper, hollow)"], ["spinning", "new (lower, filled)"]]));
}

function wholeRunSection(diff) {
	const rows = present([
		diff.throughput && { ...diff.throughput, label: "operations a second" },
		diff.cpuTime && { ...diff.cpuTime, label: diff.cpuTitle },
	]);

	return rows.length && section("whole", "Whole runs", sidesLegend(), rowsTable(diff, "", rows, {}));
}

function groupSection(diff, { name, total, rows, omitted }, showInFlame) {
	const leastEnd = largest(rows, rowEnd) / 5;
	const points = total.unit === "share" ? ", and changes are in percentage points" : "";

	return section(name || "rows", name ? CLASS_TITLES[name] : `${diff.title}s`, sidesLegend(),
		rowsTable(diff, diff.title, [total, ...rows], { leastEnd, omitted, showInFlame }),
		!name && [
			caption(`Values are ${unitOf(total.unit).about}${points}.`),
			html("div", { class: "dots" }, caption("A dot is one run, the line is the mean, and the band is",
				"its interval. Each row has its own scale, from zero.")),
			diff.notes.map((note) => caption(note)),
		]);
}

function sidesSection(diff) {
	const both = (title, value) => ({ title, values: SIDES.map((side) => value(diff[side])) });
	const facts = [
		both("runs", (side) => `${formatCount(side.runs)}, in ${side.name}`),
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
	const amount = ({ baseline, value }) => `${format(baseline)} → ${format(value)} (${change(value - baseline)})`;

	return {
		title: "Differential flame graph",
		width: (frame) => (frame.baseline + frame.value) / 2,
		format,
		paint({ baseline: base, value }) {
			const strength = Math.min(1, (1.5 * Math.abs(value - base)) / Math.max(base, value));

			return `color-mix(in srgb, var(--${value > base ? "more" : "less"}) ` +
				`${proportion(strength || 0)}, var(--neutral))`;
		},
		amount,
		describe: amount,
		legend: [["more", "more in new"], ["neutral", "the same"], ["less", "less in new"]],
		caption: "Widths are the mean of both sides, and full colour is a factor of three. Colours " +
			"are raw differences: only the table says which exceed the noise.",
	};
}

function drawPage(diff) {
	const flame = diff.flame.frames.length > 1 && new FlameGraph(diff.flame,
		differenceLook(unitOf(diff.groups[0].total.unit)), { locksOnly: diff.byCaller });

	return [
		heading(`${diff.base.name} → ${diff.new.name}`),
		headline(diff.headline),
		noteList(diff.warnings),
		wholeRunSection(diff),
		diff.groups.map((group) => groupSection(diff, group, (symbol) => flame && flame.show(symbol))),
		flame.section,
		sidesSection(diff),
	];
}
