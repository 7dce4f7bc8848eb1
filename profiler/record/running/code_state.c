#include "profiler/record/running/code_state.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "profiler/record/running/modules.h"

static bool is_lprofs(uint32_t id)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);
	int fd = bpf_prog_get_fd_by_id(id);

	if (fd >= 0) {
		bpf_obj_get_info_by_fd(fd, &info, &size);
		close(fd);
	}
	return g_str_has_prefix(info.name, "lprof_");
}

char *kernel_code_state(void)
{
	g_autoptr(GArray) modules = modules_list();
	g_autoptr(GString) state = g_string_new(NULL);

	for (unsigned int i = 0; i < modules->len; i++) {
		const struct listed_module *module =
			&g_array_index(modules, struct listed_module, i);

		g_string_append_printf(state, "%s@%" PRIx64 " ", module->name, module->start);
	}
	for (uint32_t id = 0; !bpf_prog_get_next_id(id, &id);) {
		if (!is_lprofs(id))
			g_string_append_printf(state, "%u ", id);
	}
	return errno == ENOENT || errno == ENOSYS ? g_string_free(g_steal_pointer(&state), false)
						  : NULL;
}
