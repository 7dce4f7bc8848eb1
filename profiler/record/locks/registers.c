#include "profiler/record/locks/registers.h"

#include "profiler/record/locks/machine.h"
#include "unwind/code/lock_flow.h"

uint64_t lock_register_bit(unsigned int number)
{
	const struct arch *arch = arch_find(THIS_ARCH, false);

	return arch && number < arch->count ? 1ull << arch->perf_numbers[number] : 0;
}

void lock_registers_request(struct perf_event_attr *attr)
{
	for (unsigned int number = 0; number < REGISTERS_MAX; number++) {
		if (lock_flow_registers(THIS_MACHINE) >> number & 1)
			attr->sample_regs_intr |= lock_register_bit(number);
	}
	attr->sample_regs_intr |= LINK_REGISTER;
	attr->sample_type |= PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_ADDR;
}

void lock_registers_hide(struct perf_event_attr *attr)
{
	attr->sample_regs_intr &= LINK_REGISTER;
	if (!attr->sample_regs_intr)
		attr->sample_type &= ~PERF_SAMPLE_REGS_INTR;
}

/* They follow a word for their ABI. Of what lprof asks for, only the cgroup comes after them. */
void lock_registers_take(const struct perf_event_attr *asked, struct perf_event_header *record,
			 struct taken_registers *ret)
{
	ret->mask = asked->sample_regs_intr & ~LINK_REGISTER ? asked->sample_regs_intr : 0;
	if (!ret->mask)
		return;

	unsigned int count = __builtin_popcountll(ret->mask);
	bool has_cgroup = asked->sample_type & PERF_SAMPLE_CGROUP;
	uint64_t *end = (uint64_t *)record + record->size / sizeof(*end);
	uint64_t *next = end - has_cgroup - count;

	memcpy(ret->values, next, count * sizeof(*next));
	if (taken_register(ret, LINK_REGISTER, next))
		next++;
	else
		next--;
	if (has_cgroup)
		*next++ = end[-1];
	record->size -= (end - next) * sizeof(*end);
}
