#include "profiler/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct destination *destination_of_fd(int fd, const char *name)
{
	return g_memdup2(&(struct destination){ g_strdup(name), fd }, sizeof(struct destination));
}

void destination_destroy(struct destination *destination)
{
	if (destination->fd >= 0)
		close(destination->fd);
	if (destination->temporary)
		unlinkat(destination->place->folder, destination->temporary, 0);
	g_clear_pointer(&destination->place, place_destroy);
	g_free(destination->temporary);
	g_free(destination->name);
	g_free(destination);
}

static bool refuse(const char *path, GError **error)
{
	return fail(error, "cannot write %s: %s; name another file with -o", path,
		    g_strerror(errno));
}

static void create_file(struct destination *destination, mode_t mode)
{
	const struct place *place = destination->place;

	if (place->exists)
		mode &= place->status.st_mode | S_IRUSR | S_IWUSR;
	destination->fd = openat(place->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (destination->fd >= 0 || errno != EOPNOTSUPP)
		return;

	/* NFS, 9p and FAT have no unnamed files. */
	g_autofree char *name = place_temporary_name();

	destination->fd =
		openat(place->folder, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
	if (destination->fd >= 0)
		destination->temporary = g_steal_pointer(&name);
}

/* The kernel opens it by its path, and O_CREAT brings fs.protected_fifos to bear. */
static int open_stream(const struct place *place)
{
	struct stat status;
	bool in_proc = !fstatat(place->folder, place->name, &status, AT_SYMLINK_NOFOLLOW) &&
		       S_ISLNK(status.st_mode) && status.st_uid == geteuid();
	int fd = openat(place->folder, place->name,
			O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | (in_proc ? 0 : O_NOFOLLOW),
			0600);

	if (fd < 0 || (!fstat(fd, &status) && status.st_dev == place->status.st_dev &&
		       status.st_ino == place->status.st_ino))
		return fd;
	close(fd);
	errno = ESTALE;
	return -1;
}

static struct destination *open_path(const char *path, mode_t mode, bool streams, GError **error)
{
	g_autoptr(Destination) destination = destination_of_fd(-1, path);
	g_autoptr(Place) place = place_find(path, 0, error);

	if (!place)
		return NULL;
	if (g_str_has_suffix(path, "/")) {
		fail(error, "cannot write %s, which names a directory; give -o a file", path);
		return NULL;
	}
	if (!place->exists || (S_ISREG(place->status.st_mode) && place->status.st_nlink)) {
		destination->place = g_steal_pointer(&place);
		create_file(destination, mode);
	} else if (streams) {
		destination->fd = open_stream(place);
	} else {
		fail(error, "%s is not a regular file; remove it, or give -o another path", path);
		return NULL;
	}
	if (destination->fd < 0) {
		refuse(path, error);
		return NULL;
	}
	return g_steal_pointer(&destination);
}

struct destination *destination_open(const char *path, mode_t mode, GError **error)
{
	if (strcmp(path, "-") != 0)
		return open_path(path, mode, true, error);

	int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		refuse("standard output", error);
	return fd < 0 ? NULL : destination_of_fd(fd, "standard output");
}

struct destination *destination_open_file(const char *path, mode_t mode, GError **error)
{
	return open_path(path, mode, false, error);
}

/* Before Linux 6.10, only root may link a descriptor without going through /proc. */
static bool add_name(struct destination *destination, const char *name)
{
	g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", destination->fd);
	int folder = destination->place->folder;

	if (destination->temporary)
		return !linkat(folder, destination->temporary, folder, name, 0);
	return !linkat(destination->fd, "", folder, name, AT_EMPTY_PATH) ||
	       (errno == ENOENT && !linkat(AT_FDCWD, self, folder, name, AT_SYMLINK_FOLLOW));
}

/* A link never replaces a name, so the file takes a temporary one for a moment. */
static bool replace(struct destination *destination)
{
	const struct place *place = destination->place;

	if (!destination->temporary) {
		g_autofree char *name = place_temporary_name();

		if (add_name(destination, place->name))
			return true;
		if (errno != EEXIST || !add_name(destination, name))
			return false;
		destination->temporary = g_steal_pointer(&name);
	}
	if (renameat(place->folder, destination->temporary, place->folder, place->name))
		return false;
	g_clear_pointer(&destination->temporary, g_free);
	return true;
}

bool destination_publish(struct destination *destination, bool keep_old, GError **error)
{
	if (!destination->place || destination->published)
		return true;
	if (keep_old && !place_keep_as_old(destination->place->folder, destination->place->name) &&
	    errno != ENOENT)
		return fail_errno(error, "cannot keep %s as %s.old", destination->name,
				  destination->name);
	destination->published = replace(destination);
	return destination->published || refuse(destination->name, error);
}

bool destination_publish_as(struct destination *destination, const char *name)
{
	if (!destination->place || destination->published)
		return true;
	if (!add_name(destination, name))
		return false;
	if (destination->temporary)
		unlinkat(destination->place->folder, destination->temporary, 0);
	g_clear_pointer(&destination->temporary, g_free);
	g_free(destination->place->name);
	destination->place->name = g_strdup(name);
	return destination->published = true;
}

bool destination_is_stdout(const char *path)
{
	struct stat named, out;

	return !strcmp(path, "-") || (!stat(path, &named) && !fstat(STDOUT_FILENO, &out) &&
				      out.st_dev == named.st_dev && out.st_ino == named.st_ino);
}

bool destination_save(const char *path, const void *data, size_t size, GError **error)
{
	/* It may be a file that the shell appends to, which must stay. main() checks the writes. */
	if (destination_is_stdout(path)) {
		fwrite(data, 1, size, stdout);
		return true;
	}

	g_autoptr(Destination) destination = destination_open(path, 0666, error);

	if (!destination)
		return false;
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(
			write(destination->fd, (const char *)data + done, size - done));

		if (written < 0)
			return refuse(path, error);
		done += written;
	}
	return destination_publish(destination, false, error);
}
