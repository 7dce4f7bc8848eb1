/*
 * Where an output's path leads. lprof runs as root in folders that other users control, so every
 * output is found here, and is then reached through a descriptor that no rename can redirect.
 */
#pragma once

#include <sys/stat.h>

#include "symbols/error.h"

typedef struct place {
	int folder; /* O_PATH */
	char *name; /* in @folder; no link, but for a descriptor's in /proc */
	bool exists;
	struct stat status; /* of what is there, if anything */
} Place;

enum place_flags {
	PLACE_MAKE_FOLDERS =
		1 << 0, /* as mkdir -p; the path itself is one, and becomes place.folder */
};

/**
 * Fails if the kernel would refuse to follow @path, or if it leads through a symbolic link that
 * belongs to another user than this one or root. The last name need not exist.
 */
struct place *place_find(const char *path, unsigned int flags, GError **error);
void place_destroy(struct place *place);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Place, place_destroy)

/** A random name for what is not whole yet. Free it. */
char *place_temporary_name(void);

/** Gives @name in @folder the suffix ".old", or sets errno. */
bool place_keep_as_old(int folder, const char *name);

/** The names in @folder. NULL if it cannot be read. */
GStrv folder_list(int folder);
