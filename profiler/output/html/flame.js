// Flame graphs, with the outermost function on top. A `look` says what widths and colours mean:
//   { title, width(frame), paint(frame, folded), format(width), amount({ baseline, value }),
//     describe(frame), legend, caption }
/* global caption, checkbox, html, legend, moveTabStop, onKeys, plural, present, proportion, section,
   sum */
/* exported FlameGraph, profileLook */

const FRAME_KINDS = ["user", "kernel", "cut-off", "lock"]; // enum flame_kind
const FRAME_HEIGHT = 18;
const FRAME_PIXELS_MIN = 1.5;
const LABELLED_WIDTH = 0.015;
// One runaway stack must not stretch the page: below these rows of slivers, the graph scrolls.
const SLIVER_ROWS = 8;

// The file lists frames in pre-order, each with its depth, its amounts, and its lock time's.
function flameFrames({ names, frames, smallName }) {
	const path = [];

	return frames.map(([depth, symbol, dso, kind, ...amounts]) => {
		const frame = {
			symbol: depth ? names[symbol] : "all", dso: names[dso], depth, amounts,
			kind: names[symbol] === smallName ? "small" : FRAME_KINDS[kind],
			inLock: FRAME_KINDS[kind] === "lock",
			parent: path[depth - 1], children: [],
		};

		frame.parent?.children.push(frame);
		path[depth] = frame;
		return frame;
	});
}

function frameLabel({ symbol, dso }) {
	return symbol === "[unknown]" && dso && dso !== symbol ? `${symbol} in ${dso}` : symbol;
}

// The lock time that a frame pays for itself.
function lockValue(frame) {
	return frame.inLock ? 0 : sum(frame.children, (child) => (child.inLock ? child.value : 0));
}

// The frames from `frame` down that pass `test`, without those below one that does.
function outermost(frame, test) {
	return test(frame) ? [frame] : frame.children.flatMap((child) => outermost(child, test));
}

function totalOf(frames) {
	return { baseline: sum(frames, (each) => each.baseline), value: sum(frames, (each) => each.value) };
}

// Names such as [unknown] are valid patterns too, so the plainest reading that finds any wins:
// a whole name, a piece of one, and only then a regular expression, which may throw.
function findNames(query, names) {
	const lower = query.toLowerCase();
	const whole = names.filter((name) => name.toLowerCase() === lower);
	const pieces = names.filter((name) => name.toLowerCase().includes(lower));

	if (pieces.length)
		return whole.includes(query) ? [query] : whole.length ? whole : pieces;

	const pattern = new RegExp(query, "i");

	return names.filter((name) => pattern.test(name));
}

class FlameGraph {
	constructor(data, look, { folded = false, locksOnly = false }) {
		this.look = look;
		this.data = data;
		this.frames = flameFrames(data);
		this.root = this.zoomed = this.frames[0];
		this.folded = folded;
		this.found = null; // the names that the search matches

		const lockTime = this.weigh(true, [this.root]), allTime = this.weigh(false);
		const footnote = data.threshold && this.prunedText();

		if (locksOnly && lockTime)
			this.weigh(true);
		this.graph = html("div", {
			class: "flame", role: "group", "aria-label": look.title, on: { keydown: this.graphKeys() },
		});
		this.status = html("p", { id: "matched", class: "caption", role: "status" });
		this.reset = html("button", { id: "reset", on: { click: () => this.zoom(this.root) } },
			"Reset zoom");
		this.query = html("input", {
			id: "search", type: "search", placeholder: "Search", "aria-label": "Search functions",
			on: { input: () => this.search(), keydown: onKeys({ Enter: () => this.zoomToMatch() }) },
		});
		this.section = section("flame", look.title, [
			this.query,
			lockTime && lockTime < allTime && checkbox("locks-only", "Lock time only", locksOnly,
				(on) => this.showLocksOnly(on)),
			lockTime && checkbox("fold", "Fold lock frames into parents", folded, (on) => this.fold(on)),
			this.reset,
		], this.status, this.graph, html("div", { class: "caption" }, legend(look.legend)), caption(
			"Callers are above callees. A click or Enter zooms, Escape resets, and the arrow keys move.",
			look.caption, footnote));
		// A page has one graph at a time. In the search box, Escape first clears the text.
		document.onkeydown = onKeys({
			Escape: (target) => (target === this.query && target.value) || this.zoom(this.root),
		}, false);
		this.draw();
	}

