#include "unwind/link_register.h"

#include <string.h>

#include "unwind/arch.h"

uint64_t link_register_candidate(uint64_t lr, uint64_t pc, uint64_t next)
{
	/* Just after an exception, the register still holds the other side's address. */
	if (!lr || lr % 4 || (lr ^ pc) & ARM64_KERNEL_BIT)
		return 0;
	lr = arm64_strip_signature(lr, pc);
	return lr == next ? 0 : lr;
}

/* The compiler moves a function's unlikely blocks to NAME.cold. */
static size_t length_without_cold(const char *name)
{
	const char *cold = strstr(name, ".cold");

	return cold ? (size_t)(cold - name) : strlen(name);
}

static bool same_function(const char *a, const char *b)
{
	size_t length = length_without_cold(a);

	return length == length_without_cold(b) && !memcmp(a, b, length);
}

bool link_register_is_caller(const struct symbol *leaf, const struct symbol *holder,
			     uint64_t address)
{
	if (!holder->name)
		return false;
	/* A function that has saved the register may keep anything in it, a function pointer too.
	 */
	if (address >= holder->end)
		return false;
	/* Each call that the leaf has made left an address inside the leaf. */
	return !leaf->name || !same_function(leaf->name, holder->name);
}
