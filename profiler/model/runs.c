#include "profiler/model/runs.h"

#include <stdio.h>
#include <string.h>

#include "profiler/perfdata/format.h"
#include "symbols/error.h"

/* The directory form of one recording, as perf record --threads or --kcore writes it. */
static bool is_one_recording(const char *path)
{
	g_autofree char *data = g_build_filename(path, "data", NULL);

	return !g_file_test(path, G_FILE_TEST_IS_DIR) || g_file_test(data, G_FILE_TEST_IS_REGULAR);
}

/* A folder may also hold logs and kallsyms. What is called a recording must be one, though. */
static bool is_run(const char *path, const char *name)
{
	char magic[8] = "";

	if (*name == '.' || g_str_has_suffix(name, ".old"))
		return false;
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return g_file_test(path, G_FILE_TEST_IS_DIR) && is_one_recording(path);
	if (g_str_has_suffix(name, ".data"))
		return true;

	FILE *file = fopen(path, "re");

	if (!file)
		return false;

	bool whole = fread(magic, sizeof(magic), 1, file);

	fclose(file);
	return whole && !memcmp(magic, FILE_MAGIC, sizeof(magic));
}

static gint compare_naturally(gconstpointer a, gconstpointer b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool runs_list(const char *path, GPtrArray *paths, GError **error)
{
	if (!strcmp(path, "-") || is_one_recording(path)) {
		g_ptr_array_add(paths, g_strdup(path));
		return true;
	}

	g_autoptr(GDir) folder = g_dir_open(path, 0, error);
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(g_free);

	if (!folder)
		return false;
	for (const char *name; (name = g_dir_read_name(folder));) {
		g_autofree char *run = g_build_filename(path, name, NULL);

		if (is_run(run, name))
			g_ptr_array_add(runs, g_steal_pointer(&run));
	}
	if (!runs->len)
		return fail(error,
			    "%s holds no recordings; 'lprof record --repeat 5 -o %s' makes some",
			    path, path);

	g_ptr_array_sort(runs, compare_naturally);
	g_ptr_array_extend_and_steal(paths, g_steal_pointer(&runs));
	return true;
}
