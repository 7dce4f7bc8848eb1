#include "profiler/model/count/profiles.h"

#include "profiler/model/loader.h"

struct request {
	const struct profile_options *needs;
	profile_sink *sink;
	void *data;
};

static void *read_profile(const struct load *load, void *data, GError **error)
{
	const struct request *request = data;
	struct recording *recording = recording_open(load->path, &load->options, error);
	struct profile *profile = recording ? profile_read(recording, request->needs, error) : NULL;

	if (recording && !profile)
		recording_destroy(recording);
	return profile;
}

static void discard_profile(void *profile)
{
	struct recording *recording = profile_recording(profile);

	profile_destroy(profile);
	recording_destroy(recording);
}

static void take_profile(const struct load *load G_GNUC_UNUSED, void *profile, void *data)
{
	const struct request *request = data;

	request->sink(profile, request->data);
	discard_profile(profile);
}

bool profiles_read(const GPtrArray *paths, const struct recording_options *reading,
		   const struct profile_options *needs, profile_sink *sink, void *data,
		   GError **error)
{
	g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct load));
	struct request request = { needs, sink, data };

	loads_add(loads, paths, reading, NULL);
	return loader_run(&(struct loader){ read_profile, take_profile, discard_profile, &request },
			  loads, error);
}

static void keep_profile(const struct load *load G_GNUC_UNUSED, void *profile, void *data)
{
	g_ptr_array_add(((const struct request *)data)->data, profile);
}

GPtrArray *profiles_load(const GPtrArray *paths, const struct recording_options *reading,
			 const struct profile_options *needs, GError **error)
{
	g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct load));
	g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func(discard_profile);
	struct loader loader = { read_profile, keep_profile, discard_profile,
				 &(struct request){ needs, .data = profiles } };

	loads_add(loads, paths, reading, NULL);
	return loader_run(&loader, loads, error) ? g_steal_pointer(&profiles) : NULL;
}
