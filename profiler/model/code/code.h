/*
 * The kernel's code or a binary's, behind one face. Addresses here are the ones that people know:
 * the kernel's as recorded, and a binary's as linked.
 */
#pragma once

#include "profiler/model/recording.h"
#include "unwind/code/instruction.h"

struct code {
	struct kernel *kernel; /* or else @dso */
	struct dso *dso;
	unsigned int machine; /* EM_* */
	uint64_t bias;	      /* turns a frame's address into one of these */
};

/** The code that @frame is in. It holds nothing, and is good while @recording lives. */
bool code_of_frame(struct recording *recording, const struct frame *frame, struct code *ret,
		   GError **error);

/** False if no function holds @address. */
bool code_function(const struct code *code, uint64_t address, struct symbol *ret);

/**
 * An array of struct instruction. A target that the module loader has yet to fill in is 0. The
 * error says what to install.
 */
GArray *code_disassemble(const struct code *code, const struct symbol *function, enum syntax syntax,
			 GError **error);
