#include "profiler/capture/tasks.h"

#include <stdio.h>
#include <unistd.h>

/* Fields of a stat file, counted from the one after the name. See proc(5). */
enum {
	STAT_STATE = 0,
	STAT_PARENT = 1,
	STAT_THREADS = 17,
	STAT_START_TIME = 19,
	STAT_REST
};

/* The thread's own file: its process's would add up all the threads' times on every read. */
static char *read_task_file(pid_t id, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", id, id, name);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

static int parse_int(const char *text)
{
	return strtol(text, NULL, 10);
}

bool task_stat_read(pid_t id, struct task_stat *stat)
{
	g_autofree char *text = read_task_file(id, "stat");
	const char *name_end = text ? strrchr(text, ')') : NULL;

	if (!name_end || !name_end[1])
		return false;

	g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", STAT_REST + 1);

	if (g_strv_length(fields) <= STAT_REST)
		return false;
	*stat = (struct task_stat){
		.id = id,
		.parent = parse_int(fields[STAT_PARENT]),
		.exited = strpbrk(fields[STAT_STATE], "ZX"),
		.threads = parse_int(fields[STAT_THREADS]),
		.start_time = g_ascii_strtoull(fields[STAT_START_TIME], NULL, 10),
	};
	return true;
}

pid_t task_process(pid_t tid)
{
	g_autofree char *text = read_task_file(tid, "status");
	const char *line = text ? strstr(text, "\nTgid:") : NULL;

	return line ? parse_int(line + strlen("\nTgid:")) : 0;
}

static GArray *list_ids(const char *path)
{
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	GArray *ids = g_array_new(false, false, sizeof(pid_t));

	for (const char *name; dir && (name = g_dir_read_name(dir));)
		task_ids_parse(name, ids);
	return ids;
}

GArray *task_processes(void)
{
	return list_ids("/proc");
}

GArray *task_threads(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);

	return list_ids(path);
}

void task_ids_parse(const char *text, GArray *ids)
{
	for (char *end;; text = end) {
		pid_t id = strtol(text, &end, 10);

		if (end == text)
			return;
		if (id > 0)
			g_array_append_val(ids, id);
	}
}

bool proc_check(GError **error)
{
	return g_file_test("/proc/self", G_FILE_TEST_IS_SYMLINK) ||
	       fail(error, "/proc is not mounted; 'mount -t proc proc /proc' does that");
}

bool task_ids_check(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);

	if (self && parse_int(self) == getpid())
		return true;
	return proc_check(error) &&
	       fail(error, "/proc does not show this pid namespace; mount one that does, "
			   "as 'unshare --mount-proc' does");
}
