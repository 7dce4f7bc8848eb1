#include "profiler/latency/field.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <seccomp.h>

#include "profiler/latency/callers.h"
#include "profiler/model/count/attribute.h"
#include "profiler/perfdata/event_kind.h"
#include "profiler/perfdata/tracing_data.h"
#include "symbols/hash.h"

#define CACHED_NAMES 1024

static struct value number(uint64_t value)
{
	return (struct value){ value };
}

static struct value interned(const char *text)
{
	return (struct value){ strlen(text), text };
}

static struct value read_number(struct field *field, const struct sample *sample)
{
	return number(field_number(field->raw, sample->raw));
}

static struct value read_text(struct field *field, const struct sample *sample)
{
	size_t size;
	const char *text = field_bytes(field->raw, sample->raw, &size);

	return (struct value){ size, text };
}

static struct value read_input(struct field *field, const struct sample *sample G_GNUC_UNUSED)
{
	return number(field->scope.input + 1);
}

/* What tells of the code is of the lock's caller, as the "caller" column is. */
static struct value read_attribute(struct field *field, const struct sample *sample)
{
	struct recording *recording = field->scope.recording;
	const struct attribute *attribute = field->attribute;
	struct profile_entry entry;

	entry.context =
		sample_context(recording, sample, &(struct profile_options){ attribute->needs });
	entry.trace.charged = NULL;
	if (field->chain) {
		tracer_chain(recording_tracer(recording), sample, CHAIN_FULL, field->chain);
		callers_trace(recording, field->chain->locations, field->chain->depth,
			      &entry.trace);
	}

	union attribute_value value = attribute->value(
		&(struct attribute_subject){ recording, &entry, entry.trace.charged });

	return attribute->numeric ? number(value.number) : interned(value.text);
}

static const char *intern_number(uint64_t value)
{
	char text[24];

	g_snprintf(text, sizeof(text), "%" PRId64, (int64_t)value);
	return g_intern_string(text);
}

/* Names the number in the raw field, asking @look_up once for each. */
static struct value read_named(struct field *field, const struct sample *sample,
			       const char *(*look_up)(const struct field *field, uint64_t value))
{
	uint64_t value = field_number(field->raw, sample->raw);

	if (value >= CACHED_NAMES)
		return interned(look_up(field, value));
	if (!field->names)
		field->names = g_new0(struct value, CACHED_NAMES);
	if (!field->names[value].text)
		field->names[value] = interned(look_up(field, value));
	return field->names[value];
}

/* libseccomp's token for what uname -m said, or 0. */
static uint32_t seccomp_arch(const struct header *header)
{
	const char *machine = header->arch;
	if (!machine)
		return 0;
	if (!fnmatch("i?86", machine, 0))
		return SCMP_ARCH_X86;
	if (g_str_has_prefix(machine, "armv"))
		return SCMP_ARCH_ARM;
	return header_is_arm64(header) ? SCMP_ARCH_AARCH64 : seccomp_arch_resolve_name(machine);
}

static const char *syscall_name(const struct field *field, uint64_t id)
{
	/* The library takes 0 for this machine, and has made-up calls below zero. */
	uint32_t arch = seccomp_arch(recording_header(field->scope.recording));
	char *name = arch && id <= INT_MAX ? seccomp_syscall_resolve_num_arch(arch, id) : NULL;
	const char *result = name ? g_intern_string(name) : intern_number(id);

	free(name);
	return result;
}

static struct value read_syscall(struct field *field, const struct sample *sample)
{
	return read_named(field, sample, syscall_name);
}

static const char *softirq_name(const struct field *field G_GNUC_UNUSED, uint64_t vector)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	return vector < G_N_ELEMENTS(names) ? g_intern_static_string(names[vector])
					    : intern_number(vector);
}

static struct value read_softirq(struct field *field, const struct sample *sample)
{
	return read_named(field, sample, softirq_name);
}

const char *contention_type_name(uint32_t flags)
{
	enum {
		SPIN = 1,
		READ = 2,
		WRITE = 4,
		RT = 8,
		PERCPU = 16,
		MUTEX = 32
	};
	static const char *const names[] = {
		[0] = "semaphore",
		[SPIN] = "spinlock",
		[SPIN | READ] = "rwlock:R",
		[SPIN | WRITE] = "rwlock:W",
		[READ] = "rwsem:R",
		[WRITE] = "rwsem:W",
		[RT] = "rt-mutex",
		[RT | READ] = "rwlock-rt:R",
		[RT | WRITE] = "rwlock-rt:W",
		[PERCPU | READ] = "pcpu-sem:R",
		[PERCPU | WRITE] = "pcpu-sem:W",
		[MUTEX] = "mutex",
		[MUTEX | SPIN] = "mutex",
	};

	return flags < G_N_ELEMENTS(names) && names[flags] ? g_intern_static_string(names[flags])
							   : intern_number(flags);
}

static const char *type_name(const struct field *field G_GNUC_UNUSED, uint64_t flags)
{
	return contention_type_name(flags);
}

