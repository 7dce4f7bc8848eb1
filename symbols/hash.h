#pragma once

#include <stdint.h>

/** Folds one more word into a hash. Each bit of the word affects all of the result. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	unsigned __int128 product = (unsigned __int128)((hash << 29 | hash >> 35) ^ word) *
				    UINT64_C(0x9e3779b97f4a7c15);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_words(uint64_t hash, const uint64_t *words, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		hash = hash_mix(hash, words[i]);
	return hash;
}
