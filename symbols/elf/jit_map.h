/* perf-PID.map, in which a JIT compiler lists its functions as "START SIZE NAME". */
#pragma once

#include "symbols/file.h"
#include "symbols/symtab.h"

struct jit_flaws {
	size_t malformed; /* lines */
	bool reused;	  /* an address has several names, of which the last is kept */
};

/** The functions by run-time address. Nothing is borrowed from @text. */
struct symtab *jit_map_parse(const void *text, size_t size, struct jit_flaws *flaws_ret);

/** Says in @notes what is wrong with the map at @path, if anything. */
void jit_flaws_note(const struct jit_flaws *flaws, const char *path, GPtrArray *notes);

/** The real user of a live process, or NOBODY. */
uid_t jit_process_user(pid_t pid);

/**
 * Opens the map of a process of @user, with that user's rights. Anyone can put a file in /tmp, so
 * it, and a link to it, must belong to that user, this one or root. -1 on failure.
 */
int jit_map_open(const char *path, uid_t user, GError **error);

/** jit_map_parse() for the whole of a regular file, within limits. @fd stays the caller's. *@total
 * starts at 0, and adds up the bytes of one recording's maps. */
struct symtab *jit_map_read(int fd, size_t *total, struct jit_flaws *flaws_ret, GError **error);
