#include "unwind/code/instruction.h"

#include <inttypes.h>

#include "symbols/elf/binary.h"
#include "tests/support/shell.h"
#include "unwind/code/spin_loop.h"

#define AT(instructions, i) (&g_array_index(instructions, struct instruction, i))

/* @text has x86 bytes or arm64 words, in hexadecimal. */
static GArray *decode(unsigned int machine, const char *text)
{
	g_autoptr(GByteArray) code = g_byte_array_new();

	for (char *end; *text; text = end) {
		uint32_t value = strtoul(text, &end, 16);

		g_byte_array_append(code, (const void *)&value, machine == EM_AARCH64 ? 4 : 1);
	}
	return disassemble(machine, SYNTAX_ATT, code->data, code->len, 0x1000, NULL);
}

Test(instruction, x86_that_capstone_may_not_know_is_named_rightly_or_shown_as_bytes)
{
	static const char *const unknown[][2] = {
		{ "c5 fb 93 c0", "kmovd" },
		{ "62 f3 7d 20 3f 07 00", "vpcmpeqb" },
		{ "62 e3 75 20 25 64 17 01 de", "vpternlogd" },
		{ "62 f2 66 20 26 84 24 00 01 00 00", "vptestnmb" },
		{ "0f 01 ee", "rdpkru" },
		{ "f3 48 0f 1e c8", "rdsspq" },
		{ "f3 48 0f ae e9", "incsspq" }, /* which capstone 4 takes for lfence */
		{ "67 0f b9 40 02", "ud1" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++) {
		g_autofree char *text = g_strconcat(unknown[i][0], " c3", NULL);
		g_autoptr(GArray) code = decode(EM_X86_64, text);

		cr_assert_eq(code->len, 2, "%s", unknown[i][1]);
		cr_assert(g_str_has_prefix(AT(code, 0)->text,
					   AT(code, 0)->decoded ? unknown[i][1] : ".byte"),
			  "%s", AT(code, 0)->text);
		cr_assert_eq(AT(code, 1)->flow, FLOW_STOP);
	}
}

Test(instruction, lse_atomics_are_marked_atomic_even_where_they_are_shown_as_words)
{
	/* ldadd, ldaddal, cas, casal, swp, stadd, casp; then ldapr, which is a plain load */
	g_autoptr(GArray) code =
		decode(EM_AARCH64,
		       "b8200041 b8e00041 88a07c41 c8e0fc41 b8208041 b820005f 48207c82 b8bfc020");

	cr_assert_eq(code->len, 8);
	cr_assert_str_eq(AT(code, 0)->text,
			 AT(code, 0)->decoded ? "ldadd   w0, w1, [x2]" : ".inst   0xb8200041");
	for (unsigned int i = 0; i < code->len; i++)
		cr_assert_eq(AT(code, i)->atomic, i < 7, "%u", i);
}

Test(instruction, x86_atomics_are_locked_or_exchange_with_memory)
{
	g_autoptr(GArray) code = decode(EM_X86_64, "f0 ff 0f  87 07  87 ca  ff 0f");

	for (unsigned int i = 0; i < 4; i++)
		cr_assert_eq(AT(code, i)->atomic, i < 2);
}

Test(instruction, direct_calls_and_jumps_have_targets)
{
	g_autoptr(GArray) x86 =
		decode(EM_X86_64, "e8 fb 00 00 00  75 f9  ff d0  ff 25 f1 00 00 00");
	g_autoptr(GArray) arm64 = decode(EM_AARCH64, "94000040 3707ffe0 d63f0000 d73f0801");

	cr_assert(AT(x86, 0)->flow == FLOW_CALL && AT(x86, 0)->target == 0x1100);
	cr_assert(AT(x86, 1)->flow == FLOW_BRANCH && AT(x86, 1)->target == 0x1000);
	cr_assert(AT(x86, 2)->flow == FLOW_CALL && !AT(x86, 2)->target);
	cr_assert(AT(x86, 3)->flow == FLOW_JUMP && !AT(x86, 3)->target);
	cr_assert_eq(AT(x86, 3)->datum, 0x1100);
	cr_assert(AT(arm64, 0)->flow == FLOW_CALL && AT(arm64, 0)->target == 0x1100);
	cr_assert(AT(arm64, 1)->flow == FLOW_BRANCH && AT(arm64, 1)->target == 0x1000);
	cr_assert(AT(arm64, 2)->flow == FLOW_CALL && !AT(arm64, 2)->target);
	cr_assert(AT(arm64, 3)->flow == FLOW_CALL && !AT(arm64, 3)->target);
}

Test(instruction, any_bytes_are_covered_exactly_once)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	uint8_t bytes[203];

	for (int round = 0; round < 200; round++) {
		size_t size = g_rand_int_range(random, 1, sizeof(bytes));
		uint64_t next = 0;

		for (size_t i = 0; i < size; i++)
			bytes[i] = g_rand_int(random);

		g_autoptr(GArray) code = disassemble(round % 2 ? EM_X86_64 : EM_AARCH64, SYNTAX_ATT,
						     bytes, size, 0, NULL);

		for (unsigned int i = 0; i < code->len; next += AT(code, i++)->size) {
			if (AT(code, i)->address != next || instruction_at(code, next) != (int)i)
				cr_assert_fail("round %d", round);
		}
		cr_assert_eq(next, size);
		cr_assert_eq(instruction_at(code, size), -1);
		g_free(spin_loops_find(code));
	}
}

