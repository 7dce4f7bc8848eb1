#include "profiler/cmd/export_target.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/output/ctf.h"

/* Renaming onto a link would replace the link. */
static char *resolve(const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	return g_canonicalize_filename(real ?: path, NULL);
}

bool export_save_file(const char *path, const void *data, size_t size, GError **error)
{
	struct stat info;

	/* main() checks standard output. */
	if (!strcmp(path, "-")) {
		fwrite(data, 1, size, stdout);
		return true;
	}
	if (stat(path, &info) || S_ISREG(info.st_mode)) {
		g_autofree char *real = resolve(path);
		g_autoptr(GError) cause = NULL;

		return g_file_set_contents(real, data, size, &cause) ||
		       fail(error, "cannot write %s (%s); name another file with -o", path,
			    cause->message);
	}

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
