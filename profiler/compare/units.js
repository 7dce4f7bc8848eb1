// How the values of a comparison read, by the unit that its JSON gives.
/* global formatAmount, formatDuration, formatPercent, html, signed */
/* exported VERDICT_MARKS, headline, unitOf */

const VERDICT_MARKS = { regressed: "▲ ", improved: "▼ ", unconfirmed: "? ", unchanged: "" };

function unitOf(unit) {
	const format = unit.startsWith("ns") ? formatDuration : formatAmount;

	if (unit === "share")
		return {
			about: "shares of a run",
			format: (share) => formatPercent(share),
			change: (share) => signed((size) => (100 * size).toFixed(2), share),
		};
	return {
		about: unit.endsWith("/op") ? "for each operation" : "totals of a run",
		format,
		change: (value) => signed(format, value),
	};
}

function headline(sentences) {
	return html("div", { class: "answer verdicts" },
		sentences.map((sentence) => html("p", {}, sentence)));
}
