#include "profiler/model/count/attribute.h"

#include <inttypes.h>

#define NOT_A_LOCK "[no lock]"

static union sort_value text(const char *interned)
{
	return (union sort_value){ .text = interned };
}

static union sort_value number(int64_t value)
{
	return (union sort_value){ .number = value };
}

static union sort_value take_text(char *owned)
{
	union sort_value value = text(g_intern_string(owned));

	g_free(owned);
	return value;
}

static union sort_value by_comm(const struct sort_subject *subject)
{
	return text(subject->entry->comm);
}

static union sort_value by_pid(const struct sort_subject *subject)
{
	return number(subject->entry->pid);
}

static union sort_value by_tid(const struct sort_subject *subject)
{
	return number(subject->entry->tid);
}

static union sort_value by_cpu(const struct sort_subject *subject)
{
	return number((int32_t)subject->entry->cpu);
}

static union sort_value by_node(const struct sort_subject *subject)
{
	const GArray *nodes = recording_header(subject->recording)->cpu_nodes;
	uint32_t cpu = subject->entry->cpu;

	return number(nodes && cpu < nodes->len ? g_array_index(nodes, int, cpu) : -1);
}

static union sort_value by_cgroup(const struct sort_subject *subject)
{
	return text(subject->entry->cgroup);
}

static union sort_value by_dso(const struct sort_subject *subject)
{
	return text(subject->frame->dso_name);
}

static union sort_value by_symbol(const struct sort_subject *subject)
{
	return text(subject->frame->symbol);
}

static union sort_value by_lock(const struct sort_subject *subject)
{
	const struct frame *function = subject->entry->trace.lock_function;

	return text(function ? function->symbol : g_intern_static_string(NOT_A_LOCK));
}

/* A function without a name is still worth its place in the file. */
static union sort_value by_callsite(const struct sort_subject *subject)
{
	const struct frame *frame = subject->frame;

	if (frame->end)
		return take_text(g_strdup_printf("%s+0x%" PRIx64, frame->symbol,
						 frame->address - frame->start));
	if (frame->address)
		return take_text(g_strdup_printf("%s+0x%" PRIx64, frame->dso_name, frame->address));
	return text(frame->symbol);
}

const struct source_line *sort_subject_line(const struct sort_subject *subject)
{
	return tracer_line(recording_tracer(subject->recording), subject->frame,
			   subject->entry->trace.by_parent);
}

static union sort_value by_srcline(const struct sort_subject *subject)
{
	const struct source_line *line = sort_subject_line(subject);

	if (!line)
		return by_callsite(subject);
	return take_text(g_strdup_printf("%s:%u", line->file, line->line));
}

static const struct sort_key keys[] = {
	{ "comm", "command", "Command", by_comm, .needs = KEY_COMM },
	{ "pid", "tgid", "Pid", by_pid, .numeric = true, .needs = KEY_PID },
	{ "tid", "thread", "Tid", by_tid, .numeric = true, .needs = KEY_TID },
	{ "cpu", NULL, "CPU", by_cpu, .numeric = true, .needs = KEY_CPU, .field = PERF_SAMPLE_CPU,
	  .remedy = "perf's --sample-cpu" },
	{ "node", NULL, "Node", by_node, .numeric = true, .needs = KEY_CPU,
	  .field = PERF_SAMPLE_CPU, .remedy = "perf's --sample-cpu" },
	{ "cgroup", NULL, "Cgroup", by_cgroup, .needs = KEY_CGROUP, .field = PERF_SAMPLE_CGROUP,
	  .remedy = "--all-cgroups" },
	{ "dso", "dsos", "Object", by_dso },
	{ "symbol", "sym", "Symbol", by_symbol },
	{ "lock", NULL, "Lock function", by_lock },
	{ "callsite", "symoff", "Call site", by_callsite },
	{ "srcline", NULL, "Source line", by_srcline },
};

_Static_assert(G_N_ELEMENTS(keys) <= SORT_MAX, "an order can hold every key");

static const struct sort_key *find_key(const char *name, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (!g_ascii_strcasecmp(name, keys[i].name) ||
		    (keys[i].alias && !g_ascii_strcasecmp(name, keys[i].alias)))
			return &keys[i];
		g_string_append_printf(known, "%s%s", i ? ", " : "", keys[i].name);
	}
	fail_usage(error, "'%s' is not a sort key; choose from %s", name, known->str);
	return NULL;
}

bool sort_order_parse(const char *list, struct sort_order *ret, GError **error)
{
	g_autofree char *whole = *list == '+' ? g_strconcat(SORT_DEFAULT ",", list + 1, NULL)
					      : g_strdup(*list ? list : " ");
	g_auto(GStrv) names = g_strsplit(whole, ",", -1);

	*ret = (struct sort_order){ 0 };
	for (char **name = names; *name; name++) {
		/* perf names the ranking too, which here is always the same. */
		if (!strcmp(g_strstrip(*name), "overhead") && names[1])
			continue;

		const struct sort_key *key = find_key(*name, error);

		if (!key)
			return false;
		if (sort_order_find(ret, key->name) < 0)
			ret->keys[ret->count++] = key;
	}
	return ret->count || sort_order_parse(SORT_DEFAULT, ret, error);
}

int sort_order_find(const struct sort_order *order, const char *name)
{
	for (unsigned int i = 0; i < order->count; i++) {
		if (!strcmp(order->keys[i]->name, name))
			return i;
	}
	return -1;
}
