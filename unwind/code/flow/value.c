#include "unwind/code/flow/value.h"

#include <string.h>

#define ERRNO_MAX 4095
#define ALTERNATIVES_MAX 64
#define PLAIN_DEPTH_MAX 64
#define LIKENESS_DEPTH_MAX 6

/* A value has four bits of exclusions for each width that code tests: 1, 4 and 8 bytes. */
enum range {
	RANGE_ZERO,
	RANGE_POSITIVE,
	RANGE_NEGATIVE,
	RANGE_ERROR,
	RANGES
};
#define ALL_RANGES ((1U << RANGES) - 1)
#define ONLY(range) (ALL_RANGES & ~(1U << (range)))

static const unsigned int widths[] = { 1, 4, 8 };

static bool is_tracked(unsigned int width)
{
	return width == 1 || width == 4 || width == 8;
}

static unsigned int shift_of(unsigned int width)
{
	return width / 4 * RANGES;
}

static unsigned int exclusions_at(uint16_t excluded, unsigned int width)
{
	return is_tracked(width) ? excluded >> shift_of(width) & ALL_RANGES : 0;
}

/* A byte has no room for all the errors, so there they are all of its negative numbers but one. */
static void range_bounds(enum range range, unsigned int width, int64_t *low, int64_t *high)
{
	int64_t most = INT64_MAX >> (64 - 8 * width), errors = MIN(most, ERRNO_MAX);
	const int64_t bounds[RANGES][2] = {
		{ 0, 0 }, { 1, most }, { -most - 1, -errors - 1 }, { -errors, -1 }
	};

	*low = bounds[range][0];
	*high = bounds[range][1];
}

struct value value_constant(uint64_t constant)
{
	struct value value = { ORIGIN_NONE, 8, 0, constant };

	for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
		int64_t low = sign_extend(constant, 8 * widths[i]);
		enum range range = !low ? RANGE_ZERO : low > 0 ? RANGE_POSITIVE : RANGE_ERROR;

		if (low < (widths[i] == 1 ? -INT8_MAX : -ERRNO_MAX))
			range = RANGE_NEGATIVE;
		value.excluded |= ONLY(range) << shift_of(widths[i]);
	}
	return value;
}

bool value_is(struct value value, uint64_t constant, unsigned int width)
{
	if (value.origin == ORIGIN_NONE && value.width >= width)
		return !((value.offset ^ constant) << (64 - 8 * width));
	return !constant && exclusions_at(value.excluded, width) == ONLY(RANGE_ZERO);
}

struct value value_narrow(struct value value, unsigned int width)
{
	if (width >= 8)
		return value;
	value.width = MIN(value.width, width);
	value.excluded &= (1U << (shift_of(width) + RANGES)) - 1;
	return value;
}

struct value value_extend(struct value value, unsigned int width, bool is_signed)
{
	unsigned int own = exclusions_at(value.excluded, width);

	if (width >= 8 || !width)
		return value;
	if (value.origin == ORIGIN_NONE && value.width >= width)
		return value_constant(is_signed ? (uint64_t)sign_extend(value.offset, 8 * width)
						: value.offset & ~(~0ULL << 8 * width));
	if (own == ONLY(RANGE_ZERO))
		return value_constant(0);
	if (!is_signed || width == 1)
		own &= 1U << RANGE_ZERO;
	value = value_narrow(value, width);
	for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
		if (widths[i] > width)
			value.excluded |= own << shift_of(widths[i]);
	}
	return value;
}

uint16_t value_error_exclusions(void)
{
	return ONLY(RANGE_ERROR) << shift_of(4);
}

uint16_t value_pointer_exclusions(void)
{
	return ONLY(RANGE_NEGATIVE) << shift_of(8);
}

bool exclusions_disjoint(uint16_t a, uint16_t b)
{
	for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
		if (exclusions_at(a | b, widths[i]) == ALL_RANGES)
			return true;
	}
	return false;
}

/* Both numbers are sign-extended, which keeps their unsigned order too. */
static bool holds(enum condition condition, int64_t a, int64_t b)
{
	const bool results[] = {
		[IF_EQUAL] = a == b,
		[IF_LESS] = a<b, [IF_GREATER] = a> b,
		[IF_BELOW] = (uint64_t)a<(uint64_t)b, [IF_ABOVE] = (uint64_t)a>(uint64_t) b,
		[IF_SIGN] = a < 0,
	};

	return results[condition & ~1] != (condition & 1);
}

static bool test_allows(const struct flags *flags, enum condition condition)
{
	struct value value = flags->value;

	if ((condition & ~1) != IF_EQUAL)
		return true;
	if (value_is(value, 0, flags->width))
		return condition == IF_EQUAL;
	if (value.origin != ORIGIN_NONE || value.width < flags->width)
		return true;
	return holds(condition, sign_extend(value.offset & flags->imm, 8 * flags->width), 0);
}

