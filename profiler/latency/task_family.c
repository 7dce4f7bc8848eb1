#include "profiler/latency/task_family.h"

#include <sched.h>

#include "profiler/latency/field.h"
#include "profiler/perfdata/tracing_data.h"

const char *const task_family_events[] = { "task:task_newtask", "sched:sched_process_exec", NULL };

struct task_family {
	GHashTable *members; /* tid -> enum follow */
	bool inverted;
	struct task held;
	const struct event *fork, *exec;
};

struct task_family *task_family_create(bool inverted)
{
	struct task_family *family = g_new(struct task_family, 1);

	*family = (struct task_family){ g_hash_table_new(NULL, NULL), inverted };
	return family;
}

void task_family_destroy(struct task_family *family)
{
	g_hash_table_unref(family->members);
	g_free(family);
}

void task_family_add(struct task_family *family, pid_t tid, enum follow follow)
{
	g_hash_table_insert(family->members, GINT_TO_POINTER(tid), GINT_TO_POINTER(follow));
}

void task_family_add_at_exec(struct task_family *family, pid_t tid, enum follow follow)
{
	family->held = (struct task){ tid, tid, follow };
}

void task_family_bind(struct task_family *family, const struct header *header)
{
	family->fork = header_find_event(header, task_family_events[0]);
	family->exec = header_find_event(header, task_family_events[1]);
}

static uint64_t number_in(const struct sample *sample, const char *name)
{
	const struct format_field *field = event_format_field(sample->event->format, name);

	return field ? field_number(field, sample->raw) : 0;
}

static void follow_fork(struct task_family *family, const struct sample *sample)
{
	pid_t parent = number_in(sample, "common_pid"), child = number_in(sample, "pid");
	enum follow follow =
		GPOINTER_TO_INT(g_hash_table_lookup(family->members, GINT_TO_POINTER(parent)));

	if (follow == FOLLOW_ALL ||
	    (follow == FOLLOW_THREADS && number_in(sample, "clone_flags") & CLONE_THREAD))
		task_family_add(family, child, follow);
	else /* It may have the id of a member that has exited. */
		g_hash_table_remove(family->members, GINT_TO_POINTER(child));
}

void task_family_follow(struct task_family *family, const struct sample *sample)
{
	if (sample->event == family->fork) {
		follow_fork(family, sample);
	} else if (sample->event == family->exec && family->held.tid &&
		   (pid_t)number_in(sample, "pid") == family->held.tid) {
		task_family_add(family, family->held.tid, family->held.follow);
		family->held.tid = 0;
	}
}

bool task_family_has(const struct task_family *family, pid_t tid)
{
	return g_hash_table_contains(family->members, GINT_TO_POINTER(tid)) != family->inverted;
}
