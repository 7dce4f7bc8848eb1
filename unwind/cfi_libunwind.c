/*
 * Each binary is an address space of its own, at its linked addresses, so that one rule serves
 * every process. unw_step() is never called: without a table it silently follows the frame
 * pointer, which names grandparents.
 */
#include <libunwind.h>

#include "unwind/cfi_library.h"
#include "unwind/frame_index.h"

#if defined(__x86_64__)
#define NATIVE_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_MACHINE EM_NONE
#endif

/* An expression can loop for ever. The longest real tables take a small part of this. */
#define READS_MAX 200000

/* Exported for remote unwinders, but declared in no header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			unw_proc_info_t *ret, int need_unwind_info, void *access);

struct libunwind_tables {
	struct binary *binary;
	const struct arch *arch;
	unw_addr_space_t space;
	unw_dyn_info_t index; /* .eh_frame_hdr */
};

struct libunwind_rule {
	struct cfi_rule rule;
	struct libunwind_tables *tables;
	uint64_t address;
	uint64_t state[]; /* libunwind's own */
};

/* What libunwind's callbacks see. */
struct access {
	struct libunwind_tables *tables;
	uint64_t pc; /* as linked */
	const struct registers *regs;
	const struct stack_copy *stack;
	unsigned int reads;
	bool missed; /* a value was asked for that the sample does not hold */
	bool popped; /* see stack_slot_was_popped() */
};

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *ret,
			  int need_unwind_info, void *data)
{
	struct access *access = data;

	return search_unwind_table(space, ip, &access->tables->index, ret, need_unwind_info, data);
}

static void put_unwind_info(G_GNUC_UNUSED unw_addr_space_t space,
			    G_GNUC_UNUSED unw_proc_info_t *info, G_GNUC_UNUSED void *data)
{
}

static int get_dyn_info_list_addr(G_GNUC_UNUSED unw_addr_space_t space,
				  G_GNUC_UNUSED unw_word_t *ret, G_GNUC_UNUSED void *data)
{
	return -UNW_ENOINFO;
}

static bool binary_read(const struct binary *binary, uint64_t address, uint64_t *ret)
{
	const void *bytes = NULL;
	uint64_t offset;

	if (binary_address_to_offset(binary, address, &offset))
		bytes = binary_bytes(binary, offset, sizeof(*ret));
	if (bytes)
		memcpy(ret, bytes, sizeof(*ret));
	return bytes;
}

/* A step reads the binary too, for a rule's expressions stay there. */
static int access_mem(G_GNUC_UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *ret,
		      int write, void *data)
{
	struct access *access = data;
	uint64_t value;

	if (write || ++access->reads > READS_MAX)
		return -UNW_EINVAL;
	if (stack_read(access->stack, address, sizeof(value), &value) ||
	    binary_read(access->tables->binary, address, &value)) {
		*ret = value;
		return 0;
	}
	access->missed = true;
	access->popped = stack_slot_was_popped(access->stack, address);
	return -UNW_EINVAL;
}

/* On both architectures, libunwind numbers the registers as DWARF does. */
static int access_reg(G_GNUC_UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *ret,
		      int write, void *data)
{
	struct access *access = data;
	uint64_t value = access->pc;

	if (write)
		return -UNW_EREADONLYREG;
	if (number != (int)access->tables->arch->pc &&
	    !register_get(access->regs, number, &value)) {
		access->missed = true;
		return -UNW_EBADREG;
	}
	*ret = value;
	return 0;
}

static bool find_index(const struct binary *binary, unw_dyn_info_t *ret)
{
	struct frame_index index;

	if (!frame_index_read(binary, &index))
		return false;
	*ret = (unw_dyn_info_t){
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.end_ip = -1,
		.u.rti.segbase = index.address,
		.u.rti.table_data = index.entries_address,
		.u.rti.table_len = index.count * sizeof(*index.entries) / sizeof(unw_word_t),
	};
	return true;
}

