/*
 * A sample's fingerprint is a 64-bit hash of all that decides its entry in a profile, taken from
 * its bytes without parsing them. Samples with one fingerprint are taken to be alike. A kernel
 * chain enters with 48 bits, so among a thousand chains for each of a thousand leaves, the chance
 * that any two are confused is one in 500,000.
 */
#pragma once

#include "profiler/model/count/profile.h"

struct fingerprint {
	uint64_t hash; /* never 0 */
	uint64_t period;
};

typedef struct fingerprinter Fingerprinter;

/** NULL if @options tell samples apart by more than it can see. Both must outlive the result. */
struct fingerprinter *fingerprinter_create(struct tracer *tracer,
					   const struct profile_options *options);
void fingerprinter_destroy(struct fingerprinter *printer);

/**
 * Takes those of @count samples in a row, and returns how many it took. It stops at one that is
 * damaged or has unusual fields, and may stop earlier if it has taken any.
 */
unsigned int fingerprints_take(struct fingerprinter *printer, const struct record *records,
			       unsigned int count, struct fingerprint *ret);
