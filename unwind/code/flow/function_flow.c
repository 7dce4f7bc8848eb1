#include "unwind/code/flow/pass.h"
#include "unwind/code/flow/routine.h"

#define JUNCTIONS_PER_STEP_MAX 8
#define JUNCTIONS_MAX (1 << 15)
#define ORIGINS_MAX (1 << 19)
#define FUNCTION_STEPS_MAX (1 << 23)
#define JUNCTION_STEPS 16 /* what a join costs, against one operation */

struct junction {
	struct junction *next;
	uint32_t id;
	unsigned int index;
	bool pending, noted;
	struct state state;
};

static struct junction *add_junction(struct pass *pass, unsigned int index,
				     const struct state *state)
{
	/* Slots only ever go from a junction's state. */
	struct junction *junction = g_malloc(offsetof(struct junction, state.slots) +
					     state->slot_count * sizeof(struct slot));

	g_ptr_array_add(pass->junctions, junction);
	junction->next = pass->steps[index].junctions;
	junction->id = pass->junctions->len;
	junction->index = index;
	junction->pending = junction->noted = false;
	state_copy(&junction->state, state);
	pass->steps[index].junctions = junction;
	pass->failed |= pass->junctions->len > JUNCTIONS_MAX;
	return junction;
}

/* Where too many sets of locks meet, the newest takes in the rest, and is less sure for it. */
static struct junction *find_junction(const struct step *step, struct lock_set locks)
{
	unsigned int count = 0;

	for (struct junction *junction = step->junctions; junction; junction = junction->next) {
		if (junction->state.locks.events == locks.events &&
		    junction->state.locks.doubtful == locks.doubtful)
			return junction;
		count++;
	}
	return count < JUNCTIONS_PER_STEP_MAX ? NULL : step->junctions;
}

void pass_flow_to(struct pass *pass, unsigned int index, const struct state *state)
{
	struct junction *junction = find_junction(&pass->steps[index], state->locks);
	bool again =
		!junction || state_join(&junction->state, junction->id, state, pass->flow->origins);

	pass->program->steps_left -= JUNCTION_STEPS;
	junction = junction ?: add_junction(pass, index, state);
	if (pass->noting) {
		state_note_inputs(&junction->state, junction->id, state, pass->flow->origins);
		again |= !junction->noted;
		junction->noted = true;
	}
	if (again && !junction->pending) {
		junction->pending = true;
		g_ptr_array_add(pass->pending, junction);
	}
}

struct value pass_define(struct pass *pass, unsigned int index, enum origin_kind kind,
			 struct value a, struct value b)
{
	GArray *origins = pass->flow->origins;
	struct step *step = &pass->steps[index];

	if (!step->origin)
		step->origin = origin_add(origins, (struct origin){ kind });
	if (step->noted) {
		struct origin known = *origin_at(origins, step->origin);

		kind = known.kind == kind ? kind : FROM_OPAQUE;
		a = a.width ? value_either(origins, known.a, a) : known.a;
		b = b.width ? value_either(origins, known.b, b) : known.b;
	}
	step->noted = pass->noting;
	/* Having an owner tells it from the lists that value_either() makes. */
	*origin_at(origins, step->origin) = (struct origin){ kind, 0, UINT64_MAX, a, b };
	return value_of(step->origin);
}

static bool is_unchanged(const struct state *state, unsigned int reg)
{
	return value_equal(state->regs[reg], value_of(ORIGIN_ENTRY + reg));
}

static void note_registers(struct entry_registers *known, bool first, const struct state *state)
{
	for (unsigned int reg = 0; reg < REG_MACHINE_COUNT; reg++) {
		struct value value = state->regs[reg];
		bool same = first || (known->origin[reg] == value.origin &&
				      known->offset[reg] == (int32_t)value.offset);

		known->offset[reg] = (int32_t)value.offset;
		known->origin[reg] =
			same && value.width == 8 && known->offset[reg] == (int64_t)value.offset
				? value.origin
				: ORIGIN_UNKNOWN;
	}
}

