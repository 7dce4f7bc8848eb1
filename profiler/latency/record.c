#include "profiler/latency/record.h"

#include "profiler/capture/bpf/lock_counter.h"
#include "profiler/capture/bpf/owner_counter.h"
#include "profiler/capture/self.h"
#include "profiler/latency/events.h"
#include "profiler/latency/summed.h"
#include "profiler/output/terminal.h"
#include "profiler/record/live.h"

/* Sums by owner are larger and fewer, so they get a share of what -M asks for. */
#define OWNER_SHARE 4

typedef struct session {
	const struct latency_job *job;
	struct latency_options options;
	struct tracefs *tracefs;
	struct target wider; /* what is recorded, if that is more than the job's target */
	struct target *recorded;
	bool whole_machine; /* and the target's waits are picked out afterwards */
	struct lock_counter *counter;
	struct owner_counter *owners;
	bool has_owners;
	GPtrArray *sightings; /* of those two */
	struct live *live;
} Session;

static void session_clear(struct session *session)
{
	g_clear_pointer(&session->live, live_destroy);
	g_clear_pointer(&session->counter, lock_counter_destroy);
	g_clear_pointer(&session->owners, owner_counter_destroy);
	g_ptr_array_unref(session->sightings);
	g_clear_pointer(&session->options.family, task_family_destroy);
	g_clear_pointer(&session->options.owners.cpus, g_hash_table_unref);
	g_clear_pointer(&session->tracefs, tracefs_close);
	target_clear(&session->wider);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

static GArray *copy_ids(GArray *ids)
{
	return ids ? g_array_copy(ids) : NULL;
}

/*
 * A wait that can end in another task needs the whole machine's events, lprof's too, and one that
 * can end on another CPU needs all CPUs.
 */
static bool choose_target(struct session *session, GError **error)
{
	const struct latency_job *job = session->job;
	struct target *target = job->target, *wider = &session->wider;

	session->whole_machine = !rule_stays_in_task_or_cpu(job->rule);
	if (!session->whole_machine && (!target->cpu_list || rule_stays_on_cpu(job->rule)))
		return true;

	session->recorded = wider;
	session->options.owners.cpus = id_set(target->cpu_list);
	wider->command = target->command;
	wider->all = session->whole_machine || target_kind(target) == TARGET_SYSTEM;
	if (!wider->all) {
		wider->pids = copy_ids(target->pids);
		wider->tids = copy_ids(target->tids);
		wider->cgroup_names =
			target->cgroup_names ? g_ptr_array_ref(target->cgroup_names) : NULL;
		wider->no_inherit = target->no_inherit;
	}
	return target_check(wider, error);
}

static void add_members(struct task_family *family, const GArray *tids, enum follow follow)
{
	for (unsigned int i = 0; i < tids->len; i++)
		task_family_add(family, g_array_index(tids, pid_t, i), follow);
}

static void add_running_tasks(struct task_family *family, struct target *target)
{
	g_autoptr(GArray) tids = g_array_new(false, false, sizeof(pid_t));
	g_autoptr(GArray) tasks = target_kind(target) == TARGET_TASKS ? target_tasks(target) : NULL;

	for (unsigned int i = 0; tasks && i < tasks->len; i++)
		task_family_add(family, g_array_index(tasks, struct task, i).tid,
				g_array_index(tasks, struct task, i).follow);
	for (unsigned int i = 0; !tasks && i < target->cgroups->len; i++)
		cgroup_threads(target->cgroups->pdata[i], tids);
	add_members(family, tids, FOLLOW_ALL);
}

static bool leave_out_self(struct session *session, GError **error)
{
	g_autoptr(GArray) own = self_global_tids(session->tracefs, error);

	if (own)
		add_members(session->options.family, own, FOLLOW_THREADS);
	return own;
}

/* Says whose waits count in a recording of the whole machine. */
static bool find_family(struct session *session, bool include_self, GError **error)
{
	struct target *target = session->job->target;
	enum target_kind kind = target_kind(target);

	session->options.family = task_family_create(kind == TARGET_SYSTEM);
	if (kind == TARGET_SYSTEM)
		return include_self || leave_out_self(session, error);
	if (kind == TARGET_COMMAND) {
		pid_t pid = self_global_child(
			session->tracefs, recorder_workload(session->live->recorder)->pid, error);

		task_family_add_at_exec(session->options.family, pid,
					target->no_inherit ? FOLLOW_THREADS : FOLLOW_ALL);
		return pid >= 0;
	}
	if (self_in_pid_namespace())
		return fail(error,
			    "in a pid namespace, rule '%s' cannot follow running tasks; give a "
			    "command or -a",
			    session->job->rule->name);
	add_running_tasks(session->options.family, target);
	return true;
}

static bool prepare_events(struct session *session, GError **error)
{
	const struct latency_job *job = session->job;
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);

	session->tracefs = tracefs_open(error);
	if (!session->tracefs || !choose_target(session, error) ||
	    !latency_events_add(job->record, job->rule,
				session->whole_machine ? task_family_events : NULL,
				session->tracefs, notes, error))
		return false;
	say_notes(notes);
	job->record->depth = job->reading.depth;
	if (job->reading.lock_func)
		job->record->lock_func = g_regex_ref(job->reading.lock_func);
	job->record->include_self |= session->whole_machine;
	return true;
}

