/* A recording's chains, from its samples to their names. */
#include "profiler/model/caveats.h"
#include "profiler/model/recording_private.h"

#define LEAVES_AHEAD 16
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
	recording->wants_evidence = false;
	evidence_load_kernel(&recording->evidence, recording->machine.kernel,
			     recording->error ? NULL : &recording->error);
	recording_configure_tracing(recording);
}

struct kernel *recording_kernel(struct recording *recording)
{
	recording_load_kernel(recording);
	return recording->machine.kernel;
}

static bool needs_user_frames(const struct recording *recording, enum chain_need need)
{
	return need == CHAIN_FULL ||
	       (need == CHAIN_LOCK_PARENT && recording->tracing.classes & (LOCK_USER | LOCK_EXTRA));
}

/* Most kernel samples are not in lock code, and knowing so early saves keeping their chains. */
static void add_lock_callers(struct recording *recording, struct chain *chain)
{
	bool named = recording->kernel_loaded ||
		     (!recording->wants_evidence && kernel_is_ready(recording->machine.kernel));

	if (named) {
		recording_load_kernel(recording);
		if (namer_is_ordinary(recording->namer, chain->locations[0]))
			return;
	}
	chain_callers(&recording->builder, recording->current, false, chain);
	if (named)
		chain->depth = namer_lock_reach(recording->namer, chain->locations, chain->depth);
}

void recording_chain(struct recording *recording, enum chain_need need, struct chain *ret)
{
	const struct trace_options *tracing = &recording->tracing;
	const struct sample *sample = recording->current;

	ret->depth = 1;
	ret->addresses[0] = sample->ip;
	ret->locations[0] = machine_locate(&recording->machine, sample->misc, sample->pid,
					   sample->tid, sample->ip);
	if (need == CHAIN_LEAF)
		return;

	if (needs_user_frames(recording, need)) {
		bool whole = need == CHAIN_FULL && !tracing->depth;

		recording->builder.user_limit =
			whole ? CHAIN_MAX : USER_LOCK_FRAMES + MAX(tracing->depth, 1);
		chain_callers(&recording->builder, recording->current, true, ret);
	} else if (ret->locations[0] & LOCATION_KERNEL) {
		add_lock_callers(recording, ret);
	}
}

static bool takes_leaves(const struct recording *recording, enum chain_need need)
{
	return !recording->filtering && !recording->wants_evidence && !recording->deferred &&
	       !recording->reading && !needs_user_frames(recording, need);
}

unsigned int recording_next_leaves(struct recording *recording, enum chain_need need,
				   struct leaf *ret, unsigned int max)
{
	if (recording->next == recording->end || !takes_leaves(recording, need))
		return 0;

	const struct record *record = recording->next;
	const struct event *event = record->event;
	const struct layout layout = event->layout;
	unsigned int count = 0;

	if (!layout.ip || !layout.tid || !layout.period ||
	    event->attr.sample_type & PERF_SAMPLE_READ)
		return 0;

	max = MIN(max, recording->end - record);
	for (; count < max && record->event == event; count++, record++) {
		const struct unaligned_header *header = record->data;
		const uint8_t *data = record->data;
		int32_t task[2];

		if (count + LEAVES_AHEAD < max)
			__builtin_prefetch(record[LEAVES_AHEAD].data);
		if (header->size < layout.fixed_size)
			break;
		memcpy(task, data + layout.tid, sizeof(task));

		location_t location =
			machine_locate(&recording->machine, header->misc, task[0], task[1],
				       *(const unaligned_u64 *)(data + layout.ip));

		if (need != CHAIN_LEAF && location & LOCATION_KERNEL &&
		    !(recording->kernel_loaded && namer_is_ordinary(recording->namer, location)))
			break;
		ret[count] =
			(struct leaf){ location, *(const unaligned_u64 *)(data + layout.period),
				       event->index, !task[1] };
	}
	recording->next = record;
	return count;
}

void recording_kernel_chain(struct recording *recording, const uint64_t *returns,
			    unsigned int count, struct chain *ret)
{
	ret->locations[0] = ret->addresses[0] = LOCATION_UNKNOWN;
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
	return filter_passes_frame(&recording->options.filter, ret->charged);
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
