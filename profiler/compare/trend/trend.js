// Sets of runs in order, with a curve for each row. A mean is [value, low, high].
/* global caption, formatCount, heading, headline, html, largest, legend, moreButton, noteList,
   plural, section, stepThrough, svg, table, unitOf */
/* exported drawPage */

const CURVE = { width: 400, height: 190, left: 58, right: 396, top: 16, bottom: 168 };
const CURVES_AT_FIRST = 9;
const CHARACTER_WIDTH = 6.5;
const WHOLE_TITLES = {
	"[throughput]": "Throughput, operations a second",
	"[all CPU time]": "All CPU time",
	"[all lock time]": "All lock time",
};

// A wide interval may leave the plot, so that it does not flatten the curve.
function curveTop(points) {
	const seen = largest(points, ({ mean, runs }) => Math.max(mean[0], ...runs));

	return Math.min(Math.max(seen, largest(points, ({ mean }) => mean[2])), 1.5 * seen) || 1;
}

// Paths and versions tend to start alike, so a long name keeps its end unless that is the same too.
function setLabels(sets, x) {
	const room = (CURVE.right - CURVE.left) / sets.length / CHARACTER_WIDTH;
	const every = Math.ceil(Math.min(largest(sets, ({ name }) => name.length) + 1, 9) / room);
	const most = Math.floor(room * every) - 1;
	const heads = new Set(sets.map(({ name }) => name.slice(0, most - 1)));
	const cut = (name) => heads.size === sets.length ?
		`${name.slice(0, most - 1)}…` : `…${name.slice(1 - most)}`;

	return sets.map(({ name }, index) => index % every === 0 &&
		svg("text", { x: x(index), y: CURVE.bottom + 16, "text-anchor": "middle", tip: () => [name] },
			name.length > most ? cut(name) : name));
}

function curvePlot({ sets }, row) {
	const { format } = unitOf(row.unit);
	const top = curveTop(row.points);
	const slot = (CURVE.right - CURVE.left) / sets.length;
	const x = (index) => CURVE.left + (index + 0.5) * slot;
	const y = (value) => CURVE.bottom - (Math.min(value, top) / top) * (CURVE.bottom - CURVE.top);
	const band = Math.min(slot * 0.6, 22);
	const level = (value) => [
		svg("line", { class: "grid", x1: CURVE.left, x2: CURVE.right, y1: y(value), y2: y(value) }),
		svg("text", { x: CURVE.left - 6, y: y(value) + 4, "text-anchor": "end" }, value ? format(value) : "0"),
	];
	const link = ({ mean, step }, index) => {
		const before = row.points[index - 1].mean[0];

		return svg("g", { class: step ? step.verdict : "" },
			svg("line", { class: "link", x1: x(index - 1), y1: y(before), x2: x(index), y2: y(mean[0]) }),
			step && svg("text", { x: x(index - 0.5), y: CURVE.top - 6, "text-anchor": "middle" },
				`${step.rose ? "▲" : "▼"}${slot > 40 ? ` ${step.ratio}` : ""}`));
	};
	const point = ({ mean: [value, low, high], runs }, index) => [
		svg("rect", {
			class: "interval", x: x(index) - band / 2, width: band,
			y: y(high ?? top), height: Math.max(y(low) - y(high ?? top), 1),
			tip: () => [sets[index].name, `${format(value)} (${format(low)} to ${format(high ?? Infinity)})`],
		}),
		runs.map((run, number) => svg("circle", {
			class: "run", cx: x(index) + ((number + 0.5) / runs.length - 0.5) * band, cy: y(run), r: 2.2,
			tip: () => [format(run), sets[index].paths[number]],
		})),
	];
	const values = row.points.map(({ mean }, index) => `${sets[index].name}: ${format(mean[0])}`);

	return svg("svg", { viewBox: `0 0 ${CURVE.width} ${CURVE.height}`, role: "group", "aria-label": values.join(", ") },
		[0, top / 2, top].map(level), setLabels(sets, x),
		row.points.map((each, index) => index && link(each, index)), row.points.map(point));
}

function curve(trend, row) {
	const { drift } = row;
	const about = row.unit === "op/s" ? "" : `, ${unitOf(row.unit).about}`;

	return html("div", { class: "curve" },
		html("h3", {}, row.whole ? WHOLE_TITLES[row.label] + about : html("code", {}, row.label),
			drift && html("span", { class: drift.verdict }, ` drifts ${drift.rose ? "up" : "down"}, ${drift.ratio}`)),
		stepThrough(curvePlot(trend, row), ".interval, .run"));
}

function curvesSection(trend, id, title, rows, ...after) {
	const draw = (row) => curve(trend, row);
	const curves = html("div", { class: "curves" }, rows.slice(0, CURVES_AT_FIRST).map(draw));

	return rows.length && section(id, title,
		legend([["worse", "confirmed worse"], ["better", "confirmed better"]]), curves,
		moreButton(curves, rows.slice(CURVES_AT_FIRST), draw), after);
}

function setsSection({ by, sets }) {
	const columns = [
		{ title: by || "Set", class: "fact narrow", cell: (set) => set.name },
		{ title: "Runs", class: "number", cell: (set) => formatCount(set.runs) },
		{ title: "Boots", class: "number", cell: (set) => (set.boots ? formatCount(set.boots) : "unknown") },
		{ title: "Kernel", class: "fact narrow", cell: (set) => set.kernel || "unknown" },
		{ title: "Command", class: "fact", cell: (set) => set.command || "unknown" },
	];

	return section("sets", "What was compared", [], table(columns, sets, {}));
}

function drawPage(trend) {
	return [
		heading(`${plural(trend.sets.length, "set")}${trend.by ? ` by ${trend.by}` : ""}`),
		headline(trend.headline),
		noteList(trend.warnings),
		curvesSection(trend, "whole", "Whole runs", trend.rows.filter((row) => row.whole),
			caption("A dot is one run, the line joins the means, and a band is a mean's 95% interval. " +
				"Each curve has its own scale, from zero, and a wide band is cut off at its top."),
			trend.notes.map((note) => caption(note))),
		curvesSection(trend, "rows", `${trend.title}s`, trend.rows.filter((row) => !row.whole),
			trend.omitted && caption(`${plural(trend.omitted, "further row")} left out, to keep this file small.`)),
		setsSection(trend),
	];
}
