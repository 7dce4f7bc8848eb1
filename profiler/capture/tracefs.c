#include "profiler/capture/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "profiler/capture/tasks.h"

struct tracefs {
	int fd;
};

/* An existing mount comes first, since its permissions may admit users who cannot mount. */
static int open_mounted(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs fs;

	if (fd < 0 || (!fstatfs(fd, &fs) && fs.f_type == TRACEFS_MAGIC))
		return fd;
	close(fd);
	return -1;
}

static int mount_detached(void)
{
	int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC), fd = -1;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		fd = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return fd;
}

struct tracefs *tracefs_open(GError **error)
{
	/* Its files are listed through /proc/self/fd. */
	if (!proc_check(error))
		return NULL;

	struct tracefs tracefs = { open_mounted("/sys/kernel/tracing") };

	if (tracefs.fd < 0)
		tracefs.fd = mount_detached();
	if (tracefs.fd >= 0)
		return g_memdup2(&tracefs, sizeof(tracefs));

	if (errno == EPERM)
		fail(error, "this user may not use tracefs; run as root, or mount it at "
			    "/sys/kernel/tracing with access for this user");
	else if (errno == ENODEV)
		fail(error, "this kernel has no tracefs; it needs CONFIG_FTRACE");
	else
		fail_errno(error, "cannot mount tracefs");
	return NULL;
}

void tracefs_close(struct tracefs *tracefs)
{
	if (tracefs)
		close(tracefs->fd);
	g_free(tracefs);
}

int tracefs_fd(const struct tracefs *tracefs)
{
	return tracefs->fd;
}

char *tracefs_read(const struct tracefs *tracefs, const char *file, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	int fd = openat(tracefs->fd, file, O_RDONLY | O_CLOEXEC);
	ssize_t size = -1;
	char buffer[4096];

	while (fd >= 0 && (size = read(fd, buffer, sizeof(buffer))) > 0)
		g_string_append_len(text, buffer, size);
	if (size < 0)
		fail_errno(error, "cannot read %s in tracefs", file);
	if (fd >= 0)
		close(fd);
	return size < 0 ? NULL : g_string_free(g_steal_pointer(&text), false);
}

static bool write_file(const struct tracefs *tracefs, const char *file, int flags, const char *text,
		       GError **error)
{
	int fd = openat(tracefs->fd, file, O_WRONLY | O_CLOEXEC | flags);
	ssize_t size = fd < 0 ? -1 : 0;

	/* The function filters take one word a write. */
	while (size >= 0 && *(text += size))
		size = write(fd, text, strlen(text)) ?: -1;
	if (size < 0)
		fail_errno(error, "cannot write to %s in tracefs", file);
	if (fd >= 0)
		close(fd);
	return size >= 0;
}

bool tracefs_write(const struct tracefs *tracefs, const char *file, const char *text,
		   GError **error)
{
	return write_file(tracefs, file, O_TRUNC, text, error);
}

bool tracefs_append(const struct tracefs *tracefs, const char *file, const char *text,
		    GError **error)
{
	return write_file(tracefs, file, O_APPEND, text, error);
}

/* The directory of the tracepoints that @name stands for, or NULL if it cannot be a name. */
static char *event_directory(const char *name)
{
	const char *colon = strchr(name, ':');

	if (!colon || strpbrk(name, "/."))
		return NULL;
	return g_strdup_printf("events/%.*s/%s", (int)(colon - name), name, colon + 1);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *tracefs_glob(const struct tracefs *tracefs, const char *pattern)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *top = g_strdup_printf("/proc/self/fd/%d/", tracefs->fd);
	g_autofree char *whole = g_strconcat(top, pattern, NULL);
	glob_t found = { 0 };

	glob(whole, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		g_ptr_array_add(paths, g_strdup(found.gl_pathv[i] + strlen(top)));
	globfree(&found);
	return paths;
}

GPtrArray *tracepoint_names(const struct tracefs *tracefs, const char *pattern)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *directory = event_directory(pattern);

	if (!directory)
		return names;

	g_autofree char *id_pattern = g_strconcat(directory, "/id", NULL);
	g_autoptr(GPtrArray) ids = tracefs_glob(tracefs, id_pattern);

	for (unsigned int i = 0; i < ids->len; i++) {
		const char *id = (char *)ids->pdata[i] + strlen("events/");

		/* These describe ftrace's own records, and are no tracepoints. */
		if (!g_str_has_prefix(id, "ftrace/"))
			g_ptr_array_add(names, g_strdelimit(g_path_get_dirname(id), "/", ':'));
	}
	g_ptr_array_sort(names, compare_names);
	return names;
}

struct tracepoint *tracepoint_load(const struct tracefs *tracefs, const char *name, GError **error)
{
	g_autofree char *directory = event_directory(name);
	g_autofree char *file = g_strconcat(directory ?: "", "/format", NULL);

	if (!directory || (faccessat(tracefs->fd, file, F_OK, 0) && errno != EACCES)) {
		fail(error, "this kernel has no tracepoint '%s'; 'lprof list' shows those it has",
		     name);
		return NULL;
	}

	g_autofree char *format = tracefs_read(tracefs, file, error);

	if (!format)
		return NULL;

	const char *id = strstr(format, "\nID: "), *colon = strchr(name, ':');

	if (!id) {
		fail(error, "the format of tracepoint '%s' has no id", name);
		return NULL;
	}

	struct tracepoint *tracepoint = g_new(struct tracepoint, 1);

	tracepoint->system = g_strndup(name, colon - name);
	tracepoint->name = g_strdup(colon + 1);
	tracepoint->id = g_ascii_strtoull(id + strlen("\nID: "), NULL, 10);
	tracepoint->format = g_steal_pointer(&format);
	return tracepoint;
}

void tracepoint_destroy(struct tracepoint *tracepoint)
{
	if (!tracepoint)
		return;
	g_free(tracepoint->system);
	g_free(tracepoint->name);
	g_free(tracepoint->format);
	g_free(tracepoint);
}
