/*
 * Nothing in a pid namespace is meant to show the outer ids, but tracepoints carry them. So lprof
 * signals its own tasks, and samples signal:signal_generate on itself to see who got the signal.
 */
#include "profiler/capture/self.h"

#include <linux/perf_event.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "profiler/tracepoint/format.h"

/* The kernel's PROC_PID_INIT_INO. */
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU

typedef struct probe {
	int fd;
	struct perf_event_mmap_page *ring;
	size_t ring_size;
	unsigned int pid_offset, signal_offset; /* in the tracepoint's data */
} Probe;

bool self_in_pid_namespace(void)
{
	struct stat info;

	return !stat("/proc/self/ns/pid", &info) && info.st_ino != INITIAL_PID_NAMESPACE;
}

static bool find_fields(struct probe *probe, const struct tracepoint *tracepoint)
{
	g_autoptr(EventFormat) format =
		event_format_parse("signal", tracepoint->format, sizeof(long));
	const struct format_field *pid = event_format_field(format, "pid");
	const struct format_field *signal = event_format_field(format, "sig");

	if (!pid || !signal)
		return false;
	probe->pid_offset = pid->offset;
	probe->signal_offset = signal->offset;
	return true;
}

static void probe_destroy(struct probe *probe)
{
	if (probe->ring != MAP_FAILED)
		munmap(probe->ring, probe->ring_size);
	if (probe->fd >= 0)
		close(probe->fd);
	g_free(probe);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Probe, probe_destroy)

/* With room for @signals samples, so that the ring never wraps. */
static struct probe *probe_create(const struct tracefs *tracefs, unsigned int signals,
				  GError **error)
{
	g_autoptr(Tracepoint) tracepoint =
		tracepoint_load(tracefs, "signal:signal_generate", error);

	if (!tracepoint)
		return NULL;

	g_autoptr(Probe) probe = g_new0(struct probe, 1);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = tracepoint->id,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW,
	};

	probe->ring_size = (1 + (2UL << g_bit_storage(signals / 32))) * getpagesize();
	probe->fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	probe->ring = probe->fd < 0 ? MAP_FAILED
				    : mmap(NULL, probe->ring_size, PROT_READ | PROT_WRITE,
					   MAP_SHARED, probe->fd, 0);
	if (probe->ring == MAP_FAILED || !find_fields(probe, tracepoint)) {
		fail_errno(error, "cannot sample signal:signal_generate, which tells lprof its "
				  "ids outside this pid namespace");
		return NULL;
	}
	return g_steal_pointer(&probe);
}

static uint32_t read_field(struct cursor data, unsigned int offset)
{
	cursor_bytes(&data, offset);
	return cursor_u32(&data);
}

/* Interrupts can send other signals while lprof is on the CPU. */
static GArray *probe_recipients(const struct probe *probe, GError **error)
{
	uint64_t head = __atomic_load_n(&probe->ring->data_head, __ATOMIC_ACQUIRE);
	struct cursor ring = cursor_over((char *)probe->ring + probe->ring->data_offset,
					 MIN(head, probe->ring->data_size));
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(pid_t));

	for (const struct perf_event_header *header;
	     (header = cursor_bytes(&ring, sizeof(*header)));) {
		struct cursor data = ring;

		cursor_bytes(&ring, header->size - sizeof(*header));
		cursor_u32(&data); /* the size of the tracepoint's data */

		pid_t id = read_field(data, probe->pid_offset);

		if (header->type == PERF_RECORD_SAMPLE &&
		    read_field(data, probe->signal_offset) == SIGURG)
			g_array_append_val(ids, id);
	}
	if (ids->len)
		return g_steal_pointer(&ids);
	fail(error, "cannot learn lprof's ids outside this pid namespace; run it on the host");
	return NULL;
}

/* The last id in NSpid is the thread's in its own namespace, whichever one /proc shows. */
static pid_t local_tid(const char *entry)
{
	g_autofree char *path = g_strdup_printf("/proc/self/task/%s/status", entry);
	g_autofree char *status = NULL;
	char *line =
		g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nNSpid:") : NULL;

	if (!line)
		return strtol(entry, NULL, 10);
	*strchrnul(line + 1, '\n') = '\0';
	return strtol(strrchr(line, '\t'), NULL, 10);
}

static GArray *local_tids(GError **error)
{
	g_autoptr(GDir) dir = g_dir_open("/proc/self/task", 0, error);

	if (!dir)
		return NULL;

	GArray *tids = g_array_new(false, false, sizeof(pid_t));

	for (const char *entry; (entry = g_dir_read_name(dir));) {
		pid_t tid = local_tid(entry);

		g_array_append_val(tids, tid);
	}
	return tids;
}

GArray *self_global_tids(const struct tracefs *tracefs, GError **error)
{
	g_autoptr(GArray) tids = local_tids(error);

	if (!tids || !self_in_pid_namespace())
		return g_steal_pointer(&tids);

	g_autoptr(Probe) probe = probe_create(tracefs, tids->len, error);

	if (!probe)
		return NULL;
	for (unsigned int i = 0; i < tids->len; i++)
		tgkill(getpid(), g_array_index(tids, pid_t, i), SIGURG);
	return probe_recipients(probe, error);
}

pid_t self_global_child(const struct tracefs *tracefs, pid_t child, GError **error)
{
	if (!self_in_pid_namespace())
		return child;

	g_autoptr(Probe) probe = probe_create(tracefs, 1, error);

	if (!probe)
		return -1;
	tgkill(child, child, SIGURG);

	g_autoptr(GArray) ids = probe_recipients(probe, error);

	return ids ? g_array_index(ids, pid_t, 0) : -1;
}
