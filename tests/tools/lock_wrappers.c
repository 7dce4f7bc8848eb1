/*
 * Lists the functions that only take or drop a lock for their caller.
 *
 *     lock-wrappers VMLINUX [MODULE.ko...]
 *
 * Each line has the module, the function, "takes" or "drops", the kind of lock, and whether the
 * table of lock code lists it.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "symbols/name.h"
#include "symbols/symtab.h"
#include "tests/support/linked_kernel.h"
#include "unwind/code/flow/function_flow.h"

/* Room for references, retries and flags, but not for work. */
#define WRAPPER_SIZE_MAX 1024
#define STORES_MAX 3
#define NESTING_DEPTH_MAX 3
#define FUNCTIONS_AT_ONCE 8192

/* What a wrapper may call besides lock code. */
static const char *const harmless[] = {
	"__SCT__*",	 "*cond_resched*", "*might_*",	       "*rcu_read_*",
	"*local_bh_*",	 "*refcount_*",	   "__traceiter_*",    "*_do_trace_*",
	"__warn_printk", "*printk*",	   "__stack_chk_fail", "__ubsan_*",
};

static bool is_harmless(const struct function *callee)
{
	for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++) {
		if (g_pattern_match_simple(harmless[i], callee->symbol.name))
			return true;
	}
	return callee->kind != FUNCTION_PLAIN ||
	       callee->role.classes & (LOCK_KERNEL_CLASSES | LOCK_HELPER | LOCK_NOBODY);
}

/* Those to the stack or to a per-CPU counter do not count. */
static unsigned int count_stores(const struct program *program, const struct function_flow *flow)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < flow->accesses->len; i++) {
		const struct access *access = &g_array_index(flow->accesses, struct access, i);

		count += access->store && access->address.origin != ORIGIN_CPU &&
			 !stack_offset(program->convention, access->address, &(int32_t){ 0 });
	}
	return count;
}

/* The lock that it leaves taken or dropped, if it does nothing else. */
static const struct lock_event *wrapped(struct program *program, struct function *function,
					unsigned int depth)
{
	bool small = function->symbol.end - function->symbol.start <= WRAPPER_SIZE_MAX;
	const struct function_flow *flow =
		small && depth < NESTING_DEPTH_MAX
			? function_flow(program, function, LEVELS_FOR_WRAPPERS)
			: NULL;
	uint64_t events = 0;

	for (unsigned int i = 0; flow && i < flow->outcome_count; i++)
		events |= flow->outcomes[i].locks.events;
	if (!events || count_stores(program, flow) > STORES_MAX)
		return NULL;
	for (unsigned int i = 0; i < flow->calls->len; i++) {
		struct function *callee = flow_call(flow, i)->callee;

		if (callee ? !is_harmless(callee) && !wrapped(program, callee, depth + 1)
			   : flow_call(flow, i)->tail)
			return NULL;
	}
	return flow_event(flow, __builtin_ctzll(events));
}

static void list_wrappers(const struct linked_kernel *kernel, const struct linked_part *part)
{
	struct program program;
	const struct symbol *symbols;
	size_t count;

	if (!program_init(&program, &kernel->code))
		return;
	symbols = symtab_symbols(part->functions, &count);
	for (size_t i = 0; i < count; i++) {
		const struct lock_event *event = NULL;
		struct function *function;

		/* A whole kernel is more than one analysis is allowed to follow. */
		if (i && !(i % FUNCTIONS_AT_ONCE)) {
			function_flows_destroy(&program);
			program_deinit(&program);
			program_init(&program, &kernel->code);
		}
		function = program_function(&program, symbols[i].start);
		if (function && function->kind == FUNCTION_PLAIN)
			event = wrapped(&program, function, 0);

		if (event && !(function->role.classes & (LOCK_SPIN | LOCK_SLEEP)))
			printf("%s\t%.*s\t%s\t%s\t%s\n", part->module ?: "vmlinux",
			       (int)name_stem_length(symbols[i].name), symbols[i].name,
			       event->drop ? "drops" : "takes", lock_type_name(event->type),
			       function->role.classes & LOCK_WRAPPER ? "listed" : "unlisted");
	}

	function_flows_destroy(&program);
	program_deinit(&program);
}

static const struct linked_part *load(struct linked_kernel *kernel, const char *path,
				      bool is_module)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	g_autofree char *module = is_module ? g_path_get_basename(path) : NULL;
	const struct linked_part *part = NULL;

	if (module)
		module[strcspn(module, ".")] = '\0';
	if (elf && elf64_getehdr(elf))
		part = linked_kernel_add(kernel, elf, module);
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	return part;
}

int main(int argc, char **argv)
{
	g_autoptr(LinkedKernel) kernel = linked_kernel_create();

	if (argc < 2) {
		fputs("usage: lock-wrappers VMLINUX [MODULE.ko...]\n", stderr);
		return 2;
	}
	elf_version(EV_CURRENT);
	for (int i = 1; i < argc; i++) {
		const struct linked_part *part = load(kernel, argv[i], i > 1);

		if (!part) {
			fprintf(stderr, "lock-wrappers: %s is not a 64-bit ELF file\n", argv[i]);
			return 1;
		}
		list_wrappers(kernel, part);
	}
	return 0;
}
