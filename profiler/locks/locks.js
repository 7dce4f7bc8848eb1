// The answer: which lock, who waits for it, and who holds it.
/* global LOCK_KINDS, caption, formatCount, formatPercent, html, largest, legend, lockBar, nameButton,
   plural, proportion, section, table */
/* exported locksAnswer, locksSection */

const LOCKS_AT_FIRST = 8;
const USERS_AT_FIRST = 5;

function locksAnswer(event) {
	const [lock] = event.byLock.rows;
	const [holder] = lock.hidesHolders ? [] : lock.holders.rows;
	const [waiter] = lock.waiters.rows;
	const name = (text) => html("b", {}, html("code", {}, text));

	return [
		html("b", {}, formatPercent(lock.time.period, event.period, 1)),
		` of ${event.timer ? "the time" : event.name} goes to `, name(lock.name),
		holder && holder.certain && holder.blocking > lock.time.period / 2 ?
			[", mostly while ", name(holder.symbol), " holds it."] :
			waiter ? [", the largest part in ", name(waiter.symbol), "."] : ".",
	];
}

function instanceText({ kind, instances, hottest }) {
	if (!instances)
		return kind;
	return `${kind}, ${plural(instances, "instance")}` +
		(instances > 1 ? `, the hottest has ${formatPercent(hottest, 1, 0)}` : "");
}

function userCell(showInFlame) {
	return ({ symbol, doing, certain, reader }) => [
		nameButton(symbol, () => showInFlame(symbol)),
		doing.length && !certain && html("span", { class: "dim" }, " may hold"),
		reader && html("span", { class: "dim" }, " as a reader"),
	];
}

function waiterTable(lock, showInFlame) {
	const share = (period) => formatPercent(period, lock.time.period, 1);

	if (!lock.waiters.rows.length)
		return caption("No waiter was on a CPU; lprof latency --rule lock shows those that sleep.");
	return table([
		{ title: "Waits", class: "symbol", cell: userCell(showInFlame) },
		{ title: "Of its time", class: "number", cell: ({ period }) => share(period) },
		{ title: "Spinning", class: "number", cell: ({ spinning }) => share(spinning) },
		{ title: "", cell: ({ period }) => html("div", {
			class: "bar share", style: { width: proportion(period, lock.time.period) },
		}) },
	], lock.waiters.rows, { omitted: lock.waiters.omitted, atFirst: USERS_AT_FIRST });
}

function holderTable(lock, showInFlame) {
	const doing = (holder) => holder.doing.map(({ name, period }) =>
		`${name} ${formatPercent(period, holder.period, 0)}`);

	if (lock.hidesHolders)
		return caption("It is held with interrupts off, so a timer counts the holders among those who wait.");
	if (!lock.holders.rows.length)
		return caption("No sample was seen holding it.");
	return table([
		{ title: "Holds", class: "symbol", cell: userCell(showInFlame) },
		{ title: "Of time held", class: "number",
			cell: ({ period }) => formatPercent(period, lock.held, 1) },
		{ title: "Blocks", class: "number", cell: ({ blocking }) =>
			lock.time.spinning ? formatPercent(blocking, lock.time.spinning, 1) : "–" },
		{ title: "Doing", cell: (holder) => html("code", {}, doing(holder).join(", ")) },
	], lock.holders.rows, {
		omitted: lock.holders.omitted,
		atFirst: USERS_AT_FIRST,
		tip: (holder) => [holder.symbol, doing(holder).map((line) => html("code", {}, line))],
	});
}

function lockDetails(event, lock, scale, showInFlame) {
	const held = lock.occupancy > 0 && !lock.hidesHolders &&
		`held ${formatPercent(lock.occupancy, 1, 0)} of the run`;

	return html("details", { class: "lock", ...(lock === event.byLock.rows[0] && { open: "" }) },
		html("summary", {},
			html("code", { class: lock.named ? "" : "dim" }, lock.name),
			html("span", { class: "number" }, formatPercent(lock.time.period, event.period)),
			html("span", {}, lockBar(lock.time, scale)),
			html("span", { class: "dim" }, instanceText(lock), held && `; ${held}`)),
		waiterTable(lock, showInFlame),
		event.byLock.hasHolders && holderTable(lock, showInFlame));
}

function locksSection(event, showInFlame) {
	const { rows, omitted, time, namedSamples, unnamed, hasHolders } = event.byLock;
	const scale = largest(rows, (lock) => lock.time.period);
	const draw = (part) => part.map((lock) => lockDetails(event, lock, scale, showInFlame));
	const showRest = ({ target }) => target.replaceWith(...draw(rows.slice(LOCKS_AT_FIRST)));

	return section("locks", "Locks", legend(LOCK_KINDS.filter(([kind]) => time[kind])),
		draw(rows.slice(0, LOCKS_AT_FIRST)),
		rows.length > LOCKS_AT_FIRST && html("button", { class: "more", on: { click: showRest } },
			`Show ${formatCount(rows.length - LOCKS_AT_FIRST)} more`),
		caption(`${formatPercent(namedSamples, time.samples, 1)} of the lock samples have a name.`,
			unnamed.length && `Described only: ${unnamed.map(({ name, samples }) =>
				`${formatCount(samples)} (${name})`).join(", ")}.`,
			hasHolders && "“Blocks” estimates the share of the spinning that a holder caused.",
			omitted && `${plural(omitted, "further lock")} left out, to keep this file small.`));
}
