/* What a reader of a recording must be told about it, whatever the command. */
#pragma once

#include "profiler/model/recording.h"

/** Adds to the notes of @recording, which has been read to its end. */
void caveats_note(struct recording *recording, const struct source_stats *source);

/** Whether the kernel stopped sampling often enough to distort the profile. */
bool caveats_throttled(const struct recording_stats *stats);
