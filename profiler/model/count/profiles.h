/* The profiles of many recordings, one after the other. */
#pragma once

#include "profiler/model/count/profile.h"

/** @profile and its recording are gone once this returns. */
typedef void profile_sink(const struct profile *profile, void *data);

/** Reads and counts @paths in parallel, and gives @sink each in order, on the caller's thread. */
bool profiles_read(const GPtrArray *paths, const struct recording_options *reading,
		   const struct profile_options *needs, profile_sink *sink, void *data,
		   GError **error);

/** The same, but keeps them all. The array owns the profiles and their recordings. */
GPtrArray *profiles_load(const GPtrArray *paths, const struct recording_options *reading,
			 const struct profile_options *needs, GError **error);
