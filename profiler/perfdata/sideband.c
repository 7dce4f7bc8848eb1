/* The kernel's records other than samples, read and written. */
#include <sys/mman.h>

#include "profiler/perfdata/format.h"
#include "profiler/perfdata/records.h"

static void parse_file_id(struct cursor *cur, uint16_t misc, struct file_id *id)
{
	if (!(misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		id->major = cursor_u32(cur);
		id->minor = cursor_u32(cur);
		id->inode = cursor_u64(cur);
		id->generation = cursor_u64(cur);
		return;
	}

	uint8_t size = cursor_u32(cur);
	const void *bytes = cursor_bytes(cur, BUILD_ID_MAX);

	if (bytes && size <= BUILD_ID_MAX) {
		id->build_id.size = size;
		memcpy(id->build_id.bytes, bytes, size);
	}
}

static void parse_mmap(struct cursor *cur, struct sideband *ret)
{
	ret->mmap.pid = cursor_u32(cur);
	ret->mmap.tid = cursor_u32(cur);
	ret->mmap.start = cursor_u64(cur);
	ret->mmap.length = cursor_u64(cur);
	ret->mmap.offset = cursor_u64(cur);
	/* Not by the protection: perf leaves that 0 in the kernel's mappings. */
	ret->mmap.executable = !(ret->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (ret->type == PERF_RECORD_MMAP2) {
		parse_file_id(cur, ret->misc, &ret->mmap.id);
		cursor_u32(cur); /* protection */
		cursor_u32(cur); /* flags */
	}
	ret->mmap.path = cursor_string(cur);
	ret->type = PERF_RECORD_MMAP;
}

static void parse_ksymbol(struct cursor *cur, struct sideband *ret)
{
	ret->ksymbol.start = cursor_u64(cur);
	ret->ksymbol.length = cursor_u32(cur);
	cursor_u16(cur); /* what kind of code */
	ret->ksymbol.removed = cursor_u16(cur) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	ret->ksymbol.name = cursor_string(cur);
}

static void parse_deferred(struct cursor *cur, const struct event *event, struct sideband *ret)
{
	ret->deferred.cookie = cursor_u64(cur);

	uint64_t count = cursor_u64(cur);

	ret->deferred.ips = cursor_array(cur, count, sizeof(uint64_t));
	ret->deferred.nr_ips = count;
	ret->deferred.tid = NO_TASK;
	if (event && event->attr.sample_id_all && event->layout.tid) {
		cursor_u32(cur); /* the trailer starts with the pid */
		ret->deferred.tid = cursor_u32(cur);
	}
}

static uint32_t trailer_cpu(const struct record *record, size_t size)
{
	size_t back = record->event ? record->event->layout.trailer_cpu : 0;
	uint32_t cpu = NO_CPU;

	if (back && back < size)
		memcpy(&cpu, (const uint8_t *)record->data + size - back, sizeof(cpu));
	return cpu;
}

bool sideband_parse(const struct record *record, struct sideband *ret)
{
	const struct unaligned_header *header = record->data;
	struct cursor cur = cursor_over(header + 1, header->size - sizeof(*header));

	memset(ret, 0, sizeof(*ret));
	ret->type = header->type;
	ret->misc = header->misc;
	ret->cpu = trailer_cpu(record, header->size);

	switch (ret->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		parse_mmap(&cur, ret);
		break;
	case PERF_RECORD_COMM:
		ret->comm.pid = cursor_u32(&cur);
		ret->comm.tid = cursor_u32(&cur);
		ret->comm.name = cursor_string(&cur);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		ret->task.pid = cursor_u32(&cur);
		ret->task.ppid = cursor_u32(&cur);
		ret->task.tid = cursor_u32(&cur);
		ret->task.ptid = cursor_u32(&cur);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&cur); /* the id */
		ret->lost.count = cursor_u64(&cur);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		ret->lost.count = cursor_u64(&cur);
		break;
	case PERF_RECORD_KSYMBOL:
		parse_ksymbol(&cur, ret);
		break;
	case PERF_RECORD_CGROUP:
		ret->cgroup.id = cursor_u64(&cur);
		ret->cgroup.path = cursor_string(&cur);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		parse_deferred(&cur, record->event, ret);
		break;
	default:
		break;
	}
	return !cur.failed;
}

static void put_pair(GByteArray *out, uint32_t first, uint32_t second)
{
	put_u32(out, first);
	put_u32(out, second);
}

static void put_mmap(GByteArray *out, const struct sideband *record)
{
	const struct file_id *id = &record->mmap.id;

	put_pair(out, record->mmap.pid, record->mmap.tid);
	put_u64(out, record->mmap.start);
	put_u64(out, record->mmap.length);
	put_u64(out, record->mmap.offset);
	if (id->build_id.size) {
		put_u32(out, id->build_id.size);
		put_bytes(out, id->build_id.bytes, BUILD_ID_MAX);
	} else {
		put_pair(out, id->major, id->minor);
		put_u64(out, id->inode);
		put_u64(out, id->generation);
	}
	put_pair(out, PROT_READ | (record->mmap.executable ? PROT_EXEC : 0), MAP_PRIVATE);
	put_string(out, record->mmap.path);
}

static void put_ksymbol(GByteArray *out, const struct sideband *record)
{
	uint32_t flags = record->ksymbol.removed ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0;
	uint32_t kind = g_str_has_prefix(record->ksymbol.name, "bpf_")
				? PERF_RECORD_KSYMBOL_TYPE_BPF
				: PERF_RECORD_KSYMBOL_TYPE_OOL;

	put_u64(out, record->ksymbol.start);
	put_pair(out, record->ksymbol.length, flags << 16 | kind);
	put_string(out, record->ksymbol.name);
}

/* The words of a sample_id trailer. */
struct trailer {
	int32_t pid, tid;
	uint64_t time, id, cpu;
};

/* Also tells @trailer whose record it is. */
static void put_body(GByteArray *out, const struct sideband *record, struct trailer *trailer)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
		put_mmap(out, record);
		trailer->pid = record->mmap.pid;
		trailer->tid = record->mmap.tid;
		break;
	case PERF_RECORD_COMM:
		put_pair(out, record->comm.pid, record->comm.tid);
		put_string(out, record->comm.name);
		trailer->pid = record->comm.pid;
		trailer->tid = record->comm.tid;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		put_pair(out, record->task.pid, record->task.ppid);
		put_pair(out, record->task.tid, record->task.ptid);
		put_u64(out, trailer->time);
		trailer->pid = record->task.pid;
		trailer->tid = record->task.tid;
		break;
	case PERF_RECORD_LOST:
		put_u64(out, trailer->id);
		put_u64(out, record->lost.count);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		put_u64(out, record->lost.count);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		put_u64(out, trailer->time);
		put_u64(out, trailer->id);
		put_u64(out, trailer->id);
		break;
	case PERF_RECORD_KSYMBOL:
		put_ksymbol(out, record);
		break;
	case PERF_RECORD_CGROUP:
		put_u64(out, record->cgroup.id);
		put_string(out, record->cgroup.path);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		put_u64(out, record->deferred.cookie);
		put_u64(out, record->deferred.nr_ips);
		put_bytes(out, record->deferred.ips, record->deferred.nr_ips * sizeof(uint64_t));
		trailer->pid = trailer->tid = record->deferred.tid;
		break;
	default:
		break;
	}
}

