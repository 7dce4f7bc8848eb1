/* A diff for people (table, Markdown) and for programs (JSON, CSV). */
#pragma once

#include "profiler/compare/diff/diff.h"
#include "profiler/output/json.h"
#include "profiler/output/table.h"

void diff_print_table(const struct study *diff, const struct table_style *style, FILE *out);
void diff_print_markdown(const struct study *diff, FILE *out);
void diff_print_csv(const struct study *diff, FILE *out);
/** @diff was made with compare_options.stacks. */
void html_write_diff(const struct study *diff, FILE *out);
/** The caller releases it. */
struct json_object *diff_json(const struct study *diff);
