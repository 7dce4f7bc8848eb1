#include "profiler/latency/condition.h"

#include <fnmatch.h>

/* The comparisons are in the order in which their signs must be tried. */
enum operation {
	EQUAL,
	UNEQUAL,
	UNLIKE,
	AT_MOST,
	AT_LEAST,
	LESS,
	MORE,
	BITS,
	LIKE,
	NOT,
	AND,
	OR
};

static const char *const signs[] = { "==", "!=", "!~", "<=", ">=", "<", ">", "&", "~" };

struct condition {
	enum operation operation;
	struct condition *left, *right;

	struct field *field;
	char *text;
	uint64_t number; /* for text, the length that must be equal */
	bool is_prefix;	 /* "exec*" needs no pattern */
	bool is_pattern;
};

struct parser {
	const char *pos;
	const struct field_scope *scope;
	GError **error;
};

void condition_destroy(struct condition *condition)
{
	if (!condition)
		return;
	condition_destroy(condition->left);
	condition_destroy(condition->right);
	field_destroy(condition->field);
	g_free(condition->text);
	g_free(condition);
}

bool number_parse(const char *text, uint64_t *ret)
{
	bool negative = *text == '-';
	bool hex = !g_ascii_strncasecmp(text + negative, "0x", 2);
	guint64 value;

	if (!g_ascii_string_to_unsigned(text + negative + 2 * hex, hex ? 16 : 10, 0,
					negative ? 1ull << 63 : UINT64_MAX, &value, NULL))
		return false;
	*ret = negative ? -value : value;
	return true;
}

