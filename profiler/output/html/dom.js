// Building blocks. Strings only ever become text nodes, so no name can turn into markup.
/* global formatCount, plural */
/* exported caption, checkbox, heading, html, legend, moreButton, nameButton, noteList, present,
   section, svg, table */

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

// Adds to `list` what `draw` makes of the `rest`, and hands the focus to the first of those.
function moreButton(list, rest, draw) {
	const click = ({ target }) => {
		const added = rest.map(draw);
		const first = added[0].querySelector("button, summary, [tabindex='0']") || added[0];

		list.append(...added);
		target.remove();
		if (first === added[0])
			first.tabIndex = -1;
		first.focus();
	};

	return rest.length && html("button", { class: "more", on: { click } }, `Show ${formatCount(rest.length)} more`);
}

// A column is { title, class, cell(row) }. `omitted` counts the rows that the file does not hold.
function table(columns, rows, { omitted, tip, atFirst = 12 }) {
	const cells = (tag, content) =>
		columns.map((column) => html(tag, { class: column.class || "" }, content(column)));
	const line = (row) =>
		html("tr", { tip: tip && (() => tip(row)) }, cells("td", (column) => column.cell(row)));
	const body = html("tbody", {}, rows.slice(0, atFirst).map(line));

	return [
		html("div", { class: "scroll" },
			html("table", {}, html("thead", {}, html("tr", {}, cells("th", (c) => c.title))), body)),
		moreButton(body, rows.slice(atFirst), line),
		omitted && caption(`${plural(omitted, "further row")} left out, to keep this file small.`),
	];
}
