// Who pays for locks, which is the answer where they have no names.
/* global caption, formatCount, formatPercent, html, largest, legend, nameButton, plural,
   proportion, section, table */
/* exported LOCK_KINDS, OTHER_CLASSES, callersAnswer, callersSection, hasOtherClasses, lockBar,
   shareOf, wholeName */

const LOCK_KINDS = [
	["spinning", "spinning", "Waiting for a lock that someone else holds."],
	["acquire", "acquire", "Taking a lock: the atomic operation and its cache miss."],
	["release", "release", "Letting a lock go."],
	["irqsOff", "interrupts off", "A timer cannot sample while interrupts are off, so it charges " +
		"that time, waiting and holding together, to the unlock that turns them on again."],
];

const OTHER_CLASSES = "Here only spinlock code is lock code, as in lprof report; the locks above " +
	"include sleeping locks and wrappers. Export with --locks all to count those here too.";

function hasOtherClasses({ byLock, locks }) {
	return byLock && byLock.time.samples > locks.samples;
}

// Every share on the page has this base, which is the text report's.
function shareOf(event, period, decimals) {
	return formatPercent(period, event.period, decimals);
}

function wholeName(event) {
	return event.timer ? "the time" : event.name;
}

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
		html("b", {}, shareOf(event, event.locks.period)),
		` of ${wholeName(event)} is in lock code, and ${shareOf(event, event.locks.spinning)} spinning. `,
		"The largest part, ",
		shareOf(event, first.locks.period), ", goes to ",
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

function callerTip(event, { symbol, dso, locks, functions, functionCount, doubtful }) {
	const part = (period, label) => `${shareOf(event, period)} ${label}`;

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
	const share = (title, period) =>
		({ title, class: "number share", cell: ({ locks }) => shareOf(event, period(locks)) });
	const columns = [
		{ title: "Caller", class: "symbol", cell: ({ symbol, doubtful }) =>
			[nameButton(symbol, () => showInFlame(symbol)), doubtful && " ?"] },
		share("In locks", (locks) => locks.period),
		{ class: "optional", cell: ({ locks }) => lockBar(locks, scale) },
		share("Spinning", (locks) => locks.spinning),
		share("Acquire", (locks) => locks.acquire),
		share("Release", (locks) => locks.release + locks.irqsOff),
		{ title: "Samples", class: "number share", cell: ({ locks }) => formatCount(locks.samples) },
	];
	const [kind, label, about] = LOCK_KINDS.at(-1);

	return section("callers", hasOtherClasses(event) ? "Spinlock callers" : "Lock callers",
		html("div", { class: "optional" }, legend(LOCK_KINDS.filter(([k]) => event.locks[k]))),
		table(columns, event.callers, { omitted: event.omitted, tip: (caller) => callerTip(event, caller) }),
		hasOtherClasses(event) && caption(OTHER_CLASSES),
		event.locks[kind] && caption(`“${label}”: ${about}`));
}
