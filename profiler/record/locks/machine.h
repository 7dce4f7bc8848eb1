/* The machine that lprof was built for, and so the one that it records. */
#pragma once

#include <elf.h>

#include "unwind/arch.h"

#if defined(__x86_64__)
#define THIS_MACHINE EM_X86_64
#define THIS_ARCH "x86_64"
#elif defined(__aarch64__)
#define THIS_MACHINE EM_AARCH64
#define THIS_ARCH "aarch64"
#else
#define THIS_MACHINE EM_NONE
#define THIS_ARCH NULL
#endif

/* In perf's masks. It is part of the chain, and the only register that a recording keeps. */
#define LINK_REGISTER (THIS_MACHINE == EM_AARCH64 ? 1ull << ARM64_PERF_LR : 0)
