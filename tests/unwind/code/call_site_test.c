#include "unwind/code/call_site.h"

#include <criterion/criterion.h>

#define FUNCTION_SIZE 0x100

/*
 * Each is a name and then its instructions: "c:NAME" calls, "j:NAME" jumps, "*" stands for an
 * indirect target, and "-" is any other instruction. A lone name has no code at hand.
 */
static const char *const program[] = {
	"lock - j:slow_path",
	"slow_path -",
	"parent c:__fentry__ c:lock c:other j:__x86_return_thunk",
	"other - j:__x86_return_thunk",
	"tail - j:lock",
	"switcher j:* c:lock",
	"dispatcher c:other j:*",
	"loop_a c:other j:loop_b",
	"loop_b j:loop_a",
	"missing",
	("top c:lock c:parent c:tail c:* c:__x86_indirect_thunk_rax c:switcher c:dispatcher "
	 "c:other c:missing c:loop_a - c:__SCT__might_resched c:puts@plt c:printer"),
	"printer c:puts@plt",
	"puts@plt j:*",
	"__x86_indirect_thunk_rax c:other",
	"__SCT__might_resched j:parent",
	"__x86_return_thunk j:*",
	"__fentry__ -",
};

static uint64_t address_of(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(program); i++) {
		if (strcspn(program[i], " ") == strlen(name) && g_str_has_prefix(program[i], name))
			return (i + 1) * FUNCTION_SIZE;
	}
	return 0;
}

static bool find_function(G_GNUC_UNUSED void *context, uint64_t address, struct symbol *ret)
{
	g_auto(GStrv) words = g_strsplit(program[address / FUNCTION_SIZE - 1], " ", 2);

	address -= address % FUNCTION_SIZE;
	*ret = (struct symbol){ address, address + FUNCTION_SIZE, g_intern_string(words[0]) };
	return true;
}

static GArray *read_function(G_GNUC_UNUSED void *context, const struct symbol *function)
{
	g_auto(GStrv) words = g_strsplit(program[function->start / FUNCTION_SIZE - 1], " ", 0);
	GArray *code = words[1] ? g_array_new(false, false, sizeof(struct instruction)) : NULL;

	for (unsigned int i = 1; words[i]; i++) {
		struct instruction next = { function->start + i - 1, .size = 1 };

		if (*words[i] != '-') {
			next.flow = *words[i] == 'c' ? FLOW_CALL : FLOW_JUMP;
			next.target = address_of(words[i] + 2);
		}
		g_array_append_val(code, next);
	}
	return code;
}

/* The verdict on the @number'th instruction of top() as the caller of @callee. */
static enum call_verdict judge(unsigned int number, const char *callee)
{
	g_autoptr(CallSites) sites =
		call_sites_create(&(struct code_reader){ find_function, read_function });

	return call_sites_judge(sites, address_of("top") + number, callee, address_of(callee));
}

Test(call_site, a_call_leads_to_its_target_and_to_what_that_jumps_to)
{
	cr_assert_eq(judge(1, "lock"), CALL_OK);
	cr_assert_eq(judge(1, "slow_path"), CALL_OK);
	cr_assert_eq(judge(3, "slow_path"), CALL_OK);
	cr_assert_eq(judge(13, "puts@@GLIBC_2.2.5"), CALL_OK);
}

Test(call_site, a_skipped_caller_is_found_out)
{
	cr_assert_eq(judge(2, "lock"), CALL_WRONG);
	cr_assert_eq(judge(2, "slow_path"), CALL_WRONG);
	cr_assert_eq(judge(6, "lock"), CALL_WRONG);
	cr_assert_eq(judge(10, "lock"), CALL_WRONG);
	cr_assert_eq(judge(14, "puts"), CALL_WRONG);
}

Test(call_site, what_is_decided_at_run_time_is_not_judged)
{
	static const unsigned int numbers[] = { 4, 5, 7, 8, 9, 11, 12, 13 };

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		cr_assert_eq(judge(numbers[i], "lock"), CALL_UNKNOWN, "%u", numbers[i]);
}
