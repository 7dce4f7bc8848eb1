#include <inttypes.h>

#include "profiler/annotate/print.h"

static void add_number(struct json_object *object, const char *key, uint64_t value)
{
	json_object_object_add(object, key, json_object_new_uint64(value));
}

static void add_flag(struct json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

static void add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_text(text));
}

/* As text, since kernel addresses are beyond what most readers hold exactly. */
static void add_address(struct json_object *object, uint64_t address)
{
	char text[sizeof("0x") + 16];

	snprintf(text, sizeof(text), "0x%" PRIx64, address);
	add_text(object, "address", text);
}

static struct json_object *line_json(const struct annotated_line *line)
{
	struct json_object *object;

	if (!line->where.file)
		return NULL;
	object = json_object_new_object();
	add_text(object, "function", line->where.function);
	add_text(object, "file", line->where.file);
	add_number(object, "line", line->where.line);
	add_text(object, "text", line->text);
	return object;
}

static struct json_object *leaves_json(const GArray *leaves)
{
	struct json_object *object = json_object_new_object();

	for (unsigned int i = 0; leaves && i < leaves->len; i++) {
		const struct lock_leaf *leaf = &g_array_index(leaves, struct lock_leaf, i);
		g_autofree char *name = g_utf8_make_valid(leaf->symbol, -1);

		add_number(object, name, leaf->count.samples);
	}
	return object;
}

static struct json_object *instruction_json(const struct annotated_instruction *annotated,
					    uint64_t start, bool locks)
{
	struct json_object *object = json_object_new_object();
	const struct instruction *code = &annotated->code;

	add_address(object, code->address);
	add_number(object, "offset", code->address - start);
	add_text(object, "bytes", format_instruction_bytes(code).text);
	add_text(object, "text", code->text);
	add_flag(object, "decoded", code->decoded);
	add_text(object, "target", annotated->target);
	add_flag(object, "atomic", code->atomic);
	add_flag(object, "spin_loop", annotated->spin_loop);
	add_number(object, "samples", annotated->count.samples);
	add_number(object, "period", annotated->count.period);
	if (locks) {
		add_number(object, "lock_samples", annotated->lock.samples);
		json_object_object_add(object, "locks", leaves_json(annotated->leaves));
		add_flag(object, "doubtful", annotated->doubtful);
	}
	json_object_object_add(object, "source", line_json(&annotated->line));
	json_object_object_add(object, "inlined", line_json(&annotated->inlined));
	return object;
}

static struct json_object *function_json(const struct annotated_function *function, bool locks)
{
	struct json_object *object = json_object_new_object();
	struct json_object *instructions = json_object_new_array();

	add_text(object, "event", function->event);
	add_text(object, "symbol", function->frame->symbol);
	add_text(object, "dso", function->frame->dso_name);
	add_address(object, function->start);
	add_number(object, "samples", function->count.samples);
	add_number(object, "period", function->count.period);
	add_number(object, "event_period", function->event_total.period);
	if (locks)
		add_number(object, "lock_samples", function->lock.samples);
	for (unsigned int i = 0; i < function->instructions->len; i++) {
		const struct annotated_instruction *next =
			&g_array_index(function->instructions, struct annotated_instruction, i);

		json_object_array_add(instructions, instruction_json(next, function->start, locks));
	}
	json_object_object_add(object, "instructions", instructions);
	return object;
}

void annotation_print_json(const struct annotation *annotation, FILE *out)
{
	const struct recording_stats *stats = recording_stats(annotation->recording);
	bool locks = recording_options(annotation->recording)->lock_parent;
	struct json_object *object = json_object_new_object();
	struct json_object *functions = json_object_new_array();

	add_number(object, "schema", 1);
	add_number(object, "samples", stats->samples);
	add_number(object, "lost", stats->lost);
	add_flag(object, "complete", stats->complete);
	for (unsigned int i = 0; i < annotation->functions->len; i++)
		json_object_array_add(functions,
				      function_json(annotation->functions->pdata[i], locks));
	json_object_object_add(object, "functions", functions);
	json_print(out, object);
}
