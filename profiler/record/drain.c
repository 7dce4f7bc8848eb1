#include "profiler/record/drain.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "profiler/capture/duplicate_events.h"

#define BATCH_BYTES (256 << 10)
#define RECORD_BYTES_MAX (1 << 16)
/* So that a target with many busy threads cannot starve the rings' reader. It takes privilege. */
#define NICENESS (-10)

struct drainer {
	struct drain *drain;
	GThread *thread;
	GMutex lock; /* held for a pass, which the recorder's thread may also make */
	struct ring **rings;
	unsigned int ring_count;
	struct duplicate_filter *duplicates; /* one for each ring, or NULL */
	uint64_t round_done;		     /* the last round in which it made a whole pass */

	uint8_t *batch;
	size_t used;
	struct sample sample;
	struct sightings sightings;
	struct lock_watch *locks; /* of the current file, from a sample until hand_over() */
	struct taken_registers registers;
	struct drain_counts counts;
	uint64_t newest_sideband; /* its time */
	GError *error;
};

struct drain {
	struct drain_setup setup;
	struct drainer *drainers;
	unsigned int count;
	int start_fd, stop_fd; /* eventfds that stay readable once signalled */

	GMutex lock;
	uint64_t round;
	unsigned int passes_done; /* by how many drainers, in this round */
	GHashTable *started;	  /* process ids, or NULL */

	/* Set only while all drainers are held. */
	GByteArray *overlap; /* the sideband that is newer than @overlap_from, or NULL */
	uint64_t overlap_from;
};

static void write_batch(struct drainer *drainer)
{
	if (drainer->used && !drainer->error)
		writer_append(drainer->drain->setup.file->writer, drainer->batch, drainer->used,
			      &drainer->error);
	drainer->used = 0;
}

/*
 * The kernel has an id for each descriptor, the file one for each event, and none if there is only
 * one event. Returns the kernel's, which is first in a sample and last in any other record.
 */
static uint64_t replace_id(const struct drain_setup *setup, struct perf_event_header *record,
			   unsigned int *event_ret)
{
	uint64_t *end = (uint64_t *)record + record->size / 8;
	uint64_t *field = record->type == PERF_RECORD_SAMPLE ? (uint64_t *)record + 1 : end - 1;
	uint64_t id = *field;

	if (setup->file->header->events->len > 1) {
		*event_ret = capture_event_index(setup->capture, id);
		*field = *event_ret + 1;
	} else {
		memmove(field, field + 1, (end - field - 1) * sizeof(*field));
		record->size -= sizeof(*field);
	}
	return id;
}

/* Tells those who store names of a sample that is going into the file. */
static void sight_sample(struct drainer *drainer, struct perf_event_header *record,
			 const struct sample *sample)
{
	const struct drain_setup *setup = &drainer->drain->setup;

	if (setup->file->user_symbols)
		sightings_add_sample(&drainer->sightings, sample);
	if (setup->file->locks && !drainer->locks)
		drainer->locks =
			lock_namer_watch(setup->file->locks, drainer - drainer->drain->drainers);
	if (drainer->locks)
		lock_watch_sample(drainer->locks, record, sample, &drainer->registers);
}

static bool keep_sample(struct drainer *drainer, struct perf_event_header *record,
			const struct event *event, struct duplicate_filter *duplicates, uint64_t id)
{
	const struct drain_setup *setup = &drainer->drain->setup;
	const struct event_spec *spec = setup->file->origin->specs->pdata[event->index];
	struct sample *sample = &drainer->sample;
	uint64_t time = ((const uint64_t *)record)[event->layout.time / 8];

	lock_registers_take(&spec->attr, record, &drainer->registers);
	if (!sample_parse(&(struct record){ time, record, event }, sample) ||
	    (sample->pid == setup->excluded_pid && sample->pid != NO_TASK) ||
	    (setup->capture->tree && !task_tree_has(setup->capture->tree, sample->tid)) ||
	    (duplicates && !duplicate_filter_admit(duplicates, sample->tid, event->index, id)))
		return false;

	trim_sample(&setup->file->trim, record, sample);
	sight_sample(drainer, record, sample);
	drainer->counts.samples++;
	return true;
}

