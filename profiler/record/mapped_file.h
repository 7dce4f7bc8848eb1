/*
 * The files behind the mappings of a recording. Each is opened and checked when it is first seen
 * mapped, so that its functions can be stored whatever becomes of it. For one thread at a time.
 */
#pragma once

#include "profiler/perfdata/records.h"
#include "symbols/kernel/stored.h"

/**
 * Opens the very file of an MMAP record, also if it is deleted or in another mount namespace, as
 * far as its process is still there. -1 if it cannot be had.
 */
int mapping_open(const struct sideband *mmap);

/** Its size is 0 if the file has none. */
struct build_id file_build_id(int fd);

struct mapped_files;

/** Keeps no more than @max_open descriptors. */
struct mapped_files *mapped_files_create(unsigned int max_open);
void mapped_files_destroy(struct mapped_files *files);

/** The number, from 1 up, of the file of an MMAP record. Anonymous code has one for each process.
 */
unsigned int mapped_files_add(struct mapped_files *files, const struct sideband *mmap);

/** Notes that a sample needs the function at @offset in a file, mapped at @address. */
void mapped_files_hit(struct mapped_files *files, unsigned int number, uint64_t offset,
		      uint64_t address);

unsigned int mapped_files_count(const struct mapped_files *files);

/** Once all hits are in, reads the functions of one file. How long that takes is up to its owner.
 */
void mapped_files_read(struct mapped_files *files, unsigned int number);
/** Then adds those that were hit to @stored. False if the file was gone. */
bool mapped_files_store(const struct mapped_files *files, unsigned int number,
			struct stored_files *stored);

/** Whether the file of that number stands for a process's anonymous code. */
bool mapped_files_is_memory(const struct mapped_files *files, unsigned int number);

/** What was wrong with the symbols that were read, a sentence a line, or NULL. Free it. */
char *mapped_files_notes(const struct mapped_files *files);
