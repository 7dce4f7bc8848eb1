/* Tells whether the running kernel's symbols have changed, far more cheaply than reading them. */
#pragma once

#include <glib.h>

/**
 * Text that stays the same while the same modules and BPF programs are loaded, lprof's own apart.
 * NULL if this user may not list them. The caller frees it.
 */
char *kernel_code_state(void);
