/*
 * The kernel follows links, with its own protections, and has the last word on where a path leads.
 * It cannot be asked who owns the links on the way, so the walk here looks at each, and fails
 * unless it ends at the very file that the kernel finds.
 */
#include "profiler/output/place.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#define LINKS_MAX 40 /* as the kernel's */

struct walk {
	const char *path;
	unsigned int flags;
	struct place *place;
	GString *rest; /* of the path, from place.folder on */
	unsigned int links;
};

void place_destroy(struct place *place)
{
	if (place->folder >= 0)
		close(place->folder);
	g_free(place->name);
	g_free(place);
}

static bool refuse(const struct walk *walk, GError **error)
{
	return fail(error, "cannot write %s: %s; give -o another path", walk->path,
		    g_strerror(errno));
}

static bool enter(struct walk *walk, const char *name, int flags, GError **error)
{
	int folder = openat(walk->place->folder, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (folder < 0)
		return refuse(walk, error);
	if (walk->place->folder >= 0)
		close(walk->place->folder);
	walk->place->folder = folder;
	return true;
}

/* In a user namespace root has another number, but it still owns the top of the tree. */
static bool is_trusted(uid_t owner)
{
	struct stat top;

	return owner == geteuid() || !owner || (!stat("/", &top) && owner == top.st_uid);
}

/* /proc/self/fd/1 and its like lead to an open object, which may have no path. */
static bool leads_to_object(int link, const struct stat *target)
{
	struct statfs system;

	return !fstatfs(link, &system) && system.f_type == PROC_SUPER_MAGIC &&
	       !(S_ISREG(target->st_mode) && target->st_nlink);
}

static bool is_folder(const struct walk *walk)
{
	return walk->rest->len || walk->flags & PLACE_MAKE_FOLDERS;
}

static bool pass_link(struct walk *walk, int link, GError **error)
{
	struct place *place = walk->place;
	char text[PATH_MAX];

	if (!is_trusted(place->status.st_uid))
		return fail(error,
			    "will not write %s, since the link '%s' belongs to another user (uid "
			    "%u); remove the link, or give -o another path",
			    walk->path, place->name, place->status.st_uid);
	place->exists = !fstatat(place->folder, place->name, &place->status, 0);
	if (!place->exists && errno != ENOENT)
		return refuse(walk, error);
	if (place->exists && leads_to_object(link, &place->status))
		return !is_folder(walk) || enter(walk, place->name, 0, error);

	ssize_t length = readlinkat(link, "", text, sizeof(text));

	if (length > 0 && ++walk->links > LINKS_MAX)
		errno = ELOOP;
	if (length <= 0 || walk->links > LINKS_MAX)
		return refuse(walk, error);
	g_string_prepend_len(walk->rest, text, length);
	return *text != '/' || enter(walk, "/", 0, error);
}

static void take_name(struct walk *walk)
{
	const char *name = walk->rest->str + strspn(walk->rest->str, "/");
	size_t length = strcspn(name, "/");

	g_free(walk->place->name);
	walk->place->name = length ? g_strndup(name, length) : g_strdup(".");
	g_string_erase(walk->rest, 0, name + length - walk->rest->str);
	if (!walk->rest->str[strspn(walk->rest->str, "/")])
		g_string_truncate(walk->rest, 0);
}

static bool step(struct walk *walk, GError **error)
{
	struct place *place = walk->place;
	bool make = walk->flags & PLACE_MAKE_FOLDERS;

	take_name(walk);
	if (make && faccessat(place->folder, place->name, F_OK, AT_SYMLINK_NOFOLLOW) &&
	    mkdirat(place->folder, place->name, 0777) && errno != EEXIST)
		return refuse(walk, error);

	int fd = openat(place->folder, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	place->exists = fd >= 0 && !fstat(fd, &place->status);
	if (fd < 0)
		return (errno == ENOENT && !walk->rest->len) || refuse(walk, error);

	bool passed = true;

	if (S_ISLNK(place->status.st_mode))
		passed = pass_link(walk, fd, error);
	else if (is_folder(walk))
		passed = enter(walk, place->name, O_NOFOLLOW, error);
	close(fd);
	return passed;
}

static bool kernel_agrees(const struct walk *walk, GError **error)
{
	const struct place *place = walk->place;
	struct stat found;

	if (stat(walk->path, &found))
		return (errno == ENOENT && !place->exists) || refuse(walk, error);
	return (place->exists && found.st_dev == place->status.st_dev &&
		found.st_ino == place->status.st_ino) ||
	       fail(error, "%s changed while it was being opened; try again", walk->path);
}

struct place *place_find(const char *path, unsigned int flags, GError **error)
{
	g_autoptr(Place) place = g_memdup2(&(struct place){ AT_FDCWD }, sizeof(*place));
	g_autoptr(GString) rest = g_string_new(path);
	struct walk walk = { path, flags, place, rest };

	if (!enter(&walk, *path == '/' ? "/" : *path ? "." : "", 0, error))
		return NULL;
	while (rest->len) {
		if (!step(&walk, error))
			return NULL;
	}
	return kernel_agrees(&walk, error) ? g_steal_pointer(&place) : NULL;
}

char *place_temporary_name(void)
{
	return g_strdup_printf("lprof-unfinished-%08x", g_random_int());
}

bool place_keep_as_old(int folder, const char *name)
{
	g_autofree char *old = g_strconcat(name, ".old", NULL);

	return !renameat(folder, name, folder, old);
}

GStrv folder_list(int folder)
{
	int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (!listing)
		return NULL;

	GPtrArray *names = g_ptr_array_new();

	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			g_ptr_array_add(names, g_strdup(entry->d_name));
	}
	closedir(listing);
	g_ptr_array_add(names, NULL);
	return (GStrv)g_ptr_array_free(names, false);
}
