#include "profiler/tracepoint/expression.h"

#include <inttypes.h>

static uint64_t divide(enum operation operation, int64_t a, int64_t b)
{
	if (!b || b == -1)
		return b && operation == OP_DIVIDE ? -(uint64_t)a : 0;
	return operation == OP_DIVIDE ? a / b : a % b;
}

/* Everything is a signed 64-bit number, and what C leaves undefined is 0. */
static uint64_t apply(enum operation operation, uint64_t a, uint64_t b)
{
	switch (operation) {
	case OP_SIGN_EXTEND:
		return (int64_t)(a << (64 - b)) >> (64 - b);
	case OP_OR:
		return a || b;
	case OP_AND:
		return a && b;
	case OP_BIT_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_BIT_AND:
		return a & b;
	case OP_EQUAL:
		return a == b;
	case OP_UNEQUAL:
		return a != b;
	case OP_AT_MOST:
		return (int64_t)a <= (int64_t)b;
	case OP_AT_LEAST:
		return (int64_t)a >= (int64_t)b;
	case OP_LESS:
		return (int64_t)a < (int64_t)b;
	case OP_MORE:
		return (int64_t)a > (int64_t)b;
	case OP_SHIFT_LEFT:
		return b < 64 ? a << b : 0;
	case OP_SHIFT_RIGHT:
		return b < 64 ? a >> b : 0;
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	default:
		return divide(operation, a, b);
	}
}

static uint64_t element(const struct format_field *field, uint64_t index, struct raw_data raw)
{
	size_t size, each = field->element_size;
	const uint8_t *bytes = field_bytes(field, raw, &size);
	uint64_t value = 0;

	if (index < size / each)
		memcpy(&value, bytes + index * each, each);
	return value;
}

static const struct expression *chosen(const struct expression *choice, struct raw_data raw)
{
	return expression_number(choice->other, raw) ? choice->left : choice->right;
}

uint64_t expression_number(const struct expression *expression, struct raw_data raw)
{
	switch (expression->operation) {
	case OP_NUMBER:
		return expression->number;
	case OP_FIELD:
		return field_number(expression->field, raw);
	case OP_ELEMENT:
		return element(expression->field, expression_number(expression->left, raw), raw);
	case OP_CHOICE:
		return expression_number(chosen(expression, raw), raw);
	case OP_STRING:
	case OP_FLAGS:
	case OP_SYMBOLIC:
	case OP_NAME:
		return 0;
	default:
		return apply(expression->operation, expression_number(expression->left, raw),
			     expression_number(expression->right, raw));
	}
}

static void append_flags(GString *out, const struct expression *flags, uint64_t value)
{
	const char *separator = "";

	for (const struct expression *name = flags->right; name && value; name = name->right) {
		if (!name->number || (value & name->number) != name->number)
			continue;
		g_string_append(g_string_append(out, separator), name->string);
		separator = flags->string;
		value &= ~name->number;
	}
	if (value)
		g_string_append_printf(out, "%s0x%" PRIx64, separator, value);
}

static void append_symbolic(GString *out, const struct expression *name, uint64_t value)
{
	while (name && name->number != value)
		name = name->right;
	if (name)
		g_string_append(out, name->string);
	else
		g_string_append_printf(out, "0x%" PRIx64, value);
}

void expression_append(GString *out, const struct expression *expression, struct raw_data raw)
{
	enum operation operation = expression->operation;

	if (operation == OP_STRING) {
		g_string_append(out, expression->string);
	} else if (operation == OP_CHOICE) {
		expression_append(out, chosen(expression, raw), raw);
	} else if (operation == OP_FLAGS) {
		append_flags(out, expression, expression_number(expression->left, raw));
	} else if (operation == OP_SYMBOLIC) {
		append_symbolic(out, expression->right, expression_number(expression->left, raw));
	} else if (operation == OP_FIELD && !field_is_number(expression->field)) {
		size_t size;
		const char *text = field_bytes(expression->field, raw, &size);

		g_string_append_len(out, text, strnlen(text, size));
	} else {
		/* The address of a string in the recorded kernel. */
		g_string_append_printf(out, "0x%" PRIx64, expression_number(expression, raw));
	}
}
