/* lprof's own records, which perf passes over. For this directory's own use. */
#pragma once

#include "profiler/perfdata/records.h"

/* One piece of a payload. The piece follows, and then padding. */
struct private_record {
	struct unaligned_header header;
	char magic[8];
	uint16_t kind; /* enum private_kind */
	uint16_t version;
	uint32_t piece_size;
	uint64_t offset; /* of the piece in the payload */
	uint64_t total_size;
} __attribute__((packed, may_alias));

/* The last record of a finished recording. */
struct private_tail {
	struct private_record record;
	uint64_t start; /* of the own records that lead up to it, from the start of the file */
} __attribute__((packed, may_alias));

/** Appends as many records as @payload needs. */
void private_append(GByteArray *out, enum private_kind kind, const void *payload, size_t size);
void private_append_tail(GByteArray *out, uint64_t start);

/** @record as one of lprof's, of any kind or version, or NULL if it is none. */
const struct private_record *private_record(const struct unaligned_header *record);
bool private_is_known(const struct private_record *record);

/* Payloads of which the last piece is still to come. */
struct private_assembly {
	GByteArray *partial[PRIVATE_KINDS];
};

/** Takes a known record. Returns the payload that it completes, or NULL. */
GBytes *private_assemble(struct private_assembly *assembly, const struct private_record *record);
void private_assembly_clear(struct private_assembly *assembly);

/*
 * Identity, closing and features are lists of tagged values, so that readers can pass over those
 * that were added later.
 */
void tagged_append(GByteArray *out, uint32_t tag, const void *value, size_t size);
/** False at the end of @list. */
bool tagged_next(struct cursor *list, uint32_t *tag, struct cursor *value);

void identity_encode(GByteArray *out, const struct identity *identity);
struct identity *identity_decode(struct cursor list);
void closing_encode(GByteArray *out, const struct closing *closing);
struct closing *closing_decode(struct cursor list);
