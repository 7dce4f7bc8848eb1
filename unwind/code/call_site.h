/* Whether the instruction before a return address can have led to the function below it. */
#pragma once

#include "symbols/symbol.h"
#include "unwind/code/instruction.h"

enum call_verdict {
	CALL_UNKNOWN, /* no code at hand, an indirect call, or one that the kernel patches */
	CALL_OK,      /* it calls that function, or one that ends by jumping there */
	CALL_WRONG,   /* it calls another function, which the chain has skipped */
};

/* The code of the kernel or of one binary. */
struct code_reader {
	/* False if no function holds @address. */
	bool (*function)(void *context, uint64_t address, struct symbol *ret);
	/* A new array of struct instruction, or NULL. */
	GArray *(*disassemble)(void *context, const struct symbol *function);
	void *context;
};

typedef struct call_sites CallSites;

/** Remembers the calls and jumps of each function that it has read. @reader is copied. */
struct call_sites *call_sites_create(const struct code_reader *reader);
void call_sites_destroy(struct call_sites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallSites, call_sites_destroy)

/** @callee is a function's name. Its start is @callee_start, or 0 if it is in another binary. */
enum call_verdict call_sites_judge(struct call_sites *sites, uint64_t return_address,
				   const char *callee, uint64_t callee_start);

/**
 * The name of the function that was called, if that is not the one at @callee_start and may have
 * left by a jump. Otherwise NULL. It lives as long as the reader's names.
 */
const char *call_sites_tail_caller(struct call_sites *sites, uint64_t return_address,
				   uint64_t callee_start);
