#include "profiler/capture/pmu.h"

#include <inttypes.h>

#include "profiler/capture/cpus.h"

static char *read_file(const struct pmu *pmu, const char *folder, const char *file)
{
	g_autofree char *path = g_build_filename(pmu->path, folder, file, NULL);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A name with a dot is about an event, as "energy-pkg.unit" is. */
static GPtrArray *list_folder(const char *path)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		if (!strchr(name, '.'))
			g_ptr_array_add(names, g_strdup(name));
	}
	g_ptr_array_sort(names, compare_strings);
	return names;
}

static void pmu_destroy(void *data)
{
	struct pmu *pmu = data;

	g_clear_pointer(&pmu->cpus, g_array_unref);
	g_free(pmu->name);
	g_free(pmu->path);
	g_free(pmu);
}

/* Only the PMUs of cores have a file "cpus", and x86's has none unless there are two kinds. */
static struct pmu *pmu_read(const char *devices, const char *name)
{
	struct pmu *pmu = g_new0(struct pmu, 1);

	pmu->name = g_strdup(name);
	pmu->path = g_build_filename(devices, name, NULL);

	g_autofree char *type = read_file(pmu, "", "type"), *cpus = read_file(pmu, "", "cpus");

	pmu->type = g_ascii_strtoull(type ?: "", NULL, 10);
	pmu->is_core = cpus || !strcmp(name, "cpu");
	pmu->cpus = cpus ? cpus_parse(cpus, NULL) : NULL;
	return pmu;
}

GPtrArray *pmus_read(const char *devices)
{
	g_autoptr(GPtrArray) names = list_folder(devices);
	GPtrArray *pmus = g_ptr_array_new_with_free_func(pmu_destroy);
	unsigned int cores = 0;

	for (unsigned int i = 0; i < names->len; i++) {
		struct pmu *pmu = pmu_read(devices, names->pdata[i]);

		cores += pmu->is_core;
		g_ptr_array_add(pmus, pmu);
	}
	for (unsigned int i = 0; i < pmus->len; i++) {
		struct pmu *pmu = pmus->pdata[i];

		pmu->own_cpus = pmu->is_core && cores > 1;
	}
	return pmus;
}

GPtrArray *pmu_names(const struct pmu *pmu, const char *folder)
{
	g_autofree char *path = g_build_filename(pmu->path, folder, NULL);

	return list_folder(path);
}

/* Letter case does not matter, as in perf. */
static char *read_entry(const struct pmu *pmu, const char *folder, const char *name)
{
	g_autoptr(GPtrArray) names = pmu_names(pmu, folder);

	for (unsigned int i = 0; i < names->len; i++) {
		if (!g_ascii_strcasecmp(names->pdata[i], name))
			return read_file(pmu, folder, names->pdata[i]);
	}
	return NULL;
}

char *pmu_alias(const struct pmu *pmu, const char *name)
{
	return read_entry(pmu, "events", name);
}

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return !strcmp(name, "config2") ? &attr->config2 : NULL;
}

/* Such as "config:0-7,32-35". Every PMU has the whole fields as terms. */
static char *term_format(const struct pmu *pmu, const char *term)
{
	if (config_field(&(struct perf_event_attr){ 0 }, term))
		return g_strconcat(term, ":0-63", NULL);
	return read_entry(pmu, "format", term);
}

bool pmu_has_term(const struct pmu *pmu, const char *term)
{
	g_autofree char *format = term_format(pmu, term);

	return format;
}

bool pmu_set_term(const struct pmu *pmu, const char *term, uint64_t value,
		  struct perf_event_attr *attr, GError **error)
{
	g_autofree char *format = term_format(pmu, term);
	char *list = format;
	__u64 *field = format ? config_field(attr, strsep(&list, ":")) : NULL;
	g_autoptr(GArray) bits = field && list ? cpus_parse(list, NULL) : NULL;

	if (!bits || g_array_index(bits, int, bits->len - 1) >= 64)
		return fail(error, "lprof cannot set the term '%s' of %s", term, pmu->name);
	if (bits->len < 64 && value >> bits->len)
		return fail_usage(error, "the term '%s' of %s goes up to %#" PRIx64, term,
				  pmu->name, (UINT64_C(1) << bits->len) - 1);
	for (unsigned int i = 0; i < bits->len; i++, value >>= 1) {
		int bit = g_array_index(bits, int, i);

		*field = (*field & ~(1ull << bit)) | (value & 1) << bit;
	}
	return true;
}
