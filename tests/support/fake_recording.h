/*
 * Builds synthetic recordings. Whatever a call leaves out has a sensible default.
 *
 *	g_autoptr(FakeRecording) fake = fake_create();
 *
 *	fake_comm(fake, 100, 100, "worker");
 *	fake_sample(fake, .stack = "_raw_spin_lock alloc_fd do_dup", .repeat = 30);
 *	fake_save(fake, "perf.data");
 */
#pragma once

#include "profiler/perfdata/records.h"

#define FAKE_PID 100
#define FAKE_PERIOD 250000

typedef struct fake_recording {
	/* Change these freely. The header has an identity, a closing record and a machine. */
	struct header *header;
	uint64_t time; /* of the last record; one without a time comes 1 µs later */
	bool pipe;
	int zstd_level;
	bool unfinished; /* as if the recorder was killed */

	GByteArray *records;
	GHashTable *functions; /* in the kernel: name -> number, from 1 */
	GPtrArray *formats;    /* tracepoints' systems and texts, in turn */
} FakeRecording;

struct fake_recording *fake_create(void);
void fake_destroy(struct fake_recording *fake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FakeRecording, fake_destroy)

/* Add events before any record. Without one, the recording is of cpu-clock. */

/** cpu-clock and task-clock are timers; any other name is a hardware event. */
const struct event *fake_event(struct fake_recording *fake, const char *name);
/**
 * sample_id_all and PERF_SAMPLE_IDENTIFIER are added to @attr. Samples can have its fixed fields, a
 * chain, raw data and a cgroup; append any other to @fake->records by hand.
 */
const struct event *fake_event_attr(struct fake_recording *fake, const char *name,
				    struct perf_event_attr attr);
/**
 * fake_tracepoint(fake, "lock:contention_begin", "void * lock_addr; unsigned int flags"). Types are
 * C's integers, u8 to s64, pointers, arrays ("char comm[16]") and "__data_loc char[] name". The
 * common fields come first, and common_pid is the sample's tid.
 */
const struct event *fake_tracepoint(struct fake_recording *fake, const char *name,
				    const char *fields);

struct fake_sample {
	const struct event *event; /* the first */
	/*
	 * Leaf first. A word names a kernel function, which is added to the stored symbols: to lock
	 * text if it starts with "_raw_" or is a queued slow path. A number is an address, in the
	 * kernel if its top bit is set. "func+0x20" gives an offset.
	 */
	const char *stack;
	const char *fields; /* a tracepoint's: "lock_addr=0x1000 flags=2 comm=cat" */
	int32_t pid;	    /* FAKE_PID */
	int32_t tid;	    /* @pid */
	bool idle;	    /* pid and tid 0 */
	uint32_t cpu;
	uint64_t time;
	uint64_t period;       /* FAKE_PERIOD, or 1 for a tracepoint */
	uint64_t addr, cgroup; /* if the event records them */
	unsigned int repeat;   /* 1 */
	const char *ip;	       /* a precise event's kernel function, if it is not the leaf */
};

#define fake_sample(fake, ...) fake_add_sample(fake, (struct fake_sample){ __VA_ARGS__ })
void fake_add_sample(struct fake_recording *fake, struct fake_sample sample);

/** An address inside a kernel function, which is added as by fake_sample.stack. */
uint64_t fake_address(struct fake_recording *fake, const char *function);

void fake_mmap(struct fake_recording *fake, int32_t pid, uint64_t start, uint64_t length,
	       uint64_t offset, const char *path);
void fake_comm(struct fake_recording *fake, int32_t pid, int32_t tid, const char *name);
void fake_exec(struct fake_recording *fake, int32_t pid, const char *name);
/** A new process if @tid equals @pid, else a new thread. */
void fake_fork(struct fake_recording *fake, int32_t parent, int32_t pid, int32_t tid);
void fake_exit(struct fake_recording *fake, int32_t pid, int32_t tid);
/** Adds to the closing record's count too. */
void fake_lost(struct fake_recording *fake, uint64_t count);
/** Any other record that sideband_append() can make. */
void fake_sideband(struct fake_recording *fake, struct sideband record);
void fake_round(struct fake_recording *fake);

/** Writes it, in the test's scratch folder if @path is relative. It may be changed and saved again.
 */
void fake_save(struct fake_recording *fake, const char *path);
