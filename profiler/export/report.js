// The page of one recording.
/* global FlameGraph, callersAnswer, callersSection, formatCount, formatDuration, formatPercent,
   heading, html, latencyAnswer, latencySection, locksAnswer, locksSection, noteList, plural,
   present, profileLook, showPage, timelineSection */

function factList(recording, event = {}) {
	const facts = [
		["host", recording.host],
		["kernel", present([recording.kernel, recording.arch]).join(" ")],
		["CPUs", recording.cpus && formatCount(recording.cpus)],
		["length", recording.durationNs && formatDuration(recording.durationNs)],
		["samples", event.name && `${formatCount(event.samples)} of ${event.name}`],
		["idle", event.idle && formatPercent(event.idle, event.period, 1)],
		["lost", formatCount(recording.lost), recording.lost],
		["throttled", recording.throttles && plural(recording.throttles, "time"), true],
		["unresolved", event.unresolved && plural(event.unresolved, "sample")],
		["caller cut off", event.cutOff && plural(event.cutOff, "sample"), true],
		["recording", !recording.complete && "cut short", true],
		["kernel symbols", recording.origins.join(", ")],
	];

	return html("dl", { class: "facts" }, facts.map(([name, value, bad]) => value &&
		html("div", {}, html("dt", {}, name), html("dd", { class: bad ? "worse" : "" }, value))));
}

function hasLockNames({ byLock }) {
	return byLock && byLock.rows.length && byLock.time.samples;
}

function eventAnswer(event, recording) {
	if (!event)
		return "There are no samples.";
	return hasLockNames(event) ? locksAnswer(event) : callersAnswer(event, recording);
}

function eventSections(report, event) {
	const flame = event.flame &&
		new FlameGraph(event.flame, profileLook(event), { folded: report.folded });
	const showInFlame = (symbol) => flame && flame.show(symbol);

	return [
		hasLockNames(event) && locksSection(event, showInFlame),
		event.callers.length && callersSection(event, showInFlame),
		flame && flame.section,
		event.callers.length && timelineSection(report.timeline, event),
	];
}

function eventChooser(report, chosen) {
	const choose = ({ target }) => showPage(report, drawPage(report, report.events[target.selectedIndex]));

	return html("select", { id: "event", "aria-label": "Event", on: { change: choose } },
		report.events.map((event) =>
			html("option", event === chosen ? { selected: "" } : {}, event.name)));
}

function firstEvent({ events }) {
	return events.find((event) => event.callers.length) || events.find((event) => event.samples) ||
		events[0];
}

// Counts of tracepoints are no measure of time, so where there is nothing else, waits come first.
function drawPage(report, event = firstEvent(report)) {
	const { recording, latencies } = report;
	const waitsFirst = latencies.length && (recording.traced || !event);
	const groups = [event && eventSections(report, event), latencies.map(latencySection)];
	const [first, ...others] = present(waitsFirst ? groups.reverse() : groups);

	return [
		heading(recording.name, report.events.length > 1 && eventChooser(report, event)),
		html("p", { class: "answer" },
			waitsFirst ? latencyAnswer(latencies[0]) : eventAnswer(event, recording)),
		factList(recording, event),
		first,
		noteList(report.notes),
		others,
	];
}
