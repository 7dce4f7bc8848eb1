#include "profiler/model/user/dso_file.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/elf/debug_file.h"
#include "symbols/file.h"
#include "symbols/kernel/running_kernel.h"

/* A container has another host name, and a machine that was upgraded another release. */
bool dso_file_from_elsewhere(const struct header *header, const struct symbol_options *options)
{
	return !options->symfs && header->hostname && header->os_release &&
	       strcmp(header->hostname, g_get_host_name()) != 0 &&
	       !running_kernel_has_release(header->os_release);
}

/*
 * Device numbers are left out, since overlayfs and btrfs give stat() other ones than mappings
 * have; overlayfs also uses an inode number's top bits. ext4 hands a deleted file's number
 * straight to its successor, but with a new generation.
 */
static bool same_inode(int fd, const struct file_id *id)
{
	struct stat status;
	long generation = 0;

	if (fstat(fd, &status) < 0 || (uint32_t)status.st_ino != (uint32_t)id->inode)
		return false;
	return !id->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) < 0 ||
	       (uint32_t)generation == (uint32_t)id->generation;
}

/* cp keeps the inode of the file that it overwrites. */
static bool written_since(int fd, const struct timespec *time)
{
	struct stat status;

	if (!time->tv_sec || fstat(fd, &status) < 0)
		return false;
	return status.st_mtim.tv_sec == time->tv_sec ? status.st_mtim.tv_nsec > time->tv_nsec
						     : status.st_mtim.tv_sec > time->tv_sec;
}

static bool check(const struct binary *binary, int fd, const struct dso_wanted *wanted,
		  const struct header *header, const struct symbol_options *options, GError **error)
{
	const struct build_id *recorded = &wanted->id.build_id, *found = binary_build_id(binary);
	const char *path = binary_path(binary);

	if (recorded->size && !build_id_equal(recorded, found))
		return fail(error,
			    "%s does not match the recording: its build id is %s, and the recorded "
			    "one %s",
			    path, found->size ? build_id_text(found).hex : "missing",
			    build_id_text(recorded).hex);
	if (recorded->size && !wanted->inode_too)
		return true;
	if (dso_file_from_elsewhere(header, options))
		return fail(error,
			    "%s may not match the recording, which is from another machine and has "
			    "no build id for it",
			    path);
	if (!wanted->id.inode || options->symfs)
		return true;
	if (!same_inode(fd, &wanted->id))
		return fail(
			error,
			"%s does not match the recording: its inode differs, so it was rebuilt or "
			"replaced, or the process ran in a container",
			path);
	if (!recorded->size && written_since(fd, &header->modified))
		return fail(
			error,
			"%s may not match the recording, which is older and has no build id for it",
			path);
	return true;
}

static struct binary *open_vdso(const struct dso_wanted *wanted, const struct header *header,
				const struct debug_search *search)
{
	g_autoptr(Binary) own = wanted->is_vdso ? binary_open_vdso(search, NULL) : NULL;
	const struct build_id *id = &wanted->id.build_id;

	if (own && (id->size ? build_id_equal(id, binary_build_id(own))
			     : running_kernel_has_release(header->os_release)))
		return g_steal_pointer(&own);
	return debug_file_find_program(id, search);
}

/* Under --symfs the file may be at its whole path, or at the top. */
static char *local_path(const char *path, const char *symfs)
{
	if (!symfs)
		return g_strdup(path);

	g_autofree char *whole = g_build_filename(symfs, path, NULL);
	g_autofree char *base = g_path_get_basename(path);
	g_autofree char *flat = g_build_filename(symfs, base, NULL);

	if (!g_file_test(whole, G_FILE_TEST_EXISTS) && g_file_test(flat, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&flat);
	return g_steal_pointer(&whole);
}

struct binary *dso_file_open(const struct dso_wanted *wanted, const struct header *header,
			     const struct symbol_options *options, GError **error)
{
	struct debug_search search = { options->symfs, options->debuginfod };
	const struct build_id *id = &wanted->id.build_id;

	if (wanted->path[0] != '/')
		return open_vdso(wanted, header, &search);

	g_autofree char *path = local_path(wanted->path, options->symfs);
	g_autoptr(GError) why = NULL;
	int fd = file_open_regular(path, &why);
	g_autoptr(Binary) binary = fd < 0 ? NULL : binary_open_fd(fd, path, &search, &why);
	bool good = binary && check(binary, fd, wanted, header, options, &why);

	if (fd >= 0)
		close(fd);
	if (good)
		return g_steal_pointer(&binary);

	struct binary *copy = wanted->inode_too ? NULL :
						  debug_file_at(wanted->path, id, &search) ?:
						  debug_file_find_program(id, &search);

	if (copy)
		return copy;
	g_set_error_literal(error, G_FILE_ERROR, binary ? G_FILE_ERROR_FAILED : G_FILE_ERROR_NOENT,
			    why->message);
	return options->force ? g_steal_pointer(&binary) : NULL;
}
