/* A rule's conditions on an event, in the language of the kernel's event filters. */
#pragma once

#include "profiler/latency/field.h"

typedef struct condition Condition;

/** With a NULL @scope only the syntax is checked, and the result is good for nothing else. */
struct condition *condition_create(const char *text, const struct field_scope *scope,
				   GError **error);
void condition_destroy(struct condition *condition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Condition, condition_destroy)

bool condition_holds(const struct condition *condition, const struct sample *sample);
/** Whether it asks which recording a sample is from. */
bool condition_uses_input(const struct condition *condition);

/** Reads a whole number, decimal or with 0x, that fits 64 bits with or without a sign. */
bool number_parse(const char *text, uint64_t *ret);
/** The length of the field name that @text starts with, such as "fd", "@pid" or "args[0]". */
size_t field_name_length(const char *text);
