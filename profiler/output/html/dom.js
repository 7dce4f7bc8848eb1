// Building blocks. Strings only ever become text nodes, so no name can turn into markup.
/* global formatCount, plural */
/* exported caption, checkbox, followWithTooltip, heading, html, legend, nameButton, noteList,
   present, section, svg, table */

const NOTES_AT_FIRST = 4;

// `properties` holds attributes, `on` (listeners), `style` (CSS properties) and `tip`.
function fill(node, { on = {}, style = {}, tip, ...attributes }, children) {
	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, value);
	for (const [name, listener] of Object.entries(on))
		node.addEventListener(name, listener);
	Object.assign(node.style, style);
	node.tip = tip;
	node.append(...present(children));
	return node;
}

function present(children) {
	return children.flat(Infinity).filter(Boolean);
}

function html(tag, properties = {}, ...children) {
	return fill(document.createElement(tag), properties, children);
}

function svg(tag, properties = {}, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

// An element's `tip` is a function from the mouse event to lines of text.
function followWithTooltip() {
	const tooltip = document.getElementById("tooltip");

	document.addEventListener("mousemove", (event) => {
		let node = event.target;

		while (node && !node.tip)
			node = node.parentNode;
		tooltip.hidden = !node;
		if (!node)
			return;
		tooltip.replaceChildren(...present(node.tip(event)).map((line) => html("div", {}, line)));

		const place = (at, size, room) => Math.max(0, at + size + 24 < room ? at + 14 : at - size - 8);

		Object.assign(tooltip.style, { left: 0, top: 0 });
		Object.assign(tooltip.style, {
			left: `${place(event.clientX, tooltip.offsetWidth, innerWidth)}px`,
			top: `${place(event.clientY, tooltip.offsetHeight, innerHeight)}px`,
		});
	});
	document.addEventListener("scroll", () => (tooltip.hidden = true));
}

function heading(title, ...tools) {
	document.title = `lprof: ${title}`;
	return html("h1", {}, html("b", {}, "lprof"), title, tools);
}

function section(id, title, tools, ...content) {
	return html("section", { id }, html("div", { class: "toolbar" }, html("h2", {}, title), tools),
		content);
}

function caption(...sentences) {
	return html("p", { class: "caption" }, present(sentences).join(" "));
}

function noteList(sentences) {
	const notes = [...new Set(present(sentences))];
	const list = (part) => html("ul", {}, part.map((note) => html("li", {}, note)));

	return notes.length && html("div", { class: "notes" }, list(notes.slice(0, NOTES_AT_FIRST)),
		notes.length > NOTES_AT_FIRST && html("details", {},
			html("summary", {}, plural(notes.length - NOTES_AT_FIRST, "more note")),
			list(notes.slice(NOTES_AT_FIRST))));
}

// Entries are [colour variable, label, optional explanation].
function legend(entries) {
	return html("div", { class: "legend" }, entries.map(([colour, label, about]) =>
		html("span", { tip: about && (() => [label, about]) },
			html("i", { style: { background: `var(--${colour})` } }), label)));
}

function checkbox(id, label, checked, change) {
	const input = html("input", { id, type: "checkbox", on: { change: () => change(input.checked) } });

	input.checked = checked;
	return html("label", {}, input, ` ${label}`);
}

function nameButton(name, click) {
	return html("button", { class: "name", on: { click } }, name);
}

// A column is { title, class, cell(row) }. `omitted` counts the rows that the file does not hold.
function table(columns, rows, { omitted, tip, atFirst = 12 }) {
	const cells = (tag, content) =>
		columns.map((column) => html(tag, { class: column.class || "" }, content(column)));
	const line = (row) =>
		html("tr", { tip: tip && (() => tip(row)) }, cells("td", (column) => column.cell(row)));
	const body = html("tbody", {}, rows.slice(0, atFirst).map(line));
	const showRest = (event) => {
		body.append(...rows.slice(atFirst).map(line));
		event.target.remove();
	};

	return [
		html("div", { class: "scroll" },
			html("table", {}, html("thead", {}, html("tr", {}, cells("th", (c) => c.title))), body)),
		rows.length > atFirst && html("button", { class: "more", on: { click: showRest } },
			`Show ${formatCount(rows.length - atFirst)} more`),
		omitted && caption(`${plural(omitted, "further row")} left out, to keep this file small.`),
	];
}
