// Lock share over time: a bar chart for the machine, and a heat map with one line for each CPU.
/* global caption, checkbox, formatDuration, formatPercent, hasOtherClasses, html, largest, onKeys,
   plural, present, proportion, section, showFocusTip, sum */
/* exported timelineSection */

const ALL_CPUS = -1;
const HEAT_MAP_HEIGHT = 520;
const LABEL_HEIGHT = 14;
const FEW_SAMPLES = 4;

function timelineLines(cells) {
	const lines = new Map();

	for (const [cpu, column, samples, thousandths] of cells) {
		if (!lines.has(cpu))
			lines.set(cpu, { cpu, cells: [] });
		lines.get(cpu).cells[column] = { samples, share: thousandths / 1000 };
	}
	for (const line of lines.values())
		line.share = sum(line.cells, (c) => c.share * c.samples) / sum(line.cells, (c) => c.samples);
	return [...lines.values()].sort((a, b) => a.cpu - b.cpu);
}

// The top of the scale. One sample that happens to be in a lock must not set it.
function peakShare(lines) {
	const peak = (least) => largest(lines, (line) =>
		largest(line.cells, (cell) => (cell.samples >= least ? cell.share : 0)));

	return peak(FEW_SAMPLES) || peak(0) || 1;
}

function clampIndex(place, count) {
	return Math.max(0, Math.min(count - 1, Math.floor(place)));
}

// A canvas has no parts that could take the focus, so this box moves over its cells.
function cellCursor(columns, rows, describe) {
	let at = [0, 0];
	const move = (right, down) => () => {
		at = [clampIndex(at[0] + right, columns), clampIndex(at[1] + down, rows)];
		Object.assign(cursor.style, { left: proportion(at[0], columns), top: proportion(at[1], rows) });
		cursor.setAttribute("aria-label", describe(at).join(", "));
		showFocusTip();
	};
	const cursor = html("span", {
		class: "cursor", role: "img", tabindex: 0, "aria-label": describe(at).join(", "),
		style: { width: proportion(1, columns), height: proportion(1, rows) },
		tip: () => describe(at),
		on: { keydown: onKeys({
			ArrowLeft: move(-1, 0), ArrowRight: move(1, 0), ArrowUp: move(0, -1), ArrowDown: move(0, 1),
			Home: move(-columns, 0), End: move(columns, 0),
		}) },
	});

	return cursor;
}

// One canvas pixel for each cell, in translucent colours that suit both themes.
function timelinePlot({ columns, sliceNs }, lines, rows, height, paint) {
	const canvas = html("canvas", { width: columns, height: rows });
	const describe = ([column, row]) => {
		const line = lines[row], cell = line.cells[column];

		return [
			line.cpu === ALL_CPUS ? "All CPUs" : `CPU ${line.cpu}`,
			`${formatDuration(column * sliceNs)} to ${formatDuration((column + 1) * sliceNs)}`,
			cell ? `${formatPercent(cell.share, 1, 1)} in locks, of ${plural(cell.samples, "sample")}` :
				"no samples",
			`${formatPercent(line.share, 1, 1)} over the whole recording`,
		];
	};
	const tip = ({ clientX, clientY }) => {
		const box = canvas.getBoundingClientRect();

		return describe([clampIndex(((clientX - box.left) / box.width) * columns, columns),
			clampIndex(((clientY - box.top) / box.height) * lines.length, lines.length)]);
	};
	const context = canvas.getContext("2d");

	context.fillStyle = "#e0620a";
	lines.forEach((line, row) =>
		line.cells.forEach((cell, column) => paint(context, cell, column, row)));
	return html("div", { class: "plot", style: { height: `${height}px` }, tip }, canvas,
		cellCursor(columns, lines.length, describe));
}

function axisLabel(text, top) {
	return html("span", { class: "label", style: { top } }, text);
}

function machineChart(timeline, line) {
	const height = 60, peak = peakShare([line]);

	return [
		html("div", {}, axisLabel(formatPercent(peak, 1, 1), "6px"), axisLabel("all CPUs", "50%")),
		timelinePlot(timeline, [line], height, height, (context, cell, column) =>
			context.fillRect(column, height, 1, (-height * cell.share) / peak)),
		html("div", { style: { alignSelf: "center" } }, `${formatPercent(line.share, 1, 1)} overall`),
	];
}

function heatMap(timeline, lines) {
	const rowHeight = Math.max(2, Math.min(22, Math.floor(HEAT_MAP_HEIGHT / lines.length)));
	const labelEvery = 2 ** Math.max(0, Math.ceil(Math.log2(LABEL_HEIGHT / rowHeight)));
	const peak = peakShare(lines), busiest = largest(lines, (line) => line.share);
	const mean = (line, row) => html("span", {
		class: "mean",
		style: {
			top: `${row * rowHeight}px`, height: `${rowHeight - (rowHeight > 4)}px`,
			width: proportion(line.share * 0.6, busiest),
		},
	});
	const meanLabel = (line, row) => (labelEvery === 1 || line === lines.find((l) => l.share === busiest)) &&
		axisLabel(formatPercent(line.share, 1, 1), `${(row + 0.5) * rowHeight}px`);

	return [
		html("div", { class: "cpus" }, lines.map((line, row) => row % labelEvery === 0 &&
			axisLabel(`CPU ${line.cpu}`, `${(row + 0.5) * rowHeight}px`))),
		timelinePlot(timeline, lines, lines.length, lines.length * rowHeight,
			(context, cell, column, row) => {
				context.globalAlpha = Math.min(1, cell.share / peak) *
					Math.min(1, cell.samples / FEW_SAMPLES);
				context.fillRect(column, row, 1, 1);
			}),
		html("div", {}, lines.map(mean), lines.map(meanLabel)),
	];
}

function timelineSection(timeline, event) {
	const title = `${hasOtherClasses(event) ? "Spinlock" : "Lock"} share over time`;

	if (timeline.omitted)
		return section("timeline", title, [], caption("Left out: there are too many CPUs and events."));
	if (!timeline.events[event.name] || timeline.columns < 2)
		return section("timeline", title, [], caption("The samples span too little time to show."));

	const [machine, ...cpus] = timelineLines(timeline.events[event.name]);
	const grid = html("div", { class: "timeline" });
	const ticks = [0, 0.25, 0.5, 0.75, 1].map((part) =>
		html("span", {}, formatDuration(part * timeline.columns * timeline.sliceNs).replace(/^0 ns/, "0")));
	const draw = (busiestFirst) => grid.replaceChildren(...present([
		machineChart(timeline, machine),
		cpus.length && heatMap(timeline, busiestFirst ? [...cpus].sort((a, b) => b.share - a.share) : cpus),
		html("div"), html("div", { class: "ticks" }, ticks),
	]));

	draw(false);
	return section("timeline", title,
		cpus.length > 1 && checkbox("busiest", "Most lock time first", false, draw), grid,
		caption(`Each column is ${formatDuration(timeline.sliceNs)}.`, cpus.length ?
			`Full colour is ${formatPercent(peakShare(cpus), 1, 0)} of a CPU's samples in lock code, ` +
			`and cells with under ${FEW_SAMPLES} samples are faded. The bars on the right are each ` +
			"CPU's share over the whole recording." : "This recording does not say which CPU took a sample."));
}
