#include "unwind/code/flow/program.h"

#include <elf.h>
#include <fnmatch.h>
#include <string.h>

/* For the whole life of an analysis. Following every function of a large kernel takes less. */
#define STEPS_MAX (1LL << 28)
#define BYTES_MAX (512LL << 20)

#define PATCH_TABLE_MAX (16 << 20)
#define PADDING_SIZE 16 /* before an x86 function; call depth tracking enters there */
#define LANDING_PAD_SIZE 4

static const struct convention conventions[] = {
	{ EM_X86_64, 16, 7, 6, 6, { 5, 4, 1, 2, 8, 9 }, 0xf0c8, 0, 0xf079, x86_64_operations },
	{ EM_AARCH64,
	  32,
	  31,
	  29,
	  8,
	  { 0, 1, 2, 3, 4, 5, 6, 7 },
	  0xbffc0000,
	  1 << 30,
	  0x1ff80003,
	  arm64_operations },
};

/* clang-format off */
static const struct {
	const char *pattern;
	enum function_kind kind;
} special_names[] = {
	{ "*.cold", FUNCTION_COLD },
	{ "*.cold.*", FUNCTION_COLD },
	{ "*_return_thunk", FUNCTION_RETURN_THUNK },
	{ "__x86_indirect_*", FUNCTION_INDIRECT },
	{ "__SCT__preempt_schedule*", FUNCTION_HOOK },
	{ "__SCT__*", FUNCTION_INDIRECT },
	{ "preempt_schedule*_thunk", FUNCTION_HOOK },
	{ "__fentry__", FUNCTION_HOOK },
	{ "ftrace_*caller", FUNCTION_HOOK },
	{ "ftrace_trampoline", FUNCTION_HOOK },
	{ "bpf_trampoline_*", FUNCTION_HOOK },
	{ "__raw_callee_save_*", FUNCTION_CALLEE_SAVE },
	{ "__sw_hweight*", FUNCTION_CALLEE_SAVE },
	{ "pv_native_save_fl", FUNCTION_CALLEE_SAVE },
	{ "pv_native_irq_*", FUNCTION_CALLEE_SAVE },
	{ "xen_*_direct", FUNCTION_CALLEE_SAVE },
};

/* The code after a call to one of these belongs to another path. */
static const char *const no_return[] = {
	"__stack_chk_fail", "panic", "vpanic", "fortify_panic", "__fortify_panic", "usercopy_abort",
	"do_exit", "do_group_exit", "make_task_dead", "do_task_dead", "kthread_exit",
	"kthread_complete_and_exit", "__module_put_and_kthread_exit", "rewind_stack_and_make_dead",
	"cpu_startup_entry", "__ubsan_handle_builtin_unreachable", "skb_panic", NULL,
};
/* clang-format on */

const struct convention *convention_find(unsigned int machine)
{
	for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++) {
		if (conventions[i].machine == machine)
			return &conventions[i];
	}
	return NULL;
}

bool program_init(struct program *program, const struct kernel_code *code)
{
	struct decoder *decoder = &program->decoder;

	*program = (struct program){ *code, convention_find(code->machine), .steps_left = STEPS_MAX,
				     .bytes_left = BYTES_MAX };
	if (!program->convention)
		return false;
	if (code->machine == EM_X86_64) {
		if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->capstone))
			return false;
		cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
		decoder->insn = cs_malloc(decoder->capstone);
	}
	program->functions = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	program->named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	program->flows = g_ptr_array_new();
	return true;
}

void program_deinit(struct program *program)
{
	if (program->decoder.insn) {
		cs_free(program->decoder.insn, 1);
		cs_close(&program->decoder.capstone);
	}
	if (program->patch_sites)
		g_array_unref(program->patch_sites);
	g_ptr_array_unref(program->flows);
	g_hash_table_destroy(program->named);
	g_hash_table_destroy(program->functions);
}

static enum function_kind kind_of(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(special_names); i++) {
		if (!fnmatch(special_names[i].pattern, name, 0))
			return special_names[i].kind;
	}
	return g_strv_contains(no_return, name) ? FUNCTION_NO_RETURN : FUNCTION_PLAIN;
}

struct function *program_function(struct program *program, uint64_t address)
{
	const char *module = NULL;
	struct function *function;
	struct symbol symbol;

	if (!program->code.function(program->code.context, address, &symbol, &module) ||
	    address < symbol.start || address >= symbol.end || !symbol.name)
		return NULL;
	function = g_hash_table_lookup(program->functions, &symbol.start);
	if (function)
		return address < function->symbol.end ? function : NULL;
	function = g_new(struct function, 1);
	*function = (struct function){ symbol, module, kind_of(symbol.name),
				       lock_role_kernel(symbol.name, false, NULL),
				       lock_api_find(symbol.name) };
	g_hash_table_insert(program->functions, &function->symbol.start, function);
	return function;
}

