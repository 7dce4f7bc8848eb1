/* The one way to open an output. A new file has no name until it is published. */
#pragma once

#include "profiler/output/place.h"

typedef struct destination {
	char *name;	     /* for messages */
	int fd;		     /* owned; -1 once someone has taken it over */
	struct place *place; /* of a file; NULL for standard output, a FIFO or a device */

	/* Private. */
	char *temporary; /* its name so far, on a file system that cannot do without */
	bool published;
} Destination;

/**
 * "-" is standard output. A FIFO is waited on for its reader. A file gets @mode, or less if the
 * one that it will replace has less, and that one stays untouched until destination_publish().
 */
struct destination *destination_open(const char *path, mode_t mode, GError **error);
/** The same, for what must be a regular file: a stream is refused, and not opened. */
struct destination *destination_open_file(const char *path, mode_t mode, GError **error);
/** Takes over @fd, a stream. */
struct destination *destination_of_fd(int fd, const char *name);
/** A file that was never published is gone. */
void destination_destroy(struct destination *destination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Destination, destination_destroy)

/* These do nothing for a stream, or a second time. */

/** Puts the file in its place. With @keep_old, what was there gets the suffix ".old". */
bool destination_publish(struct destination *destination, bool keep_old, GError **error);
/** Gives it another @name in the same folder instead. If that is taken, errno is EEXIST. */
bool destination_publish_as(struct destination *destination, const char *name);

/** Whether @path is "-", or leads to what standard output is. */
bool destination_is_stdout(const char *path);

/** Writes a whole file, so that a failure leaves the earlier one. */
bool destination_save(const char *path, const void *data, size_t size, GError **error);
