/*
 * <linux/perf_event.h>, and the later parts of the perf ABI that lprof uses. With these it builds
 * against the headers of Linux 5.10, and still uses all that a newer kernel offers.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

/* Where the kernel's header has these, they are enumerators, which a macro can stand in for. */
#define PERF_SAMPLE_WEIGHT_STRUCT (1U << 24) /* 5.12 */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11     /* 5.13 */
#define PERF_FORMAT_LOST (1U << 4)	     /* 6.0 */
#define RECORD_CALLCHAIN_DEFERRED 22
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

#ifndef PERF_SAMPLE_WEIGHT_TYPE /* 5.12 */
#define PERF_SAMPLE_WEIGHT_TYPE (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID /* 5.12 */
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif
#ifndef PERF_PMU_TYPE_SHIFT /* 5.13 */
#define PERF_PMU_TYPE_SHIFT 32
#define PERF_HW_EVENT_MASK 0xffffffff
#endif

/* The attr's flags, which follow its read_format. */
struct perf_attr_flags {
	uint64_t earlier : 34;
	uint64_t build_id : 1;	     /* 5.12 */
	uint64_t inherit_thread : 1; /* 5.13 */
} __attribute__((may_alias));

static inline struct perf_attr_flags *perf_attr_flags(struct perf_event_attr *attr)
{
	return (struct perf_attr_flags *)(&attr->read_format + 1);
}
