/* The locks as data for locks.js. */
#pragma once

#include "profiler/locks/locks.h"
#include "profiler/output/html/page.h"

/** At most @limit locks. Their addresses are left out, since a page is made to be passed on. */
struct json_object *locks_html(const struct locks_report *report, unsigned int limit);

/** Lock time by its kind, for lockBar(). */
struct json_object *lock_time_html(const struct lock_time *time);
