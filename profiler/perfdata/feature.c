#include "profiler/perfdata/feature.h"

#include <stdlib.h>

#include "profiler/perfdata/format.h"
#include "profiler/perfdata/records.h"

#define MAX_CPUS 8192
#define MAX_NODES 1024
#define MISC_BUILD_ID_SIZE (1 << 15)
#define COMPRESSION_ZSTD 1

/* The features that are one string, and their members of struct header. */
static const size_t string_members[] = {
	[FEATURE_HOSTNAME] = offsetof(struct header, hostname),
	[FEATURE_OSRELEASE] = offsetof(struct header, os_release),
	[FEATURE_VERSION] = offsetof(struct header, perf_version),
	[FEATURE_ARCH] = offsetof(struct header, arch),
	[FEATURE_CPUDESC] = offsetof(struct header, cpu_description),
};

static char **string_member(const struct header *header, unsigned int feature)
{
	if (feature >= G_N_ELEMENTS(string_members) || !string_members[feature])
		return NULL;
	return G_STRUCT_MEMBER_P(header, string_members[feature]);
}

/* NULL if it is empty or cut short. */
static char *take_string(struct cursor *cur)
{
	uint32_t size = cursor_u32(cur);
	const char *text = cursor_bytes(cur, size);

	return text && size && *text ? g_strndup(text, size) : NULL;
}

static char *decode_command_line(struct cursor *cur)
{
	GString *line = g_string_new(NULL);

	for (uint32_t count = cursor_u32(cur); count && !cur->failed; count--) {
		g_autofree char *word = take_string(cur);

		if (word)
			g_string_append_printf(line, "%s%s", line->len ? " " : "", word);
	}
	return g_string_free(line, !line->len);
}

/* Before 5.11 perf stored no size, and padded shorter ids with zeros. */
static uint8_t guess_build_id_size(const uint8_t *bytes)
{
	static const uint8_t zeros[BUILD_ID_MAX];
	static const uint8_t sizes[] = { 0, 8, 16 };

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		if (!memcmp(bytes + sizes[i], zeros, BUILD_ID_MAX - sizes[i]))
			return sizes[i];
	}
	return BUILD_ID_MAX;
}

static void decode_build_id(struct header *header, uint16_t misc, struct cursor cur)
{
	uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	cursor_u32(&cur); /* the pid */

	const uint8_t *bytes = cursor_bytes(&cur, BUILD_ID_MAX);
	uint8_t size = cursor_u32(&cur);
	const char *path = cursor_string(&cur);

	if (cur.failed || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (!(misc & MISC_BUILD_ID_SIZE))
		size = guess_build_id_size(bytes);
	if (!size || size > BUILD_ID_MAX)
		return;
	/* perf calls the kernel by its vmlinux, if it found one. */
	if (mode == PERF_RECORD_MISC_KERNEL &&
	    (g_str_has_prefix(path, KERNEL_DSO) || strstr(path, "vmlinux")))
		path = KERNEL_DSO;
	if (g_hash_table_contains(header->build_ids, path))
		return;

	struct build_id *id = g_new0(struct build_id, 1);

	id->size = size;
	memcpy(id->bytes, bytes, size);
	g_hash_table_insert(header->build_ids, g_strdup(path), id);
}

static void decode_build_ids(struct header *header, struct cursor *cur)
{
	for (;;) {
		const struct unaligned_header *entry = cursor_bytes(cur, sizeof(*entry));

		if (!entry || entry->size < sizeof(*entry))
			return;

		size_t size = entry->size - sizeof(*entry);
		const void *body = cursor_bytes(cur, size);

		if (body)
			decode_build_id(header, entry->misc, cursor_over(body, size));
	}
}

/* @cpus reads like "0-3,8". Its ranges rise, which bounds the work. */
static void assign_node(GArray *nodes, char *cpus, int node)
{
	const int unknown = -1;

	for (unsigned long next = 0; g_ascii_isdigit(*cpus); cpus += *cpus == ',') {
		unsigned long first = strtoul(cpus, &cpus, 10);
		unsigned long last = *cpus == '-' ? strtoul(cpus + 1, &cpus, 10) : first;

		if (first < next || last >= MAX_CPUS)
			return;
		while (nodes->len <= last)
			g_array_append_val(nodes, unknown);
		for (next = first; next <= last; next++)
			g_array_index(nodes, int, next) = node;
	}
}

static void decode_numa(struct header *header, struct cursor *cur)
{
	uint32_t count = cursor_u32(cur);

	for (uint32_t i = 0; i < MIN(count, MAX_NODES); i++) {
		uint32_t node = cursor_u32(cur);

		cursor_array(cur, 2, sizeof(uint64_t)); /* memory, in all and free */

		g_autofree char *cpus = take_string(cur);

		if (cpus && node < MAX_NODES)
			assign_node(header->cpu_nodes, cpus, node);
	}
}

/* The first of a kind stays, for callers may have borrowed it. */
void feature_decode(struct header *header, unsigned int feature, struct cursor cur)
{
	char **string = string_member(header, feature);

	if (string && !*string) {
		*string = take_string(&cur);
	} else if (feature == FEATURE_CMDLINE && !header->command_line) {
		header->command_line = decode_command_line(&cur);
	} else if (feature == FEATURE_NRCPUS) {
		header->cpus_available = cursor_u32(&cur);
		header->cpus_online = cursor_u32(&cur);
	} else if (feature == FEATURE_NUMA_TOPOLOGY && !header->cpu_nodes->len) {
		decode_numa(header, &cur);
	} else if (feature == FEATURE_BUILD_ID) {
		decode_build_ids(header, &cur);
	} else if (feature == FEATURE_TRACING_DATA && !header->tracing_data) {
		header->tracing_data = g_bytes_new(cur.pos, cursor_left(&cur));
	}
}

void feature_name_events(const struct event_table *table, struct cursor cur)
{
	uint32_t count = cursor_u32(&cur);
	uint32_t attr_size = cursor_u32(&cur);

	for (uint32_t i = 0; i < count && !cur.failed; i++) {
		cursor_bytes(&cur, attr_size);

		uint32_t nr_ids = cursor_u32(&cur);
		g_autofree char *name = take_string(&cur);
		const unaligned_u64 *ids = cursor_array(&cur, nr_ids, sizeof(*ids));
		struct event *event = nr_ids && ids ? event_table_find(table, ids[0]) : NULL;

		if (!event && count == table->events->len)
			event = table->events->pdata[i];
		if (event && name && !event->named)
			event_set_name(event, g_steal_pointer(&name));
	}
}

static void put_sized_string(GByteArray *out, const char *text)
{
	put_u32(out, (strlen(text) + 8) & ~7);

	size_t start = out->len;

	put_string(out, text);
	put_padding(out, start);
}

static void encode_build_id(void *path, void *value, void *out)
{
	const struct build_id *id = value;
	bool kernel = g_str_has_prefix(path, KERNEL_DSO) || g_str_has_suffix(path, ".ko") ||
		      strstr(path, ".ko.");
	uint16_t mode = kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	size_t start = record_begin(out, RECORD_BUILD_ID, mode | MISC_BUILD_ID_SIZE);

	put_u32(out, -1); /* the host, as opposed to a guest's pid */
	put_bytes(out, id->bytes, BUILD_ID_MAX);
	put_u32(out, id->size);
	put_string(out, path);
	record_end(out, start);
}

static void encode_events(GByteArray *out, const struct header *header)
{
	put_u32(out, header->events->len);
	put_u32(out, WRITTEN_ATTR_SIZE);
	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);
		/* One id is enough to find the event, and leaves room in a pipe's record. */
		uint32_t nr_ids = MIN(event->ids->len, 1);

		put_attr(out, &event->attr);
		put_u32(out, nr_ids);
		put_sized_string(out, event->name);
		put_bytes(out, event->ids->data, nr_ids * sizeof(uint64_t));
	}
}

