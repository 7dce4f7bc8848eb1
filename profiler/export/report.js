// The page of one recording. It shows one view at a time: an event, or the waits of a latency rule.
/* global FlameGraph, OTHER_CLASSES, callersAnswer, callersSection, formatCount, formatDuration,
   formatPercent, hasOtherClasses, heading, html, latencyAnswer, latencySections, locksAnswer,
   locksSection, noteList, plural, present, profileLook, section, shareOf, showPage, timelineSection,
   wholeName */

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

// A tracepoint in lock code without its callers says nothing that its name does not.
function isBareCount(event) {
	return event.traced && !event.hasChains;
}

function eventAnswer(event, recording) {
	if (!event)
		return "There are no samples.";
	if (event.traced && event.samples)
		return [html("b", {}, plural(event.samples, "event")), ` of ${event.name}`,
			isBareCount(event) ? ", recorded without stacks." : ". What follows is by count, not by time."];
	return hasLockNames(event) ? locksAnswer(event) : callersAnswer(event, recording);
}

function baseText(event) {
	const whole = event.timer ? `the CPU time that was sampled, ${formatDuration(event.period)}` :
		`${event.name} that were recorded`;

	return `Shares are of all ${whole}${event.idle ? ", idle time included" : ""}, as in lprof report.`;
}

function eventSections(report, event) {
	const flame = event.flame && new FlameGraph(event.flame, profileLook({
		title: `Flame graph of ${event.name}`,
		format: (period) => formatPercent(period, event.period, 4),
		amount: (period) => `${shareOf(event, period)} of ${wholeName(event)}`,
		noun: "sample",
		caption: [event.idle && "Idle time is not drawn.", hasOtherClasses(event) && OTHER_CLASSES],
	}), { folded: report.folded });
	const showInFlame = (symbol) => flame && flame.show(symbol);

	return [
		hasLockNames(event) && locksSection(event, showInFlame),
		event.callers.length && callersSection(event, showInFlame),
		flame && flame.section,
		event.callers.length && !event.traced && timelineSection(report.timeline, event),
	];
}

function eventView(report, event) {
	const shown = event && event.samples && !isBareCount(event);
	const [first, ...others] = present([shown && eventSections(report, event)]);

	return [
		html("p", { class: "answer" }, eventAnswer(event, report.recording)),
		factList(report.recording, event),
		shown && html("p", { id: "base", class: "caption" }, baseText(event)),
		first,
		noteList([!event?.traced && report.advice, report.notes]),
		others,
	];
}

function waitsView(report, latency) {
	const [first, ...others] = present(latencySections(latency, report));

	return [
		html("p", { class: "answer" }, latencyAnswer(latency)),
		factList(report.recording),
		first,
		noteList(report.notes),
		others,
	];
}

function viewName(view) {
	return view.rule ? `${view.rule} waits` : view.name;
}

function showView(report, view) {
	showPage(report, drawPage(report, view));
	document.getElementById("event").focus();
}

function viewChooser(report, chosen) {
	const views = [...report.latencies, ...report.events];
	const change = ({ target }) => showView(report, views[target.selectedIndex]);

	return views.length > 1 && html("select", { id: "event", "aria-label": "Event or waits", on: { change } },
		views.map((view) => html("option", view === chosen ? { selected: "" } : {}, viewName(view))));
}

function otherWaits(report, chosen) {
	const others = report.latencies.filter((latency) => latency !== chosen && latency.all.count);

	return others.length && section("other-waits", "Also in this recording", [], others.map((latency) =>
		html("p", {}, latencyAnswer(latency), " ",
			html("button", { on: { click: () => showView(report, latency) } }, `Show the ${viewName(latency)}`))));
}

// Counts of tracepoints are no measure of time, so they come after sampled events and after waits.
function firstView({ events, latencies }) {
	const sampled = events.filter((event) => !event.traced);

	return sampled.find((event) => event.callers.length) || sampled.find((event) => event.samples) ||
		latencies.find((latency) => latency.all.count) || latencies[0] ||
		events.find((event) => event.samples && event.hasChains) ||
		events.find((event) => event.samples) || events[0];
}

function drawPage(report, view = firstView(report)) {
	return [
		heading(report.recording.name, viewChooser(report, view)),
		view?.rule ? waitsView(report, view) : eventView(report, view),
		otherWaits(report, view),
	];
}
