#include "profiler/record/describe.h"

#include <glob.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "profiler/perfdata/tracing_data.h"
#include "profiler/record/locks/registers.h"
#include "symbols/kernel/running_kernel.h"

static char *read_text(const char *path)
{
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

/* Only the start is read: on a large machine the whole file takes a while to make. */
static char *cpu_model(void)
{
	FILE *info = fopen("/proc/cpuinfo", "re");
	char line[256], *model = NULL;

	if (!info)
		return NULL;
	while (!model && fgets(line, sizeof(line), info) && *line != '\n') {
		if (g_str_has_prefix(line, "model name") && strchr(line, ':'))
			model = g_strdup(g_strstrip(strchr(line, ':') + 1));
	}
	fclose(info);
	return model;
}

static void add_node(GArray *cpu_nodes, const char *list_path)
{
	g_autofree char *list = read_text(list_path);
	g_autoptr(GArray) cpus = cpus_parse(list ?: "", NULL);
	int node = atoi(g_strrstr(list_path, "/node") + strlen("/node")), unknown = -1;

	for (unsigned int i = 0; cpus && i < cpus->len; i++) {
		unsigned int cpu = g_array_index(cpus, int, i);

		while (cpu_nodes->len <= cpu)
			g_array_append_val(cpu_nodes, unknown);
		g_array_index(cpu_nodes, int, cpu) = node;
	}
}

static void add_nodes(GArray *cpu_nodes)
{
	glob_t lists;

	if (glob("/sys/devices/system/node/node[0-9]*/cpulist", 0, NULL, &lists))
		return;
	for (size_t i = 0; i < lists.gl_pathc; i++)
		add_node(cpu_nodes, lists.gl_pathv[i]);
	globfree(&lists);
}

void describe_machine(struct header *header)
{
	struct identity *identity = g_new0(struct identity, 1);
	struct utsname names;

	uname(&names);
	header->hostname = g_strdup(names.nodename);
	header->os_release = g_strdup(names.release);
	header->arch = g_strdup(names.machine);
	header->cpu_description = cpu_model();
	header->perf_version = g_strdup("lprof " LPROF_VERSION);
	header->cpus_online = sysconf(_SC_NPROCESSORS_ONLN);
	header->cpus_available = sysconf(_SC_NPROCESSORS_CONF);
	add_nodes(header->cpu_nodes);

	identity->kernel_version = read_text("/proc/version");
	identity->boot_id = read_text("/proc/sys/kernel/random/boot_id");
	identity->kernel_build_id = running_kernel_build_id();
	header->identity = identity;
	if (identity->kernel_build_id.size)
		g_hash_table_insert(header->build_ids, g_strdup("[kernel.kallsyms]"),
				    g_memdup2(&identity->kernel_build_id, sizeof(struct build_id)));
}

/* A tracepoint that is recorded with two filters has one format. */
static void add_format(GArray *formats, const struct tracepoint *tracepoint)
{
	struct format_text format = { tracepoint->system, tracepoint->format };

	for (unsigned int i = 0; i < formats->len; i++) {
		if (!strcmp(g_array_index(formats, struct format_text, i).text, format.text))
			return;
	}
	g_array_append_val(formats, format);
}

void describe_events(struct header *header, const GPtrArray *specs, const struct capture *capture)
{
	g_autoptr(GArray) formats = g_array_new(false, false, sizeof(struct format_text));

	for (unsigned int i = 0; i < specs->len; i++) {
		const struct event_spec *spec = specs->pdata[i];
		struct perf_event_attr attr = spec->attr;
		uint64_t id = i + 1;

		if (!i)
			capture_describe_tracking(capture, &attr);
		lock_registers_hide(&attr);
		if (specs->len > 1)
			attr.sample_type |= PERF_SAMPLE_IDENTIFIER;

		struct event *event = header_add_event(header, &attr, spec->name);

		g_array_append_val(event->ids, id);
		if (spec->tracepoint)
			add_format(formats, spec->tracepoint);
	}
	if (formats->len)
		header->tracing_data = tracing_encode((void *)formats->data, formats->len);
	tracing_attach(header);
}