/* Keeps what a file that begins now would need to know of @record. */
static void remember(struct drainer *drainer, const struct perf_event_header *record,
		     const struct event *event)
{
	struct drain *drain = drainer->drain;
	uint64_t time = ((const uint64_t *)record)[(record->size - event->layout.trailer_time) / 8];

	drainer->newest_sideband = MAX(drainer->newest_sideband, time);
	if (!drain->started && !drain->overlap)
		return;

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drain->lock);

	if (drain->started &&
	    (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_COMM))
		g_hash_table_add(drain->started, GINT_TO_POINTER(*(const int32_t *)(record + 1)));
	if (drain->overlap && time > drain->overlap_from)
		g_byte_array_append(drain->overlap, (const uint8_t *)record, record->size);
}

static bool keep_other(struct drainer *drainer, const struct perf_event_header *record,
		       const struct event *event)
{
	const struct drain_setup *setup = &drainer->drain->setup;
	const struct task_tree *tree = setup->capture->tree;
	const uint32_t *words = (const uint32_t *)(record + 1);

	switch (record->type) {
	case PERF_RECORD_LOST: /* id, count */
		drainer->counts.lost += ((const uint64_t *)words)[1];
		return true;
	case PERF_RECORD_THROTTLE:
		drainer->counts.throttles++;
		return true;
	case PERF_RECORD_MMAP2: /* pid, tid */
	case PERF_RECORD_COMM:
		if (tree && !task_tree_has(tree, words[1]))
			return false;
		break;
	case PERF_RECORD_FORK: /* pid, ppid, tid */
	case PERF_RECORD_EXIT:
		if (tree && !task_tree_has(tree, words[2]))
			return false;
		break;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_CGROUP:
		break;
	default:
		return true;
	}
	remember(drainer, record, event);
	if (setup->file->user_symbols)
		sightings_add_record(&drainer->sightings, event, record);
	return true;
}

/* Each record is edited where it will be written from, so it is copied once. */
static struct perf_event_header *batch_end(const struct drainer *drainer)
{
	return (void *)(drainer->batch + drainer->used);
}

/* Takes the kernel's record at batch_end() into the batch, unless it is not wanted. */
static void admit(struct drainer *drainer, struct duplicate_filter *duplicates)
{
	const struct drain_setup *setup = &drainer->drain->setup;
	struct perf_event_header *record = batch_end(drainer);
	unsigned int index = 0;
	uint64_t id = setup->capture->identified ? replace_id(setup, record, &index) : 0;
	const struct event *event = header_event(setup->file->header, index);

	if (record->type == PERF_RECORD_SAMPLE ? keep_sample(drainer, record, event, duplicates, id)
					       : keep_other(drainer, record, event))
		drainer->used += record->size;
}

static void drain_ring(struct drainer *drainer, struct ring *ring,
		       struct duplicate_filter *duplicates)
{
	for (size_t size; (size = ring_peek(ring));) {
		ring_take(ring, batch_end(drainer), size);
		admit(drainer, duplicates);
		if (drainer->used >= BATCH_BYTES) {
			ring_release(ring);
			write_batch(drainer);
		}
	}
	ring_release(ring);
}

static uint64_t current_round(struct drain *drain)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drain->lock);

	return drain->round;
}

static void end_round(struct drainer *drainer)
{
	const struct drain *drain = drainer->drain;

	if (!drainer->error)
		writer_end_round(drain->setup.file->writer, &drainer->error);
	if (drain->setup.file->user_symbols)
		user_symbols_end_round(drain->setup.file->user_symbols);
}

