/* Whether a chain's caller really called the function below it, judged by the machine code. */
#pragma once

#include "profiler/model/recording.h"
#include "unwind/code/call_site.h"

typedef struct call_check CallCheck;

/** @recording must be finished, and outlive the result. */
struct call_check *call_check_create(struct recording *recording);
void call_check_destroy(struct call_check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallCheck, call_check_destroy)

/** @callee is the frame below @caller, which is not inlined. Each pair is judged once. */
enum call_verdict call_check(struct call_check *check, const struct frame *caller,
			     const struct frame *callee);
