#include "profiler/latency/rule.h"

#include "tests/support/shell.h"

Test(latency_rule, each_mistake_is_named_with_its_line)
{
	static const char *const cases[][2] = {
		{ "start = a:b", "f:1: put a line [NAME]" },
		{ "[a b]", "f:1: a rule starts with [NAME]" },
		{ "[r]\n\nstart a:b", "f:3: expected [NAME], SETTING = VALUE" },
		{ "[r]\r\n\r\nbegin = a:b", "f:3: 'begin' is not a setting; use start" },
		{ "[r]\nstart = a:b", "f:1: the rule has no end event" },
		{ "[r]\nstart =", "f:2: cannot read ''" },
		{ "[r]\nstart = a:b when x", "f:2: cannot read 'a:b when x'" },
		{ "[r]\nstart = a:b()", "f:2: give 1 to 4 fields" },
		{ "[r]\nstart = a:b(x y)", "f:2: 'x y' is not the name of a field" },
		{ "[r]\nstart = a:b(x)\nend = a:c(x, y)", "f:3: this key must have as many" },
		{ "[r]\nstart = a:b if", "f:2: expected the name of a field at the end" },
		{ "[r]\nstart = a:b if x = 1", "f:2: expected one of == !=" },
		{ "[r]\nstart = a:b if (x > 1", "f:2: expected ')'" },
		{ "[r]\nstart = a:b if x > 1 and y < 2", "f:2: expected && or || at 'and y < 2'" },
		{ "[r]\nfilter = x == \"a", "f:2: expected a closing quote" },
		{ "[r]\nby = x\nBY = y", "f:3: by is already set at f:2" },
		{ "[r]\nstart = a:b\nend = a:c\n[R]", "f:4: [R] is already at f:1" },
		{ "[r]\nstart = a:b\nend = a:c\ntask = pid", "f:4: give two fields" },
		{ "[r]\nvia=a\nvia=a\nvia=a\nvia=a\nvia=a\nvia=a\nvia=a",
		  "f:8: a chain can have 6" },
		{ "# nothing\n", "f has no rule" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		cr_assert_null(rules_parse(cases[i][0], "f", &error), "%s", cases[i][0]);
		assert_contains(error->message, cases[i][1]);
	}
}

Test(latency_rule, any_text_is_a_rule_or_an_error)
{
	static const char *const words[] = {
		"\n", "\nstart=a", "\nend=b", "\nvia=a", "\nby=", "(",	")", " if ", "x", "[0]",
		",",  "==",	   "1",	      "&&",	 "!",	  "\"", "@", "\xff", " ", "~"
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int i = 0; i < 2000; i++) {
		g_autoptr(GString) text = g_string_new("[r]\nend=b\nstart=a");
		g_autoptr(GError) error = NULL;

		for (int length = g_rand_int_range(random, 0, 8); length; length--)
			g_string_append(text,
					words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]);

		g_autoptr(GPtrArray) rules = rules_parse(text->str, "f", &error);

		cr_assert(!rules != !error, "%s", text->str);
	}
}

Test(latency_rule, printed_rules_read_back_as_themselves)
{
	const char *printed = sh_ok("lprof latency --print-rules | tee all.rules");

	assert_contains(printed, "[wakeup]");
	cr_assert_str_eq(sh_ok("lprof latency --rules all.rules --print-rules"), printed);
	assert_contains(sh_ok("lprof latency --rule lock --by type --print-rules > one && "
			      "lprof latency --rules one --print-rules"),
			"\nby = type\n");
}

Test(latency_rule, a_file_that_is_no_text_or_has_no_end_is_refused)
{
	assert_contains(sh("lprof latency --rules /dev/zero").err, "is not a file of rules");
	assert_contains(sh("lprof latency --rules <(yes)").err, "is over 65536 bytes");
	assert_contains(sh("lprof latency --rules .").err, "Is a directory");
	cr_assert_eq(sh("lprof latency --rules missing").status, 1);
}