/* A round ends once every drainer has made a pass that began in it. */
static void count_pass(struct drainer *drainer, uint64_t round)
{
	struct drain *drain = drainer->drain;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drain->lock);

	if (round != drain->round || drainer->round_done == round)
		return;
	drainer->round_done = round;
	if (++drain->passes_done < drain->count)
		return;
	end_round(drainer);
	drain->passes_done = 0;
	drain->round++;
}

static void hand_over(struct drainer *drainer)
{
	const struct drain_setup *setup = &drainer->drain->setup;

	if (setup->file->user_symbols)
		user_symbols_take(setup->file->user_symbols, &drainer->sightings);
	g_clear_pointer(&drainer->locks, lock_watch_flush);
	write_batch(drainer);
}

static void make_pass(struct drainer *drainer)
{
	const struct drain_setup *setup = &drainer->drain->setup;
	uint64_t round = current_round(drainer->drain);

	for (unsigned int i = 0; i < drainer->ring_count; i++)
		ring_snapshot(drainer->rings[i]);
	/* In this order, the tree knows every task that the snapshots hold. */
	if (setup->capture->tree)
		task_tree_refresh(setup->capture->tree);
	for (unsigned int i = 0; i < drainer->ring_count; i++)
		drain_ring(drainer, drainer->rings[i],
			   drainer->duplicates ? &drainer->duplicates[i] : NULL);
	hand_over(drainer);
	if (!setup->late_samples)
		count_pass(drainer, round);
}

static bool make_locked_pass(struct drainer *drainer)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drainer->lock);

	make_pass(drainer);
	return !drainer->error;
}

static bool wait_for_start(const struct drain *drain)
{
	struct pollfd fds[] = { { drain->start_fd, POLLIN }, { drain->stop_fd, POLLIN } };

	TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1));
	return fds[0].revents;
}

static void *run_drainer(void *data)
{
	struct drainer *drainer = data;
	g_autofree struct pollfd *fds = g_new0(struct pollfd, drainer->ring_count + 1);
	struct pollfd *stop = &fds[drainer->ring_count];

	if (!wait_for_start(drainer->drain))
		return NULL;
	setpriority(PRIO_PROCESS, gettid(), NICENESS);
	for (unsigned int i = 0; i < drainer->ring_count; i++)
		fds[i] = (struct pollfd){ drainer->rings[i]->fd, POLLIN };
	*stop = (struct pollfd){ drainer->drain->stop_fd, POLLIN };

	for (bool failed = false; !stop->revents && !failed;) {
		poll(fds, drainer->ring_count + 1, drainer->drain->setup.pass_ms);
		failed = !make_locked_pass(drainer);
		if (failed)
			eventfd_write(drainer->drain->setup.failure_fd, 1);
	}
	return NULL;
}

static bool start_drainer(struct drain *drain, unsigned int index, GError **error)
{
	const struct capture *capture = drain->setup.capture;
	struct drainer *drainer = &drain->drainers[index];
	unsigned int first = index * capture->rings->len / drain->count;

	drainer->drain = drain;
	g_mutex_init(&drainer->lock);
	drainer->rings = (struct ring **)capture->rings->pdata + first;
	drainer->ring_count = (index + 1) * capture->rings->len / drain->count - first;
	drainer->duplicates = capture->has_duplicates
				      ? g_new0(struct duplicate_filter, drainer->ring_count)
				      : NULL;
	drainer->batch = g_malloc(BATCH_BYTES + RECORD_BYTES_MAX);
	drainer->thread = g_thread_try_new("lprof-drain", run_drainer, drainer, error);
	return drainer->thread;
}

struct drain *drain_create(const struct drain_setup *setup, GError **error)
{
	struct drain *drain = g_new0(struct drain, 1);

