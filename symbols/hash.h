#pragma once

#include <stdint.h>

/** Folds one more word into a hash. Its upper bits are the good ones. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	return ((hash << 29 | hash >> 35) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}