	// Gives frames the amounts of all their time, or of their lock time. Returns the root's width.
	weigh(locksOnly, frames = this.frames) {
		this.locksOnly = locksOnly;
		for (const frame of frames)
			[frame.samples, frame.baseline, frame.value] = frame.amounts.slice(locksOnly ? 3 : 0);
		return this.look.width(this.root);
	}

	prunedText() {
		const { threshold, smallName } = this.data;
		const small = totalOf(outermost(this.root, (frame) => frame.kind === "small"));

		return `To keep this file small, frames of at most ${this.look.format(threshold)} each are ` +
			`summed as ${smallName}, which the search cannot see into: ${this.look.amount(small)}.`;
	}

	isShown(frame) {
		return !frame.parent || (this.look.width(frame) > 0 && !(this.folded && frame.inLock));
	}

	// A frame that a checkbox has hidden stays the zoomed one, and its caller stands in for it.
	nearestShown(frame) {
		return this.isShown(frame) ? frame : this.nearestShown(frame.parent);
	}

	zoom(frame) {
		const focus = this.graph.contains(document.activeElement) || document.activeElement === this.reset;

		this.zoomed = frame;
		this.draw();
		if (focus)
			this.focus(this.nearestShown(frame));
	}

	showLocksOnly(locksOnly) {
		this.weigh(locksOnly);
		this.draw();
	}

	fold(folded) {
		this.folded = folded;
		this.draw();
	}

	focus(frame) {
		const box = this.boxes.get(frame);

		if (!box)
			return;
		moveTabStop(this.graph, box);
		box.focus();
	}

	// The boxes are in pre-order, so those of one depth run from left to right.
	graphKeys() {
		const sideways = (by) => ({ frame }) => {
			const row = [...this.boxes.keys()].filter(({ depth }) => depth === frame.depth);

			this.focus(row[row.indexOf(frame) + by]);
		};
		const keys = onKeys({
			ArrowLeft: sideways(-1),
			ArrowRight: sideways(1),
			ArrowUp: ({ frame }) => this.focus(frame.parent),
			ArrowDown: ({ frame }) => this.focus(frame.children.find((child) => this.boxes.has(child))),
			Enter: ({ frame }) => this.zoom(frame),
			" ": ({ frame }) => this.zoom(frame),
		});

		return (event) => event.target.frame && keys(event);
	}

	names() {
		return [...new Set(this.frames.slice(1).flatMap((frame) => [frame.symbol, frameLabel(frame)]))];
	}

	search(exactly) {
		const query = this.query.value.trim();

		try {
			this.found = query ? new Set(exactly ? [query] : findNames(query, this.names())) : null;
			this.mistake = null;
		} catch (error) {
			this.found = null;
			this.mistake = error.message.split(": ").at(-1).toLowerCase();
		}
		this.draw();
	}

	show(symbol) {
		this.query.value = symbol;
		this.zoomed = this.root;
		this.search(true);
		this.section.scrollIntoView();
		this.query.focus();
	}

	isMatch(frame) {
		return frame.parent && this.found && (this.found.has(frame.symbol) || this.found.has(frameLabel(frame)));
	}

	matchesFrom(frame) {
		return this.found ? outermost(frame, (each) => this.isMatch(each) && this.look.width(each)) : [];
	}

	hiddenMatches(frame) {
		return this.found ?
			frame.children.flatMap((child) => (this.boxes.has(child) ? [] : this.matchesFrom(child))) : [];
	}

	// Each call goes to the next narrower one.
	zoomToMatch() {
		const { width } = this.look;
		const matches = this.matchesFrom(this.root).sort((a, b) => width(b) - width(a));

		if (matches.length)
			this.zoom(matches[(matches.indexOf(this.zoomed) + 1) % matches.length]);
	}

