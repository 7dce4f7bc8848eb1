/* Rules say which events start and end a wait. docs/reference/latency.md describes their form. */
#pragma once

#include "profiler/perfdata/header.h"

#define RULE_FIELDS_MAX 4 /* in a key, or to group by */
#define RULE_VIAS_MAX 6
#define RULE_VALUE_MAX 1024
#define RULE_FILE_MAX 65536

/* In the order in which they apply to one sample. */
enum step_role {
	STEP_END,
	STEP_VIA,
	STEP_AGAIN,
	STEP_START,
	STEP_CANCEL,
	STEP_ROLES
};

/* EVENT(KEY) if CONDITION */
struct step {
	enum step_role role;
	char *event;
	GStrv key;	    /* NULL for the rule's */
	char *condition;    /* or NULL */
	unsigned int stage; /* a via's place from 1; likewise for a start that is also a via */
	char *place;	    /* for messages: "my.rules:12" or "--start" */
};

struct setting {
	char *text;  /* NULL if it was not given */
	GStrv names; /* of a list */
	char *place;
};

typedef struct rule {
	char *name;
	char *place;
	GPtrArray *steps; /* struct step */
	unsigned int vias;
	bool builtin;
	struct setting about, note, key, by, task, filter;
	GString *source; /* in the form of a file, comments too */
} Rule;

struct rule *rule_create(const char *name, const char *place);
void rule_destroy(struct rule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rule, rule_destroy)

/** Takes one line of a rule. A step is added; any other setting replaces an earlier one. */
bool rule_set(struct rule *rule, const char *name, const char *value, const char *place,
	      GError **error);
/** Call after the last rule_set(), and before all below. */
bool rule_check(struct rule *rule, GError **error);

char *const *rule_step_key(const struct rule *rule, const struct step *step);
/* Whether every key has the CPU, or the task or the CPU, so that no wait ends in another. */
bool rule_stays_on_cpu(const struct rule *rule);
bool rule_stays_in_task_or_cpu(const struct rule *rule);
/** Whether a recording has single events of a start, an end and every via. */
bool rule_fits(const struct rule *rule, const struct header *header);

/* Each of these arrays owns its rules, which are checked. */
GPtrArray *rules_builtin(void);
GPtrArray *rules_parse(const char *text, const char *file_name, GError **error);
GPtrArray *rules_load(const char *path, GError **error);

/** In any letter case. NULL if there is none. */
struct rule *rules_find(const GPtrArray *rules, const char *name);

/* The names in a rule's "by" that are more than a field of an event. */
enum column {
	BY_FIELD,
	BY_CALLER,
	BY_LOCKNAME,
	BY_TYPE,
	BY_ADDRESS,
};

enum column column_of(const char *name);
/** The place of @column in the rule's "by", or -1. */
int rule_column(const struct rule *rule, enum column column);

/** Whether it is the built-in rule "lock". */
static inline bool rule_is_lock(const struct rule *rule)
{
	return rule->builtin && g_str_equal(rule->name, "lock");
}
