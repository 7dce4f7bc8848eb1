/* The recorded machine, kept up to date by the records that are not samples. */
#pragma once

#include "profiler/model/kernel/lock_source.h"
#include "profiler/model/location.h"
#include "profiler/model/tasks.h"

/* It owns its members. */
struct machine {
	const struct header *header; /* borrowed */
	struct kernel *kernel;
	struct lock_source *locks;
	struct dsos *dsos;
	struct regions *regions;
	struct tasks *tasks;
	GHashTable *cgroups; /* id -> interned path */
	bool ignores_user_code;
	unsigned int module_epoch;   /* see module_loads.h */
	struct region kernel_region; /* the one used last */
};

/** The last three arguments must outlive @machine. */
void machine_init(struct machine *machine, const struct header *header,
		  const struct symbol_options *options, GPtrArray *notes);
void machine_deinit(struct machine *machine);

void machine_apply(struct machine *machine, const struct sideband *record);

static inline const char *machine_comm(struct machine *machine, const struct sample *sample)
{
	return thread_comm(tasks_get(machine->tasks, sample->pid, sample->tid));
}

/** Interned; UNKNOWN_NAME if no record gave it. */
const char *machine_cgroup(const struct machine *machine, uint64_t id);

void machine_enter_kernel_region(struct machine *machine, uint64_t address);
location_t machine_locate_in_epoch(struct machine *machine, uint64_t address);

static inline location_t machine_locate_kernel(struct machine *machine, uint64_t address)
{
	if (G_UNLIKELY(machine->module_epoch))
		return machine_locate_in_epoch(machine, address);
	if (G_UNLIKELY(address - machine->kernel_region.base >= REGION_ALIGN))
		machine_enter_kernel_region(machine, address);
	return machine->kernel_region.location + address % REGION_ALIGN;
}

/** Where a sample fell, by its mode, its task and its address. */
static inline location_t machine_locate(struct machine *machine, uint16_t misc, int32_t pid,
					int32_t tid, uint64_t address)
{
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (mode == PERF_RECORD_MISC_KERNEL)
		return machine_locate_kernel(machine, address);
	if (mode != PERF_RECORD_MISC_USER || machine->ignores_user_code)
		return LOCATION_UNKNOWN;
	return maps_locate(tasks_get(machine->tasks, pid, tid)->process->maps, address);
}