static void put_trailer(GByteArray *out, uint64_t type, const struct trailer *trailer)
{
	if (type & PERF_SAMPLE_TID)
		put_pair(out, trailer->pid, trailer->tid);
	if (type & PERF_SAMPLE_TIME)
		put_u64(out, trailer->time);
	if (type & PERF_SAMPLE_ID)
		put_u64(out, trailer->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		put_u64(out, trailer->id);
	if (type & PERF_SAMPLE_CPU)
		put_u64(out, trailer->cpu);
	if (type & PERF_SAMPLE_IDENTIFIER)
		put_u64(out, trailer->id);
}

static size_t begin_mmap2(GByteArray *out, const struct sideband *record)
{
	uint16_t misc = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (record->mmap.id.build_id.size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	if (!record->mmap.executable)
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	return record_begin(out, PERF_RECORD_MMAP2, misc);
}

void sideband_append(GByteArray *out, const struct event *event, uint64_t time,
		     const struct sideband *record)
{
	struct trailer trailer = {
		.time = time,
		.id = event->ids->len ? g_array_index(event->ids, uint64_t, 0) : 0,
		.cpu = record->cpu,
	};
	size_t start = record->type == PERF_RECORD_MMAP
			       ? begin_mmap2(out, record)
			       : record_begin(out, record->type, record->misc);

	put_body(out, record, &trailer);
	put_padding(out, start);
	if (event->attr.sample_id_all)
		put_trailer(out, event->attr.sample_type, &trailer);
	record_end(out, start);
}
