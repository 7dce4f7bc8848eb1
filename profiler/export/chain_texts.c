#include "profiler/export/chain_texts.h"

#include "profiler/model/word_map.h"

#define KEPT_BYTES_MAX (32 << 20)

struct kept {
	struct chain_text result;
	uint64_t variant;
	unsigned int depth;
	uint64_t words[]; /* the locations, the addresses, and then the text */
};

struct chain_texts {
	struct word_map kept; /* by hash; of two chains that share one, the later stays */
	size_t bytes;
};

struct chain_texts *chain_texts_create(void)
{
	struct chain_texts *texts = g_new0(struct chain_texts, 1);

	word_map_init(&texts->kept);
	return texts;
}

void chain_texts_destroy(struct chain_texts *texts)
{
	word_map_deinit(&texts->kept);
	g_free(texts);
}

static uint64_t hash_chain(const struct chain *chain, uint64_t variant)
{
	for (unsigned int i = 0; i < chain->depth; i++)
		variant = hash_mix(variant, chain->locations[i] * 31 + chain->addresses[i]);
	return variant;
}

const struct chain_text *chain_texts_find(const struct chain_texts *texts,
					  const struct chain *chain, uint64_t variant)
{
	const struct kept *kept = word_map_find(&texts->kept, hash_chain(chain, variant));
	size_t size = chain->depth * sizeof(uint64_t);

	if (!kept || kept->variant != variant || kept->depth != chain->depth ||
	    memcmp(kept->words, chain->locations, size) != 0 ||
	    memcmp(kept->words + chain->depth, chain->addresses, size) != 0)
		return NULL;
	return &kept->result;
}

const struct chain_text *chain_texts_keep(struct chain_texts *texts, const struct chain *chain,
					  uint64_t variant, const GString *text)
{
	size_t size = chain->depth * sizeof(uint64_t), length = text ? text->len : 0;
	size_t total = sizeof(struct kept) + 2 * size + length;
	uint64_t hash = hash_chain(chain, variant);

	texts->bytes += total;
	if (texts->bytes > KEPT_BYTES_MAX) {
		word_map_deinit(&texts->kept);
		word_map_init(&texts->kept);
		texts->bytes = total;
	}

	struct kept *kept = word_map_alloc(&texts->kept, total);
	char *copy = (char *)kept->words + 2 * size;

	*kept = (struct kept){ { !text, length, copy }, variant, chain->depth };
	memcpy(kept->words, chain->locations, size);
	memcpy(kept->words + chain->depth, chain->addresses, size);
	if (text)
		memcpy(copy, text->str, length);
	word_map_insert(&texts->kept, hash, kept);
	return &kept->result;
}
