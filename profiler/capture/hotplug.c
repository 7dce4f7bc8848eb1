#include "profiler/capture/hotplug.h"

#include <stdio.h>
#include <sys/stat.h>

#include "profiler/capture/cpus.h"

#define CHECK_MIN_US 50000
#define CHECK_US_PER_CPU 5000

struct hotplug {
	GHashTable *stamps; /* by CPU */
	gint64 due_us;
};

/* The kernel makes this folder anew whenever a CPU comes up, also after a suspend. Never 0. */
static gsize stamp_of(int cpu)
{
	char path[64];
	struct stat status;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/topology", cpu);
	return stat(path, &status) ? 1 : status.st_ino;
}

struct hotplug *hotplug_create(const GArray *online)
{
	struct hotplug *hotplug = g_new0(struct hotplug, 1);

	hotplug->stamps = g_hash_table_new(NULL, NULL);
	for (unsigned int i = 0; i < online->len; i++) {
		int cpu = g_array_index(online, int, i);

		g_hash_table_insert(hotplug->stamps, GINT_TO_POINTER(cpu),
				    GSIZE_TO_POINTER(stamp_of(cpu)));
	}
	return hotplug;
}

void hotplug_destroy(struct hotplug *hotplug)
{
	g_hash_table_unref(hotplug->stamps);
	g_free(hotplug);
}

bool hotplug_check(struct hotplug *hotplug, bool (*arrived)(int cpu, void *context), void *context)
{
	gint64 now_us = g_get_monotonic_time();
	g_autoptr(GArray) online = now_us >= hotplug->due_us ? cpus_online(NULL) : NULL;
	bool any = false;

	if (!online)
		return false;
	hotplug->due_us = now_us + MAX(CHECK_MIN_US, online->len * CHECK_US_PER_CPU);
	for (unsigned int i = 0; i < online->len; i++) {
		int cpu = g_array_index(online, int, i);
		void *stamp = GSIZE_TO_POINTER(stamp_of(cpu));

		if (stamp != g_hash_table_lookup(hotplug->stamps, GINT_TO_POINTER(cpu)) &&
		    arrived(cpu, context)) {
			g_hash_table_insert(hotplug->stamps, GINT_TO_POINTER(cpu), stamp);
			any = true;
		}
	}
	return any;
}
