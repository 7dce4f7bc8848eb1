#include "tests/support/fake_recording.h"

#include <fcntl.h>
#include <unistd.h>

#include "profiler/perfdata/format.h"
#include "profiler/perfdata/tracing_data.h"
#include "profiler/perfdata/write/writer.h"
#include "symbols/kernel/stored.h"
#include "tests/support/shell.h"

#define TEXT_START 0xffffffff81000000
#define LOCK_TEXT_START 0xffffffff91000000
#define TEXT_END 0xffffffffa1000000
#define FUNCTION_SPACING 0x1000
#define FUNCTION_SIZE 0x800
#define DEFAULT_OFFSET 0x40

#define SAMPLE_FIELDS                                                            \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

struct fake_recording *fake_create(void)
{
	struct fake_recording *fake = g_new0(struct fake_recording, 1);
	struct header *header = header_create();

	header->hostname = g_strdup("testhost");
	header->os_release = g_strdup("6.1.0-test");
	header->arch = g_strdup("x86_64");
	header->cpus_online = header->cpus_available = 4;
	header->identity = g_new0(struct identity, 1);
	header->identity->kernel_version = g_strdup("Linux version 6.1.0-test #1 SMP");
	header->identity->boot_id = g_uuid_string_random();
	header->closing = g_new0(struct closing, 1);

	fake->header = header;
	fake->time = 1000000000;
	fake->records = g_byte_array_new();
	fake->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	fake->formats = g_ptr_array_new_with_free_func(g_free);
	return fake;
}

void fake_destroy(struct fake_recording *fake)
{
	header_destroy(fake->header);
	g_byte_array_unref(fake->records);
	g_hash_table_unref(fake->functions);
	g_ptr_array_unref(fake->formats);
	g_free(fake);
}

const struct event *fake_event_attr(struct fake_recording *fake, const char *name,
				    struct perf_event_attr attr)
{
	attr.sample_id_all = 1;
	attr.sample_type |= PERF_SAMPLE_IDENTIFIER;

	struct event *event = header_add_event(fake->header, &attr, name);
	uint64_t id = 1000 + event->index;

	g_array_append_val(event->ids, id);
	return event;
}

const struct event *fake_event(struct fake_recording *fake, const char *name)
{
	struct perf_event_attr attr = { .sample_type = SAMPLE_FIELDS,
					.freq = 1,
					.sample_freq = 4000 };

	if (g_str_has_prefix(name, "cpu-clock") || g_str_has_prefix(name, "task-clock")) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = *name == 'c' ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK;
	} else if (!strstr(name, "cycles")) {
		attr.config = PERF_COUNT_HW_INSTRUCTIONS;
	}
	return fake_event_attr(fake, name, attr);
}

static const struct event *first_event(struct fake_recording *fake)
{
	return fake->header->events->len ? header_event(fake->header, 0)
					 : fake_event(fake, "cpu-clock");
}

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, 0, 0);
}

static unsigned int element_size(const char *declaration)
{
	if (matches("^__data_loc", declaration))
		return 4;
	if (matches("\\*|\\b(long|[us]64|size_t|sector_t)\\b", declaration))
		return 8;
	if (matches("\\b(short|[us]16)\\b", declaration))
		return 2;
	return matches("\\b(char|bool|[us]8)\\b", declaration) ? 1 : 4;
}

static void describe_fields(GString *text, const char *fields, unsigned int *offset)
{
	g_auto(GStrv) declarations = g_strsplit(fields, ";", 0);

	for (char **declaration = declarations; *declaration; declaration++) {
		const char *field = g_strstrip(*declaration), *array = strrchr(field, '[');
		unsigned int each = element_size(field);
		unsigned int size = each * (array ? strtoul(array + 1, NULL, 10) ?: 1 : 1);

		if (!*field)
			continue;
		*offset = (*offset + each - 1) / each * each;
		g_string_append_printf(text, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
				       field, *offset, size,
				       matches("^(int|long|short|pid_t|s\\d+) [^*]*$", field));
		*offset += size;
	}
	g_string_append_c(text, '\n');
}

