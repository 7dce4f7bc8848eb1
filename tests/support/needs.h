/*
 * What a test needs of its machine. Each need_*() skips the test, and says why, if that is missing.
 * They ask the kernel and never lprof, so that a fault in lprof cannot pass for a missing feature.
 */
#pragma once

#include <stdint.h>

void need_program(const char *name);
/** The folder $SHARED of outside recordings. */
void need_shared(void);
void need_kernel_sampling(void);
/** CPUs 0 and 1. */
void need_two_cpus(void);
void need_root(void);
void need_mount_namespace(void);
/** Returns a path to tracefs, which lives until the test ends. It leaves nothing mounted. */
const char *need_tracefs(void);
/** @name is SUBSYSTEM:NAME. */
void need_tracepoint(const char *name);
/** The right to use BPF. */
void need_bpf(void);
/** What naming locks takes: sampling the kernel, reading its code, and its BTF. */
void need_lock_names(void);
/** The lock contention tracepoints, and CPUs that can contend. */
void need_contention(void);
/** Where the hierarchy that perf events use is mounted. It lives until the test ends. */
const char *need_cgroup_mount(void);
/** That the cgroup whose directory is @path can be sampled. If not, @clean_up is run first. */
void need_cgroup_sampling(const char *path, const char *clean_up);

/**
 * Has the kernel count a tracepoint in the commands that the test runs from now on, where they meet
 * @filter. This tells whether there was anything for lprof to record. Returns a descriptor.
 */
int hits_start(const char *tracepoint, const char *filter);
uint64_t hits_so_far(int fd);