static struct value read_type(struct field *field, const struct sample *sample)
{
	return read_named(field, sample, type_name);
}

static const char *context_name(const struct field *field G_GNUC_UNUSED, uint64_t flags)
{
	enum {
		HARDIRQ = 0x08,
		SOFTIRQ = 0x10,
		NMI = 0x40
	};

	if (flags & NMI)
		return g_intern_static_string("nmi");
	if (flags & HARDIRQ)
		return g_intern_static_string("hardirq");
	return g_intern_static_string(flags & SOFTIRQ ? "softirq" : "task");
}

static struct value read_context(struct field *field, const struct sample *sample)
{
	return read_named(field, sample, context_name);
}

/* x86 has an event for each kind of interrupt that no device raises. */
static struct value read_vector(struct field *field, const struct sample *sample G_GNUC_UNUSED)
{
	const char *name = field->scope.event->format->name;

	return (struct value){ (strrchr(name, '_') ?: strchr(name, 0)) - name, name };
}

static struct value read_device(struct field *field, const struct sample *sample)
{
	uint32_t device = field_number(field->raw, sample->raw);
	char text[16];

	g_snprintf(text, sizeof(text), "%u:%u", device >> 20, device & 0xfffff);
	return interned(g_intern_string(text));
}

static const struct known_field {
	const char *name;
	enum value_kind kind;
	struct value (*read)(struct field *field, const struct sample *sample);
	const char *raw;    /* the tracepoint's field that it is made from */
	const char *events; /* a glob for the only events that have it */
} known_fields[] = {
	{ "input", VALUE_UNSIGNED, read_input },
	{ "context", VALUE_TEXT, read_context, "common_flags" },
	{ "type", VALUE_TEXT, read_type, "flags", "lock:contention_*" },
	{ "address", VALUE_ADDRESS, read_number, "lock_addr" },
	{ "syscall", VALUE_TEXT, read_syscall, "id", "raw_syscalls:*" },
	{ "syscall", VALUE_TEXT, read_syscall, "__syscall_nr" },
	{ "softirq", VALUE_TEXT, read_softirq, "vec", "irq:*" },
	{ "handler", VALUE_TEXT, read_text, "name", "irq:*" },
	{ "handler", VALUE_TEXT, read_vector, "vector", "irq_vectors:*" },
	{ "device", VALUE_TEXT, read_device, "dev" },
};

static char *full_name(const struct event *event)
{
	if (!event->format)
		return g_strdup(event->name);
	return g_strconcat(event->format->system, ":", event->format->name, NULL);
}

bool event_is(const struct event *event, const char *name)
{
	g_autofree char *own = full_name(event);

	return !g_ascii_strcasecmp(own, name);
}

const struct event *header_find_event(const struct header *header, const char *name)
{
	for (unsigned int i = 0; i < header->events->len; i++) {
		if (event_is(header_event(header, i), name))
			return header_event(header, i);
	}
	return NULL;
}

static unsigned int raw_field_count(const struct event *event)
{
	bool recorded = event->format && event->attr.sample_type & PERF_SAMPLE_RAW;

	return recorded ? event->format->field_count : 0;
}

static const struct format_field *find_raw(const struct event *event, const char *name)
{
	for (unsigned int i = 0; i < raw_field_count(event); i++) {
		if (!g_ascii_strcasecmp(event->format->fields[i].name, name))
			return &event->format->fields[i];
	}
	return NULL;
}

static bool event_has(const struct event *event, const struct known_field *known)
{
	g_autofree char *name = full_name(event);

	return (!known->raw || find_raw(event, known->raw)) &&
	       (!known->events || !fnmatch(known->events, name, 0));
}

static void use_raw(struct field *field, const struct format_field *raw)
{
	field->raw = raw;
	field->read = read_number;
	if (raw->is_array) {
		field->kind = VALUE_TEXT;
		field->read = read_text;
	} else if (raw->is_pointer) {
		field->kind = VALUE_ADDRESS;
	} else {
		field->kind = raw->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
	}
}

static bool is_number_array(const struct format_field *raw)
{
	return raw->is_array && !raw->is_string;
}

/* @subscript is what follows the array's name. */
static bool use_element(struct field *field, const struct format_field *array,
			const char *subscript, GError **error)
{
	uint64_t index = *subscript ? g_ascii_strtoull(subscript + 1, NULL, 10) : UINT64_MAX;

	if (!is_number_array(array) || array->is_dynamic || !array->length)
		return fail(error,
			    "'%s' of %s is not an array of fixed length; a rule can use those, "
			    "numbers and strings",
			    array->name, field->scope.event->name);
	if (index >= array->length)
		return fail(error, "'%s' of %s is an array; use %s[0] to %s[%u]", array->name,
			    field->scope.event->name, array->name, array->name, array->length - 1);
	field->element = g_memdup2(array, sizeof(*array));
	field->element->is_array = false;
	field->element->size /= array->length;
	field->element->offset += index * field->element->size;
	use_raw(field, field->element);
	return true;
}

