#include "unwind/code/flow/routine.h"

#include <elf.h>
#include <string.h>

#define PART_SIZE_MAX (128 << 10)
#define PARTS_MAX 64
#define OPERATIONS_MAX (1 << 16)
#define FRAGMENT_SIZE 64
#define CASES_MAX 1024
#define BOUND_DISTANCE_MAX 24

struct part {
	struct code_part code;
	uint32_t *decoded; /* for each byte, one more than the index of its first operation */
};

struct builder {
	struct program *program;
	const struct function *function;
	GArray *operations;
	struct part parts[PARTS_MAX];
	unsigned int part_count;
};

static struct operation *operation_at(const struct builder *builder, unsigned int index)
{
	return &g_array_index(builder->operations, struct operation, index);
}

static struct part *find_part(struct builder *builder, uint64_t address)
{
	for (unsigned int i = 0; i < builder->part_count; i++) {
		if (address >= builder->parts[i].code.start && address < builder->parts[i].code.end)
			return &builder->parts[i];
	}
	return NULL;
}

static struct part *add_part(struct builder *builder, uint64_t start, uint64_t end)
{
	const struct kernel_code *code = &builder->program->code;
	g_autofree uint8_t *bytes = NULL;

	if (builder->part_count == PARTS_MAX || end <= start || end - start > PART_SIZE_MAX)
		return NULL;
	builder->program->steps_left -= (end - start) / 16;
	bytes = g_malloc(end - start);
	if (!code->read(code->context, start, bytes, end - start))
		return NULL;
	builder->parts[builder->part_count] = (struct part){
		{ start, end, g_steal_pointer(&bytes) },
		g_new0(uint32_t, end - start),
	};
	return &builder->parts[builder->part_count++];
}

static void builder_deinit(struct builder *builder)
{
	for (unsigned int i = 0; i < builder->part_count; i++) {
		g_free(builder->parts[i].code.bytes);
		g_free(builder->parts[i].decoded);
	}
	if (builder->operations)
		g_array_unref(builder->operations);
}

/* Assembly and alternatives also put pieces of a function outside its symbol. */
static struct part *reach_part(struct builder *builder, uint64_t address)
{
	struct part *part = find_part(builder, address);
	const struct function *other = part ? NULL : program_function(builder->program, address);

	if (other && other->kind == FUNCTION_COLD)
		return add_part(builder, other->symbol.start, other->symbol.end);
	return part ?: add_part(builder, address, address + FRAGMENT_SIZE);
}

static unsigned int append(struct builder *builder, struct operation operation)
{
	g_array_append_val(builder->operations, operation);
	return builder->operations->len - 1;
}

/* A switch first compares its value with the last case. */
static unsigned int case_count(const struct builder *builder)
{
	unsigned int count = builder->operations->len;

	for (unsigned int i = 1; i <= MIN(count, BOUND_DISTANCE_MAX); i++) {
		const struct operation *operation = operation_at(builder, count - i);

		if (operation->kind == OP_COMPARE)
			return operation->imm > 0 && operation->imm < CASES_MAX ? operation->imm + 1
										: 0;
	}
	return 0;
}

/* Makes @jump a branch to each case, and then a stop. */
static void expand_switch(struct builder *builder, const struct jump_table *table,
			  struct operation *jump)
{
	const struct kernel_code *code = &builder->program->code;
	size_t count = case_count(builder), size = table->entry_size;
	g_autofree uint8_t *entries = g_malloc(count * size);
	struct operation branch = *jump;

	if (!count || !code->read(code->context, table->address, entries, count * size))
		return;
	branch.kind = OP_BRANCH;
	branch.condition = IF_UNKNOWN;
	for (size_t i = 0; i < count; i++) {
		const struct function *owner;
		uint64_t entry = 0;

		memcpy(&entry, entries + i * size, size);
		entry = table->is_signed ? (uint64_t)sign_extend(entry, 8 * size) : entry;
		entry = table->base + (entry << table->shift);
		owner = program_function(builder->program, entry);
		if (!owner || (owner != builder->function && owner->kind != FUNCTION_COLD))
			break;
		if (entry == (uint64_t)branch.imm)
			continue;
		branch.imm = entry;
		append(builder, branch);
		jump->kind = OP_STOP;
		jump->first = branch.first = false;
	}
}

/* A call that keeps the registers is as good as none, unless it is an unlock. */
static void classify_call(struct builder *builder, const struct decoded *decoded,
			  struct operation *call)
{
	const struct function *callee = program_callee(builder->program, call->imm);
	bool paravirtual = decoded->through_global && builder->program->code.unpatched;

	/* ftrace's trampolines need not have symbols. Its call comes before any other code. */
	if (!callee && call->imm && call->address - builder->function->symbol.start <= 8)
		*call = (struct operation){ OP_NOTHING };
	else if (paravirtual)
		*call = (struct operation){ OP_OPAQUE, REG_RESULT, .spoils_flags = true };
	else
		call->imm = callee && callee->kind != FUNCTION_INDIRECT ? callee->symbol.start : 0;
}

static bool goes_on(struct builder *builder, const struct operation *operation)
{
	const struct function *callee;

	if (operation->kind != OP_CALL)
		return operation->kind < OP_JUMP;
	callee = program_callee(builder->program, operation->imm);
	return !callee || callee->kind != FUNCTION_NO_RETURN;
}

