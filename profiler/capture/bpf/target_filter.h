/* Aims a BPF object that includes target_filter.bpf.h at a target. */
#pragma once

#include "profiler/capture/bpf/loader.h"
#include "profiler/capture/bpf/target_filter_maps.h"
#include "profiler/capture/target.h"

/* Set @loader, which is borrowed, and leave the rest zero. */
struct target_filter {
	struct loader *loader;
	struct filter_settings settings;
};

/**
 * Call it once the programs are attached; forks are followed from here on. @target has passed
 * target_check(). @command is the pid of its command, if that is the target.
 */
bool target_filter_aim(struct target_filter *filter, struct target *target, pid_t command,
		       bool include_self, GError **error);

/** Starts or stops all programs at once, where detaching takes them one by one. */
bool target_filter_enable(struct target_filter *filter, bool enabled, GError **error);
