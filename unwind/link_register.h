/*
 * arm64 chains follow frame records, so they skip the caller of a function that has not made one.
 * That caller is in the link register, which at other times is stale. The decision has two steps,
 * so that only the first runs for each sample.
 */
#pragma once

#include <stdbool.h>

#include "symbols/symbol.h"

/**
 * The return address in @lr without its signature bits, or 0 if it cannot be a missing frame.
 * @pc is the sampled address, and @next the chain's entry after it, or 0. The three belong to one
 * part of the chain: the kernel's with the interrupt registers, or the user's with the user ones.
 */
uint64_t link_register_candidate(uint64_t lr, uint64_t pc, uint64_t next);

/**
 * Whether a candidate belongs between @leaf and the rest of the chain. @holder is the function at
 * @address - 1, and @address is the candidate in the same terms as @holder's bounds. An unknown
 * function has a NULL name.
 */
bool link_register_is_caller(const struct symbol *leaf, const struct symbol *holder,
			     uint64_t address);
