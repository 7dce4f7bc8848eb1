// The answer: which lock, who waits for it, and who holds it.
/* global LOCK_KINDS, caption, formatCount, formatPercent, html, largest, legend, lockBar, moreButton,
   nameButton, plural, proportion, section, shareOf, table, wholeName */
/* exported locksAnswer, locksSection */

const LOCKS_AT_FIRST = 8;
const USERS_AT_FIRST = 5;

function locksAnswer(event) {
	const [lock] = event.byLock.rows;
	const [holder] = lock.hidesHolders ? [] : lock.holders.rows;
	const [waiter] = lock.waiters.rows;
	const name = (text) => html("b", {}, html("code", {}, text));

	return [
		html("b", {}, shareOf(event, lock.time.period)),
		` of ${wholeName(event)} goes to `, name(lock.name),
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

function waiterTable(event, lock, showInFlame) {
	if (!lock.waiters.rows.length)
		return caption("No waiter was on a CPU; lprof latency --rule lock shows those that sleep.");
	return table([
		{ title: "Waiter", class: "symbol", cell: userCell(showInFlame) },
		{ title: "Lock time", class: "number", cell: ({ period }) => shareOf(event, period) },
		{ title: "Spinning", class: "number", cell: ({ spinning }) => shareOf(event, spinning) },
		{ title: "", cell: ({ period }) => html("div", {
			class: "bar thin", style: { width: proportion(period, lock.time.period) },
		}) },
	], lock.waiters.rows, {
		omitted: lock.waiters.omitted,
		atFirst: USERS_AT_FIRST,
		tip: (waiter) => [waiter.symbol],
	});
}

function holderTable(event, lock, showInFlame) {
	const doing = (holder) => holder.doing.map(({ name, period }) =>
		`${name} ${shareOf(event, period)}`);

	if (lock.hidesHolders)
		return caption("It is held with interrupts off, so a timer counts the holders among those who wait.");
	if (!lock.holders.rows.length)
		return caption("No sample was seen holding it.");
	return table([
		{ title: "Holder", class: "symbol", cell: userCell(showInFlame) },
		{ title: "Holding", class: "number", cell: ({ period }) => shareOf(event, period) },
		{ title: "Blocks", class: "number", cell: ({ blocking }) =>
			lock.time.spinning ? shareOf(event, blocking) : "–" },
		{ title: "Doing", cell: (holder) => html("code", {}, doing(holder).join(", ")) },
	], lock.holders.rows, {
		omitted: lock.holders.omitted,
		atFirst: USERS_AT_FIRST,
		tip: (holder) => [holder.symbol, doing(holder).map((line) => html("code", {}, line))],
	});
}

function lockDetails(event, lock, scale, showInFlame) {
	const held = lock.occupancy > 0 && !lock.hidesHolders &&
		`held ${formatPercent(lock.occupancy, 1, 0)} of the elapsed time`;

	return html("details", { class: "fold lock", ...(lock === event.byLock.rows[0] && { open: "" }) },
		html("summary", {},
			html("code", { class: lock.named ? "" : "dim" }, lock.name),
			html("span", { class: "number" }, shareOf(event, lock.time.period)),
			html("span", {}, lockBar(lock.time, scale)),
			html("span", { class: "number" }, lock.hidesHolders ?
				`${shareOf(event, lock.time.irqsOff)} interrupts off` : `${shareOf(event, lock.time.spinning)} spinning`),
			html("span", { class: "dim" }, instanceText(lock), held && `; ${held}`)),
		waiterTable(event, lock, showInFlame),
		event.byLock.hasHolders && holderTable(event, lock, showInFlame));
}

function locksSection(event, showInFlame) {
	const { rows, omitted, time, namedSamples, unnamed, hasHolders } = event.byLock;
	const scale = largest(rows, (lock) => lock.time.period);
	const draw = (lock) => lockDetails(event, lock, scale, showInFlame);
	const list = html("div", {}, rows.slice(0, LOCKS_AT_FIRST).map(draw));

	return section("locks", "Locks", legend(LOCK_KINDS.filter(([kind]) => time[kind])),
		list, moreButton(list, rows.slice(LOCKS_AT_FIRST), draw),
		caption(`${formatPercent(namedSamples, time.samples, 1)} of the lock samples have a name.`,
			unnamed.length && `Described only: ${unnamed.map(({ name, samples }) =>
				`${formatCount(samples)} (${name})`).join(", ")}.`,
			hasHolders && "“Blocks” estimates the spinning that a holder caused.",
			omitted && `${plural(omitted, "further lock")} left out, to keep this file small.`));
}
