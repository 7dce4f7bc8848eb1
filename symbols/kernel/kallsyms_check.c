#include "symbols/kernel/kallsyms_check.h"

#include <string.h>

/* How many wrong placements are tried, and how far apart. 331 is prime. */
#define CONTROLS 16
#define CONTROL_STEP 331

static bool is_impossible(const struct symtab *functions, uint64_t address, uint64_t earliest)
{
	const struct symbol *at = symtab_find(functions, address);

	/* Chains also hold interrupted addresses, and a function's entry is a common one. */
	if (at && at->start == address)
		return false;

	const struct symbol *caller = at ?: symtab_find(functions, address - 1);

	return !caller || address - caller->start < earliest;
}

/*
 * How often wrong symbols put a return address at an impossible place depends on the kernel's
 * padding: from 1 in 100 to 1 in 10. So the same addresses are also tried at wrong offsets, and
 * the count is judged against theirs. With right symbols it is not zero either, because of
 * interrupts.
 */
struct return_check kallsyms_check_returns(const struct kallsyms *kallsyms, uint64_t slide,
					   const uint64_t *returns, size_t count)
{
	uint64_t start = kallsyms->stext ?: kallsyms->text;
	uint64_t end = MAX(kallsyms->etext, kallsyms->edata), low_bits = 0;
	struct return_check check = { MATCH_UNKNOWN };
	size_t by_chance = 0;

	for (size_t i = 0; i < count; i++)
		low_bits |= returns[i] % 4;

	/* A call takes 5 bytes on x86. Elsewhere two instructions must save the link register. */
	uint64_t earliest = low_bits ? 5 : 12, step = CONTROL_STEP * (low_bits ? 1 : 4);

	for (size_t i = 0; start && i < count; i++) {
		uint64_t address = returns[i] - slide;

		if (address < start || address >= end)
			continue;
		check.tested++;
		check.impossible += is_impossible(kallsyms->functions, address, earliest);
		for (uint64_t control = 1; control <= CONTROLS; control++)
			by_chance += is_impossible(kallsyms->functions, address - control * step,
						   earliest);
	}

	double expected = (double)by_chance / CONTROLS;

	if (check.impossible >= 3 && check.impossible >= 0.01 * check.tested &&
	    check.impossible >= MIN(0.4 * expected, 0.03 * check.tested))
		check.match = MATCH_NO;
	else if (expected >= 7 && check.impossible <= 0.2 * expected)
		check.match = MATCH_YES;
	return check;
}

bool kallsyms_same_build(const struct kallsyms *a, const struct kallsyms *b)
{
	uint64_t slide = a->stext && b->stext ? b->stext - a->stext
			 : a->text && b->text ? b->text - a->text
					      : 0;
	size_t count, same = 0;
	const struct symbol *symbols = symtab_symbols(a->functions, &count);

	for (size_t i = 0; i < count; i++) {
		const struct symbol *other = symtab_find(b->functions, symbols[i].start + slide);

		same += other && other->start == symbols[i].start + slide &&
			!strcmp(other->name, symbols[i].name);
	}
	/* System.map and vmlinux have a few names that kallsyms leaves out. */
	return same >= 0.98 * count;
}
