/*
 * A recording being read: its samples, each placed among the processes and mappings of its time.
 * It joins a reader, the machine that the reader keeps up to date, and a tracer that names chains.
 * Every command reads through this. One thread at a time may use a recording.
 */
#pragma once

#include "profiler/model/stats.h"
#include "profiler/model/tracer.h"
#include "profiler/perfdata/source.h"

struct sample_reader;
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

/**
 * Fails, and names the file, if it was counted in the kernel. @user is what needs single events.
 * Ask once recording_next() has been called.
 */
bool recording_has_single_events(const struct recording *recording, const char *user,
				 GError **error);

/** Tells the end of a live recording from the end of a round. */
bool recording_ended(const struct recording *recording);

/** Call after the last sample. Checks the kernel's symbols, and completes stats and notes. */
bool recording_finish(struct recording *recording, GError **error);

/* Interned, and as they are now: ask before the next sample is read. */
const char *recording_comm(struct recording *recording, const struct sample *sample);
const char *recording_cgroup(struct recording *recording, const struct sample *sample);

/** The process that has the thread @tid now, or NO_TASK. */
int32_t recording_pid_of(struct recording *recording, int32_t tid);

/**
 * The interned name under which an event is reported. The cycles events of a hybrid CPU share
 * one, and no others do.
 */
const char *recording_event_name(struct recording *recording, const struct event *event);

/** The sum over all its samples so far. 0 without filter.weighs_all. */
uint64_t recording_unfiltered_period(const struct recording *recording, const struct event *event);

const char *recording_name(const struct recording *recording);
const struct recording_options *recording_options(const struct recording *recording);
const struct header *recording_header(const struct recording *recording);
const struct recording_stats *recording_stats(const struct recording *recording);
const struct source_stats *recording_source_stats(const struct recording *recording);
struct sample_reader *recording_reader(struct recording *recording);
struct tracer *recording_tracer(struct recording *recording);
/** With its symbols loaded. */
struct kernel *recording_kernel(struct recording *recording);
/** What is known of its locks. */
struct lock_source *recording_lock_source(struct recording *recording);
/** Warnings for standard error, as sentences. Callers may add their own with note_add(). */
GPtrArray *recording_notes(struct recording *recording);
