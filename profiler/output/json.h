/* Building and printing JSON. An object or array takes over each value that it is given. */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/** Untrusted text, with bad UTF-8 replaced. NULL gives null. */
struct json_object *json_text(const char *text);
/** To at most @digits significant digits; null unless it is finite. */
struct json_object *json_rounded(double value, int digits);
/** As exact as a double's digits are. */
struct json_object *json_real(double value);

/** @name may be untrusted text too. */
void json_put(struct json_object *object, const char *name, struct json_object *value);
void json_put_text(struct json_object *object, const char *name, const char *text);
void json_put_texts(struct json_object *object, const char *name, const GPtrArray *texts);
void json_put_count(struct json_object *object, const char *name, uint64_t count);
void json_put_real(struct json_object *object, const char *name, double value);
void json_put_flag(struct json_object *object, const char *name, bool flag);
/** As text, since kernel addresses are beyond what most readers hold exactly. */
void json_put_address(struct json_object *object, const char *name, uint64_t address);

/* Each returns the new, empty member, which its parent owns. */
struct json_object *json_put_array(struct json_object *object, const char *name);
struct json_object *json_put_object(struct json_object *object, const char *name);
struct json_object *json_append_object(struct json_object *array);

/** Prints @object on one line and releases it. */
void json_print(FILE *out, struct json_object *object);
