#include "profiler/export/trace_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "profiler/export/ctf.h"

static int open_folder(const struct place *place, const char *name)
{
	return openat(place->folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool may_replace(const struct place *place)
{
	int fd = open_folder(place, place->name);
	g_auto(GStrv) names = folder_list(fd);
	bool replaceable = names && (!*names || ctf_is_own_trace(fd));

	for (char **name = names; replaceable && *name; name++)
		replaceable = ctf_owns_file(*name);
	if (fd >= 0)
		close(fd);
	return replaceable;
}

static void remove_trace(const struct place *place, const char *name)
{
	int fd = open_folder(place, name);

	if (fd < 0)
		return;

	g_auto(GStrv) files = folder_list(fd);

	for (char **file = files; file && *file; file++) {
		if (ctf_owns_file(*file))
			unlinkat(fd, *file, 0);
	}
	close(fd);
	unlinkat(place->folder, name, AT_REMOVEDIR);
}

void trace_folder_destroy(struct trace_folder *folder)
{
	if (folder->fd >= 0)
		close(folder->fd);
	if (folder->temporary)
		remove_trace(folder->place, folder->temporary);
	g_clear_pointer(&folder->place, place_destroy);
	g_free(folder->temporary);
	g_free(folder);
}

static bool make_private(struct trace_folder *folder)
{
	g_autofree char *name = place_temporary_name();

	if (mkdirat(folder->place->folder, name, 0700))
		return false;
	folder->fd = open_folder(folder->place, name);
	if (folder->fd < 0)
		return false;
	folder->temporary = g_steal_pointer(&name);
	return true;
}

struct trace_folder *trace_folder_create(const char *path, GError **error)
{
	struct trace_folder begun = { -1, path, place_find(path, 0, error) };
	g_autoptr(TraceFolder) folder = g_memdup2(&begun, sizeof(begun));

	if (!folder->place)
		return NULL;
	if (folder->place->exists && !may_replace(folder->place))
		fail(error,
		     "%s exists and is not just an earlier export; name a new directory with -o",
		     path);
	else if (!make_private(folder))
		fail(error, "cannot create %s: %s; name another directory with -o", path,
		     g_strerror(errno));
	else
		return g_steal_pointer(&folder);
	return NULL;
}

bool trace_folder_publish(struct trace_folder *folder, GError **error)
{
	const struct place *place = folder->place;

	remove_trace(place, place->name);
	if (renameat(place->folder, folder->temporary, place->folder, place->name))
		return fail_errno(error, "cannot create %s", folder->path);
	g_clear_pointer(&folder->temporary, g_free);
	return true;
}