static void note_instruction(struct pass *pass, unsigned int index, const struct state *state)
{
	uint64_t sure = locks_with_kin(pass->flow, state->locks.events & ~state->locks.doubtful);
	struct step *step = &pass->steps[index];
	bool frameless = pass->convention->link &&
			 is_unchanged(state, __builtin_ctzll(pass->convention->link)) &&
			 is_unchanged(state, pass->convention->frame_pointer);

	if (pass->flow->registers)
		note_registers(&g_array_index(pass->flow->registers, struct entry_registers, index),
			       !step->reached, state);
	step->may |= state->locks.events;
	step->must = step->reached ? step->must & sure : sure;
	step->frameless = frameless && (step->frameless || !step->reached);
	step->reached = true;
}

static bool transfer_branch(struct pass *pass, const struct operation *branch, struct state *state)
{
	struct flags flags = state->flags;
	struct state taken;

	if (branch->kind != OP_BRANCH)
		flags = (struct flags){ state_get(state, branch->src),
					branch->kind == OP_BRANCH_BIT ? 1ULL << branch->other : 0,
					branch->width, branch->kind == OP_BRANCH_BIT };
	state_copy(&taken, state);
	if (state_assume(&taken, &flags, branch->condition))
		pass_flow_to(pass, branch->jump, &taken);
	return state_assume(state, &flags, branch->condition ^ 1);
}

static bool transfer(struct pass *pass, unsigned int index, struct state *state)
{
	const struct operation *operation = pass_operation(pass, index);

	if (pass->noting && operation->first)
		note_instruction(pass, index, state);
	if (operation->spoils_flags)
		state->flags.value.width = 0;
	if (operation->kind < OP_ACQUIRE_EXCHANGE)
		return transfer_data(pass, index, state);
	if (operation->kind < OP_BRANCH)
		return transfer_inlined_lock(pass, index, state);
	if (operation->kind < OP_JUMP)
		return transfer_branch(pass, operation, state);
	if (operation->kind == OP_CALL || operation->kind == OP_TAIL_CALL)
		return transfer_call(pass, index, state);
	if (operation->kind == OP_JUMP)
		pass_flow_to(pass, operation->jump, state);
	else if (operation->kind == OP_RETURN)
		outcomes_note_exit(pass, state);
	return false;
}

/* Going by address lets most paths reach a junction before it is left. */
static struct junction *take_pending(struct pass *pass)
{
	uint64_t lowest = UINT64_MAX;
	unsigned int best = 0;

	for (unsigned int i = 0; i < pass->pending->len; i++) {
		const struct junction *junction = pass->pending->pdata[i];
		uint64_t address = pass_operation(pass, junction->index)->address;

		if (address < lowest) {
			lowest = address;
			best = i;
		}
	}
	pass->program->steps_left -= pass->pending->len / 8;
	return g_ptr_array_remove_index_fast(pass->pending, best);
}

static void run_round(struct pass *pass)
{
	int64_t own_steps = 0;
	struct state state;

	state_init(&state);
	pass_flow_to(pass, 0, &state);
	while (pass->pending->len && !pass->failed) {
		struct junction *junction = take_pending(pass);
		unsigned int index = junction->index;

		junction->pending = false;
		state_copy(&state, &junction->state);
		while (transfer(pass, index++, &state)) {
			if (pass_operation(pass, index)->joins) {
				pass_flow_to(pass, index, &state);
				break;
			}
		}
		own_steps += index - junction->index + JUNCTION_STEPS + pass->pending->len / 8;
		pass->program->steps_left -= index - junction->index;
		pass->failed |= own_steps > FUNCTION_STEPS_MAX || pass->program->steps_left < 0 ||
				pass->flow->origins->len > ORIGINS_MAX;
	}
}

/* For each of the structures that start with a range of addresses. */
static int compare_starts(const void *a, const void *b)
{
	uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

	return (first > second) - (first < second);
}