/* A module reaches the kernel through adrp x16, add x16 and br x16, if it is too far for a bl. */
static uint64_t through_veneer(struct program *program, uint64_t address)
{
	uint32_t words[3];

	if (!program->code.read(program->code.context, address, words, sizeof(words)) ||
	    (words[0] & 0x9f00001f) != 0x90000010 || (words[1] & 0xffc003ff) != 0x91000210 ||
	    words[2] != 0xd61f0200)
		return address;
	return (address & ~0xfffULL) + (words[1] >> 10 & 0xfff) +
	       sign_extend((words[0] >> 3 & 0x1ffffc) | (words[0] >> 29 & 3), 21) * 4096;
}

static struct function *entered_at(struct program *program, uint64_t target)
{
	struct function *function = program_function(program, target);

	if (!function || g_str_has_prefix(function->symbol.name, "__pfx_"))
		return NULL;
	/* Thunks come in arrays under one name. */
	if (target == function->symbol.start ||
	    target == function->symbol.start + LANDING_PAD_SIZE ||
	    function->kind == FUNCTION_INDIRECT || function->kind == FUNCTION_RETURN_THUNK)
		return function;
	return NULL;
}

struct function *program_callee(struct program *program, uint64_t target)
{
	struct function *function = target ? entered_at(program, target) : NULL;

	if (function || !target)
		return function;
	if (program->code.machine == EM_AARCH64)
		return entered_at(program, through_veneer(program, target));
	/* sarq $5, %gs:depth */
	if (target % PADDING_SIZE == PADDING_SIZE - 10 ||
	    target % PADDING_SIZE == PADDING_SIZE - 9) {
		uint8_t bytes[3];

		if (program->code.read(program->code.context, target, bytes, sizeof(bytes)) &&
		    !memcmp(bytes, "\x65\x48\xc1", sizeof(bytes)))
			return entered_at(program, (target | (PADDING_SIZE - 1)) + 1);
	}
	return NULL;
}

static uint64_t address_of(const struct program *program, const char *name)
{
	return program->code.address_of ? program->code.address_of(program->code.context, name) : 0;
}

struct function *program_function_named(struct program *program, const char *name)
{
	void *function;

	if (!g_hash_table_lookup_extended(program->named, name, NULL, &function)) {
		function = program_callee(program, address_of(program, name));
		g_hash_table_insert(program->named, g_strdup(name), function);
	}
	return function;
}

struct patch_site {
	uint64_t address;
	uint64_t target; /* 0 if the instruction may only be replaced */
};

static int compare_sites(const void *a, const void *b)
{
	const struct patch_site *first = a, *second = b;

	return (first->address > second->address) - (first->address < second->address);
}

/* Both tables start each entry with two offsets from themselves: the site, and its other code. */
static void read_patch_table(struct program *program, const char *start_name, const char *end_name,
			     size_t entry_size, bool jumps)
{
	uint64_t start = address_of(program, start_name);
	uint64_t size = address_of(program, end_name) - start;
	g_autofree int32_t *words = start && size <= PATCH_TABLE_MAX ? g_malloc(size) : NULL;

	if (!words || !program->code.read(program->code.context, start, words, size))
		return;
	for (uint64_t offset = 0; offset + entry_size <= size; offset += entry_size) {
		const int32_t *entry = &words[offset / sizeof(*words)];
		struct patch_site site = { start + offset + entry[0],
					   jumps ? start + offset + 4 + entry[1] : 0 };

		g_array_append_val(program->patch_sites, site);
	}
}

uint64_t program_patched_target(struct program *program, uint64_t address, unsigned int size)
{
	const struct patch_site *site = NULL;

	if (!program->code.unpatched)
		return 0;
	if (!program->patch_sites) {
		program->patch_sites = g_array_new(false, false, sizeof(struct patch_site));
		read_patch_table(program, "__start___jump_table", "__stop___jump_table", 16, true);
		if (program->code.machine == EM_AARCH64)
			read_patch_table(program, "__alt_instructions", "__alt_instructions_end",
					 12, false);
		g_array_sort(program->patch_sites, compare_sites);
	}
	if (program->patch_sites->len)
		site = bsearch(&(struct patch_site){ address }, program->patch_sites->data,
			       program->patch_sites->len, sizeof(*site), compare_sites);
	return site ? site->target ?: address + size : 0;
}
