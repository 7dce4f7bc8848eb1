#include "profiler/capture/cpus.h"

/* Above any kernel's NR_CPUS. */
#define CPU_LIMIT 65536

static bool parse_cpu(char *text, guint64 *cpu)
{
	return g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, CPU_LIMIT - 1, cpu, NULL);
}

static bool parse_range(const char *text, bool *chosen)
{
	g_auto(GStrv) ends = g_strsplit(text, "-", 2);
	guint64 first, last;

	if (!ends[0] || !parse_cpu(ends[0], &first) || !parse_cpu(ends[1] ?: ends[0], &last) ||
	    last < first)
		return false;
	memset(chosen + first, true, last - first + 1);
	return true;
}

GArray *cpus_parse(const char *text, GError **error)
{
	g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
	g_autofree bool *chosen = g_new0(bool, CPU_LIMIT);
	bool valid = ranges[0];

	for (char **range = ranges; valid && *range; range++)
		valid = parse_range(*range, chosen);
	if (!valid) {
		fail_usage(error, "'%s' is not a list of CPUs such as 0,2-4", text);
		return NULL;
	}

	GArray *cpus = g_array_new(false, false, sizeof(int));

	for (int cpu = 0; cpu < CPU_LIMIT; cpu++) {
		if (chosen[cpu])
			g_array_append_val(cpus, cpu);
	}
	return cpus;
}

static GArray *read_list(const char *path, GError **error)
{
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, error) ? cpus_parse(text, error) : NULL;
}

GArray *cpus_online(GError **error)
{
	return read_list("/sys/devices/system/cpu/online", error);
}

GArray *cpus_present(GError **error)
{
	return read_list("/sys/devices/system/cpu/present", error);
}

static int compare_cpus(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

bool cpus_contain(const GArray *cpus, int cpu)
{
	return cpu >= 0 && bsearch(&cpu, cpus->data, cpus->len, sizeof(cpu), compare_cpus);
}

char *cpus_format(const GArray *cpus)
{
	const int *cpu = (const int *)cpus->data;
	GString *text = g_string_new(NULL);

	for (unsigned int first = 0, last; first < cpus->len; first = last + 1) {
		last = first;
		while (last + 1 < cpus->len && cpu[last + 1] == cpu[last] + 1)
			last++;
		g_string_append_printf(text, "%s%d", first ? "," : "", cpu[first]);
		if (last > first)
			g_string_append_printf(text, "-%d", cpu[last]);
	}
	return g_string_free(text, false);
}