struct libunwind_tables *libunwind_open(struct binary *binary, const struct arch *arch)
{
	unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = get_dyn_info_list_addr,
		.access_mem = access_mem,
		.access_reg = access_reg,
	};
	struct libunwind_tables tables = { .binary = binary, .arch = arch };

	if (arch->machine != NATIVE_MACHINE || !find_index(binary, &tables.index))
		return NULL;
	tables.space = unw_create_addr_space(&accessors, 0);
	return tables.space ? g_memdup2(&tables, sizeof(tables)) : NULL;
}

void libunwind_close(struct libunwind_tables *tables)
{
	unw_destroy_addr_space(tables->space);
	g_free(tables);
}

static void restore_registers(unw_cursor_t *cursor, struct access *access, uint64_t numbers,
			      struct registers *caller)
{
	for (; numbers; numbers &= numbers - 1) {
		unsigned int number = __builtin_ctzll(numbers);
		unw_word_t value;

		access->popped = false;
		if (!unw_get_reg(cursor, number, &value))
			register_set(caller, number, value);
		else if (access->popped)
			register_keep(caller, access->regs, number);
	}
}

/* libunwind gives the frame's address even where the stack pointer has a rule, as in longjmp(). */
static bool restore_stack_pointer(unw_cursor_t *cursor, const struct access *access, uint64_t *ret)
{
	unw_save_loc_t saved;

	if (unw_get_save_loc(cursor, access->tables->arch->sp, &saved) < 0)
		return false;
	if (saved.type == UNW_SLT_REG && saved.u.regnum != (int)access->tables->arch->sp)
		return register_get(access->regs, saved.u.regnum, ret);
	if (unw_get_reg(cursor, UNW_REG_SP, (unw_word_t *)ret))
		return false;
	/* Without a rule, libunwind 1.8 passes the value off as the place where it is saved. */
	return saved.type != UNW_SLT_MEMORY || saved.u.addr == *ret ||
	       stack_read(access->stack, saved.u.addr, sizeof(*ret), ret);
}

static enum cfi_step step(const struct cfi_rule *base, const struct registers *regs,
			  const struct stack_copy *stack, struct registers *caller)
{
	const struct libunwind_rule *rule = (const void *)base;
	const struct arch *arch = rule->tables->arch;
	struct access access = { rule->tables, rule->address, regs, stack };
	unw_cursor_t cursor;
	unw_word_t pc;
	uint64_t sp;

	if (unw_init_remote(&cursor, rule->tables->space, &access) < 0 ||
	    unw_apply_reg_state(&cursor, (void *)rule->state) < 0 ||
	    unw_get_reg(&cursor, UNW_REG_IP, &pc) < 0)
		return access.missed ? STEP_MISSING : STEP_FAILED;
	if (!pc)
		return STEP_OUTERMOST;
	if (!restore_stack_pointer(&cursor, &access, &sp))
		return STEP_MISSING;

	caller->known = 0;
	register_set(caller, arch->pc, pc);
	register_set(caller, arch->sp, sp);
	restore_registers(&cursor, &access, base->restores, caller);
	return STEP_DONE;
}

struct search {
	uint64_t address;
	struct libunwind_rule *found;
};

static int keep_state(void *data, void *state, size_t size, unw_word_t start, unw_word_t end)
{
	struct search *search = data;

	if (!search->found && search->address >= start && search->address < end) {
		search->found = g_malloc0(sizeof(*search->found) + size);
		memcpy(search->found->state, state, size);
	}
	return 0;
}

struct cfi_rule *libunwind_find(struct libunwind_tables *tables, uint64_t address)
{
	struct registers regs = { .known = UINT64_MAX };
	struct access access = { tables, address, &regs, &(struct stack_copy){ 0 } };
	struct search search = { address };
	struct libunwind_rule *rule;
	unw_cursor_t cursor;

	if (unw_init_remote(&cursor, tables->space, &access) < 0)
		return NULL;
	/* Whatever it fails on later in the function does not change the state at @address. */
	unw_reg_states_iterate(&cursor, keep_state, &search);
	rule = search.found;
	if (!rule)
		return NULL;
	rule->tables = tables;
	rule->address = address;
	rule->rule.step = step;
	rule->rule.signal = unw_is_signal_frame(&cursor) > 0;
	rule->rule.restores = restored_registers(tables->arch, rule->rule.signal);
	return &rule->rule;
}