/* The recording then holds no samples, but the kernel's symbols and the sums. */
static bool prepare_counter(struct session *session, GError **error)
{
	const struct latency_job *job = session->job;
	struct lock_counter_options options = {
		.entries = job->map_entries,
		.include_self = job->record->include_self,
	};

	if (!latency_check_summable(job->rule, &job->options, &job->reading, &options.by_address,
				    error))
		return false;
	record_options_add_event(job->record, "dummy", NULL);
	session->counter = lock_counter_create(&options, error);
	if (session->counter)
		g_ptr_array_add(session->sightings, lock_counter_sightings(session->counter));
	return session->counter;
}

/* Owners are an extra, so all else goes on without them. */
static void do_without_owners(struct session *session, const GError *cause)
{
	say("the owners of sleeping locks will not be shown: %s", cause->message);
	session->has_owners = false;
}

static void prepare_owners(struct session *session)
{
	const struct latency_job *job = session->job;
	g_autoptr(GError) error = NULL;

	if (!rule_is_lock(job->rule) || job->no_owners)
		return;
	session->has_owners = true;
	session->owners = owner_counter_create(job->map_entries / OWNER_SHARE + 1, &error);
	if (session->owners)
		g_ptr_array_add(session->sightings, owner_counter_sightings(session->owners));
	else
		do_without_owners(session, error);
}

static void store_sums(struct header *header, void *context)
{
	struct session *session = context;

	if (session->counter) {
		g_autoptr(LockWaits) waits = lock_counter_stop(session->counter);

		header->payloads[PRIVATE_LOCK_WAITS] = lock_waits_encode(waits);
	}
	if (session->has_owners) {
		g_autoptr(LockOwners) owners = owner_counter_stop(session->owners);

		header->payloads[PRIVATE_LOCK_OWNERS] = lock_owners_encode(owners);
	}
}

static bool create_recorder(struct session *session, GError **error)
{
	const struct latency_job *job = session->job;
	struct recorder_setup setup = {
		.path = job->output,
		.command_output = job->command_output,
		.argv = job->argv,
		.lock_sightings = session->sightings,
		.finishing = store_sums,
		.context = session,
	};

	session->live = live_create(job->record, session->recorded, &setup, error);
	return session->live;
}

static bool start(struct session *session, GError **error)
{
	const struct latency_job *job = session->job;
	bool include_self = job->record->include_self;

	if (!target_check(job->target, error) ||
	    !(job->aggregate ? prepare_counter : prepare_events)(session, error))
		return false;
	prepare_owners(session);
	if (!create_recorder(session, error) ||
	    (session->whole_machine && !find_family(session, include_self, error)))
		return false;

	const struct workload *workload = recorder_workload(session->live->recorder);
	pid_t command = workload ? workload->pid : 0;
	g_autoptr(GError) cause = NULL;

	if (session->counter && !lock_counter_start(session->counter, job->target, command, error))
		return false;
	if (session->has_owners &&
	    !owner_counter_start(session->owners, job->target, command, include_self, &cause))
		do_without_owners(session, cause);
	if (!workload && !job->record->duration_ns)
		say("recording until Ctrl-C");
	return live_start(session->live, &job->reading, error);
}

struct latency *latency_record(const struct latency_job *job, int *status_ret, GError **error)
{
	g_auto(Session) session = { job, job->options, .recorded = job->target,
				    .sightings = g_ptr_array_new() };

	if (!start(&session, error))
		return NULL;

	struct latency_input input = { session.live->recording };
	g_autoptr(Latency) latency = latency_read(job->rule, &input, 1, &session.options, error);

	if (!live_finish(session.live, error))
		return NULL;
	say_notes(live_notes(session.live));
	*status_ret = recorder_wait_command(session.live->recorder);
	return g_steal_pointer(&latency);
}
