#include "profiler/model/tracer.h"

#include "profiler/model/namer.h"
#include "profiler/perfdata/event_kind.h"

/* The frames that a user lock may have below its caller. */
#define USER_LOCK_FRAMES 16

unsigned int tracer_classes(const struct tracer *tracer, const struct lock_options *locks)
{
	unsigned int classes = locks->classes ?: LOCK_TEXT | LOCK_SPIN;

	if (classes & LOCK_SPIN && kernel_is_preempt_rt(tracer->machine->kernel))
		classes |= LOCK_SLEEP;
	if (!tracer->has_stacks)
		classes &= ~LOCK_USER;
	return classes | (tracer->options->lock_func ? LOCK_EXTRA : 0);
}

/* Takes in what has become known of the events and the kernel. */
static void configure(struct tracer *tracer)
{
	const struct identity *identity = tracer->machine->header->identity;

	if (identity && identity->depth && tracer->kernel_loaded && !tracer->later_wrappers)
		tracer->later_wrappers = lock_wrappers_since(identity->wrappers);
	tracer->has_stacks = header_has_user_stacks(tracer->machine->header);
	tracer->classes = tracer_classes(tracer, &tracer->options->locks);
	tracer->machine->ignores_user_code =
		tracer->options->lock_time_only && !(tracer->classes & (LOCK_USER | LOCK_EXTRA));
}

void tracer_init(struct tracer *tracer, struct machine *machine,
		 const struct recording_options *options, uint64_t *unwind_ends)
{
	*tracer = (struct tracer){
		.machine = machine,
		.options = options,
		.builder = { machine, machine->header, unwind_ends },
		.namer = namer_create(machine, options->lock_func),
	};
}

void tracer_deinit(struct tracer *tracer)
{
	return_addresses_deinit(&tracer->returns);
	namer_destroy(tracer->namer);
	g_clear_pointer(&tracer->later_wrappers, g_hash_table_unref);
	chain_builder_deinit(&tracer->builder);
	g_clear_error(&tracer->error);
}

struct kernel *tracer_kernel(struct tracer *tracer)
{
	if (G_UNLIKELY(!tracer->kernel_loaded)) {
		tracer->kernel_loaded = true;
		tracer->wants_returns = false;
		return_addresses_load_kernel(&tracer->returns, tracer->machine->kernel,
					     &tracer->error);
		configure(tracer);
	}
	return tracer->machine->kernel;
}

static bool names_kernel_file(const struct recording_options *options)
{
	return options->symbols.kallsyms || options->symbols.vmlinux;
}

/* The first two threads count and read ahead. */
static bool has_third_thread(const struct recording_options *options)
{
	return !options->jobs || options->jobs > 2;
}

