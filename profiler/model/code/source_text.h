/* The text of source lines, from the files that debug information names. */
#pragma once

#include <glib.h>

#include "symbols/symbol.h"

typedef struct source_text SourceText;

/**
 * @root, which may be NULL, is a source tree to look in first. A path is tried under it whole, and
 * then without its leading folders one by one, since the build was elsewhere. System headers and
 * Rust's crates keep their folders, for they are no part of that tree.
 */
struct source_text *source_text_create(const char *root);
void source_text_destroy(struct source_text *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceText, source_text_destroy)

/**
 * The line without the space around it, and with tabs as spaces. NULL if its file is not at hand,
 * or is none that its author may read. It is untrusted, and lives as long as @text.
 */
const char *source_text_line(struct source_text *text, const struct source_line *line);
