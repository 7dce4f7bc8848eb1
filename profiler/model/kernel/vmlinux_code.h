/* A vmlinux as the data-flow pass reads it: at the addresses that it was linked for. */
#pragma once

#include "symbols/elf/binary.h"
#include "unwind/code/lock_flow.h"

struct vmlinux_code;

/** @vmlinux must outlive the result. Fails if it has no symbols, or is for another machine. */
struct vmlinux_code *vmlinux_code_create(struct binary *vmlinux, GError **error);
void vmlinux_code_destroy(struct vmlinux_code *code);

/** It lives as long as @code. */
struct lock_flow *vmlinux_code_flow(const struct vmlinux_code *code);
/** Why there are no types, so that only global locks have names; or NULL. */
const char *vmlinux_code_problem(const struct vmlinux_code *code);
