/* Finding the ELF file behind a mapping, and making sure that it is the one that was recorded. */
#pragma once

#include "profiler/model/user/dso.h"
#include "symbols/elf/binary.h"

/* What is known about the file. */
struct dso_wanted {
	const char *path;
	struct file_id id;
	bool is_vdso;	/* and of this program's word size */
	bool inode_too; /* the build id is by path, and several files had that path */
};

/**
 * NULL if there is no such file; @error is then a clause such as "/bin/x has been rebuilt", with
 * the code G_FILE_ERROR_NOENT if it is only missing. Under --force it may be set with a result.
 */
struct binary *dso_file_open(const struct dso_wanted *wanted, const struct header *header,
			     const struct symbol_options *options, GError **error);

/** Whether files here say nothing about the recording, unless they have a build id. */
bool dso_file_from_elsewhere(const struct header *header, const struct symbol_options *options);
