#include "profiler/record/rotation.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define HUNDREDTH_US 10000

void rotation_clear(struct rotation *rotation)
{
	g_queue_clear_full(&rotation->kept, g_free);
}

/* The local time to a hundredth of a second, and later if that name is taken. */
static char *free_suffix(const struct place *place)
{
	for (gint64 now_us = g_get_real_time();; now_us += HUNDREDTH_US) {
		time_t seconds = now_us / G_USEC_PER_SEC;
		char date[32];
		struct tm parts;
		struct stat status;

		strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&seconds, &parts));

		g_autofree char *name = g_strdup_printf("%s.%s%02d", place->name, date,
							(int)(now_us / HUNDREDTH_US % 100));

		if (fstatat(place->folder, name, &status, AT_SYMLINK_NOFOLLOW))
			return g_strdup(name + strlen(place->name));
	}
}

char *rotation_keep(struct rotation *rotation, const struct destination *finished, GError **error)
{
	const struct place *place = finished->place;
	g_autofree char *suffix = free_suffix(place);
	g_autofree char *name = g_strconcat(place->name, suffix, NULL);

	if (renameat(place->folder, place->name, place->folder, name)) {
		fail_errno(error, "cannot rename %s to %s", finished->name, name);
		return NULL;
	}
	if (rotation->max_files)
		g_queue_push_tail(&rotation->kept, g_steal_pointer(&name));
	if (rotation->kept.length > rotation->max_files) {
		g_autofree char *oldest = g_queue_pop_head(&rotation->kept);

		/* It may have been collected already. */
		unlinkat(place->folder, oldest, 0);
	}
	return g_strconcat(finished->name, suffix, NULL);
}
