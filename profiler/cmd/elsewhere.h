/* What perf does and lprof does not, or does under another name. */
#pragma once

#include <argp.h>

#include "symbols/error.h"

/** Fails, and says where to go, if @argv starts with such a command. */
bool elsewhere_check(char *const *argv, GError **error);

/** Such options of perf record, as an argp child that takes no input. */
extern const struct argp elsewhere_record_argp;
