/*
 * Runs commands as a user would. Each test has a scratch folder as its working directory, with
 * the lprof under test and the workloads on its PATH. All results live until the test ends.
 *
 * Commands can use $ROOT (the source tree), $BUILD and $SHARED (the folder of outside recordings).
 * They can call the functions of shell.sh, and those of X_test.sh if one lies beside X_test.c: the
 * place for any shell program of more than a few lines.
 */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>
#include <json.h>
#include <stdbool.h>

#include "tests/support/needs.h"

struct outcome {
	int status; /* 128 + the signal if one ended it */
	const char *out, *err;
};

/** Enters the scratch folder. The functions below do so themselves. */
void scratch_enter(void);

/** Runs a bash command line, given as to printf(), with pipefail. */
#define sh(...) shell_run(__FILE__, false, __VA_ARGS__)
/** The same, asserting that it succeeds. Returns its standard output. */
#define sh_ok(...) shell_output(shell_run(__FILE__, true, __VA_ARGS__))
/** The same, asserting also that it prints JSON. */
#define sh_json(...) shell_json(sh_ok(__VA_ARGS__))

struct outcome shell_run(const char *source, bool must_succeed, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
const char *shell_output(struct outcome outcome);
struct json_object *shell_json(const char *text);

/** GLib leaks its table on purpose when it outgrows 2048 strings, so this stops the leak check. */
void allow_many_interned_strings(void);

/** The member at a JSON pointer such as "/events/0/rows", which must exist. */
struct json_object *json_at(struct json_object *object, const char *pointer);
int64_t json_int(struct json_object *object, const char *pointer);
double json_double(struct json_object *object, const char *pointer);
const char *json_string(struct json_object *object, const char *pointer);
/** The first element of @rows whose @field reads as @value, or NULL. */
struct json_object *json_row(struct json_object *rows, const char *field, const char *value);

/**
 * Unpacks a recording of tests/fixtures/kernels, and returns the options that read it, as for
 * kernel_input("6.12-amd64", "full").
 */
const char *kernel_input(const char *kernel, const char *recording);

/* @text is often a command's output, and is evaluated once. */
#define assert_has(text, part, wanted)                                              \
	do {                                                                        \
		const char *whole_ = (text), *part_ = (part);                       \
		cr_assert(!!strstr(whole_, part_) == (wanted), "%s \"%s\" in:\n%s", \
			  (wanted) ? "expected" : "unexpected", part_, whole_);     \
	} while (0)
#define assert_contains(text, part) assert_has(text, part, true)
#define assert_lacks(text, part) assert_has(text, part, false)
