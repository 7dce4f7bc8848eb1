/* The samples of one function, instruction by instruction. */
#pragma once

#include "profiler/report/report.h"
#include "unwind/code/instruction.h"

struct annotation_options {
	const char *symbol; /* NULL for the function with the most samples */
	enum syntax syntax;
	bool no_source;
	const char *source_dir; /* may be NULL */
	const struct lock_options *locks;
};

/* Its file is NULL if it is unknown. */
struct annotated_line {
	struct source_line where;
	const char *text; /* NULL unless the source is at hand */
};

struct annotated_instruction {
	struct instruction code;
	struct count count; /* includes the lock time */
	struct count lock;  /* under --lock-parent, of the locks that this call takes */
	GArray *leaves;	    /* struct lock_leaf, largest first; NULL without lock time */
	bool doubtful;	    /* it does not call the lock code: the chain skipped a function */
	bool spin_loop;
	bool jumped_to;		       /* from within the function */
	char *target;		       /* "name" or "name+0x10" that it refers to, or NULL */
	struct annotated_line line;    /* in the function itself */
	struct annotated_line inlined; /* in the innermost inlined function but lock wrappers */
};

/* One function's share of one event. */
struct annotated_function {
	const char *event;
	const struct frame *frame; /* one of its frames */
	uint64_t start;		   /* the kernel's as recorded, a binary's as linked */
	struct count count, lock;
	struct count event_total;
	GArray *instructions; /* struct annotated_instruction */
};

typedef struct annotation {
	struct recording *recording;
	bool lock_parent;
	GPtrArray *functions; /* struct annotated_function, by event and then largest first */
	struct source_text *sources;
} Annotation;

/**
 * Annotates each sampled function of that name, with the parts that the compiler split from it.
 * It fails if there is none, or if none has its code at hand. The recording must outlive it.
 */
struct annotation *annotation_create(const struct profile *profile,
				     const struct annotation_options *options, GError **error);
void annotation_destroy(struct annotation *annotation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotation, annotation_destroy)