bool flags_allow(const struct flags *flags, enum condition condition, uint16_t *excluded_ret)
{
	struct value value = flags->value;
	unsigned int width = flags->width, excluded = exclusions_at(value.excluded, width);
	int64_t imm, low, high;

	*excluded_ret = 0;
	if (!value.width || !is_tracked(width) || condition >= IF_UNKNOWN)
		return true;
	imm = sign_extend(flags->imm, 8 * width);
	if (flags->is_test && imm != -1)
		return test_allows(flags, condition);
	if (flags->is_test)
		imm = 0;
	if (condition >= IF_SIGN && imm)
		return true;
	if (value.origin == ORIGIN_NONE && value.width >= width)
		return holds(condition, sign_extend(value.offset, 8 * width), imm);
	for (enum range range = 0; range < RANGES; range++) {
		range_bounds(range, width, &low, &high);
		if (!holds(condition, low, imm) && !holds(condition, high, imm) &&
		    !holds(condition, CLAMP(imm, low, high), imm))
			excluded |= 1U << range;
	}
	*excluded_ret = excluded << shift_of(width);
	/* Zero is zero in its low bytes too. */
	if (excluded == ONLY(RANGE_ZERO))
		*excluded_ret = value_narrow(value_constant(0), width).excluded;
	return excluded != ALL_RANGES;
}

uint32_t origin_add(GArray *origins, struct origin origin)
{
	g_array_append_val(origins, origin);
	return origins->len - 1;
}

struct value value_either(GArray *origins, struct value known, struct value value)
{
	uint16_t excluded = known.excluded & value.excluded;
	struct value rest = known;

	if (!known.width)
		return value;
	known.excluded = excluded;
	for (unsigned int count = 0; !value_equal(rest, value); count++) {
		const struct origin *list = origin_at(origins, rest.origin);

		if (count == ALTERNATIVES_MAX || known.origin == ORIGIN_UNKNOWN)
			return (struct value){ ORIGIN_UNKNOWN, 8, excluded };
		if (list->kind != FROM_EITHER || list->owner || rest.offset)
			return (struct value){ origin_add(origins,
							  (struct origin){ FROM_EITHER, .a = known,
									   .b = value }),
					       8, excluded };
		if (value_equal(list->b, value))
			break;
		rest = list->a;
	}
	return known;
}

static bool alike(const GArray *origins, struct value a, struct value b, unsigned int depth)
{
	const struct origin *first = origin_at(origins, a.origin);
	const struct origin *second = origin_at(origins, b.origin);

	if (a.offset != b.offset || a.origin == ORIGIN_UNKNOWN)
		return false;
	if (a.origin == b.origin)
		return true;
	if (!depth || first->kind != second->kind || first->kind < FROM_LOAD ||
	    first->kind > FROM_TAG)
		return false;
	return alike(origins, first->a, second->a, depth - 1) &&
	       alike(origins, first->b, second->b, depth - 1);
}

bool value_alike(const GArray *origins, struct value a, struct value b)
{
	return alike(origins, a, b, LIKENESS_DEPTH_MAX);
}

struct value value_plain(const GArray *origins, struct value value)
{
	for (unsigned int depth = 0; depth < PLAIN_DEPTH_MAX && value.width == 8; depth++) {
		const struct origin *origin = origin_at(origins, value.origin);
		bool alone = origin->kind == FROM_EITHER && origin->a.width && !origin->b.width;

		if (!alone && (origin->kind != FROM_TAG || origin->a.offset))
			break;
		value = value_plus(origin->a, value.offset);
	}
	return value;
}

struct recipe {
	uint64_t kind, a, b, offset;
	uint32_t index;
};

static int compare_recipes(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct recipe, index));
}

/* Loads and sums of alike values are alike. Each round finds those that are one step deeper. */
static void liken(GArray *origins)
{
	g_autoptr(GArray) keys = g_array_new(false, false, sizeof(struct recipe));

	for (uint32_t i = 0; i < origins->len; i++) {
		const struct origin *origin = origin_at(origins, i);
		struct recipe key = { origin->kind, origin_at(origins, origin->a.origin)->likeness,
				      origin_at(origins, origin->b.origin)->likeness,
				      origin->a.offset + origin->b.offset, i };

		if ((origin->kind == FROM_LOAD || origin->kind == FROM_SUM) &&
		    origin->a.origin != ORIGIN_UNKNOWN && origin->b.origin != ORIGIN_UNKNOWN)
			g_array_append_val(keys, key);
	}
	g_array_sort(keys, compare_recipes);
	for (unsigned int i = 1; i < keys->len; i++) {
		const struct recipe *key = &g_array_index(keys, struct recipe, i);

		if (!compare_recipes(key - 1, key))
			origin_at(origins, key->index)->likeness =
				origin_at(origins, key[-1].index)->likeness;
	}
}

void origins_settle(GArray *origins)
{
	for (uint32_t i = 0; i < origins->len; i++) {
		struct origin *origin = origin_at(origins, i);

		origin->a = value_plain(origins, origin->a);
		origin->b = value_plain(origins, origin->b);
		origin->likeness = i;
	}
	liken(origins);
	liken(origins);
}