/* Returns whether the next instruction can follow. */
static bool append_instruction(struct builder *builder, struct decoded *decoded, uint64_t address)
{
	uint64_t patched = program_patched_target(builder->program, address, decoded->size);
	struct operation operation;

	if (!decoded->count)
		EMIT(decoded, OP_NOTHING);
	if (patched && decoded->operations[0].kind == OP_JUMP && decoded->operations[0].imm)
		patched = decoded->operations[0].imm;
	else if (decoded->operations[0].kind != OP_NOTHING)
		patched = 0;
	if (patched)
		decoded->operations[0] =
			(struct operation){ OP_BRANCH, .imm = patched, .condition = IF_UNKNOWN };
	for (unsigned int i = 0; i < decoded->count; i++) {
		operation = decoded->operations[i];
		operation.address = address;
		if (operation.kind == OP_CALL)
			classify_call(builder, decoded, &operation);
		operation.address = address;
		operation.size = decoded->size;
		operation.first = !i;
		if (operation.kind == OP_JUMP && decoded->table.address)
			expand_switch(builder, &decoded->table, &operation);
		append(builder, operation);
	}
	return goes_on(builder, &operation);
}

/* Decodes straight on from @address, and returns the index of its first operation. */
static unsigned int decode_run(struct builder *builder, struct part *part, uint64_t address)
{
	unsigned int first = builder->operations->len;
	struct program *program = builder->program;

	while (part && address >= part->code.start && address < part->code.end &&
	       builder->operations->len < OPERATIONS_MAX) {
		uint32_t *known = &part->decoded[address - part->code.start];
		struct decoded decoded;

		if (*known && first == builder->operations->len)
			return *known - 1;
		if (*known) {
			append(builder,
			       (struct operation){ OP_JUMP, .imm = address, .address = address });
			return first;
		}
		*known = builder->operations->len + 1;
		decoded.count = 0;
		decoded.through_global = false;
		decoded.table = (struct jump_table){ 0 };
		program->convention->decode(&program->decoder, &part->code, address, &decoded);
		program->steps_left -= 16;
		if (!append_instruction(builder, &decoded, address))
			break;
		address += decoded.size;
	}
	append(builder, (struct operation){ OP_STOP, .address = address });
	return first;
}

/* A jump out of the function gets an operation of its own, which says how it leaves. */
static unsigned int decode_target(struct builder *builder, struct operation from)
{
	struct operation leave = { OP_TAIL_CALL, .size = from.size, .address = from.address };
	const struct function *callee = NULL;

	if (!from.imm)
		return append(builder, leave);
	if (!find_part(builder, from.imm))
		callee = program_callee(builder->program, from.imm);
	if (!callee || callee->kind == FUNCTION_COLD)
		return decode_run(builder, reach_part(builder, from.imm), from.imm);
	if (callee->kind == FUNCTION_RETURN_THUNK)
		leave.kind = OP_RETURN;
	else if (callee->kind == FUNCTION_NO_RETURN)
		leave.kind = OP_STOP;
	else if (callee->kind != FUNCTION_INDIRECT)
		leave.imm = callee->symbol.start;
	return append(builder, leave);
}

GArray *routine_decode(struct program *program, const struct function *function)
{
	struct builder builder = { program, function,
				   g_array_new(false, false, sizeof(struct operation)) };
	struct part *part = add_part(&builder, function->symbol.start, function->symbol.end);
	GArray *operations = NULL;

	if (part)
		decode_run(&builder, part, function->symbol.start);
	for (unsigned int i = 0; i < MIN(builder.operations->len, OPERATIONS_MAX); i++) {
		struct operation operation = *operation_at(&builder, i);

		if (operation.kind >= OP_BRANCH && operation.kind <= OP_JUMP) {
			unsigned int target = decode_target(&builder, operation);

			operation_at(&builder, i)->jump = target;
			operation_at(&builder, target)->joins = true;
		}
	}
	if (part && builder.operations->len < OPERATIONS_MAX)
		operations = g_steal_pointer(&builder.operations);
	builder_deinit(&builder);
	return operations;
}

static bool is_cold_part_of(const struct function *cold, const struct function *function)
{
	size_t length = function ? strlen(function->symbol.name) : 0;

	return function && !strncmp(cold->symbol.name, function->symbol.name, length) &&
	       g_str_has_prefix(cold->symbol.name + length, ".cold");
}

/* Static functions can share a name, so prefer the one that it jumps back to. */
struct function *routine_of_cold_part(struct program *program, const struct function *cold)
{
	struct builder builder = { program, cold };
	struct part *part = add_part(&builder, cold->symbol.start, cold->symbol.end);
	g_autofree char *name = g_strdup(cold->symbol.name);
	struct function *owner = NULL;
	struct decoded decoded;

	for (uint64_t address = cold->symbol.start;
	     part && address < cold->symbol.end && address >= cold->symbol.start &&
	     !is_cold_part_of(cold, owner);
	     address += decoded.size) {
		decoded = (struct decoded){ 0 };
		program->convention->decode(&program->decoder, &part->code, address, &decoded);
		program->steps_left -= 16;
		if (decoded.operations[0].kind >= OP_BRANCH &&
		    decoded.operations[0].kind <= OP_JUMP)
			owner = program_function(program, decoded.operations[0].imm);
	}
	builder_deinit(&builder);
	if (is_cold_part_of(cold, owner))
		return owner;
	*g_strrstr(name, ".cold") = '\0';
	return cold->module ? NULL : program_function_named(program, name);
}