size_t field_name_length(const char *text)
{
	size_t start = *text == '@';

	if (g_ascii_isdigit(text[start]))
		return 0;

	size_t length = strspn(text + start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");

	const char *end = text + start + length;
	size_t digits = *end == '[' ? strspn(end + 1, G_CSET_DIGITS) : 0;

	if (digits && end[digits + 1] == ']')
		end += digits + 2;
	return length ? end - text : 0;
}

static bool take(struct parser *parser, const char *sign)
{
	parser->pos += strspn(parser->pos, " \t");
	if (!g_str_has_prefix(parser->pos, sign))
		return false;
	parser->pos += strlen(sign);
	return true;
}

static void *expected(struct parser *parser, const char *what)
{
	if (*parser->pos)
		fail(parser->error, "expected %s at '%s'", what, parser->pos);
	else
		fail(parser->error, "expected %s at the end of the condition", what);
	return NULL;
}

static char *parse_constant(struct parser *parser)
{
	bool quoted = take(parser, "\"") || take(parser, "'");
	const char *start = parser->pos;
	const char *end = quoted ? strchr(start, start[-1]) : start + strcspn(start, " \t()&|=");

	if (!end)
		return expected(parser, "a closing quote for the text");
	if (end == start && !quoted)
		return expected(parser, "a number or a text");
	parser->pos = end + quoted;
	return g_strndup(start, end - start);
}

static bool bind_comparison(struct condition *test, const char *name,
			    const struct field_scope *scope, GError **error)
{
	bool is_glob = test->operation == LIKE || test->operation == UNLIKE;

	test->field = field_create(scope, name, error);
	if (!test->field)
		return false;
	if (test->field->kind != VALUE_TEXT) {
		if (is_glob || !number_parse(test->text, &test->number))
			return fail(error, "%s is a number; compare it with one, as in %s == 5",
				    name, name);
		return true;
	}
	if (!is_glob && test->operation != EQUAL && test->operation != UNEQUAL)
		return fail(error, "%s is text; compare it by ==, !=, ~ or !~", name);

	test->number = strcspn(test->text, is_glob ? "*?[\\" : "");
	test->is_prefix = !strcmp(test->text + test->number, "*");
	test->is_pattern = test->text[test->number] && !test->is_prefix;
	return true;
}

static struct condition *parse_comparison(struct parser *parser)
{
	g_autoptr(Condition) test = g_new0(struct condition, 1);
	g_autofree char *name = g_strndup(parser->pos, field_name_length(parser->pos));

	if (!*name)
		return expected(parser, "the name of a field");
	parser->pos += strlen(name);
	while (!take(parser, signs[test->operation])) {
		if (++test->operation == G_N_ELEMENTS(signs))
			return expected(parser, "one of == != < <= > >= & ~ !~");
	}
	test->text = parse_constant(parser);
	if (!test->text ||
	    (parser->scope && !bind_comparison(test, name, parser->scope, parser->error)))
		return NULL;
	return g_steal_pointer(&test);
}

static struct condition *combine(enum operation operation, struct condition *left,
				 struct condition *right)
{
	if (!right) {
		condition_destroy(left);
		return NULL;
	}

	struct condition *both = g_new(struct condition, 1);

	*both = (struct condition){ operation, left, right };
	return both;
}

static struct condition *parse_any(struct parser *parser);

static struct condition *parse_one(struct parser *parser)
{
	if (take(parser, "!"))
		return combine(NOT, NULL, parse_one(parser));
	if (!take(parser, "("))
		return parse_comparison(parser);

	g_autoptr(Condition) inner = parse_any(parser);

	if (inner && !take(parser, ")"))
		return expected(parser, "')'");
	return g_steal_pointer(&inner);
}

static struct condition *parse_all(struct parser *parser)
{
	struct condition *all = parse_one(parser);

	while (all && take(parser, "&&"))
		all = combine(AND, all, parse_one(parser));
	return all;
}

static struct condition *parse_any(struct parser *parser)
{
	struct condition *any = parse_all(parser);

	while (any && take(parser, "||"))
		any = combine(OR, any, parse_all(parser));
	return any;
}

struct condition *condition_create(const char *text, const struct field_scope *scope,
				   GError **error)
{
	struct parser parser = { text, scope, error };
	g_autoptr(Condition) condition = parse_any(&parser);

	if (condition && *parser.pos)
		return expected(&parser, "&& or ||");
	return g_steal_pointer(&condition);
}

static bool text_matches(const struct condition *test, struct value value)
{
	if (test->is_pattern) {
		g_autofree char *text = g_strndup(value.text, value.number);

		/* GLib's patterns abort on text that is not UTF-8. */
		return !fnmatch(test->text, text, 0);
	}
	if (test->is_prefix ? value.number < test->number : value.number != test->number)
		return false;
	/* Most texts differ at once, which saves the call. */
	return !test->number ||
	       (*value.text == *test->text && !memcmp(value.text, test->text, test->number));
}

static bool compare(const struct condition *test, struct value value)
{
	if (test->field->kind == VALUE_TEXT)
		return text_matches(test, value) ==
		       (test->operation == EQUAL || test->operation == LIKE);

	/* With the sign bit flipped, signed numbers are ordered as unsigned ones. */
	uint64_t flip = test->field->kind == VALUE_SIGNED ? 1ull << 63 : 0;
	uint64_t left = value.number ^ flip, right = test->number ^ flip;

	switch (test->operation) {
	case EQUAL:
		return left == right;
	case UNEQUAL:
		return left != right;
	case AT_MOST:
		return left <= right;
	case AT_LEAST:
		return left >= right;
	case LESS:
		return left < right;
	case MORE:
		return left > right;
	default:
		return value.number & test->number;
	}
}

bool condition_holds(const struct condition *condition, const struct sample *sample)
{
	switch (condition->operation) {
	case NOT:
		return !condition_holds(condition->right, sample);
	case AND:
		return condition_holds(condition->left, sample) &&
		       condition_holds(condition->right, sample);
	case OR:
		return condition_holds(condition->left, sample) ||
		       condition_holds(condition->right, sample);
	default:
		return compare(condition, field_read(condition->field, sample));
	}
}

bool condition_uses_input(const struct condition *condition)
{
	if (!condition)
		return false;
	return condition->field ? condition->field->is_input
				: condition_uses_input(condition->left) ||
					  condition_uses_input(condition->right);
}
