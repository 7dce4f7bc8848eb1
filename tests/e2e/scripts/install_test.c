#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

/* In a build folder of the test's own, around the lprof under test. */
#define MAKE                                                                                \
	"mkdir -p b && cp -u \"$BUILD/lprof\" b/ && env -u MAKEFLAGS make -s -C \"$ROOT\" " \
	"BUILD=\"$PWD/b\" -o \"$PWD/b/lprof\" "
#define COMMANDS "$(lprof --help | sed -n '/^Commands:/,/^$/ s/^  \\([a-z]*\\) .*/\\1/p')"

static void assert_finds_the_lock_parent(const char *program)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = "_raw_spin_lock alloc_fd");
	fake_save(fake, "perf.data");
	cr_assert_str_eq(json_string(sh_json("%s report --lock-parent --format json", program),
				     "/events/0/rows/0/symbol"),
			 "alloc_fd");
}

Test(install, uninstall_removes_what_install_put_and_nothing_else)
{
	need_program("help2man");
	sh_ok("mkdir -p 'a b/opt/bin' && touch 'a b/opt/bin/other'");
	sh_ok("umask 077; " MAKE "install DESTDIR=\"$PWD/a b\" PREFIX=/opt");
	cr_assert_str_eq(sh_ok("ls b"), "lprof\n", "installing wrote into the build folder");
	cr_assert_str_eq(sh_ok("stat -c %%a 'a b/opt/share/man/man1/lprof-top.1'"), "644\n");
	assert_finds_the_lock_parent("'a b/opt/bin/lprof'");
	sh_ok("cd 'a b/opt/share'; ls bash-completion/completions/lprof doc/lprof/NOTICE "
	      "doc/lprof/examples/lprof.service");
	sh_ok("cd 'a b/opt/share/doc/lprof'; \"$ROOT/scripts/check-links\" README.md docs/*/*.md");

	sh_ok(MAKE "uninstall DESTDIR=\"$PWD/a b\" PREFIX=/opt");
	cr_assert_str_eq(sh_ok("find 'a b' -type f"), "a b/opt/bin/other\n");
}

Test(install, every_command_has_a_man_page_with_its_options_and_examples)
{
	need_program("help2man");
	need_program("man");
	sh_ok(MAKE "man");

	g_auto(GStrv) commands = g_strsplit(sh_ok("echo -n " COMMANDS), " ", 0);

	cr_assert(g_strv_contains((const char *const *)commands, "top"));
	for (char **command = commands; *command; command++) {
		struct outcome page =
			sh("MANWIDTH=999 man --warnings -l b/man/lprof-%s.1 | tr -s ' '", *command);
		g_autofree char *name = g_strdup_printf("NAME\n lprof-%s - ", *command);
		const char *usage =
			sh_ok("lprof %s --usage | grep -oE -- '--[a-z0-9-]+'", *command);
		g_auto(GStrv) options = g_strsplit(usage, "\n", 0);

		cr_assert_str_empty(page.err, "%s: %s", *command, page.err);
		assert_contains(page.out, name);
		assert_contains(page.out, "EXAMPLES\n ");
		for (char **option = options; *option; option++)
			assert_contains(page.out, *option);
	}
}

Test(install, the_deb_depends_on_its_libraries_and_runs)
{
	need_program("help2man");
	need_program("dpkg-shlibdeps");
	sh_ok(MAKE "deb && dpkg -x b/lprof_*.deb root");
	assert_contains(sh_ok("dpkg -f b/lprof_*.deb Depends"), "libdw1");
	assert_contains(sh_ok("cat root/usr/share/doc/lprof/copyright"), "libiberty");
	assert_finds_the_lock_parent("root/usr/bin/lprof");
}

/* The sanitizers' run-time libraries cannot be linked statically. */
#ifndef __SANITIZE_ADDRESS__
Test(install, the_static_binary_needs_no_library)
{
	if (sh("$ROOT/scripts/install/check-static").status)
		cr_skip_test("this release's static libdw cannot be linked");
	sh_ok("env -u MAKEFLAGS make -s -C \"$ROOT\" BUILD=\"$BUILD\" static");
	sh_ok("cp \"$BUILD/lprof-static\" .");
	assert_lacks(sh_ok("readelf -ld lprof-static"), "NEEDED");
	assert_finds_the_lock_parent("env -i ./lprof-static");
}
#endif

static const char *make_error(const char *setup)
{
	struct outcome outcome = sh("mkdir -p pc; %s; PKG_CONFIG_PATH=$PWD/pc env -u MAKEFLAGS "
				    "make -s -j2 -C \"$ROOT\" BUILD=\"$PWD/b\"",
				    setup);

	cr_assert_eq(outcome.status, 2);
	cr_assert_str_empty(outcome.out);
	cr_assert_str_eq(strchr(outcome.err, '\n'), "\n", "more than a line: %s", outcome.err);
	return outcome.err;
}

Test(install, an_old_or_missing_tool_stops_make_with_one_line)
{
	assert_contains(make_error("export CLANG=no-such-clang"), "clang is not installed");
	assert_contains(
		make_error("printf 'Name: g\\nDescription: g\\nVersion: 2.9\\n' >pc/glib-2.0.pc"),
		"or later, and this is 2.9; run 'make static'");
}

static const char *complete(const char *line)
{
	return sh_ok(". \"$ROOT/scripts/install/completion.bash\"; COMP_WORDS=(%s); "
		     "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _lprof lprof \"${COMP_WORDS[-1]}\"; "
		     "printf '%%s\\n' \"${COMPREPLY[@]}\" | sort -u | xargs -r echo -n",
		     line);
}

Test(install, completion_offers_commands_and_exactly_their_options)
{
	g_auto(GStrv) commands = g_strsplit(complete("lprof ''"), " ", 0);

	cr_assert_str_eq(complete("lprof re"), "record report");
	cr_assert_str_eq(complete("lprof help to"), "top");
	cr_assert_str_eq(complete("lprof report --lock-p"), "--lock-parent");
	cr_assert_str_eq(complete("lprof record -- ls --d"), "");
	assert_contains(complete("lprof record -- slee"), "sleep");

	for (char **command = commands; *command; command++) {
		g_autofree char *line = g_strdup_printf("lprof %s -", *command);

		cr_assert_str_eq(complete(line),
				 sh_ok("lprof %s --usage | grep -oE -- '\\[--[a-z0-9-]+' | "
				       "tr -d [ | sort -u | xargs echo -n",
				       *command),
				 "%s", line);
	}
}

Test(install, version_is_the_makefiles)
{
	const char *version = sh_ok("sed -n 's/^VERSION := /lprof /p' \"$ROOT/Makefile\"");

	cr_assert_str_eq(sh_ok("lprof --version"), version);
	cr_assert_str_eq(sh_ok("lprof top --version"), version);
}

Test(install, a_mistyped_command_gets_a_suggestion)
{
	struct outcome outcome = sh("lprof reprot");

	cr_assert_eq(outcome.status, 2);
	assert_contains(outcome.err, "did you mean 'report'?");
	assert_contains(sh("lprof anno").err, "did you mean 'annotate'?");
	assert_contains(sh("lprof frobnicate").err, "'lprof --help' lists them");
}
