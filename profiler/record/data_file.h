/* One output of a recorder, with all that makes it stand alone: machine, processes and symbols. */
#pragma once

#include "profiler/capture/capture.h"
#include "profiler/perfdata/write/writer.h"
#include "profiler/record/kernel_symbols.h"
#include "profiler/record/locks/lock_namer.h"
#include "profiler/record/options.h"
#include "profiler/record/trim.h"
#include "profiler/record/user_symbols.h"

/* What is being recorded. Everything is borrowed. */
struct file_origin {
	const struct record_options *options;
	struct target *target;
	const GPtrArray *specs;
	const struct capture *capture;
	char *const *argv;		 /* or NULL */
	bool live;			 /* so user symbols need not be stored */
	unsigned int extra_reserve;	 /* frames that this kernel adds to the default */
	const GPtrArray *lock_sightings; /* as in struct recorder_setup */
};

/* The calls go in the order of this header. */
typedef struct data_file {
	struct writer *writer;
	struct kernel_symbols kernel; /* load them before data_file_describe() */
	GPtrArray *notes;

	const struct file_origin *origin;
	/* Has one event for each spec, whose id is its index + 1. */
	struct header *header;
	struct trim trim;
	struct user_symbols *user_symbols; /* may be NULL */
	struct lock_namer *locks;	   /* likewise */
} DataFile;

/** Takes over @writer. */
struct data_file *data_file_create(struct writer *writer);
void data_file_destroy(struct data_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataFile, data_file_destroy)

/** Makes the header, and writes nothing. @origin must outlive @file. */
void data_file_describe(struct data_file *file, const struct file_origin *origin);

/**
 * Writes the header, and the kernel and processes as they are now. @started (struct task) are the
 * processes that the target has started since the recording began, or NULL as it begins.
 */
bool data_file_begin(struct data_file *file, const GArray *started, GError **error);

/** Appends records of tasks and mappings. Any thread may call it. */
bool data_file_add_sideband(struct data_file *file, const GByteArray *records, GError **error);

/** Writes all processes again, as of @time, after a gap in their records. */
void data_file_renew_processes(struct data_file *file, uint64_t time);

/** Writes which modules came and went since the last call. Call it many times a second. */
void data_file_follow_modules(struct data_file *file);

/** Adds to the header, which has its .closing, what the samples called for. */
void data_file_complete(struct data_file *file, bool last);
