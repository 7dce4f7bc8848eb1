/* A recording's chains, from its samples to their names. */
#include "profiler/model/recording_private.h"
#include "profiler/perfdata/event_kind.h"

/* The frames that a user lock may have below its caller. */
#define USER_LOCK_FRAMES 16

void recording_configure_tracing(struct recording *recording)
{
	const struct recording_options *options = &recording->options;
	unsigned int classes = options->lock_classes ?: LOCK_TEXT | LOCK_SPIN;
	bool has_stacks = header_has_user_stacks(recording_header(recording));

	if (classes & LOCK_SPIN && recording->kernel_loaded &&
	    kernel_is_preempt_rt(recording->machine.kernel))
		classes |= LOCK_SLEEP;
	if (!has_stacks)
		classes &= ~LOCK_USER;
	if (options->lock_func)
		classes |= LOCK_EXTRA;

	recording->machine.ignores_user_code =
		options->lock_time_only && !(classes & (LOCK_USER | LOCK_EXTRA));
	recording->tracing = (struct trace_options){
		.lock_parent = options->lock_parent,
		.classes = classes,
		.depth = options->depth,
		.user_inlines = options->inlines == INLINES_ALL || (options->inlines && has_stacks),
		.kernel_inlines = options->inlines == INLINES_ALL ||
				  (options->inlines && options->symbols.vmlinux),
	};
}

void recording_load_kernel(struct recording *recording)
{
	if (recording->kernel_loaded)
		return;
	recording->kernel_loaded = true;
	recording->wants_returns = false;
	return_addresses_load_kernel(&recording->returns, recording->machine.kernel,
				     recording->error ? NULL : &recording->error);
	recording_configure_tracing(recording);
}

struct kernel *recording_kernel(struct recording *recording)
{
	recording_load_kernel(recording);
	return recording->machine.kernel;
}

bool recording_needs_user_frames(const struct recording *recording, enum chain_need need)
{
	return need == CHAIN_FULL ||
	       (need == CHAIN_LOCK_PARENT && recording->tracing.classes & (LOCK_USER | LOCK_EXTRA));
}

/* Most kernel samples are not in lock code, and knowing so early saves keeping their chains. */
static void add_lock_callers(struct recording *recording, struct chain *chain)
{
	bool named = recording->kernel_loaded ||
		     (!recording->wants_returns && kernel_is_ready(recording->machine.kernel));

	if (named) {
		recording_load_kernel(recording);
		if (!(namer_classes(recording->namer, chain->locations[0]) &
		      (recording->tracing.classes | LOCK_HELPER)))
			return;
	}
	chain->source = CHAIN_FROM_KERNEL_PART;
	chain_callers(&recording->builder, recording->current, false, chain);
	if (named)
		chain->depth = namer_lock_reach(recording->namer, chain->locations, chain->depth);
}

void recording_chain(struct recording *recording, enum chain_need need, struct chain *ret)
{
	const struct trace_options *tracing = &recording->tracing;
	const struct sample *sample = recording->current;

	ret->depth = 1;
	ret->source = CHAIN_FROM_LEAF;
	ret->addresses[0] = sample->ip;
	ret->locations[0] = machine_locate(&recording->machine, sample->misc, sample->pid,
					   sample->tid, sample->ip);
	if (need == CHAIN_LEAF)
		return;

	if (recording_needs_user_frames(recording, need)) {
		bool whole = need == CHAIN_FULL && !tracing->depth;

		ret->source = CHAIN_FROM_ALL;
		recording->builder.user_limit =
			whole ? CHAIN_MAX : USER_LOCK_FRAMES + MAX(tracing->depth, 1);
		chain_callers(&recording->builder, recording->current, true, ret);
	} else if (ret->locations[0] & LOCATION_KERNEL) {
		add_lock_callers(recording, ret);
	}
}

void recording_kernel_chain(struct recording *recording, const uint64_t *returns,
			    unsigned int count, struct chain *ret)
{
	ret->locations[0] = ret->addresses[0] = LOCATION_UNKNOWN;
	ret->source = CHAIN_FROM_ALL;
	ret->depth = CLAMP(count, 1, CHAIN_MAX);
	for (unsigned int i = 0; i < MIN(count, CHAIN_MAX); i++) {
		ret->addresses[i] = returns[i];
		ret->locations[i] =
			machine_locate_kernel(&recording->machine, returns[i]) | LOCATION_RETURN;
	}
}

bool recording_trace(struct recording *recording, const location_t *locations, unsigned int depth,
		     struct trace *ret)
{
	/* Kernel frames come first, so a recording of user code never loads kernel symbols. */
	if (locations[0] & LOCATION_KERNEL)
		recording_load_kernel(recording);
	namer_trace(recording->namer, locations, depth, &recording->tracing, ret);
	return filter_passes_trace(&recording->options.filter, ret);
}

unsigned int recording_lines(struct recording *recording, const struct frame *frame,
			     const struct source_line **ret)
{
	return namer_lines(recording->namer, frame, ret);
}

const struct source_line *recording_line(struct recording *recording, const struct frame *frame,
					 bool past_locks)
{
	const struct source_line *line;
	unsigned int count = recording_lines(recording, frame, &line);

	if (!count)
		return NULL;
	while (past_locks && --count &&
	       lock_inline_wrapper(line->function, line->file, recording->options.lock_func))
		line++;
	return line->file ? line : NULL;
}

void recording_set_locks(struct recording *recording, bool lock_parent, unsigned int classes)
{
	recording->options.lock_parent = lock_parent;
	recording->options.lock_classes = classes;
	recording_configure_tracing(recording);
}

unsigned int recording_lock_classes(struct recording *recording)
{
	recording_configure_tracing(recording);
	return recording->tracing.classes;
}
