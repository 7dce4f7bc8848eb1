#include "symbols/radix_sort.h"

#include <glib.h>
#include <string.h>

#define DIGIT_BITS 10
#define DIGITS (1 << DIGIT_BITS)

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count,
			  unsigned int shift)
{
	size_t starts[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[(from[i].key >> shift) % DIGITS + 1]++;
	for (size_t digit = 0; digit < DIGITS; digit++)
		starts[digit + 1] += starts[digit];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

void radix_sort(struct keyed *items, size_t count)
{
	g_autofree struct keyed *spare = g_new(struct keyed, count);
	struct keyed *from = items;
	uint64_t varying = 0;

	for (size_t i = 0; i < count; i++)
		varying |= items[i].key ^ items[0].key;
	while (varying) {
		unsigned int shift = __builtin_ctzll(varying);
		struct keyed *to = from == items ? spare : items;

		sort_by_digit(from, to, count, shift);
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
		from = to;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
}
