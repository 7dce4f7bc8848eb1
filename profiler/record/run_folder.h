/* The folder of --repeat, to which several recorders may add runs at once. */
#pragma once

#include "profiler/output/destination.h"

typedef struct run_folder RunFolder;

/** Makes the folder if need be. @path must outlive the result. */
struct run_folder *run_folder_open(const char *path, GError **error);
void run_folder_close(struct run_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunFolder, run_folder_close)

/** The path under which to open the next run, which may yet get a later number. Borrowed. */
const char *run_folder_next(struct run_folder *folder);

/** Publishes that run under the first number that no other has. */
bool run_folder_publish(struct run_folder *folder, struct destination *run, GError **error);

/** The path of the latest run. Valid until run_folder_next(). */
const char *run_folder_latest(const struct run_folder *folder);

/** Gives it the suffix ".old", which readers leave out. False if it was never published. */
bool run_folder_set_aside(struct run_folder *folder);
