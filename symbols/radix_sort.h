/* A stable sort by number, several times as fast as qsort() on a hundred thousand items. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct keyed {
	uint64_t key;
	void *item;
};

void radix_sort(struct keyed *items, size_t count);
