#include "profiler/report/print_graph.h"

#include <inttypes.h>

#include "profiler/output/text.h"

struct drawing {
	GString *out;
	GString *margin;
	enum graph_value value;
	uint64_t whole;
	double least_period;
	GPtrArray *nodes;
};

/* The samples whose chains end at @last. */
struct path {
	const struct call_node *last;
	uint64_t samples, period;
};

static struct number_text format_value(const struct drawing *drawing, uint64_t samples,
				       uint64_t period)
{
	struct number_text ret;

	if (drawing->value == GRAPH_PERCENT)
		return format_percent(period, drawing->whole);
	snprintf(ret.text, sizeof(ret.text), "%" PRIu64,
		 drawing->value == GRAPH_COUNT ? samples : period);
	return ret;
}

static void append_name(GString *out, const struct call_node *node)
{
	text_append(out, node->symbol);
	if (node->inlined)
		g_string_append(out, " (inlined)");
}

static void end_line(const struct drawing *drawing, const struct call_node *node)
{
	g_string_append_c(drawing->out, '\n');
	if (drawing->nodes)
		g_ptr_array_add(drawing->nodes, (void *)node);
}

/* A path goes straight down for as long as it does not branch, as in perf. */
static void append_branches(const struct drawing *drawing, const struct call_node *parent)
{
	GString *out = drawing->out, *margin = drawing->margin;
	size_t length = margin->len;

	for (const struct call_node *node = parent->child;
	     node && node->period >= drawing->least_period; node = node->sibling) {
		bool last = !node->sibling || node->sibling->period < drawing->least_period;
		const struct call_node *step = node;

		g_string_append_printf(out, "%s%c- %6s ", margin->str, last ? '`' : '|',
				       format_value(drawing, node->samples, node->period).text);
		g_string_append(margin, last ? "   " : "|  ");
		for (;; step = step->child) {
			append_name(out, step);
			end_line(drawing, step);
			if (!step->child || step->child->samples != step->samples)
				break;
			g_string_append_printf(out, "%s%7s", margin->str, "");
		}
		append_branches(drawing, step);
		g_string_truncate(margin, length);
	}
}

static void collect_paths(GArray *paths, const struct call_node *node, double least_period)
{
	struct path path = { node, node->samples, node->period };

	for (const struct call_node *child = node->child; child; child = child->sibling) {
		path.samples -= child->samples;
		path.period -= child->period;
		if (child->period >= least_period)
			collect_paths(paths, child, least_period);
	}
	if (node->parent && path.samples && path.period >= least_period)
		g_array_append_val(paths, path);
}

static gint heaviest_first(gconstpointer a, gconstpointer b)
{
	const struct path *x = a, *y = b;

	return (x->period < y->period) - (x->period > y->period);
}

static void append_path(const struct drawing *drawing, const struct call_node *node, bool folded)
{
	if (node->parent->parent) {
		append_path(drawing, node->parent, folded);
		if (folded) {
			g_string_append_c(drawing->out, ';');
		} else {
			end_line(drawing, node->parent);
			g_string_append_printf(drawing->out, "%s%7s", drawing->margin->str, "");
		}
	}
	append_name(drawing->out, node);
}

static void append_paths(const struct drawing *drawing, const struct call_node *root, bool folded)
{
	g_autoptr(GArray) paths = g_array_new(false, false, sizeof(struct path));

	collect_paths(paths, root, drawing->least_period);
	g_array_sort(paths, heaviest_first);
	for (unsigned int i = 0; i < paths->len; i++) {
		const struct path *path = &g_array_index(paths, struct path, i);

		/* Scripts take a folded path from the start of its line. */
		g_string_append_printf(drawing->out, "%s%*s ", folded ? "" : drawing->margin->str,
				       folded ? 0 : 6,
				       format_value(drawing, path->samples, path->period).text);
		append_path(drawing, path->last, folded);
		end_line(drawing, path->last);
	}
}

void graph_append(GString *out, const struct call_node *root, uint64_t whole_period,
		  const struct graph_style *style, unsigned int indent)
{
	g_autoptr(GString) margin = g_string_new(NULL);
	struct drawing drawing = {
		out,	     margin, style->value, whole_period, whole_period * style->limit / 100,
		style->nodes
	};

	g_string_printf(margin, "%*s", indent, "");
	if (style->layout == LAYOUT_TREE)
		append_branches(&drawing, root);
	else
		append_paths(&drawing, root, style->layout == LAYOUT_FOLDED);
}
