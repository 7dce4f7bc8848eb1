/* What commands say beside their results. Pager, colour and progress need a terminal. */
#pragma once

#include "profiler/output/table.h"

/** One line on standard error, after "lprof: ". Names in it are made safe. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);
/** Each note as a warning. */
void say_notes(const GPtrArray *notes);

/** The width and colour for standard output. Off a terminal nothing is cut or coloured. */
struct table_style terminal_style(void);

/** Sends standard output through a pager from now on, if it is a terminal. */
void terminal_page(void);

/** For recording_options.progress. It appears after a second, and any thread may call it. */
void terminal_progress(uint64_t done, uint64_t total);

/**
 * Keeps the terminal's modes as they are now, and the @codes that reset it, for any signal that
 * ends the process. NULL forgets both.
 */
void terminal_remember(const char *codes);
/** Restores those, prints @message and exits. Safe in a signal handler. */
G_GNUC_NORETURN void terminal_die(const char *message);

/** Flushes standard output and waits for the pager. main() calls it. */
bool terminal_finish(GError **error);
