#include <sys/stat.h>

#include "profiler/model/user/dso.h"
#include "symbols/elf/binary.h"
#include "symbols/kernel/stored.h"
#include "tests/support/functions.h"
#include "tests/support/shell.h"

/* A recording that mapped "prog", whose function ns::work is at @offset. */
typedef struct scene {
	struct header *header;
	struct symbol_options options;
	GPtrArray *notes;
	struct dsos *dsos;
	struct sideband mmap;
	char *path;
	uint64_t offset;
} Scene;

static void scene_destroy(struct scene *scene)
{
	dsos_destroy(scene->dsos);
	header_destroy(scene->header);
	g_ptr_array_unref(scene->notes);
	g_free(scene->path);
	g_free(scene);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_destroy)

static void build(const char *function)
{
	sh_ok("echo 'void %s(void) {}' | gcc -shared -nostdlib -xc - -o new && mv new prog",
	      function);
}

static struct scene *scene_create(void)
{
	struct scene *scene = g_new0(struct scene, 1);

	need_program("gcc");
	build("_ZN2ns4workEv");

	g_autoptr(Binary) binary = binary_open("prog", NULL, NULL);

	scene->header = header_create();
	scene->notes = g_ptr_array_new_with_free_func(g_free);
	scene->dsos = dsos_create(scene->header, &scene->options, scene->notes);
	scene->path = g_canonicalize_filename("prog", NULL);
	scene->offset = binary_function_named(binary, "ns::work")->start;
	scene->mmap =
		(struct sideband){ PERF_RECORD_MMAP, .mmap = { .pid = 7, .path = scene->path } };
	scene->mmap.mmap.id.build_id = *binary_build_id(binary);
	return scene;
}

static struct dso *mapped(struct scene *scene)
{
	uint64_t offset;

	return dsos_get(scene->dsos, &scene->mmap, &offset);
}

static const char *name(struct scene *scene)
{
	struct symbol symbol;

	return dso_symbol(mapped(scene), scene->offset, &symbol) ? symbol.name : "none";
}

static const char *note(struct scene *scene)
{
	return scene->notes->len ? scene->notes->pdata[0] : "";
}

static void identify_by_inode(struct scene *scene)
{
	struct stat status;

	cr_assert_eq(stat("prog", &status), 0);
	scene->mmap.mmap.id = (struct file_id){ .inode = status.st_ino };
}

Test(dso, is_one_object_for_each_path_and_identity)
{
	g_autoptr(Scene) scene = scene_create();
	struct dso *first = mapped(scene);

	cr_assert_str_eq(name(scene), "ns::work");
	cr_assert_str_eq(dso_name(first), "prog");
	scene->mmap.mmap.pid++;
	cr_assert_eq(mapped(scene), first);
	scene->mmap.mmap.id.build_id.bytes[9]++;
	cr_assert_neq(mapped(scene), first);
}

/* Builds "prog" with @flags, runs @damage, and returns the note that its first line brings. */
static const char *note_on_lines(struct scene *scene, const char *flags, const char *damage)
{
	const struct source_line *lines;

	sh_ok("printf 'void work%%s(void) {}\\n' '' $(seq 50) >prog.c && "
	      "gcc %s -shared -nostdlib prog.c -o prog && %s",
	      flags, damage);

	g_autoptr(Binary) binary = binary_open("prog", NULL, NULL);

	scene->mmap.mmap.id.build_id = *binary_build_id(binary);
	dso_lines(mapped(scene), binary_function_named(binary, "work")->start, &lines);
	return note(scene);
}

Test(dso, a_missing_dwo_file_is_told)
{
	g_autoptr(Scene) scene = scene_create();

	cr_assert_str_empty(note_on_lines(scene, "-O1 -g -gsplit-dwarf", "true"));
	assert_contains(note_on_lines(scene, "-g -gsplit-dwarf", "rm *.dwo"),
			".dwo file is missing");
}

Test(dso, unreadable_debug_information_is_told)
{
	g_autoptr(Scene) scene = scene_create();
	/* No library knows compression method 99. */
	const char *damage =
		"for at in $(readelf -SW prog | sed -n 's/.*\\.debug_.* 0\\{16\\} //p' | "
		"cut -d' ' -f1); do printf c | "
		"dd of=prog bs=1 seek=$((0x$at)) conv=notrunc; done";

	cr_assert_str_empty(note_on_lines(scene, "-O1", "true"));
	assert_contains(note_on_lines(scene, "-g -gz", damage), "cannot read");
}

Test(dso, rebuilt_file_is_told_by_build_id)
{
	g_autoptr(Scene) scene = scene_create();

	build("other");
	cr_assert_str_eq(name(scene), "none");
	assert_contains(note(scene), build_id_text(&scene->mmap.mmap.id.build_id).hex);
}

Test(dso, rebuilt_file_is_told_by_the_header)
{
	g_autoptr(Scene) scene = scene_create();

	g_hash_table_insert(scene->header->build_ids, g_strdup(scene->path),
			    g_memdup2(&scene->mmap.mmap.id.build_id, sizeof(struct build_id)));
	build("other");
	identify_by_inode(scene);
	cr_assert_str_eq(name(scene), "none");
	assert_contains(note(scene), "build id");
}

