// Matched events: when each wait happened, how long waits are, and whose they were.
/* global FlameGraph, caption, formatCount, formatDuration, formatPercent, html, largest, moreButton,
   nameButton, plural, present, profileLook, proportion, section, stepThrough, svg, table */
/* exported latencyAnswer, latencySections */

const WAITS_AT_FIRST = 10;
const PLOT = { width: 600, height: 220, left: 56, right: 590, top: 8, bottom: 196 };

function plotX(part) {
	return PLOT.left + part * (PLOT.right - PLOT.left);
}

function plotY(part) {
	return PLOT.bottom - part * (PLOT.bottom - PLOT.top);
}

// A tick is [its place from 0 to 1, its label].
function plot(name, title, xTicks, yTicks, marks) {
	return html("div", {}, html("h3", {}, title),
		svg("svg", { class: name, viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "group",
			"aria-label": title },
			yTicks.map(([part, label]) => [
				svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: plotY(part),
					y2: plotY(part) }),
				svg("text", { x: PLOT.left - 6, y: plotY(part) + 4, "text-anchor": "end" }, label),
			]),
			xTicks.map(([part, label]) => svg("text",
				{ x: plotX(part), y: PLOT.bottom + 16, "text-anchor": part < 1 ? "middle" : "end" }, label)),
			marks));
}

function waitPlace({ task, cpu }) {
	return cpu === null ? task : `${task}, CPU ${cpu}`;
}

function scatterPlot({ points, all }, showWait) {
	const decade = (ns) => Math.log10(Math.max(ns, 1));
	const low = Math.floor(decade(Math.min(...points.map(({ ns }) => ns))));
	const decades = Math.max(1, Math.ceil(decade(all.max)) - low);
	const end = largest(points, ({ time }) => time) || 1;
	const title = points.length < all.count ?
		`${formatCount(points.length)} of the waits over time: an even sample, and the longest` :
		"Each wait over time";

	return stepThrough(plot("scatter", title,
		[0, 0.25, 0.5, 0.75, 1].map((part) => [part, part ? formatDuration(part * end) : "0"]),
		Array.from({ length: decades + 1 }, (_, i) => [i / decades, formatDuration(10 ** (low + i))]),
		points.map((wait) => svg("circle", {
			class: "point", r: 2.5, cx: plotX(wait.time / end), cy: plotY((decade(wait.ns) - low) / decades),
			tip: () => [formatDuration(wait.ns), `at ${formatDuration(wait.time)}`, waitPlace(wait)],
			on: { click: ({ target }) => showWait(wait, target) },
		}))), ".point", (dot) => -dot.getAttribute("cy"));
}

function histogramPlot({ bins, all }) {
	const peak = largest(bins, ([, , count]) => count);
	const labelEvery = Math.ceil(bins.length / 7);

	return stepThrough(plot("histogram", "Number of waits, by length",
		bins.map(([from], i) => [i / bins.length, formatDuration(from)])
			.filter((_, i) => i % labelEvery === 0),
		[[0, "0"], [1, formatCount(peak)]],
		bins.map(([from, to, count], i) => {
			// A single long wait is what the reader looks for, so it gets a visible bar.
			const y = count ? Math.min(plotY(count / peak), PLOT.bottom - 2) : PLOT.bottom;

			return svg("rect", {
				class: "bin", x: plotX(i / bins.length), y, height: PLOT.bottom - y,
				width: (PLOT.right - PLOT.left) / bins.length - 2,
				tip: () => [`${formatDuration(from)} to ${formatDuration(to)}`,
					`${formatCount(count)} of ${plural(all.count, "wait")}`],
			});
		})), ".bin");
}

function latencyAnswer({ rule, all, groups: { rows: [first] } }) {
	if (!all.count)
		return `There are no ${rule} waits.`;
	return [
		html("b", {}, plural(all.count, `${rule} wait`)), ` took ${formatDuration(all.total)} in all.`,
		first && [` The largest part, ${formatDuration(first.total)}, goes to `,
			html("b", {}, html("code", {}, first.key)), "."],
	];
}

// A run of one name takes one line: code without frame pointers leaves a hundred [unknown].
function stackList({ rows, omitted }) {
	const starts = [...rows.keys()].filter((at) => rows[at] !== rows[at - 1]);
	const line = (at, index) => {
		const count = (starts[index + 1] ?? rows.length) - at;

		return html("li", { value: at + 1 }, html("code", {}, rows[at]), count > 1 && ` × ${count}`);
	};

	return rows.length && html("ol", { class: "stack" }, starts.map(line),
		omitted && html("li", { class: "dim" }, `and ${formatCount(omitted)} more`));
}

// Only the longest waits have a key and a stack.
function waitDetails({ command }, wait) {
	return html("details", { class: "fold wait" },
		html("summary", {},
			html("b", { class: "number" }, formatDuration(wait.ns)),
			html("code", {}, present([wait.key, wait.lock && `(${wait.lock})`]).join(" ")),
			html("span", {}, waitPlace(wait)),
			html("code", { class: "dim" }, wait.range.split(",")[0])),
		html("code", { class: "command" }, `${command} ${wait.range}`),
		wait.stack ? stackList(wait.stack) : caption("This file keeps the stacks of the longest waits only."));
}

