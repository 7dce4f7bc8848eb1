#include "profiler/tracepoint/expression.h"

/* These bound the recursion of both parsing and evaluating. */
#define MAX_DEPTH 200
#define MAX_NODES 4096
#define MAX_STRING 4096

static void reject(struct expression_parser *parser)
{
	parser->failed = true;
	parser->pos = "";
}

static char peek(struct expression_parser *parser)
{
	while (g_ascii_isspace(*parser->pos))
		parser->pos++;
	return *parser->pos;
}

static size_t word_length(struct expression_parser *parser)
{
	peek(parser);
	return strspn(parser->pos, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
}

bool parser_accept(struct expression_parser *parser, const char *token)
{
	size_t length = strlen(token), word = word_length(parser);

	if (strncmp(parser->pos, token, length) != 0 || (word && word != length))
		return false;
	parser->pos += length;
	return true;
}

static void expect(struct expression_parser *parser, const char *token)
{
	if (!parser_accept(parser, token))
		reject(parser);
}

static void *keep(struct expression_parser *parser, void *memory)
{
	g_ptr_array_add(parser->memory, memory);
	if (parser->memory->len > MAX_NODES)
		reject(parser);
	return memory;
}

static struct expression *make(struct expression_parser *parser, struct expression node)
{
	return keep(parser, g_memdup2(&node, sizeof(node)));
}

static struct expression *number(struct expression_parser *parser, uint64_t value)
{
	return make(parser, (struct expression){ OP_NUMBER, value });
}

/* Formats are full of expanded macros, which are worked out here once. */
static const struct expression *combine(struct expression_parser *parser, enum operation operation,
					const struct expression *left,
					const struct expression *right)
{
	struct expression node = { operation, .left = left, .right = right };

	if (left->operation == OP_NUMBER && right->operation == OP_NUMBER)
		return number(parser, expression_number(&node, (struct raw_data){ 0 }));
	return make(parser, node);
}

static char take_character(struct expression_parser *parser)
{
	bool escaped = *parser->pos == '\\';
	char c = parser->pos[escaped];

	if (!c)
		reject(parser);
	else
		parser->pos += 1 + escaped;
	return escaped && (c == 'n' || c == 't') ? ' ' : c;
}

const char *parser_string(struct expression_parser *parser)
{
	GString *text = g_string_new(NULL);

	do {
		expect(parser, "\"");
		while (!parser->failed && *parser->pos != '"')
			g_string_append_c(text, take_character(parser));
		expect(parser, "\"");
	} while (peek(parser) == '"');
	if (text->len > MAX_STRING)
		reject(parser);
	return keep(parser, g_string_free(text, false));
}

static const struct expression *parse_field(struct expression_parser *parser)
{
	size_t length = word_length(parser);
	g_autofree char *name = g_strndup(parser->pos, length);
	struct expression node = { OP_FIELD, .field = event_format_field(parser->format, name) };

	parser->pos += length;
	if (!node.field)
		reject(parser);
	if (parser_accept(parser, "[")) {
		node.operation = OP_ELEMENT;
		node.left = parser_expression(parser);
		expect(parser, "]");
	}
	return make(parser, node);
}

/* "(value, "|", { 1, "A" }, ...)". An entry without a string ends the kernel's table. */
static const struct expression *parse_table(struct expression_parser *parser,
					    enum operation operation)
{
	struct expression *table = make(parser, (struct expression){ operation }), *last = table;

	expect(parser, "(");
	table->left = parser_expression(parser);
	if (operation == OP_FLAGS) {
		expect(parser, ",");
		table->string = parser_string(parser);
	}
	while (parser_accept(parser, ",") && parser_accept(parser, "{")) {
		/* The kernel leaves some enums as bare names, whose values nobody knows. */
		bool bare = g_ascii_isalpha(peek(parser));

		parser->pos += bare ? word_length(parser) : 0;

		const struct expression *value = bare ? NULL : parser_expression(parser);

		expect(parser, ",");

		const struct expression *name = parser_expression(parser);

		expect(parser, "}");
		if (!value || value->operation != OP_NUMBER || name->operation != OP_STRING)
			continue;

		struct expression *entry =
			make(parser, (struct expression){ OP_NAME, value->number, name->string });

		last->right = entry;
		last = entry;
	}
	expect(parser, ")");
	return table;
}

static const struct expression *parse_primary(struct expression_parser *parser)
{
	const struct expression *result;

	if (g_ascii_isdigit(peek(parser))) {
		result = number(parser, g_ascii_strtoull(parser->pos, NULL, 0));
		parser->pos += word_length(parser);
	} else if (peek(parser) == '"') {
		result = make(parser,
			      (struct expression){ OP_STRING, .string = parser_string(parser) });
	} else if (parser_accept(parser, "'")) {
		result = number(parser, take_character(parser));
		expect(parser, "'");
	} else if (parser_accept(parser, "REC")) {
		expect(parser, "->");
		result = parse_field(parser);
	} else if (parser_accept(parser, "__print_flags") ||
		   parser_accept(parser, "__print_flags_u64")) {
		result = parse_table(parser, OP_FLAGS);
	} else if (parser_accept(parser, "__print_symbolic") ||
		   parser_accept(parser, "__print_symbolic_u64")) {
		result = parse_table(parser, OP_SYMBOLIC);
	} else {
		bool is_field = parser_accept(parser, "__get_str") ||
				parser_accept(parser, "__get_rel_str");

		expect(parser, "(");
		result = is_field ? parse_field(parser) : parser_expression(parser);
		expect(parser, ")");
	}
	return result;
}

/* Passes over "(type)" if it comes next. *@bits_ret is 64 unless the type is known to be less. */
static bool accept_cast(struct expression_parser *parser, unsigned int *bits_ret, bool *signed_ret)
{
	static const struct {
		const char *word;
		unsigned int bits;
	} words[] = {
		{ "const", 0 }, { "signed", 0 }, { "unsigned", 0 }, { "int", 0 },
		{ "char", 8 },	{ "short", 16 }, { "long", 64 },    { "void", 64 },
		{ "u8", 8 },	{ "u16", 16 },	 { "u32", 32 },	    { "u64", 64 },
		{ "s8", 8 },	{ "s16", 16 },	 { "s32", 32 },	    { "s64", 64 },
	};
	const char *start = parser->pos;
	bool is_type = false, more = parser_accept(parser, "(");

	*bits_ret = 32;
	*signed_ret = true;
	while (more) {
		size_t length = word_length(parser), i = 0;
		char first = peek(parser);

		while (i < G_N_ELEMENTS(words) && !parser_accept(parser, words[i].word))
			i++;
		if (i < G_N_ELEMENTS(words)) {
			*bits_ret = words[i].bits ?: *bits_ret;
			*signed_ret &= first != 'u';
		} else if (first == '*' ||
			   (length > 2 && !strncmp(parser->pos + length - 2, "_t", 2))) {
			*bits_ret = 64;
			parser->pos += MAX(length, 1);
		} else {
			more = false;
		}
		is_type |= more;
	}
	if (is_type && parser_accept(parser, ")"))
		return true;
	parser->pos = start;
	return false;
}

static const struct expression *parse_unary(struct expression_parser *parser);

static const struct expression *parse_cast(struct expression_parser *parser, unsigned int bits,
					   bool is_signed)
{
	const struct expression *operand = parse_unary(parser);

	if (bits == 64)
		return operand;
	if (is_signed)
		return combine(parser, OP_SIGN_EXTEND, operand, number(parser, bits));
	return combine(parser, OP_BIT_AND, operand, number(parser, (1ull << bits) - 1));
}

static const struct expression *parse_unary(struct expression_parser *parser)
{
	const struct expression *result;
	unsigned int bits;
	bool is_signed;

	if (++parser->depth > MAX_DEPTH)
		reject(parser);
	if (parser->failed)
		result = number(parser, 0);
	else if (parser_accept(parser, "!"))
		result = combine(parser, OP_EQUAL, number(parser, 0), parse_unary(parser));
	else if (parser_accept(parser, "~"))
		result = combine(parser, OP_XOR, number(parser, UINT64_MAX), parse_unary(parser));
	else if (parser_accept(parser, "-"))
		result = combine(parser, OP_SUBTRACT, number(parser, 0), parse_unary(parser));
	else if (accept_cast(parser, &bits, &is_signed))
		result = parse_cast(parser, bits, is_signed);
	else
		result = parse_primary(parser);
	parser->depth--;
	return result;
}

/* Longer tokens come before their prefixes. */
static const struct binary_operator {
	const char *token;
	int precedence;
	enum operation operation;
} operators[] = {
	{ "||", 1, OP_OR },	    { "&&", 2, OP_AND },	 { "==", 6, OP_EQUAL },
	{ "!=", 6, OP_UNEQUAL },    { "<=", 7, OP_AT_MOST },	 { ">=", 7, OP_AT_LEAST },
	{ "<<", 8, OP_SHIFT_LEFT }, { ">>", 8, OP_SHIFT_RIGHT }, { "|", 3, OP_BIT_OR },
	{ "^", 4, OP_XOR },	    { "&", 5, OP_BIT_AND },	 { "<", 7, OP_LESS },
	{ ">", 7, OP_MORE },	    { "+", 9, OP_ADD },		 { "-", 9, OP_SUBTRACT },
	{ "*", 10, OP_MULTIPLY },   { "/", 10, OP_DIVIDE },	 { "%", 10, OP_REMAINDER },
};

static const struct binary_operator *next_operator(struct expression_parser *parser)
{
	peek(parser);
	for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
		if (!strncmp(parser->pos, operators[i].token, strlen(operators[i].token)))
			return &operators[i];
	}
	return NULL;
}

static const struct expression *parse_binary(struct expression_parser *parser, int above)
{
	const struct expression *left = parse_unary(parser);
	const struct binary_operator *next;

	while ((next = next_operator(parser)) && next->precedence > above) {
		parser->pos += strlen(next->token);
		left = combine(parser, next->operation, left,
			       parse_binary(parser, next->precedence));
	}
	return left;
}

const struct expression *parser_expression(struct expression_parser *parser)
{
	struct expression choice = { OP_CHOICE, .other = parse_binary(parser, 0) };

	if (!parser_accept(parser, "?"))
		return choice.other;
	parser->depth++;
	choice.left = parser_expression(parser);
	expect(parser, ":");
	choice.right = parser_expression(parser);
	parser->depth--;
	if (choice.other->operation == OP_NUMBER)
		return choice.other->number ? choice.left : choice.right;
	return make(parser, choice);
}
