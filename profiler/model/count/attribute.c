#include "profiler/model/count/attribute.h"

#include <inttypes.h>

static union attribute_value text(const char *interned)
{
	return (union attribute_value){ .text = interned };
}

static union attribute_value number(int64_t value)
{
	return (union attribute_value){ .number = value };
}

static union attribute_value take_text(char *owned)
{
	union attribute_value value = text(g_intern_string(owned));

	g_free(owned);
	return value;
}

static union attribute_value by_comm(const struct attribute_subject *subject)
{
	return text(subject->entry->context.comm);
}

static union attribute_value by_pid(const struct attribute_subject *subject)
{
	return number(subject->entry->context.pid);
}

static union attribute_value by_tid(const struct attribute_subject *subject)
{
	return number(subject->entry->context.tid);
}

static union attribute_value by_cpu(const struct attribute_subject *subject)
{
	return number((int32_t)subject->entry->context.cpu);
}

static union attribute_value by_node(const struct attribute_subject *subject)
{
	const GArray *nodes = recording_header(subject->recording)->cpu_nodes;
	uint32_t cpu = subject->entry->context.cpu;

	return number(nodes && cpu < nodes->len ? g_array_index(nodes, int, cpu) : -1);
}

static union attribute_value by_cgroup(const struct attribute_subject *subject)
{
	return text(subject->entry->context.cgroup);
}

static union attribute_value by_host(const struct attribute_subject *subject)
{
	return text(
		g_intern_string(recording_header(subject->recording)->hostname ?: UNKNOWN_NAME));
}

static union attribute_value by_kernel(const struct attribute_subject *subject)
{
	return text(
		g_intern_string(recording_header(subject->recording)->os_release ?: UNKNOWN_NAME));
}

static union attribute_value by_dso(const struct attribute_subject *subject)
{
	return text(subject->frame->dso_name);
}

static union attribute_value by_symbol(const struct attribute_subject *subject)
{
	return text(subject->frame->symbol);
}

static union attribute_value by_lock(const struct attribute_subject *subject)
{
	const struct frame *function = subject->entry->trace.lock_function;

	return text(function ? function->symbol : g_intern_static_string(NO_LOCK_NAME));
}

static union attribute_value lock_name(const struct named_lock *lock)
{
	return text(lock ? lock->name : g_intern_static_string(NO_LOCK_NAME));
}

static union attribute_value by_lockname(const struct attribute_subject *subject)
{
	return lock_name(subject->entry->locks.lock);
}

static union attribute_value by_holder(const struct attribute_subject *subject)
{
	return text(trace_locks_holder(&subject->entry->locks));
}

static union attribute_value by_held(const struct attribute_subject *subject)
{
	const struct trace_locks *locks = &subject->entry->locks;

	return lock_name(locks->held_count ? locks->held->lock : NULL);
}

/* A function without a name is still worth its place in the file. */
static union attribute_value by_callsite(const struct attribute_subject *subject)
{
	const struct frame *frame = subject->frame;

	if (frame->end)
		return take_text(g_strdup_printf("%s+0x%" PRIx64, frame->symbol,
						 frame->address - frame->start));
	if (frame->address)
		return take_text(g_strdup_printf("%s+0x%" PRIx64, frame->dso_name, frame->address));
	return text(frame->symbol);
}

const struct source_line *attribute_subject_line(const struct attribute_subject *subject)
{
	return tracer_line(recording_tracer(subject->recording), subject->frame,
			   subject->entry->trace.by_parent);
}

static union attribute_value by_srcline(const struct attribute_subject *subject)
{
	const struct source_line *line = attribute_subject_line(subject);

	if (!line)
		return by_callsite(subject);
	return take_text(g_strdup_printf("%s:%u", line->file, line->line));
}

static union attribute_value by_srcfile(const struct attribute_subject *subject)
{
	const struct source_line *line = attribute_subject_line(subject);

	return text(g_intern_string(line ? line->path : UNKNOWN_NAME));
}

/* In seconds, as --time takes it. */
static union attribute_value by_time(const struct attribute_subject *subject)
{
	uint64_t us = subject->entry->context.slice / 1000;

	return take_text(g_strdup_printf("%" PRIu64 ".%06" PRIu64, us / 1000000, us % 1000000));
}

