#include "unwind/code/lock_tails.h"

#include "unwind/code/instruction.h"
#include "unwind/frame_index.h"

#define TAILS_MAX 64
#define LOCK_FUNCTION_MAX (64 << 10)

struct tail {
	uint64_t start, end; /* file offsets */
	struct lock_role role;
};

struct search {
	struct binary *binary;
	struct frame_index index;
	GArray *tails;
};

struct lock_role lock_tails_role(const GArray *tails, uint64_t offset)
{
	for (unsigned int i = 0; i < tails->len; i++) {
		const struct tail *tail = &g_array_index(tails, struct tail, i);

		if (offset >= tail->start && offset < tail->end)
			return tail->role;
	}
	return (struct lock_role){ 0 };
}

static void add_target(struct search *search, uint64_t address, struct lock_role role)
{
	uint64_t end = frame_index_end(&search->index, address);
	struct tail tail = { .role = role };

	if (!end || search->tails->len == TAILS_MAX ||
	    !binary_address_to_offset(search->binary, address, &tail.start) ||
	    symtab_find(binary_functions(search->binary), tail.start) ||
	    lock_tails_role(search->tails, tail.start).classes)
		return;
	tail.end = tail.start + end - address;
	g_array_append_val(search->tails, tail);
}

static void follow_jumps(struct search *search, struct tail from)
{
	uint64_t size = from.end - from.start, address;
	const void *bytes = binary_bytes(search->binary, from.start, size);
	g_autoptr(GArray) code = NULL;

	if (bytes && size <= LOCK_FUNCTION_MAX &&
	    binary_offset_to_address(search->binary, from.start, &address))
		code = disassemble(binary_machine(search->binary), SYNTAX_INTEL, bytes, size,
				   address, NULL);
	for (unsigned int i = 0; code && i < code->len; i++) {
		const struct instruction *next = &g_array_index(code, struct instruction, i);

		if (next->target && next->flow != FLOW_CALL)
			add_target(search, next->target, from.role);
	}
}

GArray *lock_tails_find(struct binary *binary)
{
	struct search search = { binary, .tails = g_array_new(false, false, sizeof(struct tail)) };
	const struct symbol *functions;
	size_t count;

	if (!binary || !frame_index_read(binary, &search.index))
		return search.tails;
	functions = symtab_symbols(binary_functions(binary), &count);
	for (size_t i = 0; i < count; i++) {
		struct lock_role role = lock_role_user(functions[i].name, NULL);

		if (role.classes & LOCK_USER)
			follow_jumps(&search,
				     (struct tail){ functions[i].start, functions[i].end, role });
	}
	for (unsigned int i = 0; i < search.tails->len; i++)
		follow_jumps(&search, g_array_index(search.tails, struct tail, i));
	return search.tails;
}
