// Who pays for locks, which is the answer where they have no names.
/* global caption, formatCount, formatPercent, html, largest, legend, nameButton, plural,
   proportion, section, table */
/* exported LOCK_KINDS, callersAnswer, callersSection, lockBar */

const LOCK_KINDS = [
	["spinning", "spinning", "Waiting for a lock that someone else holds."],
	["acquire", "acquire", "Taking a lock: the atomic operation and its cache miss."],
	["release", "release", "Letting a lock go."],
	["irqsOff", "interrupts off", "A timer cannot sample while interrupts are off, so it charges " +
		"that time, waiting and holding together, to the unlock that turns them on again."],
];

// Finding no lock code means little where there was no kernel to look in, or no names.
function noCallersAnswer(event, recording) {
	if (!event.samples)
		return `There are no samples of ${event.name}.`;
	if (!recording.origins.length)
		return `No sample of ${event.name} is in the kernel, so its locks cannot be seen.`;
	return `No lock code was found in ${plural(event.samples, "sample")} of ${event.name}` +
		(event.unresolved ? `, but ${formatCount(event.unresolved)} of them have no name.` : ".");
}

function callersAnswer(event, recording) {
	const [first] = event.callers;

	if (!first)
		return noCallersAnswer(event, recording);
	return [
		html("b", {}, formatPercent(event.locks.period, event.period, 1)),
		` of ${event.timer ? "the time" : event.name} is in lock code. The largest part, `,
		formatPercent(first.locks.period, event.period, 1), ", goes to ",
		html("b", {}, html("code", {}, first.symbol)), ".",
	];
}

function lockBar(locks, scale) {
	return html("div", { class: "bar", style: { width: proportion(locks.period, scale) } },
		LOCK_KINDS.map(([kind]) => html("span", {
			class: kind,
			style: { width: proportion(locks[kind], locks.period), background: `var(--${kind})` },
		})));
}

function callerTip({ symbol, dso, locks, functions, functionCount, doubtful }) {
	const part = (period, label) => `${formatPercent(period, locks.period, 1)} ${label}`;

	return [
		symbol,
		dso,
		LOCK_KINDS.filter(([kind]) => locks[kind]).map(([kind, label]) => part(locks[kind], label))
			.join(", "),
		functions.map((lock) => html("code", {}, part(lock.period, lock.symbol))),
		functionCount > functions.length && `and ${functionCount - functions.length} more`,
		doubtful && `In ${plural(doubtful, "sample")} the chain seems to skip the real caller.`,
	];
}

function callersSection(event, showInFlame) {
	const scale = largest(event.callers, (caller) => caller.locks.period);
	const columns = [
		{ title: "Caller", class: "symbol", cell: ({ symbol, doubtful }) =>
			[nameButton(symbol, () => showInFlame(symbol)), doubtful && " ?"] },
		{ title: "Of all", class: "number",
			cell: ({ locks }) => formatPercent(locks.period, event.period) },
		{ title: "Lock time", cell: ({ locks }) => lockBar(locks, scale) },
		{ title: "Of locks", class: "number",
			cell: ({ locks }) => formatPercent(locks.period, event.locks.period) },
		{ title: "Samples", class: "number", cell: ({ locks }) => formatCount(locks.samples) },
	];
	const [kind, label, about] = LOCK_KINDS.at(-1);

	return section("callers", "Lock callers", legend(LOCK_KINDS.filter(([k]) => event.locks[k])),
		table(columns, event.callers, { omitted: event.omitted, tip: callerTip }),
		event.byLock && event.byLock.time.samples > event.locks.samples &&
			caption("These are the callers of spinlocks; --locks all adds the other classes."),
		event.locks[kind] && caption(`“${label}”: ${about}`));
}
