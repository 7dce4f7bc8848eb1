#include "profiler/record/drain.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "profiler/capture/duplicate_events.h"

/* Soon enough to open the files of most processes before they exit. */
#define PASS_MS 50
#define BATCH_BYTES (256 << 10)
#define RECORD_BYTES_MAX (1 << 16)
/* So that a target with many busy threads cannot starve the rings' reader. It takes privilege. */
#define NICENESS (-10)

struct drainer {
	struct drain *drain;
	GThread *thread;
	struct ring **rings;
	unsigned int ring_count;
	struct duplicate_filter *duplicates; /* one for each ring, or NULL */
	uint64_t round_done;		     /* the last round in which it made a whole pass */

	uint8_t *batch;
	size_t used;
	struct sample sample;
	struct sightings sightings;
	struct drain_counts counts;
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

static bool keep_sample(struct drainer *drainer, struct perf_event_header *record,
			const struct event *event, struct duplicate_filter *duplicates, uint64_t id)
{
	const struct drain_setup *setup = &drainer->drain->setup;
	struct sample *sample = &drainer->sample;
	uint64_t time = ((const uint64_t *)record)[event->layout.time / 8];

	if (!sample_parse(&(struct record){ time, record, event }, sample) ||
	    (sample->pid == setup->excluded_pid && sample->pid != NO_TASK) ||
	    (setup->capture->tree && !task_tree_has(setup->capture->tree, sample->tid)) ||
	    (duplicates && !duplicate_filter_admit(duplicates, sample->tid, event->index, id)))
		return false;

	trim_sample(&setup->file->trim, record, sample);
	if (setup->file->user_symbols)
		sightings_add_sample(&drainer->sightings, sample);
	drainer->counts.samples++;
	return true;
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
	default:
		return true;
	}
	if (setup->file->user_symbols)
		sightings_add_record(&drainer->sightings, event, record);
	return true;
}

/* Each record is edited where it will be written from, so it is copied once. */
static void drain_ring(struct drainer *drainer, struct ring *ring,
		       struct duplicate_filter *duplicates)
{
	const struct drain_setup *setup = &drainer->drain->setup;

	for (size_t size; (size = ring_peek(ring));) {
		struct perf_event_header *record = (void *)(drainer->batch + drainer->used);
		unsigned int index = 0;

		ring_take(ring, record, size);

		uint64_t id = setup->capture->identified ? replace_id(setup, record, &index) : 0;
		const struct event *event = header_event(setup->file->header, index);

		if (record->type == PERF_RECORD_SAMPLE
			    ? keep_sample(drainer, record, event, duplicates, id)
			    : keep_other(drainer, record, event))
			drainer->used += record->size;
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
	if (!drainer->error)
		writer_end_round(drain->setup.file->writer, &drainer->error);
	if (drain->setup.file->user_symbols)
		user_symbols_end_round(drain->setup.file->user_symbols);
	drain->passes_done = 0;
	drain->round++;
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
	if (setup->file->user_symbols)
		user_symbols_take(setup->file->user_symbols, &drainer->sightings);
	write_batch(drainer);
	count_pass(drainer, round);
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

	while (!stop->revents && !drainer->error) {
		poll(fds, drainer->ring_count + 1, PASS_MS);
		make_pass(drainer);
	}
	if (drainer->error)
		eventfd_write(drainer->drain->setup.failure_fd, 1);
	return NULL;
}

static bool start_drainer(struct drain *drain, unsigned int index, GError **error)
{
	const struct capture *capture = drain->setup.capture;
	struct drainer *drainer = &drain->drainers[index];
	unsigned int first = index * capture->rings->len / drain->count;

	drainer->drain = drain;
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
		g_free(drain->drainers[i].batch);
		g_free(drain->drainers[i].duplicates);
	}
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

bool drain_finish(struct drain *drain, struct drain_counts *ret, GError **error)
{
	const GError *failure = NULL;

	join_all(drain);
	*ret = (struct drain_counts){ 0 };
	for (unsigned int i = 0; i < drain->count; i++) {
		const struct drainer *drainer = &drain->drainers[i];

		ret->samples += drainer->counts.samples;
		ret->lost += drainer->counts.lost;
		ret->throttles += drainer->counts.throttles;
		failure = failure ?: drainer->error;
	}
	if (failure)
		g_propagate_error(error, g_error_copy(failure));
	return !failure;
}
