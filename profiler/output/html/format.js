// Numbers, as the terminal output words them.
/* exported formatAmount, formatCount, formatDuration, formatPercent, largest, plural, proportion,
   signed, sum */

function formatCount(count) {
	return Math.round(count).toLocaleString("en-US");
}

function plural(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function formatPercent(part, whole = 1, decimals = 2) {
	return `${(whole ? (100 * part) / whole : 0).toFixed(decimals)}%`;
}

function formatScaled(value, units) {
	let unit = 0;

	for (; unit < units.length - 1 && Math.abs(value) >= 999.5; unit++)
		value /= 1000;
	return `${Math.abs(value) < 1000 ? Number(value.toPrecision(3)) : formatCount(value)}${units[unit]}`;
}

function formatDuration(ns) {
	return formatScaled(ns, [" ns", " µs", " ms", " s"]);
}

function formatAmount(amount) {
	return formatScaled(amount, ["", "k", "M", "G", "T"]);
}

function signed(format, value) {
	return `${value < 0 ? "−" : "+"}${format(Math.abs(value))}`;
}

// For CSS and SVG.
function proportion(part, whole = 1) {
	return formatPercent(part, whole, 4);
}

function largest(items, value) {
	return items.reduce((most, item) => Math.max(most, value(item)), 0);
}

function sum(items, value) {
	return items.reduce((total, item) => total + value(item), 0);
}
