#include "profiler/annotate/annotation.h"

#include <inttypes.h>

#include "profiler/annotate/choose_symbol.h"
#include "profiler/capture/bpf/kernel_memory.h"
#include "profiler/model/code/call_check.h"
#include "profiler/model/code/code.h"
#include "profiler/model/code/source_text.h"
#include "profiler/model/kernel/kernel.h"
#include "unwind/code/spin_loop.h"

/* The samples of one chain. */
struct hit {
	const char *event;
	const struct frame *frame;
	struct count count;
	const char *lock_leaf; /* NULL unless it is lock time that was charged to @frame */
	bool doubtful;
};

struct builder {
	struct annotation *annotation;
	const struct annotation_options *options;
	GArray *hits;	    /* struct hit */
	GHashTable *totals; /* an event's name -> struct count */
};

static void add_count(struct count *sum, struct count count)
{
	sum->samples += count.samples;
	sum->period += count.period;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Brings together the hits of one event in one function. */
static int compare_hits(const void *a, const void *b)
{
	const struct hit *first = a, *second = b;

	return strcmp(first->event, second->event) ?:
	       compare_numbers((uintptr_t)first->frame->dso, (uintptr_t)second->frame->dso) ?:
	       compare_numbers(first->frame->start, second->frame->start);
}

static void count_event(struct builder *builder, const char *event, struct count count)
{
	struct count *total = g_hash_table_lookup(builder->totals, event);

	if (!total) {
		total = g_new0(struct count, 1);
		g_hash_table_insert(builder->totals, (void *)event, total);
	}
	add_count(total, count);
}

static bool is_wanted(const struct frame *frame, const char *symbol, const char *dso)
{
	return symbol_is_wanted(frame->symbol, symbol) && (!dso || frame->dso_name == dso);
}

/* The index of the function's first frame, from @start on and round; or the depth. */
static unsigned int find_frame(const struct trace *trace, unsigned int start, const char *symbol,
			       const char *dso)
{
	for (unsigned int i = 0; i < trace->depth; i++) {
		unsigned int at = (start + i) % trace->depth;

		if (is_wanted(trace->frames[at], symbol, dso))
			return at;
	}
	return trace->depth;
}

/* Of a recursive function, it is the frame that leads most directly to @focus->with. */
static const struct frame *calling_frame(const struct trace *trace, const char *symbol,
					 const struct annotation_focus *focus)
{
	unsigned int at = focus->with ? find_frame(trace, 0, focus->with, NULL) : 0;

	if (at < trace->depth)
		at = find_frame(trace, at, symbol, focus->dso);
	while (at < trace->depth && trace->frames[at]->inlined)
		at++;
	return at < trace->depth ? trace->frames[at] : NULL;
}

/* The frame that an entry counts for, or NULL. */
static const struct frame *hit_frame(const struct profile_entry *entry, const char *symbol,
				     const struct annotation_focus *focus)
{
	const struct trace *trace = &entry->trace;

	if (focus->scope == SCOPE_OWN)
		return is_wanted(trace->charged, symbol, focus->dso) ? trace->charged : NULL;
	if (focus->scope == SCOPE_CALLS)
		return calling_frame(trace, symbol, focus);
	for (unsigned int i = 0; i < entry->locks.held_count; i++) {
		const struct holding *held = &entry->locks.held[i];

		if (held->lock->name == focus->lock && is_wanted(held->holder, symbol, focus->dso))
			return held->holder;
	}
	return NULL;
}

static bool is_lock_time(const struct profile_entry *entry, const char *lock)
{
	return entry->trace.lock.length &&
	       (!lock || (entry->locks.lock && entry->locks.lock->name == lock));
}

static void collect_hits(struct builder *builder, const struct profile *profile, const char *symbol)
{
	struct recording *recording = profile_recording(profile);
	g_autoptr(CallCheck) check = call_check_create(recording);
	const struct annotation_focus *focus = &builder->options->focus;
	bool lock_parent = builder->annotation->lock_parent;
	struct profile_entry entry;
	uint64_t cut_off = 0;

	for (size_t position = 0;
	     profile_next_as(profile, builder->options->locks, &position, &entry);) {
		const struct trace *trace = &entry.trace;
		struct hit hit = { entry.event_name,
				   hit_frame(&entry, symbol, focus),
				   { entry.samples, entry.period } };

		if (focus->event && hit.event != focus->event)
			continue;
		count_event(builder, hit.event, hit.count);
		cut_off += lock_parent && trace->lock.cut_off ? entry.samples : 0;
		if (!hit.frame || !hit.frame->end)
			continue;
		if (lock_parent && is_lock_time(&entry, focus->lock)) {
			hit.lock_leaf = trace->uncut[0]->symbol;
			hit.doubtful = call_check_parent(check, trace).verdict == CALL_WRONG;
		}
		g_array_append_val(builder->hits, hit);
	}
	g_array_sort(builder->hits, compare_hits);
	if (cut_off)
		note_add(builder->annotation->notes,
			 "%" PRIu64 " lock samples have no caller and are left out; 'lprof report "
			 "--lock-parent' says why",
			 cut_off);
}

static struct annotated_instruction *instruction(const struct annotated_function *function,
						 unsigned int index)
{
	return &g_array_index(function->instructions, struct annotated_instruction, index);
}

static void instruction_clear(void *data)
{
	struct annotated_instruction *annotated = data;

	g_free(annotated->target);
	g_clear_pointer(&annotated->leaves, g_array_unref);
}

static void function_destroy(void *data)
{
	struct annotated_function *function = data;

	g_array_unref(function->instructions);
	g_free(function);
}

static char *name_address(const struct code *code, uint64_t address)
{
	struct symbol symbol;

	if (!address || !code_function(code, address, &symbol))
		return NULL;
	if (address == symbol.start)
		return g_strdup(symbol.name);
	return g_strdup_printf("%s+0x%" PRIx64, symbol.name, address - symbol.start);
}

static void find_lines(const struct annotation *annotation,
		       const struct annotated_function *function,
		       struct annotated_instruction *annotated)
{
	struct frame frame = *function->frame;
	const struct source_line *lines, *own, *inner;
	unsigned int count;

	frame.address = frame.start + annotated->code.address - function->start;
	frame.is_return = false;
	count = tracer_lines(recording_tracer(annotation->recording), &frame, &lines);
	if (!count)
		return;
	own = &lines[count - 1];
	inner = tracer_line(recording_tracer(annotation->recording), &frame, true);
	annotated->line =
		(struct annotated_line){ *own, source_text_line(annotation->sources, own) };
	if (inner && inner != own)
		annotated->inlined =
			(struct annotated_line){ *inner,
						 source_text_line(annotation->sources, inner) };
}

static void describe_instructions(const struct builder *builder, const struct code *code,
				  const GArray *instructions, struct annotated_function *function)
{
	g_autofree bool *spin_loops = spin_loops_find(instructions);

	g_array_set_size(function->instructions, instructions->len);
	for (unsigned int i = 0; i < instructions->len; i++) {
		const struct instruction *next =
			&g_array_index(instructions, struct instruction, i);
		struct annotated_instruction *annotated = instruction(function, i);
		int target =
			next->flow == FLOW_CALL ? -1 : instruction_at(instructions, next->target);

		annotated->code = *next;
		annotated->spin_loop = spin_loops[i];
		annotated->target = name_address(code, next->target ?: next->datum);
		if (target >= 0)
			instruction(function, target)->jumped_to = true;
		if (!builder->options->no_source)
			find_lines(builder->annotation, function, annotated);
	}
}

static int compare_leaves(const void *a, const void *b)
{
	const struct lock_leaf *first = a, *second = b;

	return compare_numbers(second->count.period, first->count.period)
		       ?: strcmp(first->symbol, second->symbol);
}

static void add_lock_time(struct annotated_instruction *annotated, const struct hit *hit)
{
	struct lock_leaf new = { hit->lock_leaf };
	unsigned int i = 0;

	add_count(&annotated->lock, hit->count);
	annotated->doubtful |= hit->doubtful;
	if (!annotated->leaves)
		annotated->leaves = g_array_new(false, false, sizeof(struct lock_leaf));
	while (i < annotated->leaves->len &&
	       g_array_index(annotated->leaves, struct lock_leaf, i).symbol != new.symbol)
		i++;
	if (i == annotated->leaves->len)
		g_array_append_val(annotated->leaves, new);
	add_count(&g_array_index(annotated->leaves, struct lock_leaf, i).count, hit->count);
	g_array_sort(annotated->leaves, compare_leaves);
}

/*
 * A return address counts for the call before it. Where the kernel has patched itself, a sample
 * can fall inside an instruction of the file, and counts for that one.
 */
static void add_hit(struct annotated_function *function, const GArray *instructions,
		    const struct hit *hit)
{
	const struct frame *frame = hit->frame;
	uint64_t offset = frame->address - frame->is_return - frame->start;
	int index = instruction_at(instructions, function->start + offset);
	struct annotated_instruction *annotated = instruction(function, MAX(index, 0));

	add_count(&annotated->count, hit->count);
	add_count(&function->count, hit->count);
	if (hit->lock_leaf) {
		add_lock_time(annotated, hit);
		add_count(&function->lock, hit->count);
	}
}

/* kallsyms has no sizes, so a kernel function runs on to the start of the next. */
static void drop_padding(struct annotated_function *function)
{
	unsigned int count = function->instructions->len;

	while (count > 1 && instruction(function, count - 1)->code.padding &&
	       !instruction(function, count - 1)->count.samples)
		count--;
	g_array_set_size(function->instructions, count);
}

static bool read_running_kernel(uint64_t address, void *buffer, size_t size)
{
	g_autoptr(KernelMemory) memory = kernel_memory_open(address, NULL);

	return memory && kernel_memory_read(memory, address, buffer, size);
}

/* Without /proc/kcore, that takes a BPF program, which a mere report should not load. */
static GArray *disassemble_function(const struct code *code, const struct symbol *bounds,
				    enum syntax syntax, GError **error)
{
	if (code->kernel)
		kernel_set_reader(code->kernel, read_running_kernel);

	GArray *instructions = code_disassemble(code, bounds, syntax, error);

	if (code->kernel)
		kernel_set_reader(code->kernel, NULL);
	return instructions;
}

static bool add_function(const struct builder *builder, const struct hit *hits, unsigned int count,
			 GError **error)
{
	const struct frame *frame = hits->frame;
	g_autoptr(GArray) instructions = NULL;
	struct annotated_function *function;
	struct symbol bounds;
	struct code code;

	if (!code_of_frame(builder->annotation->recording, frame, &code, error))
		return false;
	bounds = (struct symbol){ frame->start + code.bias, frame->end + code.bias };
	instructions = disassemble_function(&code, &bounds, builder->options->syntax, error);
	if (!instructions)
		return false;

	function = g_new(struct annotated_function, 1);
	*function = (struct annotated_function){
		.event = hits->event,
		.frame = frame,
		.start = bounds.start,
		.event_total = *(struct count *)g_hash_table_lookup(builder->totals, hits->event),
		.instructions = g_array_new(false, true, sizeof(struct annotated_instruction)),
	};
	g_array_set_clear_func(function->instructions, instruction_clear);
	describe_instructions(builder, &code, instructions, function);
	for (unsigned int i = 0; i < count; i++)
		add_hit(function, instructions, &hits[i]);
	drop_padding(function);
	g_ptr_array_add(builder->annotation->functions, function);
	return true;
}

/* A function without code is an error only if no other can be shown. */
static bool add_functions(const struct builder *builder, GError **error)
{
	const struct hit *hits = (const void *)builder->hits->data;
	g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int start = 0, end = 0; start < builder->hits->len; start = end) {
		g_autoptr(GError) failure = NULL;

		while (end < builder->hits->len && !compare_hits(&hits[start], &hits[end]))
			end++;
		if (!add_function(builder, &hits[start], end - start, &failure))
			note_add(failures, "cannot annotate %s in %s: %s",
				 hits[start].frame->symbol, hits[start].frame->dso_name,
				 failure->message);
	}
	if (!builder->annotation->functions->len)
		return fail(error, "%s", (const char *)failures->pdata[0]);
	g_ptr_array_extend_and_steal(builder->annotation->notes, g_steal_pointer(&failures));
	return true;
}

