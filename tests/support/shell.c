#include "tests/support/shell.h"

#include <ftw.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static char *scratch;
static pid_t scratch_owner;
static GPtrArray *results; /* keeps them reachable, for the leak checker */

static int remove_entry(const char *path, const struct stat *info G_GNUC_UNUSED,
			int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
	remove(path);
	return 0;
}

static void scratch_remove(void)
{
	if (getpid() == scratch_owner)
		nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void scratch_enter(void)
{
	if (scratch)
		return;

	g_autofree char *root = g_get_current_dir();
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *build = g_path_get_dirname(self);
	g_autofree char *shared = g_canonicalize_filename("../shared", root);
	g_autofree char *path =
		g_strdup_printf("%s:%s/workloads:%s", build, build, g_getenv("PATH"));

	cr_assert(g_file_test("tests/support", G_FILE_TEST_IS_DIR),
		  "run the tests from the top of the source tree");
	scratch = g_dir_make_tmp("lprof-test-XXXXXX", NULL);
	cr_assert(scratch && !chdir(scratch));
	scratch_owner = getpid();
	atexit(scratch_remove);
	results = g_ptr_array_new();

	g_setenv("ROOT", root, true);
	g_setenv("BUILD", build, true);
	g_setenv("SHARED", shared, false);
	g_setenv("PATH", path, true);
	g_setenv("HOME", scratch, true); /* perf keeps a cache there */
	g_unsetenv("DEBUGINFOD_URLS");
}

static struct outcome run(const char *format, va_list args, bool must_succeed)
{
	g_autofree char *command = g_strdup_vprintf(format, args);
	char *argv[] = { "bash", "-o", "pipefail", "-c", command, NULL };
	char *out, *err;
	int status;

	scratch_enter();
	cr_assert(g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err,
			       &status, NULL));
	g_ptr_array_add(results, out);
	g_ptr_array_add(results, err);
	status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	cr_assert(!must_succeed || !status, "`%s` exited with %d:\n%s", command, status, err);
	return (struct outcome){ status, out, err };
}

struct outcome sh(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct outcome outcome = run(format, args, false);
	va_end(args);
	return outcome;
}

const char *sh_ok(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct outcome outcome = run(format, args, true);
	va_end(args);
	return outcome.out;
}

struct json_object *sh_json(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct outcome outcome = run(format, args, true);
	va_end(args);

	struct json_tokener *tokener = json_tokener_new_ex(4096);
	struct json_object *object = json_tokener_parse_ex(tokener, outcome.out, -1);

	json_tokener_free(tokener);
	cr_assert(object, "not JSON:\n%.2000s", outcome.out);
	g_ptr_array_add(results, object);
	return object;
}

struct json_object *json_at(struct json_object *object, const char *pointer)
{
	struct json_object *member = NULL;

	cr_assert(!json_pointer_get(object, pointer, &member), "no %s in %.2000s", pointer,
		  json_object_to_json_string(object));
	return member;
}

int64_t json_int(struct json_object *object, const char *pointer)
{
	return json_object_get_int64(json_at(object, pointer));
}

double json_double(struct json_object *object, const char *pointer)
{
	return json_object_get_double(json_at(object, pointer));
}

const char *json_string(struct json_object *object, const char *pointer)
{
	return json_object_get_string(json_at(object, pointer));
}

struct json_object *json_row(struct json_object *rows, const char *field, const char *value)
{
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		struct json_object *row = json_object_array_get_idx(rows, i);

		if (!g_strcmp0(json_object_get_string(json_object_object_get(row, field)), value))
			return row;
	}
	return NULL;
}

void need_shared(void)
{
	if (sh("test -d \"$SHARED/kernels\"").status)
		cr_skip_test("there is no ../shared folder of outside recordings");
}

void need_kernel_sampling(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);

	if (fd < 0)
		cr_skip_test("this user may not sample the kernel system-wide");
	close(fd);
}

void need_program(const char *name)
{
	if (sh("command -v %s", name).status)
		cr_skip_test("%s is not installed", name);
}