static const struct attribute attributes[] = {
	{ "comm", "command", "Command", by_comm, .needs = KEY_COMM },
	{ "pid", "tgid", "Pid", by_pid, .numeric = true, .needs = KEY_PID },
	{ "tid", "thread", "Tid", by_tid, .numeric = true, .needs = KEY_TID },
	{ "cpu", NULL, "CPU", by_cpu, .numeric = true, .needs = KEY_CPU, .field = PERF_SAMPLE_CPU,
	  .remedy = "perf's --sample-cpu, or lprof without --aggregate" },
	{ "node", NULL, "Node", by_node, .numeric = true, .needs = KEY_CPU,
	  .field = PERF_SAMPLE_CPU, .remedy = "perf's --sample-cpu, or lprof without --aggregate" },
	{ "cgroup", NULL, "Cgroup", by_cgroup, .needs = KEY_CGROUP, .field = PERF_SAMPLE_CGROUP,
	  .remedy = "--all-cgroups" },
	{ "dso", "dsos", "Object", by_dso, .of_code = true, .by_function = true },
	{ "symbol", "sym", "Symbol", by_symbol, .of_code = true, .by_function = true },
	{ "lock", NULL, "Lock function", by_lock, .of_code = true, .by_function = true,
	  .chains = CHAIN_LOCK_PARENT },
	{ "callsite", "symoff", "Call site", by_callsite, .of_code = true },
	{ "srcline", NULL, "Source line", by_srcline, .of_code = true },
	{ "srcfile", NULL, "Source file", by_srcfile, .of_code = true },
	{ "time", NULL, "Time", by_time, .needs = KEY_TIME, .field = PERF_SAMPLE_TIME,
	  .remedy = "perf's --timestamp" },
	{ "host", "hostname", "Host", by_host },
	{ "kernel", NULL, "Kernel", by_kernel },
	{ "lockname", NULL, "Lock name", by_lockname, .of_code = true, .by_function = true,
	  .needs = KEY_LOCKNAME, .chains = CHAIN_LOCK_PARENT },
	{ "holder", NULL, "Holder", by_holder, .of_code = true, .needs = KEY_HOLDER,
	  .chains = CHAIN_KERNEL },
	{ "held", NULL, "Held lock", by_held, .of_code = true, .needs = KEY_HOLDER,
	  .chains = CHAIN_KERNEL },
};

_Static_assert(G_N_ELEMENTS(attributes) <= SORT_MAX, "an order can hold every key");

const struct attribute *attribute_at(size_t index)
{
	return index < G_N_ELEMENTS(attributes) ? &attributes[index] : NULL;
}

const struct attribute *attribute_find(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
		if (!g_ascii_strcasecmp(name, attributes[i].name) ||
		    (attributes[i].alias && !g_ascii_strcasecmp(name, attributes[i].alias)))
			return &attributes[i];
	}
	return NULL;
}

char *attribute_names(const char *last_joint)
{
	GString *names = g_string_new(attributes[0].name);

	for (size_t i = 1; i < G_N_ELEMENTS(attributes); i++)
		g_string_append_printf(names, "%s%s", attribute_at(i + 1) ? ", " : last_joint,
				       attributes[i].name);
	return g_string_free(names, false);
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

		const struct attribute *key = attribute_find(*name);

		if (!key) {
			g_autofree char *known = attribute_names(", ");

			return fail_usage(error, "'%s' is not a sort key; choose from %s", *name,
					  known);
		}
		if (sort_order_find(ret, key->name) < 0)
			ret->keys[ret->count++] = key;
	}
	return ret->count || sort_order_parse(SORT_DEFAULT, ret, error);
}

void sort_order_needs(const struct sort_order *order, struct profile_options *needs)
{
	for (unsigned int i = 0; i < order->count; i++) {
		needs->keys |= order->keys[i]->needs;
		needs->chains = MAX(needs->chains, order->keys[i]->chains);
		needs->by_function &= !order->keys[i]->of_code || order->keys[i]->by_function;
	}
}

int sort_order_find(const struct sort_order *order, const char *name)
{
	for (unsigned int i = 0; i < order->count; i++) {
		if (!strcmp(order->keys[i]->name, name))
			return i;
	}
	return -1;
}