static void encode_numa(GByteArray *out, const GArray *nodes)
{
	int count = 0;

	for (unsigned int cpu = 0; cpu < nodes->len; cpu++)
		count = MAX(count, g_array_index(nodes, int, cpu) + 1);
	if (count)
		put_u32(out, count);
	for (int node = 0; node < count; node++) {
		g_autoptr(GString) cpus = g_string_new(NULL);

		for (unsigned int cpu = 0; cpu < nodes->len; cpu++) {
			if (g_array_index(nodes, int, cpu) == node)
				g_string_append_printf(cpus, "%s%u", cpus->len ? "," : "", cpu);
		}
		put_u32(out, node);
		put_u64(out, 0); /* memory, in all and free */
		put_u64(out, 0);
		put_sized_string(out, cpus->str);
	}
}

static void encode_compression(GByteArray *out, int level)
{
	put_u32(out, 0); /* the version */
	put_u32(out, COMPRESSION_ZSTD);
	put_u32(out, level);
	put_u32(out, 0); /* the ratio, which perf only prints */
	put_u32(out, MAX_INFLATED_SIZE);
}

bool feature_encode(GByteArray *out, unsigned int feature, const struct header *header,
		    int zstd_level)
{
	char **string = string_member(header, feature);
	size_t start = out->len;

	if (string && *string) {
		put_sized_string(out, *string);
	} else if (feature == FEATURE_CMDLINE && header->command_line) {
		put_u32(out, 1);
		put_sized_string(out, header->command_line);
	} else if (feature == FEATURE_NRCPUS && header->cpus_online) {
		put_u32(out, MAX(header->cpus_available, header->cpus_online));
		put_u32(out, header->cpus_online);
	} else if (feature == FEATURE_NUMA_TOPOLOGY) {
		encode_numa(out, header->cpu_nodes);
	} else if (feature == FEATURE_BUILD_ID) {
		g_hash_table_foreach(header->build_ids, encode_build_id, out);
	} else if (feature == FEATURE_TRACING_DATA && header->tracing_data) {
		put_bytes(out, g_bytes_get_data(header->tracing_data, NULL),
			  g_bytes_get_size(header->tracing_data));
	} else if (feature == FEATURE_EVENT_DESC) {
		encode_events(out, header);
	} else if (feature == FEATURE_COMPRESSED && zstd_level) {
		encode_compression(out, zstd_level);
	}
	return out->len > start;
}
