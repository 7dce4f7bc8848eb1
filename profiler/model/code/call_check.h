/* Whether a chain's caller really called the function below it, judged by the machine code. */
#pragma once

#include "profiler/model/recording.h"
#include "unwind/code/call_site.h"

typedef struct call_check CallCheck;

/** @recording must be finished, and outlive the result. */
struct call_check *call_check_create(struct recording *recording);
void call_check_destroy(struct call_check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallCheck, call_check_destroy)

struct checked_call {
	enum call_verdict verdict;
	/* Interned: the kernel function that was called, if it jumped to the lock code; or NULL. */
	const char *via;
};

/** The call that @trace's lock parent made. Each pair of frames is judged once. */
struct checked_call call_check_parent(struct call_check *check, const struct trace *trace);
