/* What was printed for each chain. Most chains repeat, and copying text beats naming frames. */
#pragma once

#include "profiler/model/frame.h"

struct chain_text {
	bool hidden; /* by a filter */
	size_t length;
	const char *text;
};

typedef struct chain_texts ChainTexts;

struct chain_texts *chain_texts_create(void);
void chain_texts_destroy(struct chain_texts *texts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChainTexts, chain_texts_destroy)

/**
 * What was kept for this chain under this @variant, or NULL. Memory is bounded, so it may have been
 * forgotten. The result is valid until the next chain_texts_keep().
 */
const struct chain_text *chain_texts_find(const struct chain_texts *texts,
					  const struct chain *chain, uint64_t variant);

/** Copies @text, which is NULL for a hidden chain. */
const struct chain_text *chain_texts_keep(struct chain_texts *texts, const struct chain *chain,
					  uint64_t variant, const GString *text);
