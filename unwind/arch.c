#include "unwind/arch.h"

#include <elf.h>
#include <fnmatch.h>
#include <glib.h>

static const struct arch x86_64 = {
	.machine = EM_X86_64,
	.word_size = 8,
	.sp = 7,
	.pc = 16,
	.preserved = 0xf048, /* rbx, rbp, r12 to r15 */
	.count = 17,
	.perf_numbers = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
};

static const struct arch x86_32 = {
	.machine = EM_386,
	.word_size = 4,
	.sp = 4,
	.pc = 8,
	.preserved = 0xe8, /* ebx, ebp, esi, edi */
	.count = 9,
	.perf_numbers = { 0, 2, 3, 1, 7, 6, 4, 5, 8 },
};

static const struct arch arm64 = {
	.machine = EM_AARCH64,
	.word_size = 8,
	.sp = 31,
	.pc = 32,
	.preserved = 0x3ff80000, /* x19 to x29 */
	.count = 33,
	.perf_numbers = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
			  17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
};

const struct arch *arch_find(const char *name, bool compat)
{
	if (!name)
		return NULL;
	if (g_str_equal(name, "x86_64"))
		return compat ? &x86_32 : &x86_64;
	if (!fnmatch("i?86", name, 0))
		return &x86_32;
	if (g_str_equal(name, "aarch64") || g_str_equal(name, "arm64"))
		return compat ? NULL : &arm64;
	return NULL;
}

uint64_t arm64_strip_signature(uint64_t address, uint64_t pc)
{
	/* Programs get 48-bit addresses unless they ask for more. */
	if (!(pc & ARM64_KERNEL_BIT))
		return address & ((1ULL << 48) - 1);
	/*
	 * A recording does not say how wide the kernel's addresses are. They have at least 36 bits,
	 * and all kernel code lies within 2 GiB, so take the nearest address that ends in those.
	 */
	return pc + ((int64_t)((address - pc) << 28) >> 28);
}
