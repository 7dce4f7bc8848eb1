#include <signal.h>
#include <unistd.h>

#include "profiler/capture/tasks.h"
#include "profiler/cmd/target.h"
#include "tests/support/shell.h"

/* A process with a second thread and a child, and a bystander. None descends from the test. */
static pid_t leader, thread, child, bystander;

static void start_family(void)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(pid_t));

	task_ids_parse(sh_ok(": >tids; calls getsid thread:getitimer child:getpriority &>>tids &"
			     "calls sched_getparam &>>tids &"
			     "until (($(wc -l <tids) == 4)); do sleep 0.01; done;"
			     "sort tids | cut -d ' ' -f 2"),
		       ids);
	thread = g_array_index(ids, pid_t, 0);
	child = g_array_index(ids, pid_t, 1);
	leader = g_array_index(ids, pid_t, 2);
	bystander = g_array_index(ids, pid_t, 3);
}

static void end_family(void)
{
	sh("kill $(cut -d ' ' -f 2 tids)");
}

TestSuite(live_target, .init = start_family, .fini = end_family);

G_GNUC_PRINTF(2, 3) static bool aim(struct target *target, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *options = g_strdup_vprintf(format, args);
	va_end(args);
	g_autofree char *line = g_strconcat("lprof ", options, NULL);
	g_auto(GStrv) argv = g_strsplit(line, " ", -1);

	argp_parse(&target_argp, g_strv_length(argv), argv, ARGP_IN_ORDER, NULL, target);
	return target_check(target, NULL);
}

/* @tids ends with 0. */
static void assert_tasks(struct target *target, const pid_t *tids)
{
	g_autoptr(GArray) tasks = target_tasks(target);
	unsigned int count = 0;

	for (; tids[count]; count++) {
		bool found = false;

		for (unsigned int i = 0; i < tasks->len; i++)
			found |= g_array_index(tasks, struct task, i).tid == tids[count];
		cr_assert(found, "task %u is missing", count);
	}
	cr_assert_eq(tasks->len, count);
}

Test(live_target, each_task_is_listed_once_however_it_is_named)
{
	g_auto(Target) all = { 0 }, alone = { 0 }, one = { 0 };

	cr_assert(aim(&all, "-p %d,%d -t %d -p %d", leader, child, thread, leader));
	assert_tasks(&all, (pid_t[]){ leader, thread, child, 0 });
	cr_assert(aim(&alone, "--no-inherit -p %d", leader));
	assert_tasks(&alone, (pid_t[]){ leader, thread, 0 });
	cr_assert(aim(&one, "-t %d", leader));
	assert_tasks(&one, (pid_t[]){ leader, 0 });
}

Test(live_target, an_orphan_stays_until_it_exits)
{
	g_auto(Target) target = { 0 };
	struct task_stat stat;

	cr_assert(aim(&target, "-p %d", leader));
	assert_tasks(&target, (pid_t[]){ leader, thread, child, 0 });
	kill(leader, SIGKILL);
	while (task_stat_read(leader, &stat) && (!stat.exited || stat.threads > 1))
		g_usleep(1000);
	assert_tasks(&target, (pid_t[]){ child, 0 });
	cr_assert(!target_exited(&target));
	kill(child, SIGKILL);
	while (!target_exited(&target))
		g_usleep(1000);
}

Test(live_target, a_thread_is_not_a_process)
{
	struct outcome outcome = sh("lprof ftrace -p %d", thread);

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "is a thread of process");
}

static void check_cgroup_below(const char *mount)
{
	g_autofree char *path = g_strdup_printf("%s/lprof-test-%d", mount, getpid());
	g_autoptr(GArray) tids = g_array_new(false, false, sizeof(pid_t));
	g_auto(Target) target = { 0 };

	if (sh("mkdir -p %s/inner", path).status)
		cr_skip_test("this user may not make cgroups");
	sh_ok("echo %d >%s/cgroup.procs; echo %d >%s/inner/cgroup.procs", leader, path, bystander,
	      path);
	if (aim(&target, "-G %s/inner,%s,%s/", path, path, path))
		cgroup_threads(target.cgroups->pdata[0], tids);
	sh_ok("cd %s; echo %d >../cgroup.procs; echo %d >../cgroup.procs; rmdir inner $PWD", path,
	      leader, bystander);
	cr_assert_eq(target.cgroups->len, 1);
	cr_assert_eq(tids->len, 3);
}

Test(live_target, a_cgroup_includes_those_below_it_once)
{
	check_cgroup_below(need_cgroup_mount());
}

Test(live_target, a_v1_cgroup_does_too)
{
	if (sh("test -e /sys/fs/cgroup/pids/tasks").status)
		cr_skip_test("no v1 pids hierarchy is mounted");
	check_cgroup_below("/sys/fs/cgroup/pids");
}

Test(target, a_cgroup_with_a_dot_starts_from_the_working_directory)
{
	const char *mount = need_cgroup_mount();

	cr_assert_null(cgroup_open(".", NULL));
	cr_assert_eq(chdir(mount), 0);

	g_autoptr(Cgroup) here = cgroup_open("./", NULL);

	cr_assert(here && here->can_sample);
}

Test(target, a_wrong_target_is_an_error_before_the_command_starts)
{
	static const struct {
		const char *options, *message;
		int status;
	} cases[] = {
		{ "-p 2147483647", "no process 2147483647", 1 },
		{ "-t 2147483647", "no thread 2147483647", 1 },
		{ "-C 60000", "CPU 60000 is not online", 1 },
		{ "-G no/such/group", "cgroup", 1 },
		{ "-G ../../../../../tmp", "cgroup", 1 },
		{ "-p ''", "at least one id", 2 },
		{ "-p 0", "--pid", 2 },
		{ "-p bash", "--pid \"$(pgrep NAME)\"", 2 },
		{ "-p 1 2", "with commas", 2 },
		{ "-C 0 1", "with commas", 2 },
		{ "-t function_graph", "--tracer", 2 },
		{ "-G vfs_read", "--graph-funcs", 1 },
		{ "-G ''", "empty name", 2 },
		{ "-C 1-0", "list of CPUs", 2 },
		{ "-p 1 -G /", "not both", 2 },
		{ "-p 1 -a", "not both", 2 },
		{ "-a --no-inherit", "--no-inherit needs", 2 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome = sh("lprof ftrace %s -- touch ran", cases[i].options);

		cr_assert_eq(outcome.status, cases[i].status, "%s", cases[i].options);
		assert_contains(outcome.err, cases[i].message);
	}
	sh_ok("[[ ! -e ran ]]");
}
