#include "profiler/model/machine.h"

#include "profiler/model/moved_text.h"

void machine_init(struct machine *machine, const struct header *header,
		  const struct symbol_options *options, GPtrArray *notes)
{
	*machine = (struct machine){
		.header = header,
		.kernel = kernel_create(header, options, notes),
		.dsos = dsos_create(header, options, notes),
		.regions = regions_create(),
		.tasks = tasks_create(),
		.cgroups = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
	};
	machine->locks = lock_source_create(header, machine->kernel, options, notes);
	machine_enter_kernel_region(machine, UINT64_MAX);
}

void machine_deinit(struct machine *machine)
{
	g_hash_table_unref(machine->cgroups);
	tasks_destroy(machine->tasks);
	regions_destroy(machine->regions);
	dsos_destroy(machine->dsos);
	lock_source_destroy(machine->locks);
	kernel_destroy(machine->kernel);
}

void machine_enter_kernel_region(struct machine *machine, uint64_t address)
{
	uint64_t base = address - address % REGION_ALIGN;

	machine->kernel_region.base = base;
	machine->kernel_region.location =
		regions_locate_kernel(machine->regions, base, 0) | LOCATION_KERNEL;
}

location_t machine_locate_in_epoch(struct machine *machine, uint64_t address)
{
	unsigned int epoch =
		kernel_has_address(machine->kernel, address) ? 0 : machine->module_epoch;

	return regions_locate_kernel(machine->regions, address, epoch) | LOCATION_KERNEL;
}

static bool is_moved_text(struct machine *machine, const struct sideband *record)
{
	if (!moved_text_may_be(record))
		return false;

	struct thread *thread = tasks_get(machine->tasks, record->mmap.pid, record->mmap.tid);
	const struct mapping *old = moved_text_origin(thread->process->maps, record);

	return old && !dso_is_generated(regions_get(machine->regions, old->location)->dso);
}

static void map_user(struct machine *machine, const struct sideband *record)
{
	struct mapping mapping = {
		.start = record->mmap.start,
		.end = record->mmap.start + MIN(record->mmap.length, REGION_ALIGN),
	};

	if (mapping.end <= mapping.start || is_moved_text(machine, record))
		return;
	if (record->mmap.executable) {
		uint64_t offset = record->mmap.offset;
		struct dso *dso = dsos_get(machine->dsos, record, &offset);

		mapping.location = regions_locate(machine->regions, dso, offset);
	}
	tasks_map(machine->tasks, record->mmap.pid, record->mmap.tid, &mapping);
}

void machine_apply(struct machine *machine, const struct sideband *record)
{
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	/* Id 0 is the idle task, and every task outside the recorder's pid namespace at once. */
	switch (record->type) {
	case PERF_RECORD_MMAP:
		if (mode == PERF_RECORD_MISC_KERNEL)
			kernel_apply(machine->kernel, record);
		else if (mode != PERF_RECORD_MISC_GUEST_KERNEL && record->mmap.pid)
			map_user(machine, record);
		break;
	case PERF_RECORD_KSYMBOL:
		kernel_apply(machine->kernel, record);
		machine->module_epoch = kernel_module_epoch(machine->kernel);
		break;
	case PERF_RECORD_COMM:
		if (record->comm.tid)
			tasks_comm(machine->tasks, record);
		break;
	case PERF_RECORD_FORK:
		tasks_fork(machine->tasks, record);
		break;
	case PERF_RECORD_EXIT:
		tasks_exit(machine->tasks, record);
		break;
	case PERF_RECORD_CGROUP:
		g_hash_table_insert(machine->cgroups,
				    g_memdup2(&record->cgroup.id, sizeof(record->cgroup.id)),
				    (char *)g_intern_string(record->cgroup.path));
		break;
	}
}

const char *machine_cgroup(const struct machine *machine, uint64_t id)
{
	return g_hash_table_lookup(machine->cgroups, &id) ?: g_intern_static_string(UNKNOWN_NAME);
}
