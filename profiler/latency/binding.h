/* A rule's steps, with their fields looked up in the events of one recording. */
#pragma once

#include "profiler/latency/condition.h"
#include "profiler/latency/rule.h"
#include "profiler/model/word_table.h"

/* A step, for one event. */
struct action {
	const struct step *step;
	struct field_scope scope;
	struct condition *condition; /* or NULL */
	unsigned int key_length;
	struct field *key[RULE_FIELDS_MAX]; /* NULL for a constant */
	struct word_key constants;
	/* NULL for the caller, and where the other end of the wait has the field. */
	struct field *by[RULE_FIELDS_MAX];
	unsigned int columns; /* a bit for each of those that is not NULL */

	/* Each may be NULL. */
	struct condition *filter;		 /* of a start */
	struct field *task_id, *task_name;	 /* of a start or an end */
	struct field *lock_address, *lock_flags; /* of a start that is a wait for a lock */
};

struct event_binding {
	GPtrArray *actions;	  /* struct action, by role and then as in the rule */
	struct field *common_pid; /* or NULL */
};

typedef struct binding {
	GArray *events; /* struct event_binding, by the event's index */
	/* The recording holds whole waits, so none of its events pairs with another's. */
	bool stands_alone;
} Binding;

/** @rule and @recording, which is the @input'th, must outlive the result. */
struct binding *binding_create(const struct rule *rule, struct recording *recording,
			       unsigned int input, GError **error);
void binding_destroy(struct binding *binding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binding, binding_destroy)

/** Whether the recording has any of the rule's events. */
bool binding_is_used(const struct binding *binding);

/** Fails unless the recordings together have the events and the fields that @rule needs. */
bool bindings_check(const struct rule *rule, struct binding *const *bindings, unsigned int count,
		    GError **error);

/** The same check for a recording that is yet to be made. */
bool rule_try(const struct rule *rule, const struct header *header, GError **error);
