/*
 * A recording being read: its samples, each placed among the processes and mappings of its time.
 * Every command reads through this. One thread at a time may use a recording.
 */
#pragma once

#include "profiler/model/filter.h"
#include "profiler/model/frame.h"
#include "profiler/perfdata/source.h"
#include "unwind/stack_walk.h"

/* Whether traces have frames for inlined functions. */
enum inlines {
	INLINES_NONE,
	INLINES_IF_CHEAP, /* where DWARF is in use anyway: in copied stacks, and with --vmlinux */
	INLINES_ALL,
};

/* The options that mean the same in every command that reads a recording. Pointers are borrowed. */
struct recording_options {
	struct symbol_options symbols;
	struct filter filter;
	bool lock_parent;
	bool lock_time_only;	   /* so code that cannot be in a lock part may stay unknown */
	unsigned int lock_classes; /* enum lock_class; 0 for the default, spin */
	bool lock_classes_all;	   /* so LOCK_USER applies only where stacks allow it */
	GRegex *lock_func;
	unsigned int depth; /* 0 keeps every frame */
	enum inlines inlines;
	bool ordered;	   /* deliver samples in time order */
	bool live;	   /* recording_next() also returns NULL as each round ends */
	unsigned int jobs; /* the most threads to use; 0 for one for each CPU */
	/* Called now and then from the reading thread. @total is 0 for a pipe. */
	void (*progress)(uint64_t done, uint64_t total);
};

/* So far; final after recording_finish(). */
struct recording_stats {
	uint64_t samples; /* SAMPLE records, filtered or not */
	uint64_t lost;
	uint32_t lost_cpu; /* of the latest loss, or NO_CPU */
	uint64_t throttles;
	uint64_t kernel_changes;	   /* after each, a kernel location may have another name */
	uint64_t malformed;		   /* records too short for their fields */
	uint64_t first_time, last_time;	   /* of samples */
	uint64_t unwind_ends[UNWIND_ENDS]; /* of the copied stacks that were unwound */
	bool complete;
};

struct kernel;
typedef struct recording Recording;

/** @options is copied, but what it points to must outlive the result. */
struct recording *recording_open(const char *path, const struct recording_options *options,
				 GError **error);
/** Takes over @fd: the way to read a live recorder. */
struct recording *recording_open_fd(int fd, const char *name,
				    const struct recording_options *options, GError **error);
void recording_destroy(struct recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_destroy)

/**
 * The next sample that passes the filters, valid until the next call. NULL at the end, and on an
 * error, which recording_finish() gives. Records were lost since the sample before if
 * recording_stats().lost has grown.
 */
const struct sample *recording_next(struct recording *recording);

#define PEEK_MAX 512

/** Whether samples may now be counted from their bytes alone, by the two functions below. */
bool recording_can_skip(const struct recording *recording, enum chain_need need);
/** Shows up to PEEK_MAX of the next samples. 0 if it is the turn of recording_next(). */
unsigned int recording_peek(struct recording *recording, const struct record **ret);
/** Passes over the @count samples just shown, but for those at the indexes in @except. */
void recording_skip(struct recording *recording, unsigned int count, const uint16_t *except,
		    unsigned int except_count);

/** Tells the end of a live recording from the end of a round. */
bool recording_ended(const struct recording *recording);

/** Call after the last sample. Checks the kernel's symbols, and completes stats and notes. */
bool recording_finish(struct recording *recording, GError **error);

/* About the sample that recording_next() gave last. The strings are interned. */
const char *recording_comm(struct recording *recording);
const char *recording_cgroup(struct recording *recording);
void recording_chain(struct recording *recording, enum chain_need need, struct chain *ret);

/** The chain of a stack that is in no sample: kernel return addresses, innermost first. */
void recording_kernel_chain(struct recording *recording, const uint64_t *returns,
			    unsigned int count, struct chain *ret);

/** The process that has the thread @tid now, or NO_TASK. */
int32_t recording_pid_of(struct recording *recording, int32_t tid);

/**
 * Names a chain, finds its lock part and applies --depth. The array of frames is valid until the
 * next call. False if --dsos or --symbols rejects it. It is cheap enough to call for each sample,
 * but better called once for each distinct chain.
 */
bool recording_trace(struct recording *recording, const location_t *locations, unsigned int depth,
		     struct trace *ret);

/** As dso_lines(), for any frame. */
unsigned int recording_lines(struct recording *recording, const struct frame *frame,
			     const struct source_line **ret);

/**
 * The one line that stands for a frame, or NULL: the innermost, or with @past_locks the innermost
 * that is not in an inlined lock wrapper, which is the line that calls spin_lock().
 */
const struct source_line *recording_line(struct recording *recording, const struct frame *frame,
					 bool past_locks);

/** Changes what later traces mean by lock parent, for a view that is switched while it runs. */
void recording_set_locks(struct recording *recording, bool lock_parent, unsigned int classes);

/** What the walk treats as lock code: the options, as this kernel and these stacks allow. */
unsigned int recording_lock_classes(struct recording *recording);

/**
 * The interned name under which an event is reported. The cycles events of a hybrid CPU share
 * one, and no others do.
 */
const char *recording_event_name(struct recording *recording, const struct event *event);

const char *recording_name(const struct recording *recording);
const struct recording_options *recording_options(const struct recording *recording);
const struct header *recording_header(const struct recording *recording);
const struct recording_stats *recording_stats(const struct recording *recording);
const struct source_stats *recording_source_stats(const struct recording *recording);
/** With its symbols loaded. */
struct kernel *recording_kernel(struct recording *recording);
/** Warnings for standard error, as sentences. Callers may add their own with note_add(). */
GPtrArray *recording_notes(struct recording *recording);

/**
 * Adds to @paths, which owns its strings, the recording at @path or, for a folder of runs, each
 * recording in it, in natural order.
 */
bool recording_list(const char *path, GPtrArray *paths, GError **error);
