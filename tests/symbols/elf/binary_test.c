#include "symbols/elf/binary.h"
#include "symbols/kernel/module_file.h"
#include "tests/support/functions.h"
#include "tests/support/shell.h"

/* Line 4 is inlined into line 7, and that into line 11. The labels mark code on lines 4 and 12. */
static const char program[] = "int puts(const char *);\n"
			      "#define INLINE static inline __attribute__((always_inline))\n"
			      "INLINE void inner(void) {\n"
			      "	__asm__ volatile(\"deep: nop\");\n"
			      "}\n"
			      "INLINE void middle(void) {\n"
			      "	inner();\n"
			      "}\n"
			      "__attribute__((noinline, used)) static int outer(void) {\n"
			      "	puts(\"x\");\n"
			      "	middle();\n"
			      "	__asm__ volatile(\"shallow: nop\");\n"
			      "	return 0;\n"
			      "}\n"
			      "int main(void) { return outer(); }\n";

static void write_program(void)
{
	need_program("gcc");
	sh_ok("mkdir src");
	g_setenv("CCACHE_DISABLE", "1", true); /* a cached object names another folder */
	cr_assert(g_file_set_contents("src/prog.c", program, -1, NULL));
}

static uint64_t address_in(const char *file, const char *symbol)
{
	return g_ascii_strtoull(sh_ok("nm %s | grep -E ' %s$'", file, symbol), NULL, 16);
}

static const char *function_at(struct binary *binary, uint64_t address)
{
	uint64_t offset;

	cr_assert(binary_address_to_offset(binary, address, &offset));

	const struct symbol *symbol = symtab_find(binary_functions(binary), offset);

	return symbol ? symbol->name : "none";
}

static void assert_deep(const struct source_line *lines, unsigned int count, const char *how)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned int i = 0; i < count; i++) {
		g_string_append_printf(text, "%s:%u ", lines[i].function, lines[i].line);
		cr_assert(lines[i].file && g_path_is_absolute(lines[i].file), "%s", how);
		cr_assert(g_file_test(lines[i].file, G_FILE_TEST_EXISTS), "%s", lines[i].file);
	}
	cr_assert_str_eq(text->str, "inner:4 middle:7 outer:11 ", "%s: %s", how, text->str);
}

/* @build makes "prog" and leaves its symbols in "whole". */
static void check_lines(const char *build, const char *root)
{
	sh_ok("rm -rf prog* whole root; %s; [ -e whole ] || cp prog whole", build);

	g_autofree char *path = g_canonicalize_filename("prog", NULL);
	g_autoptr(Binary) binary = binary_open(path, &(struct debug_search){ root }, NULL);
	uint64_t deep = address_in("whole", "deep");
	const struct source_line *lines;
	unsigned int count = binary_lines(binary, deep, &lines);

	assert_deep(lines, count, build);
	cr_assert_eq(binary_lines(binary, address_in("whole", "shallow"), &lines), 1, "%s", build);
	cr_assert_eq(lines[0].line, 12, "%s", build);
	cr_assert_str_eq(function_at(binary, deep), "outer", "%s", build);
}

static void check_compiler(const char *compiler)
{
	static const char *const flags[] = {
		"-O0 -gdwarf-4",
		"-O2 -gdwarf-4 -no-pie",
		"-O2 -gdwarf-5",
		"-O2 -g -gz",
		"-O2 -g -gsplit-dwarf",
		"-O2 -gdwarf-4 -gsplit-dwarf",
		"-O2 -g -ffunction-sections -Wl,--gc-sections",
	};

	need_program(compiler);
	write_program();
	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
		g_autofree char *build =
			g_strdup_printf("%s %s -c src/prog.c -w && %s %s -w prog.o -o prog",
					compiler, flags[i], compiler, flags[i]);

		check_lines(build, NULL);
	}
}

Test(binary, lines_and_inlined_calls_from_gcc)
{
	check_compiler("gcc");
	check_lines("gcc -O2 -g -flto src/prog.c -o prog", NULL);
}

Test(binary, lines_and_inlined_calls_from_clang)
{
	check_compiler("clang");
}

#define SPLIT                                                                                \
	"src/prog.c -o whole && objcopy --only-keep-debug whole prog.dbg && strip whole -o " \
	"prog"

Test(binary, debug_file_is_found_by_link_or_build_id)
{
	write_program();
	check_lines("gcc -O2 -g " SPLIT " && objcopy --add-gnu-debuglink=prog.dbg prog", NULL);
	check_lines("gcc -O2 -g -Wl,--build-id=none " SPLIT
		    " && objcopy --add-gnu-debuglink=prog.dbg prog",
		    NULL);
	check_lines("gcc -O2 -g -Wl,--build-id=0xab012345 " SPLIT
		    " && install -D prog.dbg root/usr/lib/debug/.build-id/ab/012345.debug",
		    "root");
}

Test(binary, debug_file_of_another_build_is_not_used)
{
	write_program();
	for (int with_id = 0; with_id < 2; with_id++) {
		const char *id = with_id ? "sha1" : "none";
		const struct source_line *lines;

		sh_ok("gcc -O2 -g -Wl,--build-id=%s " SPLIT
		      " && objcopy --add-gnu-debuglink=prog.dbg prog"
		      " && gcc -O1 -g -Wl,--build-id=%s src/prog.c -o prog.dbg",
		      id, id);

		g_autoptr(Binary) binary = binary_open("./prog", NULL, NULL);

		cr_assert_str_eq(function_at(binary, address_in("whole", "deep")), "none");
		cr_assert_eq(binary_lines(binary, address_in("whole", "deep"), &lines), 0);
	}
}

