/*
 * Runs commands as a user would. Each test has a scratch folder as its working directory, with
 * the lprof under test and the workloads on its PATH. All results live until the test ends.
 *
 * Commands can use $ROOT (the source tree), $BUILD and $SHARED (the folder of outside recordings).
 */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>
#include <json.h>

struct outcome {
	int status; /* 128 + the signal if one ended it */
	const char *out, *err;
};

/** Enters the scratch folder. The functions below do so themselves. */
void scratch_enter(void);

/** Runs a bash command line, with pipefail. */
struct outcome sh(const char *format, ...) G_GNUC_PRINTF(1, 2);
/** The same, asserting that it succeeds. Returns its standard output. */
const char *sh_ok(const char *format, ...) G_GNUC_PRINTF(1, 2);
/** The same, asserting also that it prints JSON. */
struct json_object *sh_json(const char *format, ...) G_GNUC_PRINTF(1, 2);

/** The member at a JSON pointer such as "/events/0/rows", which must exist. */
struct json_object *json_at(struct json_object *object, const char *pointer);
int64_t json_int(struct json_object *object, const char *pointer);
double json_double(struct json_object *object, const char *pointer);
const char *json_string(struct json_object *object, const char *pointer);
/** The first element of @rows whose @field reads as @value, or NULL. */
struct json_object *json_row(struct json_object *rows, const char *field, const char *value);

/* Each skips the test, and says why, on a machine that lacks the feature. */
void need_shared(void);
void need_kernel_sampling(void);
void need_program(const char *name);

#define assert_contains(text, part) \
	cr_assert(strstr(text, part), "expected \"%s\" in:\n%s", part, text)
#define assert_lacks(text, part) \
	cr_assert(!strstr(text, part), "unexpected \"%s\" in:\n%s", part, text)
