/*
 * With --holders the kernel adds registers to each sample. They can hold secrets, so they are taken
 * out before anything else sees the sample, and the file gets only the lock's address.
 */
#pragma once

#include "profiler/perfdata/records.h"
#include "unwind/arch.h"

/* A sample's registers as perf lays them out: one value for each bit of @mask. */
struct taken_registers {
	uint64_t mask; /* 0 if there are none */
	uint64_t values[REGISTERS_MAX];
};

/** Asks for the registers that may hold a lock's address, and for room to store that. */
void lock_registers_request(struct perf_event_attr *attr);

/** Changes what the kernel is asked for into what the file will hold. */
void lock_registers_hide(struct perf_event_attr *attr);

/** Shortens @record, a sample that the kernel made for @asked, in the same way. */
void lock_registers_take(const struct perf_event_attr *asked, struct perf_event_header *record,
			 struct taken_registers *ret);

/** The bit in perf's masks of the register with this DWARF number. */
uint64_t lock_register_bit(unsigned int number);

/** False if the register of @bit was not taken. */
static inline bool taken_register(const struct taken_registers *registers, uint64_t bit,
				  uint64_t *ret)
{
	if (!(registers->mask & bit))
		return false;
	*ret = registers->values[__builtin_popcountll(registers->mask & (bit - 1))];
	return true;
}