static int compare_functions(const void *a, const void *b)
{
	const struct annotated_function *first = *(void *const *)a, *second = *(void *const *)b;

	return strcmp(first->event, second->event) ?:
	       compare_numbers(second->count.period, first->count.period) ?:
	       strcmp(first->frame->dso_name, second->frame->dso_name);
}

struct annotation *annotation_create(const struct profile *profile,
				     const struct annotation_options *options, GError **error)
{
	bool own = options->focus.scope == SCOPE_OWN;
	const char *symbol =
		own ? annotation_symbol(profile, options->locks, options->symbol, error)
		    : options->symbol;
	g_autoptr(GHashTable) totals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GArray) hits = g_array_new(false, false, sizeof(struct hit));
	struct builder builder = { NULL, options, hits, totals };
	g_autoptr(Annotation) annotation = NULL;

	if (!symbol)
		return NULL;
	builder.annotation = annotation = g_new(struct annotation, 1);
	annotation->recording = profile_recording(profile);
	annotation->lock_parent = own && options->locks->parent;
	annotation->focus = options->focus;
	annotation->notes = g_ptr_array_new_with_free_func(g_free);
	annotation->functions = g_ptr_array_new_with_free_func(function_destroy);
	annotation->sources = source_text_create(options->source_dir);

	collect_hits(&builder, profile, symbol);
	if (!hits->len) {
		fail(error, "none of these samples leads through %s", symbol);
		return NULL;
	}
	if (!add_functions(&builder, error))
		return NULL;
	g_ptr_array_sort(annotation->functions, compare_functions);
	return g_steal_pointer(&annotation);
}

void annotation_destroy(struct annotation *annotation)
{
	if (!annotation)
		return;
	g_ptr_array_unref(annotation->functions);
	g_ptr_array_unref(annotation->notes);
	source_text_destroy(annotation->sources);
	g_free(annotation);
}