static void encode_formats(struct fake_recording *fake)
{
	size_t count = fake->formats->len / 2;
	g_autofree struct format_text *formats = g_new(struct format_text, count);

	for (size_t i = 0; i < count; i++)
		formats[i] = (struct format_text){ fake->formats->pdata[2 * i],
						   fake->formats->pdata[2 * i + 1] };
	g_bytes_unref(fake->header->tracing_data);
	fake->header->tracing_data = tracing_encode(formats, count);
	tracing_attach(fake->header);
}

const struct event *fake_tracepoint(struct fake_recording *fake, const char *name,
				    const char *fields)
{
	const char *colon = strchr(name, ':');
	unsigned int id = 300 + fake->header->events->len, offset = 0;
	GString *text = g_string_new(NULL);
	const struct event *event = fake_event_attr(
		fake, name,
		(struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT,
					  .config = id,
					  .sample_period = 1,
					  .sample_type = SAMPLE_FIELDS | PERF_SAMPLE_RAW });

	g_string_printf(text, "name: %s\nID: %u\nformat:\n", colon + 1, id);
	describe_fields(text,
			"unsigned short common_type; unsigned char common_flags;"
			"unsigned char common_preempt_count; int common_pid",
			&offset);
	describe_fields(text, fields, &offset);
	g_string_append(text, "print fmt: \"\"\n");
	g_ptr_array_add(fake->formats, g_strndup(name, colon - name));
	g_ptr_array_add(fake->formats, g_string_free(text, false));
	encode_formats(fake);
	cr_assert(event->format, "bad fields: %s", fields);
	return event;
}

static uint64_t function_start(const char *name, unsigned int number)
{
	bool lock_text = g_str_has_prefix(name, "_raw_") ||
			 (strstr(name, "queued_") && strstr(name, "slowpath"));

	return (lock_text ? LOCK_TEXT_START : TEXT_START) + (uint64_t)number * FUNCTION_SPACING;
}

uint64_t fake_address(struct fake_recording *fake, const char *function)
{
	const char *plus = strchr(function, '+');
	g_autofree char *name = g_strndup(function, strcspn(function, "+"));
	unsigned int number = GPOINTER_TO_UINT(g_hash_table_lookup(fake->functions, name));

	if (!number) {
		number = g_hash_table_size(fake->functions) + 1;
		g_hash_table_insert(fake->functions, g_strdup(name), GUINT_TO_POINTER(number));
	}
	return function_start(name, number) + (plus ? strtoull(plus, NULL, 0) : DEFAULT_OFFSET);
}

static GArray *make_chain(struct fake_recording *fake, const char *stack)
{
	g_auto(GStrv) words = g_strsplit(stack, " ", 0);
	GArray *chain = g_array_new(false, false, sizeof(uint64_t));
	uint64_t context = 0;

	for (char **word = words; *word; word++) {
		if (!**word)
			continue;

		uint64_t ip = g_ascii_isdigit(**word) ? strtoull(*word, NULL, 0)
						      : fake_address(fake, *word);
		uint64_t marker = ip >> 63 ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (!ip && context == PERF_CONTEXT_KERNEL)
			marker = context;

		if (marker != context && ip < (uint64_t)PERF_CONTEXT_MAX)
			g_array_append_val(chain, marker);
		context = marker;
		g_array_append_val(chain, ip);
	}
	return chain;
}

static void set_field(GByteArray *raw, const struct event_format *format, const char *assignment)
{
	g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
	const struct format_field *field = event_format_field(format, parts[0]);

	if (!field || !parts[1])
		cr_assert_fail("%s has no field for %s", format->name, assignment);

	uint64_t value = strtoull(parts[1], NULL, 0);

	if (field->is_dynamic) {
		value = (strlen(parts[1]) + 1) << 16 | raw->len;
		put_string(raw, parts[1]);
	} else if (field->is_string) {
		strncpy((char *)raw->data + field->offset, parts[1], field->size);
		return;
	}
	memcpy(raw->data + field->offset, &value, MIN((size_t)field->size, sizeof(value)));
}

