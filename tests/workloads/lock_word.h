/* What lock_word and its BPF program tell each other. */
#pragma once

#include <stdbool.h>

struct lock_word {
	bool watch_mmap_lock; /* else file_lock */
	bool keep_held, keep_free;
	unsigned long long last_held; /* the lock's address */
};
