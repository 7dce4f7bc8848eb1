/*
 * The C expressions in a tracepoint's print format. They come from an untrusted file, so they can
 * compute with a sample's fields and do nothing else. For this directory's own use.
 */
#pragma once

#include "profiler/tracepoint/format.h"

struct expression;

/* Failure is sticky: the text then seems to end. */
struct expression_parser {
	const char *pos;
	const struct event_format *format;
	GPtrArray *memory; /* takes all that is allocated, to g_free() it */
	unsigned int depth;
	bool failed;
};

/** Passes over @token if it comes next. */
bool parser_accept(struct expression_parser *parser, const char *token);
/** One string literal, or several in a row. */
const char *parser_string(struct expression_parser *parser);
/** Never NULL, but of no use if the parser has failed. */
const struct expression *parser_expression(struct expression_parser *parser);

uint64_t expression_number(const struct expression *expression, struct raw_data raw);
/** What "%s" shows for it. */
void expression_append(GString *out, const struct expression *expression, struct raw_data raw);

/* What the parser hands to the two functions above. */

enum operation {
	OP_NUMBER,
	OP_STRING,
	OP_FIELD,
	OP_ELEMENT,  /* of the array @field */
	OP_FLAGS,    /* __print_flags() */
	OP_SYMBOLIC, /* __print_symbolic() */
	OP_NAME,     /* an entry of their tables */
	OP_CHOICE,   /* ?: */
	OP_SIGN_EXTEND,
	OP_OR,
	OP_AND,
	OP_BIT_OR,
	OP_XOR,
	OP_BIT_AND,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_AT_MOST,
	OP_AT_LEAST,
	OP_LESS,
	OP_MORE,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
};

struct expression {
	enum operation operation;
	uint64_t number;
	const char *string;
	const struct format_field *field;
	const struct expression *left, *right, *other;
};