static GByteArray *make_raw(const struct fake_sample *sample)
{
	const struct event_format *format = sample->event->format;
	GByteArray *raw = g_byte_array_new();

	if (!format)
		return raw;

	g_autofree char *text = g_strdup_printf("common_type=%d common_pid=%d %s", format->id,
						sample->tid, sample->fields ?: "");
	g_auto(GStrv) assignments = g_strsplit(g_strstrip(text), " ", 0);
	size_t size = sizeof(uint64_t); /* the common fields */

	for (unsigned int i = 0; i < format->field_count; i++)
		size = MAX(size, format->fields[i].offset + format->fields[i].size);
	memset(g_byte_array_set_size(raw, size)->data, 0, size);
	for (char **assignment = assignments; *assignment; assignment++)
		set_field(raw, format, *assignment);
	return raw;
}

static void put_sample(GByteArray *out, const struct fake_sample *sample, uint64_t ip,
		       const GArray *chain, const GByteArray *raw)
{
	uint64_t type = sample->event->attr.sample_type;
	uint64_t id = g_array_index(sample->event->ids, uint64_t, 0);
	const uint64_t fixed[][2] = {
		{ PERF_SAMPLE_IDENTIFIER, id },
		{ PERF_SAMPLE_IP, ip },
		{ PERF_SAMPLE_TID, (uint64_t)sample->tid << 32 | (uint32_t)sample->pid },
		{ PERF_SAMPLE_TIME, sample->time },
		{ PERF_SAMPLE_ADDR, sample->addr },
		{ PERF_SAMPLE_ID, id },
		{ PERF_SAMPLE_STREAM_ID, id },
		{ PERF_SAMPLE_CPU, sample->cpu },
		{ PERF_SAMPLE_PERIOD, sample->period },
	};
	size_t start = record_begin(out, PERF_RECORD_SAMPLE,
				    ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);

	for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
		if (type & fixed[i][0])
			put_u64(out, fixed[i][1]);
	}
	if (type & PERF_SAMPLE_CALLCHAIN) {
		put_u64(out, chain->len);
		put_bytes(out, chain->data, chain->len * sizeof(uint64_t));
	}
	if (type & PERF_SAMPLE_RAW) {
		put_u32(out, ((raw->len + sizeof(uint32_t) + 7) & ~7) - sizeof(uint32_t));
		put_bytes(out, raw->data, raw->len);
		put_padding(out, start);
	}
	if (type & PERF_SAMPLE_CGROUP)
		put_u64(out, sample->cgroup);
	record_end(out, start);
}

void fake_add_sample(struct fake_recording *fake, struct fake_sample sample)
{
	sample.event = sample.event ?: first_event(fake);
	sample.pid = sample.idle ? 0 : sample.pid ?: FAKE_PID;
	sample.tid = sample.tid ?: sample.pid;
	if (!sample.period)
		sample.period = sample.event->attr.type == PERF_TYPE_TRACEPOINT ? 1 : FAKE_PERIOD;
	sample.time = sample.time ?: fake->time + 1000;

	g_autoptr(GArray) chain = make_chain(fake, sample.stack ?: "some_function");
	g_autoptr(GByteArray) raw = make_raw(&sample);
	uint64_t ip = chain->len > 1 ? g_array_index(chain, uint64_t, 1) : 0;

	if (sample.ip)
		ip = fake_address(fake, sample.ip);
	for (unsigned int i = 0; i < MAX(sample.repeat, 1); i++, sample.time += 1000) {
		put_sample(fake->records, &sample, ip, chain, raw);
		fake->time = sample.time;
	}
}

void fake_sideband(struct fake_recording *fake, struct sideband record)
{
	fake->time += 1000;
	sideband_append(fake->records, first_event(fake), fake->time, &record);
}

void fake_mmap(struct fake_recording *fake, int32_t pid, uint64_t start, uint64_t length,
	       uint64_t offset, const char *path)
{
	fake_sideband(fake, (struct sideband){ PERF_RECORD_MMAP, PERF_RECORD_MISC_USER,
					       .mmap = { pid, pid, start, length, offset,
							 .executable = true, .path = path } });
}