function longestSection(latency) {
	const draw = (wait) => waitDetails(latency, wait);
	const list = html("div", {}, latency.longest.slice(0, WAITS_AT_FIRST).map(draw));

	list.firstChild.open = true;
	return section("longest", "The longest waits", [], list,
		moreButton(list, latency.longest.slice(WAITS_AT_FIRST), draw),
		caption("Each has its task, its CPU and the time of its start, and unfolds into the command",
			"that prints its events and the stack of its start, innermost function first."));
}

// The wait opens right below the plot, so that the next dot is still in reach.
function waitPlots(latency) {
	const chosen = html("div", { id: "chosen", role: "status" });
	const showWait = (dot, mark) => {
		const wait = latency.longest.find(({ range, task }) => range === dot.range && task === dot.task);

		document.querySelector(".point.chosen")?.classList.remove("chosen");
		mark.classList.add("chosen");
		chosen.replaceChildren(Object.assign(waitDetails(latency, wait || dot), { open: true }));
	};

	return [
		html("div", { class: "plots" }, latency.points.length && scatterPlot(latency, showWait),
			latency.bins.length && histogramPlot(latency)),
		chosen,
	];
}

function timeColumn(title, field) {
	return { title, class: "number share", cell: (row) => formatDuration(row[field]) };
}

function groupTable({ all }, title, { rows, omitted }, keyCell) {
	return rows.length && table([
		{ title, class: "key", cell: ({ key }) => keyCell(key) },
		timeColumn("Total", "total"),
		{ title: "Share", class: "number share", cell: (row) => formatPercent(row.total, all.total) },
		{ class: "optional", cell: (row) => html("div", { class: "bar",
			style: { width: proportion(row.total, all.total), background: "var(--release)" } }) },
		{ title: "Waits", class: "number share", cell: (row) => formatCount(row.count) },
		timeColumn("Median", "p50"), timeColumn("99%", "p99"), timeColumn("Longest", "max"),
	], rows, { omitted, tip: (row) => [row.key], atFirst: WAITS_AT_FIRST });
}

function latencyCaveats({ unmatchedStarts, unmatchedEnds, aggregated, lost, dropped, percentileError }) {
	return [
		aggregated && "The kernel summed these waits, so no single one can be shown.",
		(unmatchedStarts || unmatchedEnds) &&
			`Left without a match: ${plural(unmatchedStarts, "start")} and ${plural(unmatchedEnds, "end")}.`,
		aggregated && lost && `${plural(lost, "wait")} interrupted the counting and went uncounted.`,
		dropped && `${plural(dropped, "wait")} found no room in the kernel's map.`,
		percentileError && `Medians and 99th percentiles are within ${formatPercent(percentileError, 1, 1)}.`,
	];
}

function waitsSection(latency, flame) {
	const { all, by } = latency;
	const plain = (key) => html("code", {}, key);
	const keyCell = flame && by === "caller" ? (key) => nameButton(key, () => flame.show(key)) : plain;

	return section(`latency-${latency.rule}`, latency.about || latency.rule,
		all.count && html("span", { class: "dim" }, `median ${formatDuration(all.p50)}, ` +
			`99% within ${formatDuration(all.p99)}, longest ${formatDuration(all.max)}`),
		waitPlots(latency),
		groupTable(latency, `By ${by}`, latency.groups, keyCell),
		groupTable(latency, "By stage", { rows: latency.stages }, plain),
		caption(all.count && `Shares are of all the time waited, ${formatDuration(all.total)}.`,
			latency.points.length && "A click or Enter on a dot shows its wait.",
			latencyCaveats(latency), latency.remarks));
}

function ownersSection({ owners: { rows, omitted } }) {
	const draw = (owner) => html("details", { class: "fold wait" },
		html("summary", {},
			html("b", { class: "number" }, formatDuration(owner.total)),
			html("code", {}, owner.lock),
			html("span", {}, owner.task ? `${owner.task}, ${owner.state}` : `[${owner.state}]`),
			html("span", { class: "dim" }, `${plural(owner.count, "wait")}, up to ${formatDuration(owner.max)}`)),
		stackList(owner.stack) || caption("Only an owner that is off its CPU has a stack."));
	const list = html("div", {}, rows.slice(0, WAITS_AT_FIRST).map(draw));

	return section("owners", "Who had the sleeping locks when the waits began", [], list,
		moreButton(list, rows.slice(WAITS_AT_FIRST), draw),
		omitted && caption(`${plural(omitted, "further row")} left out, to keep this file small.`));
}

function latencySections(latency, { folded }) {
	const flame = latency.flame && new FlameGraph(latency.flame, profileLook({
		title: "Flame graph of the time waited",
		format: formatDuration,
		amount: (ns) => `${formatDuration(ns)} (${formatPercent(ns, latency.all.total)})`,
		noun: "wait",
		caption: "Each wait has the stack of its start, and is as wide as it was long.",
	}), { folded });

	return [
		waitsSection(latency, flame),
		latency.longest.length && longestSection(latency),
		latency.owners.rows.length && ownersSection(latency),
		flame && flame.section,
	];
}
