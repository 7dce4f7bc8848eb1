#include <criterion/criterion.h>

#include "symbols/kernel/kallsyms.h"

#define CODE "ffffffff81000000 T _stext\nffffffff81000010 t f\nffffffff81001000 T _etext\n"

static const char *variable_at(const char *text, uint64_t address)
{
	g_autoptr(Kallsyms) kallsyms = kallsyms_parse(text, strlen(text), NULL);
	const struct symbol *variable = kallsyms_find_variable(kallsyms, address);

	return g_intern_string(variable ? variable->name : "none");
}

Test(variables, a_variable_reaches_to_the_next_symbol)
{
	const char *text = CODE "ffffffff82000000 D _sdata\n"
				"ffffffff82000000 D tasklist_lock\n"
				"ffffffff82000040 b pool\n"
				"ffffffff82100000 B __bss_stop\n"
				"ffffffffc0002000 b table_lock\t[one]\n"
				"ffffffffc0009000 d far_away\t[one]\n";

	cr_assert_str_eq(variable_at(text, 0xffffffff82000000), "tasklist_lock");
	cr_assert_str_eq(variable_at(text, 0xffffffff820fffff), "pool");
	cr_assert_str_eq(variable_at(text, 0xffffffff82100000), "none");
	cr_assert_str_eq(variable_at(text, 0xffffffffc0002008), "table_lock");
	cr_assert_str_eq(variable_at(text, 0xffffffffc0005000), "none");
}

Test(variables, the_bounds_of_sections_are_no_variables)
{
	const char *text = CODE "ffffffff82000000 D __start_ro_after_init\n"
				"ffffffff82001000 D __stop___jump_table\n"
				"ffffffff82002000 D __init_begin\n"
				"ffffffff82003000 D _edata\n";

	for (uint64_t address = 0xffffffff82000008; address < 0xffffffff82004000; address += 0x1000)
		cr_assert_str_eq(variable_at(text, address), "none");
}
