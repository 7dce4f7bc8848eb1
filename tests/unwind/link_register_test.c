#include "unwind/link_register.h"

#include <criterion/criterion.h>

#define PC 0xffffb00080001010
#define CALLER 0xffffb00080002020
#define NEXT 0xffffb00080003030

Test(link_register, signature_bits_are_stripped)
{
	cr_assert_eq(link_register_candidate(CALLER, PC, NEXT), CALLER);
	cr_assert_eq(link_register_candidate(0x5ac3b00080002020, PC, NEXT), CALLER);
	cr_assert_eq(link_register_candidate(0x0042aaaa00001000, 0xffff80001000, 0),
		     0xaaaa00001000);
}

Test(link_register, a_kernel_with_39_bit_addresses_has_a_longer_signature)
{
	cr_assert_eq(link_register_candidate(0x12b4564008002020, 0xffffffc008001010, 0),
		     0xffffffc008002020);
}

Test(link_register, a_frame_that_the_chain_has_is_not_doubled)
{
	cr_assert_eq(link_register_candidate(NEXT, PC, NEXT), 0);
	cr_assert_eq(link_register_candidate(0x5ac3b00080003030, PC, NEXT), 0);
}

Test(link_register, what_cannot_be_a_return_address_is_refused)
{
	cr_assert_eq(link_register_candidate(0, PC, NEXT), 0);
	cr_assert_eq(link_register_candidate(CALLER + 1, PC, NEXT), 0);
	cr_assert_eq(link_register_candidate(0xaaaa80002020, PC, NEXT), 0);
	cr_assert_eq(link_register_candidate(CALLER, 0xaaaa80002020, 0), 0);
}

Test(link_register, only_an_address_inside_another_function_is_the_caller)
{
	struct symbol leaf = { 0x100, 0x200, "leaf" }, cold = { 0x800, 0x900, "leaf.cold" };
	struct symbol other = { 0x200, 0x300, "leaf2" }, unknown = { 0 };

	cr_assert(link_register_is_caller(&leaf, &other, 0x240));
	cr_assert_not(link_register_is_caller(&leaf, &leaf, 0x140));
	cr_assert_not(link_register_is_caller(&leaf, &cold, 0x840));
	cr_assert_not(link_register_is_caller(&cold, &leaf, 0x140));
	cr_assert_not(link_register_is_caller(&leaf, &other, 0x300), "a function pointer");
	cr_assert_not(link_register_is_caller(&leaf, &unknown, 0x240));
	cr_assert(link_register_is_caller(&unknown, &other, 0x240), "a stripped library");
}
