#include "profiler/export/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/export/ctf.h"
#include "profiler/perfdata/format.h"

/* Renaming onto a link would replace the link. */
static char *resolve(const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	return g_canonicalize_filename(real ?: path, NULL);
}

bool export_would_destroy_recording(const char *path)
{
	char magic[sizeof(FILE_MAGIC)] = "";
	int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return false;

	bool found = read(fd, magic, sizeof(magic) - 1) > 0 && !strcmp(magic, FILE_MAGIC);

	close(fd);
	return found;
}

/* /dev/stdout may lead to a file that the shell appends to, which must not be replaced. */
static bool is_stdout(const struct stat *info)
{
	struct stat out;

	return !fstat(STDOUT_FILENO, &out) && out.st_dev == info->st_dev &&
	       out.st_ino == info->st_ino;
}

static bool replace_file(const char *path, mode_t mode, const void *data, size_t size,
			 GError **error)
{
	g_autofree char *real = resolve(path);
	g_autoptr(GError) cause = NULL;

	if (g_str_has_suffix(path, "/"))
		return fail(error, "cannot write %s, which names a directory; give -o a file",
			    path);
	return g_file_set_contents_full(real, data, size, G_FILE_SET_CONTENTS_CONSISTENT, mode,
					&cause) ||
	       fail(error, "cannot write %s (%s); name another file with -o", path, cause->message);
}

bool export_save_file(const char *path, const void *data, size_t size, GError **error)
{
	struct stat info;
	bool exists = !stat(path, &info);

	/* main() checks standard output. */
	if (!strcmp(path, "-") || (exists && is_stdout(&info))) {
		fwrite(data, 1, size, stdout);
		return true;
	}
	if (!exists || S_ISREG(info.st_mode))
		return replace_file(path, exists ? info.st_mode & 0666 : 0666, data, size, error);

	FILE *file = fopen(path, "we");
	bool written = file && fwrite(data, 1, size, file) == size;

	return (file && !fclose(file) && written) || fail_errno(error, "cannot write %s", path);
}

static bool may_replace(const char *path)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	bool is_trace = ctf_is_own_trace(path);

	if (!directory)
		return !g_file_test(path, G_FILE_TEST_EXISTS);
	for (const char *name; (name = g_dir_read_name(directory));) {
		if (!is_trace || !ctf_owns_file(name))
			return false;
	}
	return true;
}

char *export_begin_trace(const char *path, GError **error)
{
	g_autofree char *real = resolve(path);
	g_autofree char *temporary = g_strconcat(real, ".XXXXXX", NULL);

	if (!may_replace(real))
		fail(error,
		     "%s exists and is not just an earlier export; name a new directory with -o",
		     path);
	else if (!g_mkdtemp(temporary))
		fail(error, "cannot create %s: %s; name another directory with -o", path,
		     g_strerror(errno));
	else
		return g_steal_pointer(&temporary);
	return NULL;
}

void export_discard_trace(const char *temporary)
{
	g_autoptr(GDir) directory = g_dir_open(temporary, 0, NULL);

	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		g_autofree char *file = g_build_filename(temporary, name, NULL);

		if (ctf_owns_file(name))
			unlink(file);
	}
	rmdir(temporary);
}

bool export_commit_trace(const char *temporary, const char *path, GError **error)
{
	g_autofree char *real = resolve(path);

	export_discard_trace(real);
	return !rename(temporary, real) || fail_errno(error, "cannot create %s", path);
}
