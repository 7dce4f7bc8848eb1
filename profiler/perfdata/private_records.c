#include "profiler/perfdata/private_records.h"

#include "profiler/perfdata/format.h"

static const char private_magic[8] = "lprof";

#define PRIVATE_VERSION 1
/* The size of the record that type 65 once was. perf 7.2 warns about a shorter one. */
#define MIN_RECORD_SIZE 80
#define MAX_PIECE_SIZE (MAX_RECORD_SIZE - sizeof(struct private_record))

static struct private_record first_piece(enum private_kind kind, size_t total_size)
{
	struct private_record record = {
		.header.type = RECORD_PRIVATE,
		.kind = kind,
		.version = PRIVATE_VERSION,
		.total_size = total_size,
	};

	memcpy(record.magic, private_magic, sizeof(private_magic));
	return record;
}

void private_append(GByteArray *out, enum private_kind kind, const void *payload, size_t size)
{
	static const uint8_t zeros[MIN_RECORD_SIZE];
	struct private_record record = first_piece(kind, size);

	for (; record.offset < size; record.offset += record.piece_size) {
		size_t start = out->len;

		record.piece_size = MIN(size - record.offset, MAX_PIECE_SIZE);
		put_bytes(out, &record, sizeof(record));
		put_bytes(out, (const uint8_t *)payload + record.offset, record.piece_size);
		put_bytes(out, zeros, MIN_RECORD_SIZE - MIN(out->len - start, MIN_RECORD_SIZE));
		record_end(out, start);
	}
}

/* Readers of every release take the last bytes for the tail, so its padding is a copy of it. */
void private_append_tail(GByteArray *out, uint64_t start)
{
	struct private_tail tail = { first_piece(PRIVATE_TAIL, sizeof(start)), start };

	tail.record.piece_size = sizeof(start);
	tail.record.header.size = 2 * sizeof(tail);
	put_bytes(out, &tail, sizeof(tail));
	put_bytes(out, &tail, sizeof(tail));
}

const struct private_record *private_record(const struct unaligned_header *record)
{
	const struct private_record *own = (const void *)record;

	if (record->type != RECORD_PRIVATE || record->size < sizeof(*own) ||
	    memcmp(own->magic, private_magic, sizeof(private_magic)) != 0)
		return NULL;
	return own;
}

bool private_is_known(const struct private_record *record)
{
	return record->version == PRIVATE_VERSION && record->kind && record->kind < PRIVATE_KINDS &&
	       record->piece_size <= record->header.size - sizeof(*record) &&
	       record->total_size <= MAX_SECTION_SIZE;
}

GBytes *private_assemble(struct private_assembly *assembly, const struct private_record *record)
{
	GByteArray **partial = &assembly->partial[record->kind];

	if (!*partial)
		*partial = g_byte_array_new();
	if (record->offset != (*partial)->len)
		return NULL;
	put_bytes(*partial, record + 1, record->piece_size);
	if ((*partial)->len < record->total_size)
		return NULL;
	return g_byte_array_free_to_bytes(g_steal_pointer(partial));
}

void private_assembly_clear(struct private_assembly *assembly)
{
	for (unsigned int kind = 0; kind < PRIVATE_KINDS; kind++)
		g_clear_pointer(&assembly->partial[kind], g_byte_array_unref);
}

void tagged_append(GByteArray *out, uint32_t tag, const void *value, size_t size)
{
	put_u32(out, tag);
	put_u32(out, size);
	put_bytes(out, value, size);
}

bool tagged_next(struct cursor *list, uint32_t *tag, struct cursor *value)
{
	*tag = cursor_u32(list);

	uint32_t size = cursor_u32(list);
	const void *bytes = cursor_bytes(list, size);

	*value = cursor_over(bytes, bytes ? size : 0);
	return !list->failed;
}

/* A member of a struct. Its tag is its index in the table, which may have gaps. */
struct member {
	size_t offset, size;
	bool is_string;
};

#define VALUE(type, name) offsetof(struct type, name), sizeof(((struct type *)NULL)->name), false
#define STRING(type, name) offsetof(struct type, name), 0, true

static const struct member identity_members[] = {
	[1] = { STRING(identity, kernel_version) }, [2] = { STRING(identity, boot_id) },
	[3] = { VALUE(identity, kernel_build_id) }, [4] = { VALUE(identity, depth) },
	[5] = { VALUE(identity, lock_reserve) },    [6] = { VALUE(identity, ring_pages) },
	[20] = { VALUE(identity, holders) },	    [30] = { STRING(identity, labels) },
	[31] = { STRING(identity, command) },	    [40] = { VALUE(identity, aggregate_ns) },
	[50] = { STRING(identity, wrappers) },	    [51] = { VALUE(identity, pmu_has_nmi) },
};

static const struct member closing_members[] = {
	[1] = { VALUE(closing, lost) },		  [2] = { VALUE(closing, duration_ns) },
	[3] = { VALUE(closing, files_gone) },	  [4] = { VALUE(closing, work) },
	[30] = { VALUE(closing, rate) },	  [31] = { VALUE(closing, command_ns) },
	[32] = { VALUE(closing, end_time) },	  [40] = { VALUE(closing, overwritten) },
	[50] = { STRING(closing, symbol_notes) },
};

static void encode(GByteArray *out, const void *object, const struct member *members, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const void *value = (const char *)object + members[i].offset;
		const char *const *string = value;

		if (members[i].size)
			tagged_append(out, i, value, members[i].size);
		else if (members[i].is_string && *string)
			tagged_append(out, i, *string, strlen(*string));
	}
}

static void decode(struct cursor list, void *object, const struct member *members, size_t count)
{
	struct cursor value;
	uint32_t tag;

	while (tagged_next(&list, &tag, &value)) {
		if (tag >= count)
			continue;

		const struct member *member = &members[tag];
		void *place = (char *)object + member->offset;
		char **string = place;

		if (member->is_string && !*string)
			*string = g_strndup((const char *)value.pos, cursor_left(&value));
		else if (member->size && cursor_left(&value) == member->size)
			memcpy(place, value.pos, member->size);
	}
}

void identity_encode(GByteArray *out, const struct identity *identity)
{
	encode(out, identity, identity_members, G_N_ELEMENTS(identity_members));
}

struct identity *identity_decode(struct cursor list)
{
	struct identity *identity = g_new0(struct identity, 1);

	decode(list, identity, identity_members, G_N_ELEMENTS(identity_members));
	if (identity->kernel_build_id.size > BUILD_ID_MAX)
		identity->kernel_build_id.size = 0;
	return identity;
}

void closing_encode(GByteArray *out, const struct closing *closing)
{
	encode(out, closing, closing_members, G_N_ELEMENTS(closing_members));
}

struct closing *closing_decode(struct cursor list)
{
	struct closing *closing = g_new0(struct closing, 1);

	decode(list, closing, closing_members, G_N_ELEMENTS(closing_members));
	if (!(closing->work >= 0 && closing->work <= G_MAXDOUBLE))
		closing->work = 0;
	if (!(closing->rate >= 0 && closing->rate <= G_MAXDOUBLE))
		closing->rate = 0;
	return closing;
}