Test(binary, supplement_that_dwz_made_is_followed)
{
	need_program("dwz");
	write_program();
	check_lines(
		"gcc -O2 -g src/prog.c -o prog && cp prog prog2 && dwz -m prog.common prog prog2",
		NULL);
}

Test(binary, debuginfod_is_asked_only_on_request)
{
	const struct source_line *lines;

	need_program("debuginfod-find");
	write_program();
	sh_ok("gcc -O2 -g -Wl,--build-id=0xab012345 " SPLIT
	      " && install -D prog.dbg server/buildid/ab012345/debuginfo");

	g_autofree char *server = g_canonicalize_filename("server", NULL);
	g_autofree char *url = g_strconcat("file://", server, NULL);

	g_setenv("DEBUGINFOD_URLS", url, true);
	g_setenv("DEBUGINFOD_CACHE_PATH", "cache", true);
	for (int asked = 0; asked < 2; asked++) {
		g_autoptr(Binary) binary =
			binary_open("prog", &(struct debug_search){ NULL, asked }, NULL);

		cr_assert_eq(binary_lines(binary, address_in("whole", "deep"), &lines),
			     asked ? 3 : 0);
	}
}

Test(binary, mini_debug_info_names_static_functions)
{
	write_program();
	sh_ok("gcc -O2 " SPLIT
	      " && xz prog.dbg && objcopy --add-section .gnu_debugdata=prog.dbg.xz prog");

	g_autoptr(Binary) binary = binary_open("prog", NULL, NULL);

	cr_assert_str_eq(function_at(binary, address_in("whole", "deep")), "outer");
}

static void check_plt(const char *prefix, const char *flags)
{
	sh_ok("%sgcc -O2 %s src/prog.c -o prog", prefix, flags);

	g_autoptr(Binary) binary = binary_open("prog", NULL, NULL);
	const char *line = sh_ok("%sobjdump -d prog | grep '<puts@plt>:'", prefix);

	cr_assert_str_eq(function_at(binary, g_ascii_strtoull(line, NULL, 16)), "puts@plt", "%s",
			 flags);
	cr_assert(binary_function_named(binary, "puts@plt"));
	cr_assert_null(binary_function_named(binary, "puts"));
}

Test(binary, plt_entries_are_named_as_objdump_does)
{
	write_program();
	check_plt("", "");
	check_plt("", "-no-pie -Wl,-z,now");
#ifdef __x86_64__
	check_plt("", "-fcf-protection -Wl,-z,ibtplt");
#endif
}

Test(binary, arm64_plt_entries_are_named)
{
	need_program("aarch64-linux-gnu-gcc");
	write_program();
	check_plt("aarch64-linux-gnu-", "");
	check_plt("aarch64-linux-gnu-", "-no-pie -Wl,-z,force-bti");
}

Test(binary, aliases_are_chosen_as_perf_does)
{
	need_program("gcc");
	sh_ok("echo 'void __impl(void) {} void __public(void) __attribute__((alias(\"__impl\")));"
	      "void weak_one(void) __attribute__((weak, alias(\"__impl\")));"
	      "void ___longest_of_all(void) __attribute__((alias(\"__impl\")));' |"
	      "gcc -shared -xc - -o lib.so");

	g_autoptr(Binary) binary = binary_open("lib.so", NULL, NULL);

	cr_assert_str_eq(function_at(binary, address_in("lib.so", "__impl")), "__public");
}

Test(binary, module_is_relocated_and_found_by_function)
{
	write_program();
	sh_ok("gcc -O2 -g -ffunction-sections -c src/prog.c -o prog.ko && xz -k prog.ko");

	struct module_file *file = module_file_create(binary_open("prog.ko.xz", NULL, NULL));
	uint64_t offset = address_in("prog.ko", "deep") - address_in("prog.ko", "outer");
	const struct source_line *lines;
	unsigned int count = module_file_lines(file, "outer", offset, &lines);

	assert_deep(lines, count, "module");
	cr_assert(module_file_code(file, "outer", offset, 1));
	cr_assert_null(module_file_code(file, "absent", 0, 1));
	module_file_destroy(file);
}

Test(binary, only_regular_files_are_opened)
{
	sh_ok("mkfifo pipe; echo text >text; : >empty");
	cr_assert_null(binary_open("pipe", NULL, NULL));
	cr_assert_null(binary_open("/dev/zero", NULL, NULL));
	cr_assert_null(binary_open(".", NULL, NULL));
	cr_assert_null(binary_open("text", NULL, NULL));
	cr_assert_null(binary_open("empty", NULL, NULL));
}

Test(binary, damaged_file_is_survived)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree char *clean = NULL;
	unsigned int named = 0;
	size_t size;

	write_program();
	sh_ok("gcc -O2 -g -Wl,-z,noseparate-code,-z,norelro src/prog.c -o prog");
	cr_assert(g_file_get_contents("prog", &clean, &size, NULL));

	uint64_t deep = address_in("prog", "deep");

	for (int round = 0; round < 1500; round++) {
		char *data = g_memdup2(clean, size);
		g_autoptr(GBytes) bytes = g_bytes_new_take(data, size);
		const struct source_line *lines;

		for (int i = 0; i < 12; i++)
			data[g_rand_int_range(random, 0, size)] = g_rand_int(random);

		g_autoptr(Binary) binary = binary_open_bytes(bytes, "damaged", NULL, NULL);

		if (binary) {
			named += !!binary_function_named(binary, "outer");
			binary_lines(binary, deep, &lines);
		}
	}
	cr_assert_gt(named, 0);
}
