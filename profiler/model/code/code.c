#include "profiler/model/code/code.h"

#include "profiler/model/kernel/kernel.h"
#include "symbols/elf/binary.h"
#include "unwind/arch.h"

/* Far beyond any real function, but a symbol's size comes from a file. */
#define FUNCTION_MAX_MIB 4

bool code_of_frame(struct recording *recording, const struct frame *frame, struct code *ret,
		   GError **error)
{
	struct binary *binary;
	uint64_t linked;

	if (frame->kernel) {
		const struct arch *arch = arch_find(recording_header(recording)->arch, false);

		*ret = (struct code){ recording_kernel(recording),
				      .machine = arch ? arch->machine : EM_NONE };
		return true;
	}
	if (frame->dso && dso_is_generated(frame->dso))
		return fail(error,
			    "it was generated at run time, and a recording holds no code; "
			    "'lprof report --sort callsite' shows the offsets of its samples");
	binary = frame->dso ? dso_binary(frame->dso) : NULL;
	if (!binary || !binary_offset_to_address(binary, frame->start, &linked)) {
		fail(error,
		     "its code is not in the recording, and %s is missing or is another build; "
		     "install the recorded build, or give --symfs DIR",
		     frame->dso ? dso_path(frame->dso) : "its file");
		return false;
	}
	*ret = (struct code){ NULL, frame->dso, binary_machine(binary), linked - frame->start };
	return true;
}

bool code_function(const struct code *code, uint64_t address, struct symbol *ret)
{
	uint64_t offset;

	if (code->kernel) {
		*ret = kernel_function(code->kernel, address).symbol;
		return ret->name;
	}
	if (!binary_address_to_offset(dso_binary(code->dso), address, &offset) ||
	    !dso_symbol(code->dso, offset, ret))
		return false;
	ret->start += address - offset;
	ret->end += address - offset;
	return true;
}

static bool copy_code(const struct code *code, uint64_t address, void *buffer, size_t size,
		      GError **error)
{
	struct binary *binary;
	const void *bytes = NULL;
	uint64_t offset;

	if (code->kernel)
		return kernel_code(code->kernel, address, buffer, size, error);
	binary = dso_binary(code->dso);
	if (binary_address_to_offset(binary, address, &offset))
		bytes = binary_bytes(binary, offset, size);
	if (!bytes)
		return fail(error, "%s does not hold its code; install the whole file",
			    binary_path(binary));
	memcpy(buffer, bytes, size);
	return true;
}

/* Their displacement is 0, which on x86 counts from the next instruction. */
static void forget_unrelocated_targets(unsigned int machine, GArray *instructions)
{
	for (unsigned int i = 0; i < instructions->len; i++) {
		struct instruction *next = &g_array_index(instructions, struct instruction, i);
		uint64_t origin = next->address + (machine == EM_X86_64 ? next->size : 0);

		if (next->size >= 4 && next->target == origin)
			next->target = 0;
	}
}

GArray *code_disassemble(const struct code *code, const struct symbol *function, enum syntax syntax,
			 GError **error)
{
	uint64_t size = function->end - function->start;
	g_autofree void *bytes = NULL;
	GArray *instructions;

	if (!size || size > FUNCTION_MAX_MIB << 20) {
		fail(error, "its symbol gives it no size, or more than the limit of %d MiB",
		     FUNCTION_MAX_MIB);
		return NULL;
	}
	bytes = g_malloc(size);
	if (!copy_code(code, function->start, bytes, size, error))
		return NULL;
	instructions = disassemble(code->machine, syntax, bytes, size, function->start, error);
	if (instructions && code->kernel)
		forget_unrelocated_targets(code->machine, instructions);
	return instructions;
}