	statusText() {
		const anyHidden = this.graph.querySelector(".hides-match");
		const matches = this.matchesFrom(this.root);

		if (this.mistake)
			return `No name has this text, and it is no regular expression: ${this.mistake}.`;
		if (!this.found)
			return "";
		if (!matches.length && this.locksOnly && this.frames.some((frame) => this.isMatch(frame)))
			return "No match leads to lock code. Switch off “Lock time only” to see them.";
		if (!matches.length)
			return `No name matches${this.data.threshold ? ", among the frames that this file keeps" : ""}.`;
		return `Matched ${this.look.amount(totalOf(matches))}, ` +
			`${this.locksOnly ? "in lock code" : "callees included"}. ` +
			`${anyHidden ? "Dashed frames lead to matches that are not drawn. " : ""}` +
			"Enter zooms to each in turn.";
	}

	addBox(frame, left, width, above) {
		const box = html("div", {
			class: present(["frame", frame.kind, above && "above", this.isMatch(frame) && "match"])
				.join(" "),
			role: "button", tabindex: -1, "aria-label": frameLabel(frame),
			style: {
				left: proportion(left), width: proportion(width),
				top: `${frame.depth * FRAME_HEIGHT}px`,
				background: this.look.paint(frame, this.folded),
			},
			tip: () => [frame.symbol, frame.dso, this.look.describe(frame), box.matches(".hides-match") &&
				`Matches below it that are not drawn: ${this.look.amount(totalOf(this.hiddenMatches(frame)))}`],
			on: { click: () => this.zoom(frame) },
		}, width > LABELLED_WIDTH && frameLabel(frame));

		this.boxes.set(frame, Object.assign(box, { frame }));
	}

	layOut(top) {
		const { width } = this.look;
		const whole = width(top) || 1;
		const least = (whole * FRAME_PIXELS_MIN) / document.querySelector("main").clientWidth;
		const placeAbove = (frame) => {
			if (frame.parent)
				placeAbove(frame.parent);
			this.addBox(frame, 0, 1, frame !== top);
		};
		const placeBelow = (frame, left) => {
			for (const child of frame.children.sort((a, b) => width(b) - width(a))) {
				if (!this.isShown(child))
					continue;
				if (width(child) >= least) {
					this.addBox(child, left / whole, width(child) / whole);
					placeBelow(child, left);
				}
				left += width(child);
			}
		};

		this.boxes = new Map();
		placeAbove(top);
		placeBelow(top, 0);
	}

	draw() {
		const top = this.nearestShown(this.zoomed);
		const content = document.createDocumentFragment();
		let deepest = 0, deepestRead = 0;

		this.layOut(top);
		for (const [frame, box] of this.boxes) {
			if (this.hiddenMatches(frame).length)
				box.classList.add("hides-match");
			deepest = Math.max(deepest, frame.depth);
			if (box.textContent || (this.found && box.matches(".match, .hides-match")))
				deepestRead = Math.max(deepestRead, frame.depth);
			content.append(box);
		}
		this.graph.replaceChildren(content);
		this.graph.style.height = `${(Math.min(deepest, deepestRead + SLIVER_ROWS) + 1) * FRAME_HEIGHT}px`;
		moveTabStop(this.graph, this.boxes.get(top));
		this.reset.disabled = this.zoomed === this.root;
		this.status.textContent = this.statusText();
		this.query.setAttribute("aria-invalid", Boolean(this.mistake));
	}
}

// `amount` words a value, and a frame counts so many of `noun`.
function profileLook({ title, format, amount, noun, caption }) {
	return {
		title, format, caption,
		width: (frame) => frame.value,
		paint(frame, folded) {
			const known = frame.parent && ["user", "kernel"].includes(frame.kind);
			const own = `var(--${frame.inLock ? "lock" : known ? frame.kind : "neutral"})`;
			const lock = folded && lockValue(frame);
			const edge = proportion(frame.value - lock, frame.value);

			return lock ? `linear-gradient(to right, ${own} ${edge}, var(--lock) ${edge})` : own;
		},
		amount: ({ value }) => amount(value),
		describe: (frame) => [
			`${amount(frame.value)} on this path, ${plural(frame.samples, noun)}`,
			lockValue(frame) && `${amount(lockValue(frame))} in locks that it takes itself`,
		],
		legend: [["user", "user code"], ["kernel", "kernel code"], ["lock", "lock code"]],
	};
}