Test(dso, a_file_that_was_read_ahead_is_not_opened_again)
{
	g_autoptr(Scene) scene = scene_create();

	dso_read_ahead(mapped(scene));
	build("other");
	cr_assert_str_eq(name(scene), "ns::work");
}

Test(dso, a_file_that_was_read_ahead_is_checked_against_a_later_build_id)
{
	g_autoptr(Scene) scene = scene_create();
	struct build_id recorded = scene->mmap.mmap.id.build_id;

	build("other");
	identify_by_inode(scene);
	dso_read_ahead(mapped(scene));
	g_hash_table_insert(scene->header->build_ids, g_strdup(scene->path),
			    g_memdup2(&recorded, sizeof(recorded)));
	cr_assert_str_eq(name(scene), "none");
	assert_contains(note(scene), "build id");
}

Test(dso, rebuilt_file_is_told_by_inode)
{
	g_autoptr(Scene) scene = scene_create();

	identify_by_inode(scene);
	build("other");
	cr_assert_str_eq(name(scene), "none");
	assert_contains(note(scene), "inode");
	identify_by_inode(scene);
	cr_assert_str_eq(name(scene), "other");
}

Test(dso, file_overwritten_in_place_is_told_by_its_date)
{
	g_autoptr(Scene) scene = scene_create();

	identify_by_inode(scene);
	scene->header->modified = (struct timespec){ 1000, 5 };
	sh_ok("touch -d @1000.000000006 prog");
	cr_assert_str_eq(name(scene), "none");
	assert_contains(note(scene), "older");
}

Test(dso, file_here_does_not_name_one_from_another_machine)
{
	g_autoptr(Scene) scene = scene_create();

	scene->header->hostname = g_strdup("elsewhere");
	scene->header->os_release = g_strdup("0.1");
	cr_assert_str_eq(name(scene), "ns::work");
	scene->mmap.mmap.id = (struct file_id){ 0 };
	cr_assert_str_eq(name(scene), "none");
	assert_contains(note(scene), "another machine");
}

Test(dso, is_found_under_symfs)
{
	g_autoptr(Scene) scene = scene_create();

	sh_ok("install -D prog \"root$PWD/prog\"");
	build("other");
	scene->options.symfs = "root";
	cr_assert_str_eq(name(scene), "ns::work");
}

Test(dso, is_found_in_the_cache_of_perf)
{
	g_autoptr(Scene) scene = scene_create();
	struct build_id_text id = build_id_text(&scene->mmap.mmap.id.build_id);

	sh_ok("install -D prog ~/.debug/.build-id/%.2s/%s/elf; rm prog", id.hex, id.hex + 2);
	cr_assert_str_eq(name(scene), "ns::work");
}

Test(dso, fifo_is_never_opened)
{
	g_autoptr(Scene) scene = scene_create();

	sh_ok("rm prog; mkfifo prog");
	cr_assert_str_eq(name(scene), "none");
	assert_contains(note(scene), "not a regular file");
}

Test(dso, stored_functions_need_no_file)
{
	g_autoptr(Scene) scene = scene_create();
	g_autoptr(Binary) binary = binary_open("prog", NULL, NULL);
	g_autoptr(StoredFiles) files = stored_files_create();
	g_autofree char *key = dso_key(&scene->mmap);

	mapped(scene);
	stored_files_add(files, key, NULL, binary_functions(binary), &scene->offset, 1);
	scene->header->payloads[PRIVATE_USER_SYMBOLS] = stored_files_encode(files);
	sh_ok("rm prog");
	cr_assert_str_eq(name(scene), "ns::work");
	scene->offset += 0x100;
	cr_assert_str_eq(name(scene), "none");
	cr_assert_str_eq(note(scene), "");
}

Test(dso, jit_map_names_anonymous_code_as_it_grows)
{
	g_autoptr(Scene) scene = scene_create();
	uint64_t offset;

	sh_ok("mkdir tmp; echo '7f0000001000 20 Hot.loop' >tmp/perf-7.map");
	scene->options.symfs = ".";
	scene->mmap.mmap.path = "//anon";
	scene->mmap.mmap.start = 0x7f0000000000;
	dsos_get(scene->dsos, &scene->mmap, &offset);
	scene->offset = offset + 0x1010;
	cr_assert_str_eq(name(scene), "Hot.loop");
	sh_ok("echo '7f0000002000 20 Later.call' >>tmp/perf-7.map");
	scene->offset = offset + 0x2000;
	cr_assert_str_eq(name(scene), "Later.call");
	scene->mmap.mmap.pid = 8;
	cr_assert_str_eq(name(scene), "none");
	assert_contains(note(scene), "perf-PID.map");
}

Test(dso, missing_files_do_not_flood_the_notes)
{
	g_autoptr(Scene) scene = scene_create();

	for (int i = 0; i < 100; i++) {
		g_autofree char *path = g_strdup_printf("/nowhere/%d", i);

		scene->mmap.mmap.path = path;
		cr_assert_str_eq(name(scene), "none");
	}
	cr_assert_eq(scene->notes->len, 1);
	assert_contains(note(scene), "100 mapped files: 0, 1, 2 and 97 more");
}