	drain->setup = *setup;
	drain->count = (setup->capture->rings->len - 1) / setup->cpus_per_thread + 1;
	drain->drainers = g_new0(struct drainer, drain->count);
	drain->round = 1;
	drain->started = setup->lists_started ? g_hash_table_new(NULL, NULL) : NULL;
	g_mutex_init(&drain->lock);
	drain->start_fd = eventfd(0, EFD_CLOEXEC);
	drain->stop_fd = eventfd(0, EFD_CLOEXEC);

	bool ok = (drain->start_fd >= 0 && drain->stop_fd >= 0) ||
		  fail_errno(error, "cannot make an eventfd");

	for (unsigned int i = 0; ok && i < drain->count; i++)
		ok = start_drainer(drain, i, error);
	if (!ok)
		g_clear_pointer(&drain, drain_destroy);
	return drain;
}

static void join_all(struct drain *drain)
{
	eventfd_write(drain->stop_fd, 1);
	for (unsigned int i = 0; i < drain->count; i++)
		g_clear_pointer(&drain->drainers[i].thread, g_thread_join);
}

void drain_destroy(struct drain *drain)
{
	join_all(drain);
	for (unsigned int i = 0; i < drain->count; i++) {
		g_clear_error(&drain->drainers[i].error);
		g_mutex_clear(&drain->drainers[i].lock);
		g_free(drain->drainers[i].batch);
		g_free(drain->drainers[i].duplicates);
	}
	g_clear_pointer(&drain->started, g_hash_table_unref);
	g_clear_pointer(&drain->overlap, g_byte_array_unref);
	close(drain->start_fd);
	close(drain->stop_fd);
	g_mutex_clear(&drain->lock);
	g_free(drain->drainers);
	g_free(drain);
}

void drain_start(struct drain *drain)
{
	eventfd_write(drain->start_fd, 1);
}

static void make_passes(struct drain *drain)
{
	for (unsigned int i = 0; i < drain->count; i++)
		make_locked_pass(&drain->drainers[i]);
}

static void admit_counted(struct drainer *drainer)
{
	const struct header *header = drainer->drain->setup.file->header;
	struct perf_event_header *record = batch_end(drainer);
	uint64_t first_word = *(const uint64_t *)(record + 1);

	drainer->used += record->size;
	if (record->type == PERF_RECORD_LOST_SAMPLES) {
		drainer->counts.lost += first_word;
		return;
	}

	const struct event *event =
		header_event(header, header->events->len > 1 ? first_word - 1 : 0);
	uint64_t time = ((const uint64_t *)record)[event->layout.time / 8];

	sample_parse(&(struct record){ time, record, event }, &drainer->sample);
	sight_sample(drainer, record, &drainer->sample);
	drainer->counts.samples += drainer->sample.weight;
}

/* @records are those of one history, or else they were @counted. */
static void write_late(struct drainer *drainer, const GByteArray *records, bool counted)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drainer->lock);
	g_autofree struct duplicate_filter *duplicates =
		drainer->duplicates ? g_new0(struct duplicate_filter, 1) : NULL;

	for (size_t at = 0; at < records->len;) {
		const struct perf_event_header *record = (void *)(records->data + at);

		memcpy(batch_end(drainer), record, record->size);
		at += record->size;
		if (counted)
			admit_counted(drainer);
		else
			admit(drainer, duplicates);
		if (drainer->used >= BATCH_BYTES)
			write_batch(drainer);
	}
	hand_over(drainer);
}

void drain_flush(struct drain *drain, const GByteArray *counted)
{
	const struct capture *capture = drain->setup.capture;
	g_autoptr(GPtrArray) newest =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
	struct drainer *drainer = &drain->drainers[0];
	bool overwritten = false;

	/* All are copied first, for they are overwritten while others are being written. */
	for (unsigned int i = 0; i < capture->histories->len; i++) {
		g_ptr_array_add(newest, g_byte_array_new());
		overwritten |= !ring_take_newest(capture->histories->pdata[i], newest->pdata[i]);
	}
	make_passes(drain);
	for (unsigned int i = 0; i < newest->len; i++)
		write_late(drainer, newest->pdata[i], false);
	if (counted)
		write_late(drainer, counted, true);

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drainer->lock);

	drainer->counts.overwritten |= overwritten;
	end_round(drainer);
}

