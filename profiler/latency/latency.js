// Matched events: when each wait happened, how long waits are, and whose they were.
/* global caption, formatCount, formatDuration, formatPercent, html, largest, plural, proportion,
   section, svg, table */
/* exported latencyAnswer, latencySection */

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
		svg("svg", { class: name, viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img",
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

function scatterPlot({ points, all }) {
	const decade = (ns) => Math.log10(Math.max(ns, 1));
	const low = Math.floor(decade(Math.min(...points.map(([, ns]) => ns))));
	const decades = Math.max(1, Math.ceil(decade(all.max)) - low);
	const end = largest(points, ([time]) => time) || 1;
	const title = points.length < all.count ?
		`${formatCount(points.length)} of the waits over time: an even sample, and the longest` :
		"Each wait over time";

	return plot("scatter", title,
		[0, 0.25, 0.5, 0.75, 1].map((part) => [part, part ? formatDuration(part * end) : "0"]),
		Array.from({ length: decades + 1 }, (_, i) => [i / decades, formatDuration(10 ** (low + i))]),
		points.map(([time, ns]) => svg("circle", {
			class: "point", r: 2, cx: plotX(time / end), cy: plotY((decade(ns) - low) / decades),
			tip: () => [formatDuration(ns), `at ${formatDuration(time)}`],
		})));
}

function histogramPlot({ bins, all }) {
	const peak = largest(bins, ([, , count]) => count);
	const labelEvery = Math.ceil(bins.length / 7);

	return plot("histogram", "Waits by length",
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
					`${plural(count, "wait")}, ${formatPercent(count, all.count)}`],
			});
		}));
}

function latencyAnswer({ rule, all, rows: [first] }) {
	return [
		html("b", {}, plural(all.count, `${rule} wait`)), ` took ${formatDuration(all.total)} in all.`,
		first && [` The largest part, ${formatDuration(first.total)}, goes to `,
			html("b", {}, html("code", {}, first.key)), "."],
	];
}

function latencySection(latency) {
	const { all, rows, omitted } = latency;
	const time = (title, field) =>
		({ title, class: "number", cell: (row) => formatDuration(row[field]) });
	const columns = [
		{ title: `By ${latency.by}`, class: "symbol", cell: (row) => html("code", {}, row.key) },
		time("Total", "total"),
		{ cell: (row) => html("div", { class: "bar",
			style: { width: proportion(row.total, rows[0].total), background: "var(--release)" } }) },
		{ title: "Waits", class: "number", cell: (row) => formatCount(row.count) },
		time("Median", "p50"), time("99%", "p99"), time("Longest", "max"),
	];

	return section(`latency-${latency.rule}`, `Latency: ${latency.about || latency.rule}`,
		html("span", { class: "dim" }, `${plural(all.count, "wait")}, median ` +
			`${formatDuration(all.p50)}, 99% within ${formatDuration(all.p99)}`),
		html("div", { class: "plots" }, latency.points.length && scatterPlot(latency),
			latency.bins.length && histogramPlot(latency)),
		rows.length && table(columns, rows, { omitted, tip: (row) => [row.key] }),
		caption(`Left without a match: ${plural(latency.unmatchedStarts, "start")} and ` +
			`${plural(latency.unmatchedEnds, "end")}.`, latency.remarks));
}
