#include "profiler/model/user/unwinder.h"

#include <sys/utsname.h>

/* A 64-bit kernel runs programs of two architectures. */
struct abi {
	const struct arch *arch;
	struct stack_walker *walker;
	GHashTable *tables; /* struct dso -> struct cfi */
};

struct unwinder {
	const struct header *header;
	struct abi native, compat; /* each is set up by its first sample */
};

struct unwinder *unwinder_create(const struct header *header)
{
	struct unwinder *unwinder = g_new0(struct unwinder, 1);

	unwinder->header = header;
	return unwinder;
}

static void abi_clear(struct abi *abi)
{
	stack_walker_destroy(abi->walker);
	g_clear_pointer(&abi->tables, g_hash_table_unref);
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	abi_clear(&unwinder->native);
	abi_clear(&unwinder->compat);
	g_free(unwinder);
}

static struct abi *find_abi(struct unwinder *unwinder, bool compat)
{
	struct abi *abi = compat ? &unwinder->compat : &unwinder->native;
	struct utsname host;

	if (abi->arch)
		return abi;
	/*
	 * A recorder that was killed has not named its architecture. Tables are used only if their
	 * binary agrees with the one assumed here.
	 */
	uname(&host);
	abi->arch = arch_find(unwinder->header->arch ?: host.machine, compat);
	if (!abi->arch)
		return NULL;
	abi->walker = stack_walker_create(abi->arch);
	abi->tables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cfi_destroy);
	return abi;
}

struct lookup {
	struct abi *abi;
	const struct unwinder_process *process;
};

static bool find_code(void *context, uint64_t address, struct cfi **cfi_ret, uint64_t *linked_ret)
{
	const struct lookup *lookup = context;
	struct unwinder_mapping mapping;
	struct binary *binary;

	if (!lookup->process->find(lookup->process->context, address, &mapping))
		return false;
	binary = mapping.dso ? dso_binary(mapping.dso) : NULL;
	*cfi_ret = NULL;
	if (!binary ||
	    !binary_offset_to_address(binary, address - mapping.start + mapping.offset, linked_ret))
		return true;

	*cfi_ret = g_hash_table_lookup(lookup->abi->tables, mapping.dso);
	if (!*cfi_ret) {
		*cfi_ret = cfi_create(binary, lookup->abi->arch, CFI_ANY);
		g_hash_table_insert(lookup->abi->tables, mapping.dso, *cfi_ret);
	}
	return true;
}

static void read_registers(const struct arch *arch, const struct sample_regs *sampled,
			   struct registers *ret)
{
	ret->known = 0;
	for (unsigned int i = 0; i < arch->count; i++) {
		uint64_t value;

		if (sample_register(sampled, arch->perf_numbers[i], &value))
			register_set(ret, i, arch->word_size == 4 ? (uint32_t)value : value);
	}
}

enum unwind_end unwinder_user_stack(struct unwinder *unwinder, const struct sample *sample,
				    const struct unwinder_process *process,
				    struct user_stack *stack)
{
	struct stack_copy copy = { .size = sample->stack_size, .bytes = sample->stack };
	struct lookup lookup = { .process = process };
	struct code_map map = { find_code, &lookup, process->version };
	struct registers regs;
	uint64_t pc;

	stack->depth = 0;
	if (sample->user_regs.abi == PERF_SAMPLE_REGS_ABI_NONE)
		return UNWIND_COMPLETE;
	lookup.abi = find_abi(unwinder, sample->user_regs.abi == PERF_SAMPLE_REGS_ABI_32);
	if (!lookup.abi)
		return UNWIND_NO_TABLES;

	read_registers(lookup.abi->arch, &sample->user_regs, &regs);
	if (!register_get(&regs, lookup.abi->arch->pc, &pc) ||
	    !register_get(&regs, lookup.abi->arch->sp, &copy.start))
		return UNWIND_STACK_CUT;
	return stack_walk(lookup.abi->walker, &map, &regs, &copy, stack);
}
