/* Runs a command in a terminal of 110 by 30, which a tmux server of the test's own provides. */
#pragma once

#include "tests/support/shell.h"

#define TMUX "tmux -S \"$PWD/socket\" -f /dev/null "

/** @command has no single quotes. */
void tmux_start(const char *command);
/** As send-keys names them. */
void tmux_press(const char *keys);
/** Returns the screen once @pattern matches it. */
const char *tmux_await(const char *pattern);
/** Waits for the command to end with @status, and ends the server. */
void assert_ends_with_the_terminal_restored(int status);
