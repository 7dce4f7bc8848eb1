/* The names that a rule can use: a tracepoint's fields, and what lprof knows about each sample. */
#pragma once

#include "profiler/model/recording.h"

enum value_kind {
	VALUE_UNSIGNED,
	VALUE_SIGNED,
	VALUE_ADDRESS,
	VALUE_TEXT,
};

struct value {
	uint64_t number;  /* for text, its length */
	const char *text; /* valid as long as the sample, and terminated only if it is interned */
};

/* The event that names are looked up in. */
struct field_scope {
	struct recording *recording;
	unsigned int input; /* the recording's place on the command line, from 0 */
	const struct event *event;
};

typedef struct field {
	enum value_kind kind;
	bool is_tid, is_input;
	bool interns; /* its text */

	/* Private. */
	struct value (*read)(struct field *field, const struct sample *sample);
	struct field_scope scope;
	const struct attribute *attribute;
	struct chain *chain; /* room for an attribute of the code */
	const struct format_field *raw;
	struct format_field *element; /* what @raw points to, for one element of an array */
	struct value *names;	      /* looked up so far */
} Field;

/** The event's own field of that name if it has one, or else lprof's. "@name" is always lprof's. */
struct field *field_create(const struct field_scope *scope, const char *name, GError **error);
void field_destroy(struct field *field);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Field, field_destroy)

/** @sample is of the field's event, and is the one that recording_next() gave last. */
static inline struct value field_read(struct field *field, const struct sample *sample)
{
	return field->read(field, sample);
}

/** The value as a number that is equal only for equal values, also of other fields. */
uint64_t field_identity(struct field *field, const struct sample *sample);

/** A number, or the address of interned text. */
uint64_t field_word(struct field *field, const struct sample *sample);
void word_append(GString *out, enum value_kind kind, uint64_t word);

/** The interned name of a kind of lock, from the flags of lock:contention_begin. */
const char *contention_type_name(uint32_t flags);

/** Whether @event is the one that a rule calls @name, in any letter case. */
bool event_is(const struct event *event, const char *name);
/** The first that is, or NULL. */
const struct event *header_find_event(const struct header *header, const char *name);
