/* What instruction.c must be told about each instruction set. */
#pragma once

#include <capstone.h>

#include "unwind/code/instruction.h"

/*
 * Each completes @ret, which has the address, as many bytes as there are and their count.
 * @insn is what capstone made of them, or NULL.
 */
void x86_64_describe(csh capstone, const cs_insn *insn, struct instruction *ret);
void arm64_describe(csh capstone, const cs_insn *insn, struct instruction *ret);

/** Takes the size and text from @insn. */
void instruction_accept(struct instruction *ret, const cs_insn *insn);