static int compare_with_range(const void *key, const void *element)
{
	const uint64_t *address = key, *range = element;

	return *address < range[0] ? -1 : *address >= range[1];
}

static const void *find_range(GArray *ranges, uint64_t address)
{
	return ranges && ranges->len ? bsearch(&address, ranges->data, ranges->len,
					       g_array_get_element_size(ranges), compare_with_range)
				     : NULL;
}

const struct stretch *flow_stretch_at(const struct function_flow *flow, uint64_t address)
{
	return find_range(flow->stretches, address);
}

const struct entry_registers *flow_registers_at(const struct function_flow *flow, uint64_t address)
{
	return find_range(flow->registers, address);
}

const struct irq_unlock *flow_irq_unlock_at(const struct function_flow *flow, uint64_t address)
{
	for (unsigned int i = 0; i < flow->irq_unlocks->len; i++) {
		if (g_array_index(flow->irq_unlocks, struct irq_unlock, i).address == address)
			return &g_array_index(flow->irq_unlocks, struct irq_unlock, i);
	}
	return NULL;
}

const struct call *flow_call_ending_at(const struct function_flow *flow, uint64_t end)
{
	const struct call *call = find_range(flow->calls, end - 1);

	return call && call->end == end ? call : NULL;
}

static void add_stretch(GArray *stretches, struct stretch next)
{
	struct stretch *last =
		stretches->len ? &g_array_index(stretches, struct stretch, stretches->len - 1)
			       : NULL;

	if (last && last->end == next.start && last->may == next.may && last->must == next.must &&
	    last->frameless == next.frameless)
		last->end = next.end;
	else
		g_array_append_val(stretches, next);
}

static void make_plain(const struct function_flow *flow, struct value *value)
{
	*value = value_plain(flow->origins, *value);
}

static void settle_values(struct function_flow *flow)
{
	origins_settle(flow->origins);
	for (unsigned int i = 0; i < flow->calls->len * ARGUMENTS_MAX; i++)
		make_plain(flow, &g_array_index(flow->calls, struct call, i / ARGUMENTS_MAX)
					  .arguments[i % ARGUMENTS_MAX]);
	for (unsigned int i = 0; i < flow->accesses->len; i++) {
		make_plain(flow, &g_array_index(flow->accesses, struct access, i).address);
		make_plain(flow, &g_array_index(flow->accesses, struct access, i).datum);
	}

	for (unsigned int i = 0; i < flow->events->len; i++) {
		struct lock_event *event = flow_event(flow, i);

		if (!event->every.width)
			event->every = event->lock;
		if (!value_equal(event->every, event->lock))
			event->lock.origin = ORIGIN_UNKNOWN;
		make_plain(flow, &event->every);
	}
	make_plain(flow, &flow->result);
}

static void gather_notes(struct pass *pass)
{
	struct function_flow *flow = pass->flow;
	struct entry_registers *registers = flow->registers ? (void *)flow->registers->data : NULL;
	unsigned int reached = 0;

	outcomes_finish(pass);
	settle_values(flow);
	for (unsigned int i = 0; i < pass->operations->len; i++) {
		const struct operation *operation = pass_operation(pass, i);
		uint64_t start = operation->address, end = start + operation->size;
		const struct step *step = &pass->steps[i];

		if (!step->reached)
			continue;
		add_stretch(flow->stretches,
			    (struct stretch){ start, end, step->may, step->must, step->frameless });
		if (registers) {
			registers[reached] = registers[i];
			registers[reached].start = start;
			registers[reached++].end = end;
		}
	}
	g_array_sort(flow->stretches, compare_starts);
	g_array_sort(flow->calls, compare_starts);
	if (registers)
		g_array_sort(g_array_set_size(flow->registers, reached), compare_starts);
}

static struct function_flow *flow_create(struct function *function)
{
	struct function_flow *flow = g_new(struct function_flow, 1);

