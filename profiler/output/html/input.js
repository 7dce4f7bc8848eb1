// Tooltips and keys. What the mouse can point at, the keyboard can reach.
/* global html, present */
/* exported followWithTooltip, moveTabStop, onKeys, showFocusTip, stepThrough */

// An element's `tip` is a function to lines of text, from the mouse event if there is one.
function showTip(node, x, y, event) {
	const tooltip = document.getElementById("tooltip");
	const place = (at, size, room) => Math.max(0, at + size + 24 < room ? at + 14 : at - size - 24);

	while (node && !node.tip)
		node = node.parentNode;
	tooltip.hidden = !node;
	if (!node)
		return;
	tooltip.replaceChildren(...present(node.tip(event)).map((line) => html("div", {}, line)));
	Object.assign(tooltip.style, { left: 0, top: 0 });
	Object.assign(tooltip.style, {
		left: `${place(x, tooltip.offsetWidth, innerWidth)}px`,
		top: `${place(y, tooltip.offsetHeight, innerHeight)}px`,
	});
}

function showFocusTip() {
	const node = document.querySelector(":focus-visible");
	const box = node?.getBoundingClientRect();

	if (box && box.bottom > 0 && box.top < innerHeight)
		showTip(node, box.left, box.bottom - 8);
	else
		showTip(null);
}

function followWithTooltip() {
	document.addEventListener("mousemove", (event) =>
		showTip(event.target, event.clientX, event.clientY, event));
	document.addEventListener("focusin", showFocusTip);
	document.addEventListener("scroll", showFocusTip);
	document.addEventListener("keydown", onKeys({ Escape: () => showTip(null) }, false));
}

// A keydown listener that calls the action named like the key. It leaves the browser its shortcuts.
function onKeys(actions, consume = true) {
	return (event) => {
		if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey)
			return;
		if (consume)
			event.preventDefault();
		actions[event.key](event.target);
	};
}

// A plot of thousands of marks is one stop for Tab: the mark that had the focus last.
function moveTabStop(plot, mark) {
	plot.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
	mark?.setAttribute("tabindex", 0);
}

// Left and right step through the marks in their order, and up and down by `height`, if given.
function stepThrough(plot, selector, height) {
	const marks = [...plot.querySelectorAll(selector)];
	const rising = height ? [...marks].sort((a, b) => height(a) - height(b)) : marks;
	const go = (mark) => {
		if (!mark)
			return;
		moveTabStop(plot, mark);
		mark.focus();
	};
	const step = (order, by) => (mark) => go(order[order.indexOf(mark) + by]);

	for (const mark of marks)
		mark.setAttribute("tabindex", -1);
	moveTabStop(plot, height ? rising.at(-1) : marks[0]);
	plot.addEventListener("keydown", onKeys({
		ArrowLeft: step(marks, -1), ArrowRight: step(marks, 1),
		Home: () => go(marks[0]), End: () => go(marks.at(-1)),
		Enter: (mark) => mark.dispatchEvent(new Event("click")),
		...(height && { ArrowUp: step(rising, 1), ArrowDown: step(rising, -1) }),
	}));
	return plot;
}