static void hold_all(struct drain *drain)
{
	for (unsigned int i = 0; i < drain->count; i++)
		g_mutex_lock(&drain->drainers[i].lock);
}

static void release_all(struct drain *drain)
{
	for (unsigned int i = 0; i < drain->count; i++)
		g_mutex_unlock(&drain->drainers[i].lock);
}

uint64_t drain_time(struct drain *drain)
{
	uint64_t time = 0;

	make_passes(drain);
	hold_all(drain);
	for (const struct drainer *at = drain->drainers; at < drain->drainers + drain->count; at++)
		time = MAX(time, MAX(at->newest_sideband, at->sample.time));
	release_all(drain);
	return time + 1;
}

static gboolean list_if_alive(void *pid, void *value G_GNUC_UNUSED, void *tasks)
{
	struct task task = { GPOINTER_TO_INT(pid), GPOINTER_TO_INT(pid) };
	bool gone = task.pid <= 0 || (kill(task.pid, 0) && errno == ESRCH);

	if (!gone)
		g_array_append_val(tasks, task);
	return gone;
}

/*
 * The overlap begins at one time on all CPUs. Otherwise the new file could get a fork from one ring
 * without the exec that followed it in another.
 */
GArray *drain_overlap(struct drain *drain)
{
	GArray *tasks = g_array_new(false, false, sizeof(struct task));

	make_passes(drain);
	hold_all(drain);
	drain->overlap = g_byte_array_new();
	for (unsigned int i = 0; i < drain->count; i++)
		drain->overlap_from = MAX(drain->overlap_from, drain->drainers[i].newest_sideband);
	release_all(drain);
	make_passes(drain);

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drain->lock);

	if (drain->started)
		g_hash_table_foreach_remove(drain->started, list_if_alive, tasks);
	return tasks;
}

/* The drainers are held, or have ended. */
static bool take_counts(struct drain *drain, struct drain_counts *ret, GError **error)
{
	const GError *failure = NULL;

	*ret = (struct drain_counts){ 0 };
	for (unsigned int i = 0; i < drain->count; i++) {
		struct drainer *drainer = &drain->drainers[i];

		ret->samples += drainer->counts.samples;
		ret->lost += drainer->counts.lost;
		ret->throttles += drainer->counts.throttles;
		ret->overwritten |= drainer->counts.overwritten;
		drainer->counts = (struct drain_counts){ 0 };
		failure = failure ?: drainer->error;
	}
	if (failure)
		g_propagate_error(error, g_error_copy(failure));
	return !failure;
}

bool drain_switch(struct drain *drain, struct data_file *next, struct drain_counts *ret,
		  GError **error)
{
	struct data_file *old = drain->setup.file;

	/* Samples from before /proc was read may be of processes that it no longer had. */
	make_passes(drain);
	hold_all(drain);

	bool ok = take_counts(drain, ret, error) &&
		  data_file_add_sideband(next, drain->overlap, error);

	g_byte_array_set_size(drain->overlap, 0);
	drain->setup.file = next;
	drain->passes_done = 0;
	drain->round++;
	for (unsigned int i = 0; i < drain->count; i++)
		drain->drainers[i].sample.event = NULL;
	release_all(drain);

	/* The old file's last samples may need a record from a ring that was drained before theirs.
	 */
	make_passes(drain);
	hold_all(drain);

	g_autoptr(GByteArray) last = g_steal_pointer(&drain->overlap);

	release_all(drain);
	return ok && data_file_add_sideband(old, last, error);
}

bool drain_finish(struct drain *drain, struct drain_counts *ret, GError **error)
{
	join_all(drain);
	return take_counts(drain, ret, error);
}