	*flow = (struct function_flow){
		function,
		UINT_MAX,
		.origins = g_array_new(false, true, sizeof(struct origin)),
		.calls = g_array_new(false, true, sizeof(struct call)),
		.accesses = g_array_new(false, true, sizeof(struct access)),
		.events = g_array_new(false, false, sizeof(struct lock_event)),
		.irq_unlocks = g_array_new(false, false, sizeof(struct irq_unlock)),
		.stretches = g_array_new(false, false, sizeof(struct stretch)),
	};
	g_array_set_size(flow->origins, ORIGIN_FIXED_COUNT);
	return flow;
}

/* Returns about how many bytes it holds, and frees them if @destroy. */
static size_t flow_weigh(struct function_flow *flow, bool destroy)
{
	GArray *arrays[] = { flow->origins,	flow->calls,	 flow->accesses, flow->events,
			     flow->irq_unlocks, flow->stretches, flow->registers };
	size_t size = sizeof(*flow);

	for (size_t i = 0; i < G_N_ELEMENTS(arrays) && arrays[i]; i++) {
		size += (size_t)arrays[i]->len * g_array_get_element_size(arrays[i]) * 3 / 2;
		if (destroy)
			g_array_unref(arrays[i]);
	}
	if (destroy)
		g_free(flow);
	return size;
}

void function_flows_destroy(struct program *program)
{
	for (unsigned int i = 0; i < program->flows->len; i++)
		flow_weigh(program->flows->pdata[i], true);
	g_ptr_array_set_size(program->flows, 0);
}

static bool run_pass(struct pass *pass)
{
	g_autofree struct step *steps = g_new0(struct step, pass->operations->len);
	g_autoptr(GPtrArray) junctions = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	g_autoptr(GHashTable) event_at = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) exits = g_array_new(false, false, sizeof(struct outcome));

	pass->steps = steps;
	pass->junctions = junctions;
	pass->pending = pending;
	pass->event_at = event_at;
	pass->exits = exits;
	run_round(pass);
	pass->noting = true;
	run_round(pass);
	if (!pass->failed)
		gather_notes(pass);
	return !pass->failed;
}

static const struct function_flow *analyse(struct pass pass, struct function *function,
					   bool with_registers)
{
	struct program *program = pass.program;
	g_autoptr(GArray) operations = NULL;

	if (function->busy || function->failed || program->steps_left < 0 ||
	    program->bytes_left < 0)
		return NULL;
	operations = routine_decode(program, function);
	function->failed = !operations;
	if (!operations)
		return NULL;
	pass.convention = program->convention;
	pass.operations = operations;
	pass.flow = flow_create(function);
	if (with_registers)
		pass.flow->registers = g_array_set_size(
			g_array_new(false, false, sizeof(struct entry_registers)), operations->len);
	function->busy = true;
	function->failed = !run_pass(&pass);
	function->busy = false;
	if (function->failed) {
		flow_weigh(pass.flow, true);
		return NULL;
	}
	program->bytes_left -= (int64_t)flow_weigh(pass.flow, false);
	g_ptr_array_add(program->flows, pass.flow);
	return pass.flow;
}

static const struct function_flow *remembered(struct pass pass, struct function *function)
{
	if (!function->flow || function->flow->levels < pass.levels)
		function->flow = analyse(pass, function, false) ?: function->flow;
	return function->flow;
}

const struct function_flow *function_flow(struct program *program, struct function *function,
					  unsigned int levels)
{
	return remembered((struct pass){ program, .levels = levels, .is_root = true }, function);
}

const struct function_flow *pass_summary(struct pass *pass, struct function *callee)
{
	return remembered((struct pass){ pass->program, .levels = pass->levels - 1 }, callee);
}

const struct function_flow *function_flow_with_registers(struct program *program,
							 struct function *function)
{
	if (!function->with_registers)
		function->with_registers = analyse(
			(struct pass){ program, .levels = function->role.classes & LOCK_WRAPPER
								  ? LEVELS_FOR_WRAPPERS
								  : 0 },
			function, true);
	function->flow = function->flow ?: function->with_registers;
	return function->with_registers;
}
