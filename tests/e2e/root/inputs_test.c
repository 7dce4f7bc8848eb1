/* Root reads programs, maps and debug files that an ordinary user made. */
#include "tests/support/shell.h"

static void set_up(void)
{
	need_root();
	need_kernel_sampling();
}

TestSuite(root_inputs, .init = set_up);

Test(root_inputs, a_jit_map_is_read_only_if_its_user_could_read_it)
{
	sh_ok("echo '10000000 1000 the_text' >map");
	assert_contains(sh_ok("jit_with copy map"), "the_text");

	sh_ok("mkdir -m 700 folder && cp map folder && chmod 600 map");
	assert_lacks(sh_ok("jit_with link folder/map; cat perf.data | strings"), "the_text");

	const char *report = sh_ok("jit_with link map");

	assert_lacks(report, "the_text");
	assert_contains(report, "it belongs to uid 65533");
}

Test(root_inputs, a_huge_jit_map_is_refused_in_little_memory)
{
	sh_ok("head -c 250000000 < <(yes '1 1 a') | zstd -q >map");
	assert_contains(sh_ok("jit_with copy map"), "[JIT]");
	sh_ok("head -c 60000000 < <(yes '1 1 a') | zstd -q >map");
	assert_contains(sh_ok("jit_with copy map"), "[JIT]");
}

Test(root_inputs, a_sparse_debug_file_is_passed_over)
{
	assert_contains(
		sh_ok("with_sparse_debug_file 1T && record_prog ./prog && capped lprof report"),
		"prog");
	assert_contains(
		sh_ok("with_sparse_debug_file 8G && record_prog ./prog && capped lprof report"),
		"prog");
}

Test(root_inputs, a_huge_table_in_a_program_is_refused_by_name)
{
	static const char *const sections[] = { ".symtab", ".strtab", ".plt", ".note.ABI-tag" };

	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
		assert_contains(sh_ok("with_sparse_section %s && record_prog ./prog && capped "
				      "lprof report 2>&1",
				      sections[i]),
				"past the limits for an ELF file");
}

Test(root_inputs, a_name_that_demangles_to_terabytes_stays_mangled)
{
	assert_contains(sh_ok("build_spinner _Z1fI1AIiiE$(doubling_parts 1)Evv && record_prog "
			      "./prog && capped lprof report --format csv"),
			"_Z1fI1AIiiE");
}

Test(root_inputs, source_text_is_shown_only_if_the_programs_owner_could_read_it)
{
	assert_contains(sh_ok("echo the_text >source && with_source source"), "the_text");
	assert_lacks(sh_ok("chmod 640 source && with_source source"), "the_text");
}

Test(root_inputs, a_fifo_in_place_of_a_dwo_file_is_not_opened)
{
	assert_contains(sh_ok("build_spinner spin -g -gsplit-dwarf && for dwo in *.dwo; do rm "
			      "$dwo; mkfifo $dwo; done && "
			      "record_prog ./prog && timeout 60 lprof report --sort srcline"),
			"prog.c:1");
}

Test(root_inputs, top_survives_a_program_that_is_overwritten)
{
	assert_contains(sh_ok("overwrite_under_top"), "second");
}

Test(root_inputs, exited_children_do_not_each_keep_their_parents_mappings)
{
	sh_ok("record_forking_mapper && capped lprof report >/dev/null");
}