/* By the first sample, the records that describe the kernel have come. */
void tracer_start(struct tracer *tracer, const struct event *event, const char *path)
{
	const struct recording_options *options = tracer->options;

	configure(tracer);
	if (event->attr.exclude_kernel && !names_kernel_file(options))
		return;

	if (has_third_thread(options) &&
	    (!options->ordered || event->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		kernel_prefetch(tracer->machine->kernel);
	tracer->wants_returns = kernel_needs_returns(tracer->machine->kernel);
	if (!options->ordered)
		return;

	/* Samples in order are named as they come, and a wrong name cannot be taken back. */
	if (tracer->wants_returns && path)
		return_addresses_read(&tracer->returns, path);
	if (names_kernel_file(options))
		tracer_kernel(tracer);
}

void tracer_finish(struct tracer *tracer)
{
	configure(tracer);
	if (names_kernel_file(tracer->options))
		tracer_kernel(tracer);
}

bool tracer_looks_inside(const struct tracer *tracer)
{
	const struct recording_options *options = tracer->options;

	return tracer->has_stacks || options->inlines == INLINES_ALL ||
	       (options->inlines && options->symbols.vmlinux);
}

bool tracer_needs_user_frames(const struct tracer *tracer, enum chain_need need)
{
	return need == CHAIN_FULL ||
	       (need != CHAIN_LEAF && tracer->classes & (LOCK_USER | LOCK_EXTRA));
}

/* Past the parent, a lock's name needs the frames that passed the lock down. */
static void keep_lock_reach(struct tracer *tracer, struct chain *chain)
{
	unsigned int whole = chain->depth;

	chain->may_lock = namer_keep_lock_reach(tracer->namer, chain);
	if (!chain->may_lock)
		return;
	while (chain->depth < whole &&
	       lock_source_needs_caller(tracer->machine->locks, chain->addresses[chain->depth - 1]))
		chain->depth++;
}

/* Most kernel samples are not in lock code, and knowing so early saves keeping their chains. */
static void add_lock_callers(struct tracer *tracer, const struct sample *sample,
			     struct chain *chain)
{
	bool named = tracer->kernel_loaded ||
		     (!tracer->wants_returns && kernel_is_ready(tracer->machine->kernel));

	if (named)
		tracer_kernel(tracer);
	chain->may_lock = true;
	chain_callers(&tracer->builder, sample, false, chain);
	if (named)
		keep_lock_reach(tracer, chain);
}

void tracer_chain(struct tracer *tracer, const struct sample *sample, enum chain_need need,
		  struct chain *ret)
{
	ret->depth = 1;
	ret->may_lock = false;
	ret->addresses[0] = sample->ip;
	ret->locations[0] =
		machine_locate(tracer->machine, sample->misc, sample->pid, sample->tid, sample->ip);
	if (need == CHAIN_LEAF)
		return;

	if (tracer_needs_user_frames(tracer, need)) {
		bool whole = need == CHAIN_FULL && !tracer->options->depth;

		ret->may_lock = true;
		tracer->builder.user_limit =
			whole ? CHAIN_MAX : USER_LOCK_FRAMES + MAX(tracer->options->depth, 1);
		chain_callers(&tracer->builder, sample, true, ret);
	} else if (ret->locations[0] & LOCATION_KERNEL && need == CHAIN_KERNEL) {
		ret->may_lock = true;
		chain_callers(&tracer->builder, sample, false, ret);
	} else if (ret->locations[0] & LOCATION_KERNEL) {
		add_lock_callers(tracer, sample, ret);
	}
}

void tracer_kernel_chain(struct tracer *tracer, const uint64_t *returns, unsigned int count,
			 struct chain *ret)
{
	ret->locations[0] = ret->addresses[0] = LOCATION_UNKNOWN;
	ret->may_lock = true;
	ret->depth = CLAMP(count, 1, CHAIN_MAX);
	for (unsigned int i = 0; i < MIN(count, CHAIN_MAX); i++) {
		ret->addresses[i] = returns[i];
		ret->locations[i] =
			machine_locate_kernel(tracer->machine, returns[i]) | LOCATION_RETURN;
	}
}

bool tracer_trace(struct tracer *tracer, const struct lock_options *locks,
		  const location_t *locations, unsigned int depth, struct trace *ret)
{
	/* Kernel frames come first, so a recording of user code never loads kernel symbols. */
	if (locations[0] & LOCATION_KERNEL)
		tracer_kernel(tracer);

	const struct recording_options *options = tracer->options;
	bool all_inlines = options->inlines == INLINES_ALL;
	struct trace_options tracing = {
		.lock_parent = locks->parent,
		.only_spinning = locks->only_spinning,
		.classes = tracer_classes(tracer, locks),
		.not_wrappers = locks->not_wrappers,
		.later_wrappers = tracer->later_wrappers,
		.depth = options->depth,
		.user_inlines = all_inlines || (options->inlines && tracer->has_stacks),
		.kernel_inlines = all_inlines || (options->inlines && options->symbols.vmlinux),
	};

	namer_trace(tracer->namer, locations, depth, &tracing, ret);
	return filter_passes_trace(&options->filter, ret);
}

unsigned int tracer_lines(struct tracer *tracer, const struct frame *frame,
			  const struct source_line **ret)
{
	return namer_lines(tracer->namer, frame, ret);
}

const struct source_line *tracer_line(struct tracer *tracer, const struct frame *frame,
				      bool past_locks)
{
	const struct source_line *line;
	unsigned int count = tracer_lines(tracer, frame, &line);

	if (!count)
		return NULL;
	while (past_locks && --count &&
	       lock_inline_wrapper(line->function, line->file, tracer->options->lock_func))
		line++;
	return line->file ? line : NULL;
}
