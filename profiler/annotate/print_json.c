#include "profiler/annotate/print.h"
#include "profiler/output/json.h"
#include "profiler/report/print.h"

static struct json_object *line_json(const struct annotated_line *line)
{
	struct json_object *object;

	if (!line->where.file)
		return NULL;
	object = json_object_new_object();
	json_put_text(object, "function", line->where.function);
	json_put_text(object, "file", line->where.file);
	json_put_text(object, "srcpath", line->where.path);
	json_put_count(object, "line", line->where.line);
	json_put_text(object, "text", line->text);
	return object;
}

static struct json_object *instruction_json(const struct annotated_instruction *annotated,
					    uint64_t start, bool locks)
{
	struct json_object *object = json_object_new_object();
	const struct instruction *code = &annotated->code;

	json_put_address(object, "address", code->address);
	json_put_count(object, "offset", code->address - start);
	json_put_text(object, "bytes", format_instruction_bytes(code).text);
	json_put_text(object, "text", code->text);
	json_put_flag(object, "decoded", code->decoded);
	json_put_text(object, "target", annotated->target);
	json_put_flag(object, "atomic", code->atomic);
	json_put_flag(object, "spin_loop", annotated->spin_loop);
	json_put_count(object, "samples", annotated->count.samples);
	json_put_count(object, "period", annotated->count.period);
	if (locks) {
		json_put_count(object, "lock_samples", annotated->lock.samples);
		json_put(object, "locks", lock_leaves_json(annotated->leaves));
		json_put_flag(object, "doubtful", annotated->doubtful);
	}
	json_put(object, "source", line_json(&annotated->line));
	json_put(object, "inlined", line_json(&annotated->inlined));
	return object;
}

static struct json_object *function_json(const struct annotated_function *function, bool locks)
{
	struct json_object *object = json_object_new_object();
	struct json_object *instructions = json_object_new_array();

	json_put_text(object, "event", function->event);
	json_put_text(object, "symbol", function->frame->symbol);
	json_put_text(object, "dso", function->frame->dso_name);
	json_put_address(object, "address", function->start);
	json_put_count(object, "samples", function->count.samples);
	json_put_count(object, "period", function->count.period);
	json_put_count(object, "event_period", function->event_total.period);
	if (locks)
		json_put_count(object, "lock_samples", function->lock.samples);
	for (unsigned int i = 0; i < function->instructions->len; i++) {
		const struct annotated_instruction *next =
			&g_array_index(function->instructions, struct annotated_instruction, i);

		json_object_array_add(instructions, instruction_json(next, function->start, locks));
	}
	json_put(object, "instructions", instructions);
	return object;
}

void annotation_print_json(const struct annotation *annotation, FILE *out)
{
	const struct recording_stats *stats = recording_stats(annotation->recording);
	bool locks = annotation->lock_parent;
	struct json_object *object = json_object_new_object();
	struct json_object *functions = json_object_new_array();

	json_put_count(object, "schema", 1);
	json_put_count(object, "samples", stats->samples);
	json_put_count(object, "lost", stats->lost);
	json_put_flag(object, "complete", stats->complete);
	for (unsigned int i = 0; i < annotation->functions->len; i++)
		json_object_array_add(functions,
				      function_json(annotation->functions->pdata[i], locks));
	json_put(object, "functions", functions);
	json_print(out, object);
}