static bool event_tells(const struct event *event, const struct attribute *attribute)
{
	uint64_t fields = attribute->field;

	/* These take all samples to settle, and a wait is judged as it comes. */
	if (attribute->needs & LOCK_KEYS)
		return false;
	if (attribute->needs & (KEY_COMM | KEY_PID | KEY_TID))
		fields |= PERF_SAMPLE_TID;
	if (attribute->of_code)
		fields |= PERF_SAMPLE_CALLCHAIN;
	return (event->attr.sample_type & fields) == fields;
}

static bool use_attribute(struct field *field, const struct attribute *attribute)
{
	if (!attribute || !event_tells(field->scope.event, attribute))
		return false;
	field->attribute = attribute;
	field->kind = attribute->numeric ? VALUE_SIGNED : VALUE_TEXT;
	field->read = read_attribute;
	field->is_tid = attribute->needs == KEY_TID;
	field->interns = true;
	if (field->is_tid)
		field->raw = find_raw(field->scope.event, "common_pid");
	if (attribute->of_code)
		field->chain = g_new(struct chain, 1);
	return true;
}

static bool use_known(struct field *field, const char *name)
{
	const struct event *event = field->scope.event;

	for (size_t i = 0; i < G_N_ELEMENTS(known_fields); i++) {
		const struct known_field *known = &known_fields[i];

		if (g_ascii_strcasecmp(known->name, name) || !event_has(event, known))
			continue;
		field->kind = known->kind;
		field->read = known->read;
		field->is_input = known->read == read_input;
		field->interns = known->read != read_text && known->read != read_vector;
		if (known->raw)
			field->raw = find_raw(event, known->raw);
		return true;
	}
	return use_attribute(field, attribute_find(name));
}

static void list_own(GString *list, const struct event *event, const char *name)
{
	g_string_append_printf(list, ", %s%s", find_raw(event, name) ? "@" : "", name);
}

static void fail_unknown(const struct event *event, const char *name, GError **error)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (unsigned int i = 0; i < raw_field_count(event); i++) {
		if (!event->format->fields[i].is_common)
			g_string_append_printf(list, ", %s", event->format->fields[i].name);
	}
	for (size_t i = 0; attribute_at(i); i++) {
		if (event_tells(event, attribute_at(i)))
			list_own(list, event, attribute_at(i)->name);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(known_fields); i++) {
		if (event_has(event, &known_fields[i]))
			list_own(list, event, known_fields[i].name);
	}
	fail(error, "%s has no field '%s'; use one of%s", event->name, name, list->str + 1);
}

struct field *field_create(const struct field_scope *scope, const char *name, GError **error)
{
	g_autoptr(Field) field = g_new0(struct field, 1);
	const char *subscript = strchrnul(name, '[');
	g_autofree char *stem = g_strndup(name, subscript - name);
	const struct format_field *raw = find_raw(scope->event, stem);

	field->scope = *scope;
	if (raw && (*subscript || is_number_array(raw))) {
		if (!use_element(field, raw, subscript, error))
			return NULL;
	} else if (raw) {
		use_raw(field, raw);
	} else if (!use_known(field, name + (*name == '@'))) {
		fail_unknown(scope->event, name, error);
		return NULL;
	}
	return g_steal_pointer(&field);
}

void field_destroy(struct field *field)
{
	if (!field)
		return;
	g_free(field->chain);
	g_free(field->element);
	g_free(field->names);
	g_free(field);
}

/*
 * Every CPU's idle task has tid 0. So has each task outside the recorder's pid namespace, and one
 * that was reaped has none, but tracepoints give the kernel's own id for those.
 */
static uint64_t thread_identity(const struct field *field, const struct sample *sample)
{
	if (sample->tid > 0)
		return sample->tid;

	uint32_t global = field->raw ? field_number(field->raw, sample->raw) : 0;

	return global ? 1ull << 32 | global : 2ull << 32 | sample->cpu;
}

uint64_t field_identity(struct field *field, const struct sample *sample)
{
	if (field->is_tid)
		return thread_identity(field, sample);

	struct value value = field_read(field, sample);
	uint64_t hash = value.number;

	if (field->kind != VALUE_TEXT)
		return value.number;
	for (size_t i = 0; i < value.number; i++)
		hash = hash_mix(hash, (uint8_t)value.text[i]);
	return hash;
}

uint64_t field_word(struct field *field, const struct sample *sample)
{
	struct value value = field_read(field, sample);

	if (field->kind != VALUE_TEXT)
		return value.number;
	if (field->interns)
		return (uintptr_t)value.text;

	g_autofree char *text = g_strndup(value.text, value.number);

	return (uintptr_t)g_intern_string(text);
}

void word_append(GString *out, enum value_kind kind, uint64_t word)
{
	if (kind == VALUE_TEXT)
		g_string_append(out, (const char *)(uintptr_t)word);
	else if (kind == VALUE_ADDRESS)
		g_string_append_printf(out, "0x%" PRIx64, word);
	else if (kind == VALUE_SIGNED)
		g_string_append_printf(out, "%" PRId64, (int64_t)word);
	else
		g_string_append_printf(out, "%" PRIu64, word);
}
