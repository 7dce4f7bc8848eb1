#include "tests/support/shell.h"

#include <ftw.h>
#include <stdio.h>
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
	g_autofree char *go_cache = g_build_filename(build, "go-cache", NULL);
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
	g_setenv("HOME", scratch, true);     /* perf keeps a cache there */
	g_setenv("GOCACHE", go_cache, true); /* a newer Go takes a minute to build its pprof */
	g_unsetenv("DEBUGINFOD_URLS");
	/* By default a sanitizer exits with 1, as lprof does when it refuses its input. */
	g_setenv("ASAN_OPTIONS", "abort_on_error=1", false);
	g_setenv("UBSAN_OPTIONS", "abort_on_error=1", false);
}

void allow_many_interned_strings(void)
{
	g_setenv("LSAN_OPTIONS", "detect_leaks=0", true);
}

struct outcome shell_run(const char *source, bool must_succeed, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *command = g_strdup_vprintf(format, args);
	va_end(args);

	g_autofree char *stem = g_strndup(source, strlen(source) - strlen(".c"));
	g_autofree char *script = g_strdup_printf(". \"$ROOT/tests/support/shell.sh\"; "
						  "[[ ! -e $ROOT/%s.sh ]] || . \"$ROOT/%s.sh\"; %s",
						  stem, stem, command);
	char *argv[] = { "bash", "-o", "pipefail", "-c", script, NULL };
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

const char *shell_output(struct outcome outcome)
{
	return outcome.out;
}

struct json_object *shell_json(const char *text)
{
	struct json_tokener *tokener = json_tokener_new_ex(4096);
	struct json_object *object = json_tokener_parse_ex(tokener, text, -1);

	json_tokener_free(tokener);
	cr_assert(object, "not JSON:\n%.2000s", text);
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

const char *kernel_input(const char *kernel, const char *recording)
{
	return sh_ok("from=$ROOT/tests/fixtures/kernels/%1$s to=%1$s-%2$s.data; "
		     "xz -dc \"$from/%2$s.perf.data.xz\" >$to && ln -sf \"$from/kallsyms.xz\" "
		     "%1$s.xz && "
		     "printf -- '-i %%s --kallsyms %1$s.xz' $to",
		     kernel, recording);
}
