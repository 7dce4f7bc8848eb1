#include "unwind/code/call_site.h"

/* The most functions that are followed through tail calls from one call. */
#define REACH_MAX 32

/* A way out of a function. */
struct exit {
	uint64_t after;	      /* the address of the next instruction */
	struct symbol target; /* without a name if it is decided at run time */
	bool call;
};

struct call_sites {
	struct code_reader reader;
	GHashTable *exits; /* a function's start -> GArray of struct exit, or NULL without code */
};

static void exits_destroy(void *exits)
{
	if (exits)
		g_array_unref(exits);
}

struct call_sites *call_sites_create(const struct code_reader *reader)
{
	struct call_sites *sites = g_new(struct call_sites, 1);

	sites->reader = *reader;
	sites->exits = g_hash_table_new_full(NULL, NULL, NULL, exits_destroy);
	return sites;
}

void call_sites_destroy(struct call_sites *sites)
{
	if (!sites)
		return;
	g_hash_table_unref(sites->exits);
	g_free(sites);
}

/* Retpolines, static calls and the tracing hook, whose sites the kernel rewrites as it runs. */
static bool is_stand_in(const char *name)
{
	return strstr(name, "_indirect_") || g_str_has_prefix(name, "__llvm_retpoline") ||
	       g_str_has_prefix(name, "__SCT__");
}

/* These come and go without leaving a frame. */
static bool is_plumbing(const char *name)
{
	return g_str_has_suffix(name, "return_thunk") || g_str_equal(name, "__fentry__") ||
	       g_str_has_prefix(name, "__stack_chk_fail");
}

static void add_exit(const struct call_sites *sites, const struct symbol *function,
		     const struct instruction *instruction, GArray *exits)
{
	struct exit exit = { instruction->address + instruction->size,
			     .call = instruction->flow == FLOW_CALL };
	uint64_t target = instruction->target;

	if (!exit.call && target >= function->start && target < function->end)
		return;
	if (!target || !sites->reader.function(sites->reader.context, target, &exit.target) ||
	    is_stand_in(exit.target.name))
		exit.target.name = NULL;
	else if (is_plumbing(exit.target.name))
		return;
	g_array_append_val(exits, exit);
}

static const GArray *exits_of(struct call_sites *sites, const struct symbol *function)
{
	void *key = GSIZE_TO_POINTER(function->start), *exits = NULL;
	g_autoptr(GArray) instructions = NULL;

	if (g_hash_table_lookup_extended(sites->exits, key, NULL, &exits))
		return exits;
	instructions = sites->reader.disassemble(sites->reader.context, function);
	if (instructions)
		exits = g_array_new(false, false, sizeof(struct exit));
	for (unsigned int i = 0; instructions && i < instructions->len; i++) {
		const struct instruction *next =
			&g_array_index(instructions, struct instruction, i);

		if (next->flow != FLOW_NEXT && next->flow != FLOW_STOP)
			add_exit(sites, function, next, exits);
	}
	g_hash_table_insert(sites->exits, key, exits);
	return exits;
}

/* The functions that can be running in the frame that one call made. */
struct reach {
	const char *callee;
	uint64_t callee_start;
	struct symbol functions[REACH_MAX];
	unsigned int count;
	bool open;	   /* there may be others */
	bool calls;	   /* one of them calls something */
	bool calls_callee; /* and that is the callee */
};

static bool is_callee(const struct reach *reach, const struct symbol *function)
{
	size_t length = strcspn(reach->callee, "@"); /* without its version */

	if (!function->name)
		return false;
	return function->start == reach->callee_start ||
	       (!strncmp(function->name, reach->callee, length) &&
		g_str_equal(function->name + length, "@plt"));
}

static void reach_add(struct reach *reach, const struct symbol *function)
{
	for (unsigned int i = 0; function->name && i < reach->count; i++) {
		if (reach->functions[i].start == function->start)
			return;
	}
	if (function->name && reach->count < REACH_MAX)
		reach->functions[reach->count++] = *function;
	else
		reach->open = true;
}

static void reach_follow(struct reach *reach, const GArray *exits)
{
	reach->open |= !exits;
	for (unsigned int i = 0; exits && i < exits->len; i++) {
		const struct exit *exit = &g_array_index(exits, struct exit, i);

		reach->calls |= exit->call;
		if (exit->call)
			reach->calls_callee |= is_callee(reach, &exit->target);
		else
			reach_add(reach, &exit->target);
	}
}

static const struct symbol *called_before(struct call_sites *sites, uint64_t return_address)
{
	const GArray *exits;
	struct symbol caller;

	if (!sites->reader.function(sites->reader.context, return_address - 1, &caller))
		return NULL;
	exits = exits_of(sites, &caller);
	for (unsigned int i = 0; exits && i < exits->len; i++) {
		const struct exit *exit = &g_array_index(exits, struct exit, i);

		if (exit->call && exit->after == return_address)
			return &exit->target;
	}
	return NULL;
}

enum call_verdict call_sites_judge(struct call_sites *sites, uint64_t return_address,
				   const char *callee, uint64_t callee_start)
{
	const struct symbol *called = called_before(sites, return_address);
	struct reach reach = { callee, callee_start };

	if (!called)
		return CALL_UNKNOWN;
	reach_add(&reach, called);
	for (unsigned int i = 0; i < reach.count; i++) {
		if (is_callee(&reach, &reach.functions[i]))
			return CALL_OK;
		reach_follow(&reach, exits_of(sites, &reach.functions[i]));
	}
	/*
	 * Code that calls nothing cannot be a skipped caller. The kernel has replaced the call, as
	 * it does to pick the best clear_page() for the CPU.
	 */
	return reach.calls_callee || (reach.calls && !reach.open) ? CALL_WRONG : CALL_UNKNOWN;
}

const char *call_sites_tail_caller(struct call_sites *sites, uint64_t return_address,
				   uint64_t callee_start)
{
	const struct symbol *called = called_before(sites, return_address);

	if (!called || !called->name || called->start == callee_start)
		return NULL;

	const GArray *exits = exits_of(sites, called);

	for (unsigned int i = 0; exits && i < exits->len; i++) {
		if (!g_array_index(exits, struct exit, i).call)
			return called->name;
	}
	return NULL;
}
