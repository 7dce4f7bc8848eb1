/* The timed records of perf.data, decoded. Pointers are borrowed from the record. */
#pragma once

#include "profiler/perfdata/header.h"
#include "profiler/tracepoint/field.h"

/* Records that follow a compressed one, or come from one, are not aligned. */
typedef uint64_t unaligned_u64 __attribute__((aligned(1), may_alias));

struct unaligned_header {
	uint32_t type;
	uint16_t misc, size;
} __attribute__((packed, may_alias));

/* A record in a source's buffer. Its header.size bytes can be read, and no more is checked. */
struct record {
	uint64_t time; /* 0 if it has none */
	const void *data;
	const struct event *event; /* never NULL for a sample */
	/*
	 * The words of a sample's chain up to its user frames: their hash, over their number. Only
	 * a source gives this, and only for a whole sample that ends in its chain.
	 */
	uint64_t kernel_chain;
};

#define KERNEL_CHAIN_WORDS 0xffff

static inline bool record_is_sample(const struct record *record)
{
	return ((const struct unaligned_header *)record->data)->type == PERF_RECORD_SAMPLE;
}

#define NO_CPU UINT32_MAX
#define NO_TASK (-1)

struct sample_regs {
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_NONE if there are none */
	uint64_t mask;
	const unaligned_u64 *values; /* one for each bit of @mask */
};

/* A field that the event does not record is 0, unless it says otherwise. */
struct sample {
	const struct event *event;
	uint64_t time;
	uint64_t ip;
	uint64_t period;  /* the event's fixed period, or 1, if not recorded */
	int32_t pid, tid; /* or NO_TASK */
	uint32_t cpu;	  /* or NO_CPU */
	uint16_t misc;
	uint32_t nr_ips;	  /* context markers included */
	const unaligned_u64 *ips; /* never NULL */
	uint64_t id, addr, cgroup, weight;
	uint64_t count; /* the hits that it stands for: 1, unless its reader knows better */
	struct raw_data raw;
	uint32_t nr_counters; /* of PERF_SAMPLE_READ: see sample_counter() */
	const unaligned_u64 *counters;
	struct sample_regs user_regs, intr_regs;
	uint64_t stack_size; /* the bytes of @stack that the kernel filled */
	const void *stack;
};

/** The period of a sample that does not record its own. */
static inline uint64_t event_fixed_period(const struct event *event)
{
	return event->attr.freq || !event->attr.sample_period ? 1 : event->attr.sample_period;
}

static inline void sample_parse_chain(struct cursor *cur, struct sample *sample)
{
	uint64_t count = cursor_u64(cur);

	sample->ips = cursor_array(cur, count, sizeof(uint64_t));
	sample->nr_ips = count;
}

/* The rare parts of sample_parse(). */
void sample_reset(struct sample *sample, const struct event *event);
bool sample_parse_more(struct cursor cur, struct sample *sample);

/**
 * False if the record is too short for its fields. @ret must start zeroed, and may then be used
 * again without clearing. This is the hottest function of a report.
 */
static inline bool sample_parse(const struct record *record, struct sample *ret)
{
	const struct layout *layout = &record->event->layout;
	const uint8_t *data = record->data;
	const struct unaligned_header *header = record->data;

	if (!record->event)
		__builtin_unreachable();
	if (G_UNLIKELY(ret->event != record->event))
		sample_reset(ret, record->event);
	if (G_UNLIKELY(header->size < layout->fixed_size))
		return false;

	ret->misc = header->misc;
	ret->time = record->time;
	if (layout->id)
		ret->id = *(const unaligned_u64 *)(data + layout->id);
	if (layout->ip)
		ret->ip = *(const unaligned_u64 *)(data + layout->ip);
	if (layout->tid) {
		memcpy(&ret->pid, data + layout->tid, sizeof(ret->pid));
		memcpy(&ret->tid, data + layout->tid + sizeof(ret->pid), sizeof(ret->tid));
	}
	if (layout->addr)
		ret->addr = *(const unaligned_u64 *)(data + layout->addr);
	if (layout->cpu)
		memcpy(&ret->cpu, data + layout->cpu, sizeof(ret->cpu));
	if (layout->period)
		ret->period = *(const unaligned_u64 *)(data + layout->period);

	struct cursor cur = { data + layout->fixed_size, data + header->size };

	if (layout->has_more)
		return sample_parse_more(cur, ret);
	if (layout->has_chain)
		sample_parse_chain(&cur, ret);
	return !cur.failed;
}

/** The running total and the event id (0 if not recorded) of a PERF_SAMPLE_READ value. */
void sample_counter(const struct sample *sample, unsigned int index, uint64_t *value, uint64_t *id);

/* What tells one version of a mapped file from another. Unknown parts are 0. */
struct file_id {
	struct build_id build_id;
	uint32_t major, minor;
	uint64_t inode, generation;
};

/* Any record but a sample. Types without a member here give @type and @misc alone. */
struct sideband {
	uint32_t type; /* PERF_RECORD_*; MMAP2 is given as PERF_RECORD_MMAP */
	uint16_t misc;
	uint32_t cpu; /* or NO_CPU */
	union {
		struct {
			int32_t pid, tid;
			uint64_t start, length, offset;
			struct file_id id;
			bool executable;
			const char *path;
		} mmap;
		struct {
			int32_t pid, tid;
			const char *name;
		} comm;
		struct {
			int32_t pid, ppid, tid, ptid;
		} task; /* FORK and EXIT */
		struct {
			uint64_t count;
		} lost; /* LOST and LOST_SAMPLES */
		struct {
			uint64_t start, length;
			bool removed;
			const char *name;
		} ksymbol;
		struct {
			uint64_t id;
			const char *path;
		} cgroup;
		struct {
			int32_t tid;
			uint64_t cookie;
			uint32_t nr_ips;
			const unaligned_u64 *ips;
		} deferred;
	};
};

/* Written by tools, not by the kernel. Only a source that is live delivers it. */
#define RECORD_FINISHED_ROUND 68

/** False if the record is malformed. */
bool sideband_parse(const struct record *record, struct sideband *ret);

/**
 * The reverse, for records that a recorder makes up: appends @record to @out with the sample_id
 * trailer of @event. MMAP is written as MMAP2, with the build id if it has one. A @time of 0 puts
 * the record ahead of all that readers still hold back.
 */
void sideband_append(GByteArray *out, const struct event *event, uint64_t time,
		     const struct sideband *record);
