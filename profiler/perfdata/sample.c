/* The fields of a sample that vary in size. <linux/perf_event.h> gives their order. */
#include "profiler/perfdata/records.h"

/* Newer than the headers of Debian 12. */
#define BRANCH_COUNTERS (1 << 19)

#define WORD sizeof(uint64_t)
#define BRANCH_ENTRY_SIZE (3 * WORD)
#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

void sample_reset(struct sample *sample, const struct event *event)
{
	static const uint64_t no_ips[1];
	/* Copied, since the compiler's "rep stos" is slow to start and events can alternate. */
	static const struct sample blank = {
		.pid = NO_TASK, .tid = NO_TASK, .cpu = NO_CPU, .ips = no_ips, .count = 1
	};

	memcpy(sample, &blank, sizeof(blank));
	sample->event = event;
	sample->period = event_fixed_period(event);
}

static unsigned int words(uint64_t bits)
{
	return bits ? __builtin_popcountll(bits) : 0;
}

/* A lone counter has the times between its value and its id. A group has them once, in front. */
static unsigned int counter_id_word(uint64_t format)
{
	return 1 + (format & PERF_FORMAT_GROUP ? 0 : words(format & FORMAT_TIMES));
}

static unsigned int counter_words(uint64_t format)
{
	return counter_id_word(format) + words(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

static void parse_counters(struct cursor *cur, uint64_t format, struct sample *sample)
{
	uint64_t count = 1;

	if (format & PERF_FORMAT_GROUP) {
		count = cursor_u64(cur);
		cursor_array(cur, words(format & FORMAT_TIMES), WORD);
	}
	sample->counters = cursor_array(cur, count, counter_words(format) * WORD);
	sample->nr_counters = count;
}

void sample_counter(const struct sample *sample, unsigned int index, uint64_t *value, uint64_t *id)
{
	uint64_t format = sample->event->attr.read_format;
	const unaligned_u64 *counter = sample->counters + index * counter_words(format);

	*value = counter[0];
	*id = format & PERF_FORMAT_ID ? counter[counter_id_word(format)] : 0;
}

static void skip_branches(struct cursor *cur, uint64_t branch_type)
{
	uint64_t count = cursor_u64(cur);

	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(cur);
	cursor_array(cur, count, BRANCH_ENTRY_SIZE + (branch_type & BRANCH_COUNTERS ? WORD : 0));
}

static void parse_regs(struct cursor *cur, uint64_t mask, struct sample_regs *regs)
{
	regs->abi = cursor_u64(cur);
	regs->mask = regs->abi == PERF_SAMPLE_REGS_ABI_NONE ? 0 : mask;
	regs->values = cursor_array(cur, words(regs->mask), WORD);
}

static void parse_stack(struct cursor *cur, struct sample *sample)
{
	uint64_t size = cursor_u64(cur);

	sample->stack = cursor_bytes(cur, size);

	uint64_t filled = size ? cursor_u64(cur) : 0;

	sample->stack_size = MIN(filled, size);
}

bool sample_parse_more(struct cursor cur, struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_READ)
		parse_counters(&cur, attr->read_format, sample);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample_parse_chain(&cur, sample);
	if (type & PERF_SAMPLE_RAW) {
		sample->raw.size = cursor_u32(&cur);
		sample->raw.bytes = cursor_bytes(&cur, sample->raw.size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&cur, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		parse_regs(&cur, attr->sample_regs_user, &sample->user_regs);
	if (type & PERF_SAMPLE_STACK_USER)
		parse_stack(&cur, sample);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		sample->weight = cursor_u64(&cur);
	cursor_array(&cur, words(type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION)), WORD);
	if (type & PERF_SAMPLE_REGS_INTR)
		parse_regs(&cur, attr->sample_regs_intr, &sample->intr_regs);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		cursor_u64(&cur);
	if (type & PERF_SAMPLE_CGROUP)
		sample->cgroup = cursor_u64(&cur);
	/* Page sizes, AUX data and whatever later kernels add come last, and are of no use here. */
	return !cur.failed;
}
