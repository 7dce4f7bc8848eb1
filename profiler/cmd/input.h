/* The options of every command that reads a recording, as argp children. */
#pragma once

#include "profiler/cmd/command.h"
#include "profiler/model/recording.h"

/* Starts zeroed. Give the same one to each of the parsers below that a command takes. */
typedef struct input {
	GPtrArray *names; /* of -i, borrowed from argv; NULL if there was none */
	struct recording_options options;
} Input;

void input_clear(struct input *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, input_clear)

/** As -i does. */
void input_add(struct input *input, char *name);

/** Returns @arg, and is a usage error unless that is a folder. */
const char *input_folder(struct argp_state *state, const char *option, const char *arg);

extern const struct argp input_file_argp;     /* -i */
extern const struct argp input_class_argp;    /* --lock-parent --locks */
extern const struct argp input_lock_argp;     /* those, and --lock-func --depth */
extern const struct argp input_spinning_argp; /* --only-spinning, which input_argp lacks */
extern const struct argp input_symbol_argp; /* --kallsyms --vmlinux --symfs --force --inline ... */
extern const struct argp input_filter_argp; /* --comms --dsos --symbols --time */
/* --pid --tid --cpu as filters. Commands that can also record take them as targets instead. */
extern const struct argp input_task_argp;
/* perf's -d -S -k -f, for commands that record nothing. */
extern const struct argp input_letter_argp;
/* All of those but --only-spinning. */
extern const struct argp input_argp;

/** The recordings that -i names, with folders of runs expanded; perf.data by default. */
GPtrArray *input_paths(const struct input *input, GError **error);

/** A usage error unless there is just one of the @paths. */
bool input_check_single(const GPtrArray *paths, GError **error);

/** Opens the input of a command that takes exactly one. @input must outlive the result. */
struct recording *input_open(const struct input *input, GError **error);

/** An argp help filter that writes the names of the sort keys in place of "{keys}". */
char *input_help_keys(int key, const char *text, void *input);
