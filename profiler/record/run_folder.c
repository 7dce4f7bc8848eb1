#include "profiler/record/run_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "profiler/model/runs.h"

struct run_folder {
	const char *path;
	struct place *place;
	char *name, *latest; /* of the latest run: in the folder, and as a path */
	bool published;
};

struct run_folder *run_folder_open(const char *path, GError **error)
{
	struct run_folder folder = { path, place_find(path, PLACE_MAKE_FOLDERS, error) };

	if (!folder.place)
		g_prefix_error(error, "--repeat needs a folder: ");
	return folder.place ? g_memdup2(&folder, sizeof(folder)) : NULL;
}

void run_folder_close(struct run_folder *folder)
{
	place_destroy(folder->place);
	g_free(folder->name);
	g_free(folder->latest);
	g_free(folder);
}

const char *run_folder_next(struct run_folder *folder)
{
	g_auto(GStrv) names = folder_list(folder->place->folder);
	uint64_t last = 0;

	for (char **name = names; name && *name; name++) {
		uint64_t number = g_str_has_prefix(*name, RUN_PREFIX)
					  ? g_ascii_strtoull(*name + strlen(RUN_PREFIX), NULL, 10)
					  : 0;

		last = number < UINT64_MAX ? MAX(last, number) : last;
	}
	g_free(folder->name);
	g_free(folder->latest);
	folder->name = g_strdup_printf(RUN_PREFIX "%03" PRIu64 RUN_SUFFIX, last + 1);
	folder->latest = g_build_filename(folder->path, folder->name, NULL);
	folder->published = false;
	return folder->latest;
}

bool run_folder_publish(struct run_folder *folder, struct destination *run, GError **error)
{
	for (int tries = 0; tries < 1000 && !folder->published; tries++) {
		run_folder_next(folder);
		folder->published = destination_publish_as(run, folder->name);
		if (!folder->published && errno != EEXIST)
			break;
	}
	return folder->published || fail_errno(error, "cannot write %s", folder->latest);
}

const char *run_folder_latest(const struct run_folder *folder)
{
	return folder->latest;
}

bool run_folder_set_aside(struct run_folder *folder)
{
	return folder->published && place_keep_as_old(folder->place->folder, folder->name);
}