#ifdef __x86_64__
Test(instruction, boundaries_are_those_of_objdump_in_the_whole_c_library)
{
	need_program("objdump");

	const char *path = sh_ok("ldd $BUILD/lprof | awk '/libc\\.so/ { printf $3 }'");
	const char *listing = sh_ok("objdump -dz -j .text --no-show-raw-insn %s | "
				    "grep '^ *[0-9a-f]*:' | cut -d: -f1",
				    path);
	uint64_t start = strtoull(listing, NULL, 16), offset, undecoded = 0;
	uint64_t end = strtoull(strrchr(listing, ' '), NULL, 16);
	g_autoptr(Binary) libc = binary_open(path, NULL, NULL);

	cr_assert(binary_address_to_offset(libc, start, &offset));

	g_autoptr(GArray) code =
		disassemble(EM_X86_64, SYNTAX_ATT, binary_bytes(libc, offset, end - start),
			    end - start, start, NULL);

	for (unsigned int i = 0; i < code->len; i++) {
		/* objdump joins fwait to the instruction after it. */
		if (i && AT(code, i - 1)->bytes[0] == 0x9b &&
		    strtoull(listing, NULL, 16) > AT(code, i)->address)
			continue;
		if (strtoull(listing, (char **)&listing, 16) != AT(code, i)->address)
			cr_assert_fail("lost the boundary after %" PRIx64,
				       AT(code, i - 1)->address);
		undecoded += !AT(code, i)->decoded;
	}
	cr_assert_lt(undecoded, code->len / 100);
}
#endif

static void assert_spins(unsigned int machine, const char *text, const char *expected)
{
	g_autoptr(GArray) code = decode(machine, text);
	g_autofree bool *marks = spin_loops_find(code);
	char found[32] = "";

	for (unsigned int i = 0; i < code->len; i++)
		found[i] = marks[i] ? 'S' : '-';
	cr_assert_str_eq(found, expected, "%s: %s", text, found);
}

Test(spin_loop, loops_that_wait_are_marked)
{
	/* jmp 2f; 1: pause; 2: mov (%rdi),%eax; test; jne 1b; ret */
	assert_spins(EM_X86_64, "eb 02  f3 90  8b 07  85 c0  75 f8  c3", "-SSSS-");
	/* 1: mov $1,%eax; xchg %eax,(%rdi); test; jne 1b; ret */
	assert_spins(EM_X86_64, "b8 01 00 00 00  87 07  85 c0  75 f5  c3", "SSSS-");
	/* 1: cmpl $0,(%rdi); jne 1b; ret */
	assert_spins(EM_X86_64, "83 3f 00  75 fb  c3", "SS-");
	/* 1: ldr w1,[x0]; cbnz w1,1b; ret */
	assert_spins(EM_AARCH64, "b9400001 35ffffe1 d65f03c0", "SS-");
	/* The same, unrolled as in glibc. */
	assert_spins(EM_AARCH64, "b9400001 34000061 b9400001 35ffffa1 d65f03c0", "SSSS-");
	/* sevl; 1: wfe; ldaxr w1,[x0]; cbnz w1,1b; ret */
	assert_spins(EM_AARCH64, "d50320bf d503205f 885ffc01 35ffffc1 d65f03c0", "-SSS-");
}

Test(spin_loop, loops_that_work_are_not)
{
	/* A list walk, a counted loop of atomic additions, a string scan, and a pause in no loop.
	 */
	assert_spins(EM_X86_64, "48 8b 00  48 85 c0  75 f8  c3", "----");
	assert_spins(EM_X86_64, "f0 ff 07  ff c9  75 f9  c3", "----");
	assert_spins(EM_X86_64, "48 ff c7  80 3f 00  75 f8  c3", "----");
	assert_spins(EM_X86_64, "f3 90  c3", "--");
	assert_spins(EM_AARCH64, "f9400000 b5ffffe0 d65f03c0", "---");
}
