/*
 * The modules that were loaded and removed during a recording. Each change starts an epoch, and the
 * first is 0, so an epoch and an address tell which module was there.
 */
#pragma once

#include "profiler/perfdata/records.h"

struct module_loads;

struct module_loads *module_loads_create(void);
void module_loads_destroy(struct module_loads *loads);

/** Takes a KSYMBOL record. False if it is not about a module. */
bool module_loads_apply(struct module_loads *loads, const struct sideband *record);

unsigned int module_loads_epoch(const struct module_loads *loads);

/** Whether @module, which was there from the start, was still there in @epoch. */
bool module_loads_kept(const struct module_loads *loads, const char *module, unsigned int epoch);

/**
 * The function at @address of a module that was loaded in @epoch, or NULL. A load is recorded a
 * moment late, so with @or_next it may be of the next module to come there. It lives until the next
 * record, and its name and *@module_ret as long as @loads.
 */
const struct symbol *module_loads_find(struct module_loads *loads, uint64_t address,
				       unsigned int epoch, bool or_next, const char **module_ret);
