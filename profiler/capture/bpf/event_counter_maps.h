/* What the BPF program that counts events and its loader share. */
#pragma once

#include <linux/types.h>

#define COUNTED_FRAMES_MAX 512
#define COUNTED_EPOCHS 4096

/* The program is built once for all machines, so it is told how their registers are laid out. */
enum counted_arch {
	COUNTED_X86_64,
	COUNTED_ARM64,
};

/* Fixed before the program is loaded, so that the verifier drops what is not needed. */
struct counted_constants {
	__u64 held_name; /* its first bytes; Linux 5.16 to 6.3 do not clear the rest of a name */
	__u32 held;	 /* a process that counts only once it execs under @held_name, or 0 */
	__u32 frames;	 /* the longest chain of any event */
	__u32 arch;
	__u32 cgroups; /* whether to keep them apart */
};

struct counted_state {
	__u64 dropped;
	__u32 released; /* the held process */
	/* By process id. Each exec, new name and exit begins a new count for the tasks there. */
	__u32 epochs[COUNTED_EPOCHS];
};

/* What is taken of one event's hits. It travels as the attachment's cookie. */
union counted_event {
	struct {
		__u32 index;
		__u16 frames; /* 0 for no chain */
		__u8 user_only, link_register;
	};
	__u64 cookie;
};

struct counted_key {
	__u32 tid, event;
	__u64 hash; /* of the hits' other fields */
};

/* Hits that are alike. In a map, it has only the frames that counted_constants.frames needs. */
struct counted_hits {
	__u64 count, period;
	__u64 first_ns; /* by CLOCK_MONOTONIC */
	__u64 ip, link_register, cgroup;
	__u32 pid, tid;
	__u32 event, epoch;
	__u32 kernel_depth, user_depth;
	__u64 frames[];
};
