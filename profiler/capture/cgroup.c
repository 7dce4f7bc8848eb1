#include "profiler/capture/cgroup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "profiler/capture/tasks.h"

char *cgroup_mount(GError **error)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	g_autofree char *v1 = NULL, *v2 = NULL;

	if (!mounts) {
		if (proc_check(error))
			fail_errno(error, "cannot read /proc/self/mounts");
		return NULL;
	}
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		if (!v1 && !strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event"))
			v1 = g_strdup(mount->mnt_dir);
		if (!v2 && !strcmp(mount->mnt_type, "cgroup2"))
			v2 = g_strdup(mount->mnt_dir);
	}
	endmntent(mounts);
	if (!v1 && !v2)
		fail(error, "no cgroup hierarchy for perf events is mounted; "
			    "try 'mount -t cgroup2 none /sys/fs/cgroup'");
	return g_strdup(v1 ?: v2);
}

/* NULL unless @path is a directory of a cgroup file system. */
static struct cgroup *open_directory(const char *path)
{
	g_autoptr(Cgroup) cgroup = g_new0(struct cgroup, 1);
	struct statfs fs;

	cgroup->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	cgroup->path = realpath(path, NULL);
	if (cgroup->fd < 0 || !cgroup->path || fstatfs(cgroup->fd, &fs))
		return NULL;
	cgroup->v1 = fs.f_type == CGROUP_SUPER_MAGIC;
	return cgroup->v1 || fs.f_type == CGROUP2_SUPER_MAGIC ? g_steal_pointer(&cgroup) : NULL;
}

static bool same_file_system(const char *a, const char *b)
{
	struct stat info_a, info_b;

	return !stat(a, &info_a) && !stat(b, &info_b) && info_a.st_dev == info_b.st_dev;
}

static bool starts_with_dots(const char *name)
{
	size_t dots = strspn(name, ".");

	return dots >= 1 && dots <= 2 && (!name[dots] || name[dots] == '/');
}

struct cgroup *cgroup_open(const char *name, GError **error)
{
	/* Under the mount, "." would be the root cgroup: every task. */
	bool from_here = starts_with_dots(name);
	struct cgroup *cgroup = from_here || g_path_is_absolute(name) ? open_directory(name) : NULL;

	if (!cgroup && from_here) {
		fail(error, "'%s' is not a cgroup's directory; /proc/PID/cgroup names a process's",
		     name);
		return NULL;
	}

	g_autofree char *mount = cgroup_mount(cgroup ? NULL : error);

	if (!cgroup && mount) {
		g_autofree char *path = g_build_filename(mount, name, NULL);

		cgroup = open_directory(path);
		if (!cgroup)
			fail(error,
			     "there is no cgroup '%s' under %s; /proc/PID/cgroup names a process's",
			     name, mount);
	}
	if (cgroup)
		cgroup->can_sample = mount && same_file_system(mount, cgroup->path);
	return cgroup;
}

void cgroup_close(struct cgroup *cgroup)
{
	if (!cgroup)
		return;
	if (cgroup->fd >= 0)
		close(cgroup->fd);
	free(cgroup->path);
	g_free(cgroup);
}

static void add_threads(const char *path, const char *list_name, GArray *tids)
{
	g_autofree char *list_path = g_build_filename(path, list_name, NULL);
	g_autofree char *list = NULL;

	/* This fails for the files among a cgroup's entries, which ends the descent. */
	if (!g_file_get_contents(list_path, &list, NULL, NULL))
		return;
	task_ids_parse(list, tids);

	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *child = g_build_filename(path, name, NULL);

		add_threads(child, list_name, tids);
	}
}

void cgroup_threads(const struct cgroup *cgroup, GArray *tids)
{
	add_threads(cgroup->path, cgroup->v1 ? "tasks" : "cgroup.threads", tids);
}
