/* What the data-flow pass finds about a call must reach a reader. */
#include <criterion/criterion.h>
#include <elf.h>

#include "tests/support/fake_kernel.h"
#include "unwind/facts/lock_facts.h"

static struct lock_facts *stored_and_read(const struct lock_facts *facts)
{
	g_autoptr(GBytes) bytes = lock_facts_encode(facts);
	struct lock_facts *read = lock_facts_create();

	cr_assert(bytes && lock_facts_decode(read, bytes, NULL));
	return read;
}

Test(learn, the_caller_that_a_precise_event_ran_past)
{
	g_autoptr(LinkedKernel) kernel = fake_kernel_create(EM_X86_64);
	g_autoptr(LockFlow) flow = lock_flow_create(&kernel->code);
	g_autoptr(LockFacts) facts = lock_facts_create();
	uint64_t ips[] = { linked_kernel_address(kernel, "spin_tried"),
			   linked_kernel_address(kernel, "halted"),
			   linked_kernel_address(kernel, "files_held") };
	uint64_t plain[] = { ips[0], linked_kernel_address(kernel, "files_locked") };

	lock_facts_learn_site(facts, flow, &(struct kernel_chain){ ips, 3, 1 });
	lock_facts_learn_site(facts, flow, &(struct kernel_chain){ plain, 2, 1 });

	g_autoptr(LockFacts) read = stored_and_read(facts);

	cr_assert_eq(lock_facts_site(read, ips + 1, 2)->to_caller, 2);
	cr_assert_null(lock_facts_site(read, ips + 1, 1), "it may have other callers");
	cr_assert_eq(lock_facts_site(read, plain + 1, 1)->to_caller, 0);
}

Test(learn, the_place_behind_an_inlined_unlock)
{
	g_autoptr(LinkedKernel) kernel = fake_kernel_create(EM_AARCH64);
	g_autoptr(LockFlow) flow = lock_flow_create(&kernel->code);
	g_autoptr(LockFacts) facts = lock_facts_create();
	uint64_t behind = linked_kernel_address(kernel, "irqs_on");
	uint64_t later = linked_kernel_address(kernel, "irqs_long_on");

	cr_assert(lock_facts_learn_irq_unlock(facts, flow, &(struct kernel_chain){ &behind, 1 }));
	cr_assert_not(
		lock_facts_learn_irq_unlock(facts, flow, &(struct kernel_chain){ &later, 1 }));

	g_autoptr(LockFacts) read = stored_and_read(facts);

	cr_assert(lock_facts_is_irq_unlock(read, behind));
	cr_assert_not(lock_facts_is_irq_unlock(read, later));
}