void fake_comm(struct fake_recording *fake, int32_t pid, int32_t tid, const char *name)
{
	fake_sideband(fake, (struct sideband){ PERF_RECORD_COMM, .comm = { pid, tid, name } });
}

void fake_exec(struct fake_recording *fake, int32_t pid, const char *name)
{
	fake_sideband(fake, (struct sideband){ PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
					       .comm = { pid, pid, name } });
}

void fake_fork(struct fake_recording *fake, int32_t parent, int32_t pid, int32_t tid)
{
	fake_sideband(fake,
		      (struct sideband){ PERF_RECORD_FORK, .task = { pid, parent, tid, parent } });
}

void fake_exit(struct fake_recording *fake, int32_t pid, int32_t tid)
{
	fake_sideband(fake, (struct sideband){ PERF_RECORD_EXIT, .task = { pid, 1, tid, 1 } });
}

void fake_lost(struct fake_recording *fake, uint64_t count)
{
	fake_sideband(fake, (struct sideband){ PERF_RECORD_LOST, .lost = { count } });
	if (fake->header->closing)
		fake->header->closing->lost += count;
}

void fake_round(struct fake_recording *fake)
{
	record_end(fake->records, record_begin(fake->records, RECORD_FINISHED_ROUND, 0));
}

static void add_function(void *name, void *number, void *table)
{
	uint64_t start = function_start(name, GPOINTER_TO_UINT(number));

	symtab_add(table, start, start + FUNCTION_SIZE, name);
}

static void store_kernel(struct fake_recording *fake)
{
	g_autoptr(Kallsyms) kallsyms = kallsyms_create();
	GBytes **stored = &fake->header->payloads[PRIVATE_KERNEL_SYMBOLS];

	kallsyms->text = kallsyms->stext = TEXT_START;
	kallsyms->lock_start = LOCK_TEXT_START;
	kallsyms->etext = kallsyms->lock_end = TEXT_END;
	g_hash_table_foreach(fake->functions, add_function, kallsyms->functions);
	symtab_settle(kallsyms->functions);
	g_bytes_unref(*stored);
	/* A file without an identity stands for one of perf's. */
	*stored = fake->header->identity ? stored_kernel_encode(kallsyms) : NULL;
}

static void map_kernel(struct fake_recording *fake, struct writer *writer)
{
	g_autoptr(GByteArray) mapping = g_byte_array_new();

	sideband_append(mapping, first_event(fake), 0,
			&(struct sideband){ PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL,
					    .mmap = { NO_TASK, 0, TEXT_START, TEXT_END - TEXT_START,
						      TEXT_START, .executable = true,
						      .path = "[kernel.kallsyms]_text" } });
	cr_assert(writer_append(writer, mapping->data, mapping->len, NULL));
}

static void write_rounds(const GByteArray *records, struct writer *writer)
{
	size_t start = 0;

	for (size_t at = 0; at < records->len;) {
		const struct unaligned_header *record = (const void *)(records->data + at);

		if (record->type == RECORD_FINISHED_ROUND) {
			cr_assert(writer_append(writer, records->data + start, at - start, NULL) &&
				  writer_end_round(writer, NULL));
			start = at + record->size;
		}
		at += record->size;
	}
	if (start < records->len)
		cr_assert(writer_append(writer, records->data + start, records->len - start, NULL));
}

void fake_save(struct fake_recording *fake, const char *path)
{
	scratch_enter();
	first_event(fake);
	unlink(path);
	if (g_hash_table_size(fake->functions))
		store_kernel(fake);

	g_autoptr(Writer) writer =
		fake->pipe ? writer_open_fd(creat(path, 0600), path, fake->zstd_level)
			   : writer_open(path, fake->zstd_level, NULL);

	cr_assert(writer && writer_start(writer, fake->header, NULL) &&
			  writer_publish(writer, NULL),
		  "cannot write %s", path);
	if (g_hash_table_size(fake->functions))
		map_kernel(fake, writer);
	write_rounds(fake->records, writer);
	cr_assert(fake->unfinished || writer_finish(writer, NULL));
}
