/* Finds the CPUs that have come online, also those that were away for only a moment. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct hotplug;

/** Notes how @online, an array of int, stand now. Create it before events are opened on them. */
struct hotplug *hotplug_create(const GArray *online);
void hotplug_destroy(struct hotplug *hotplug);

/**
 * Calls @arrived for each CPU that has come since. If that returns false, the CPU is not ready,
 * and is offered again. It may be called often, and looks less often the more CPUs there are.
 * Returns whether any CPU was taken.
 */
bool hotplug_check(struct hotplug *hotplug, bool (*arrived)(int cpu, void *context), void *context);
