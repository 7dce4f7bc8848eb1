/* The small kernels of tests/fixtures/fake_kernel, for the data-flow pass. */
#pragma once

#include "tests/support/linked_kernel.h"

/** The BTF of both. It lives as long as the program. */
const void *fake_kernel_btf(size_t *size_ret);

/** For EM_X86_64, with the module "xfs", or for EM_AARCH64. The caller sets its types. */
struct linked_kernel *fake_kernel_create(unsigned int machine);

/**
 * Damages the code and the types of one of them as @changes say, and then asks every question
 * about many chains. It aborts if an answer breaks the interface's promises.
 */
void fake_kernel_torment(const uint8_t *changes, size_t size);
