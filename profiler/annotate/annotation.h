/* The samples of one function, instruction by instruction. */
#pragma once

#include "profiler/report/report.h"
#include "unwind/code/instruction.h"

/* Which samples count. But for the first, each counts where its chain passes the function. */
enum annotation_scope {
	SCOPE_OWN,     /* those that are charged to the function */
	SCOPE_CALLS,   /* all whose chain has it; this and the next need CHAIN_FULL */
	SCOPE_HOLDING, /* those in which it holds the lock; it needs KEY_HOLDER too */
};

/* Its names are interned, or NULL. */
struct annotation_focus {
	enum annotation_scope scope;
	const char *event, *dso; /* leave the others out */
	const char *with;	 /* a function that the chain must have too */
	const char *lock;	 /* the one that is held, or else the one whose time is lock time */
};

struct annotation_options {
	const char *symbol; /* with SCOPE_OWN, NULL for the function with the most samples */
	struct annotation_focus focus;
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
	struct annotation_focus focus;
	GPtrArray *notes;     /* sentences about what is left out */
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
