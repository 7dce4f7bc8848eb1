/* Lists of CPUs: arrays of int, in order and without repeats. The caller releases them. */
#pragma once

#include "symbols/error.h"

/** Reads a list such as "0,2-4". It is never empty, and need not be this machine's. */
GArray *cpus_parse(const char *text, GError **error);
GArray *cpus_online(GError **error);
GArray *cpus_present(GError **error);
bool cpus_contain(const GArray *cpus, int cpu);
/** The shortest text that cpus_parse() reads as @cpus. */
char *cpus_format(const GArray *cpus);
