// Flame graphs, with the outermost function on top. A `look` says what widths and colours mean:
//   { title, width(frame), paint(frame, folded), describe(frame), format(width), legend, caption }
/* global caption, checkbox, formatPercent, html, legend, plural, present, proportion, section, sum
   */
/* exported FlameGraph, profileLook */

const FRAME_KINDS = ["user", "kernel", "cut-off", "lock"]; // enum flame_kind
const FRAME_HEIGHT = 18;
const FRAME_PIXELS_MIN = 1.5;
const LABELLED_WIDTH = 0.015;
// One runaway stack must not stretch the page: below these rows of slivers, the graph scrolls.
const SLIVER_ROWS = 8;

// The file lists frames in pre-order, each with its depth, its amounts, and its lock time's.
function flameTree({ names, frames, smallName }, locksOnly) {
	const path = [];

	for (const [depth, symbol, dso, kind, ...amounts] of frames) {
		const [samples, baseline, value] = amounts.slice(locksOnly ? 3 : 0);
		const parent = path[depth - 1];
		const frame = {
			symbol: depth ? names[symbol] : "all", dso: names[dso], depth, parent,
			samples, baseline, value,
			kind: names[symbol] === smallName ? "small" : FRAME_KINDS[kind],
			inLock: FRAME_KINDS[kind] === "lock",
			children: [],
		};

		if (parent)
			parent.children.push(frame);
		path[depth] = frame;
	}
	return path[0];
}

function frameLabel({ symbol, dso }) {
	return symbol === "[unknown]" && dso && dso !== symbol ? `${symbol} in ${dso}` : symbol;
}

// The lock time that a frame pays for itself.
function lockValue(frame) {
	return frame.inLock ? 0 : sum(frame.children, (child) => (child.inLock ? child.value : 0));
}

// A search is a regular expression or a piece of a name: C++ names are seldom valid patterns.
function nameMatcher(query) {
	const contains = (name) => name.toLowerCase().includes(query.toLowerCase());

	try {
		const pattern = new RegExp(query, "i");

		return (name) => contains(name) || pattern.test(name);
	} catch {
		return contains;
	}
}

class FlameGraph {
	constructor(data, look, { folded = false, locksOnly = false }) {
		const hasLocks = look.width(flameTree({ ...data, frames: data.frames.slice(0, 1) }, true)) > 0;

		this.look = look;
		this.data = data;
		this.folded = folded;
		this.matches = null;
		this.graph = html("div", { class: "flame" });
		this.status = html("span", { id: "matched", class: "dim", role: "status" });
		this.reset = html("button", { id: "reset", on: { click: () => this.zoom(this.root) } },
			"Reset zoom");
		this.query = html("input", {
			id: "search", type: "search", placeholder: "Search", "aria-label": "Search functions",
			on: { input: () => this.search(this.query.value && nameMatcher(this.query.value)) },
		});
		this.load(hasLocks && locksOnly);
		this.section = section("flame", look.title, [
			this.status, this.query,
			hasLocks && [
				checkbox("locks-only", "Lock time only", locksOnly, (on) => this.load(on)),
				checkbox("fold", "Fold lock frames into parents", folded, (on) => this.fold(on)),
			],
			this.reset,
		], this.graph, html("div", { class: "caption" }, legend(look.legend)), caption(
			"Callers are above callees. Click a frame to zoom.", look.caption,
			data.threshold && `To keep this file small, frames of at most ${look.format(data.threshold)} ` +
				`each are summed as ${data.smallName}. ${this.prunedShare()} of the time ends in those.`));
	}

	load(locksOnly) {
		this.root = flameTree(this.data, locksOnly);
		this.zoom(this.root);
	}

	zoom(frame) {
		this.zoomed = frame;
		this.draw();
	}

	fold(folded) {
		this.folded = folded;
		while (folded && this.zoomed.inLock)
			this.zoomed = this.zoomed.parent;
		this.draw();
	}

	search(matches) {
		this.matches = matches || null;
		this.draw();
	}

	show(symbol) {
		this.query.value = symbol;
		this.zoomed = this.root;
		this.search((name) => name === symbol);
		this.section.scrollIntoView();
	}

	isMatch(frame) {
		return frame.parent && this.matches && this.matches(frame.symbol);
	}

	// A frame below another that passes `test` is counted once.
	shareOf(test, root = this.root) {
		const { width } = this.look;
		const passing = (frame) => (test(frame) ? width(frame) : sum(frame.children, passing));

		return formatPercent(passing(root), width(root));
	}

	prunedShare() {
		return this.shareOf((frame) => frame.kind === "small", flameTree(this.data, false));
	}

	box(frame, left, width, above) {
		return html("div", {
			class: present(["frame", frame.kind, above && "above", this.isMatch(frame) && "match"])
				.join(" "),
			style: {
				left: proportion(left), width: proportion(width),
				top: `${frame.depth * FRAME_HEIGHT}px`,
				background: this.look.paint(frame, this.folded),
			},
			tip: () => [frame.symbol, frame.dso, this.look.describe(frame)],
			on: { click: () => this.zoom(frame) },
		}, width > LABELLED_WIDTH && frameLabel(frame));
	}

	draw() {
		const { width } = this.look;
		const boxes = document.createDocumentFragment();
		const whole = width(this.zoomed);
		const least = (whole * FRAME_PIXELS_MIN) / document.querySelector("main").clientWidth;
		let deepest = 0, deepestLabel = 0;
		const place = (frame, left) => {
			boxes.append(this.box(frame, left / whole, width(frame) / whole));
			deepest = Math.max(deepest, frame.depth);
			if (width(frame) > whole * LABELLED_WIDTH)
				deepestLabel = Math.max(deepestLabel, frame.depth);
			for (const child of frame.children.sort((a, b) => width(b) - width(a))) {
				if (this.folded && child.inLock)
					continue;
				if (width(child) >= least)
					place(child, left);
				left += width(child);
			}
		};

		for (let frame = this.zoomed.parent; frame; frame = frame.parent)
			boxes.prepend(this.box(frame, 0, 1, true));
		place(this.zoomed, 0);
		this.graph.replaceChildren(boxes);
		this.graph.style.height =
			`${(Math.min(deepest, deepestLabel + SLIVER_ROWS) + 1) * FRAME_HEIGHT}px`;
		this.reset.disabled = this.zoomed === this.root;
		this.status.textContent = this.matches ?
			`Matched ${this.shareOf((frame) => this.isMatch(frame))} of the graph` : "";
	}
}

function profileLook(event) {
	const share = (period) => formatPercent(period, event.period);

	return {
		title: `Flame graph of ${event.name}`,
		width: (frame) => frame.value,
		format: (period) => formatPercent(period, event.period, 4),
		paint(frame, folded) {
			const known = frame.parent && ["user", "kernel"].includes(frame.kind);
			const own = `var(--${frame.inLock ? "lock" : known ? frame.kind : "neutral"})`;
			const lock = folded && lockValue(frame);
			const edge = proportion(frame.value - lock, frame.value);

			return lock ? `linear-gradient(to right, ${own} ${edge}, var(--lock) ${edge})` : own;
		},
		describe: (frame) => [
			`${share(frame.value)} of ${event.name}, ${plural(frame.samples, "sample")}`,
			lockValue(frame) && `${share(lockValue(frame))} in locks that it takes itself`,
		],
		legend: [["user", "user code"], ["kernel", "kernel code"], ["lock", "lock time"]],
		caption: event.idle && "Idle time is left out.",
	};
}
