#include "profiler/tracepoint/field.h"

static struct cursor raw_from(struct raw_data raw, size_t offset)
{
	struct cursor cur = cursor_over(raw.bytes, raw.size);

	cursor_bytes(&cur, offset);
	return cur;
}

/* A dynamic field is a word that says where its bytes are. One of size 0 takes all that is left. */
static struct cursor locate(const struct format_field *field, struct raw_data raw)
{
	struct cursor cur = raw_from(raw, field->offset);
	size_t size = field->size ? (size_t)field->size : cursor_left(&cur);

	if (field->is_dynamic) {
		size_t offset = cursor_u16(&cur);

		size = cursor_u16(&cur);
		if (field->is_relative)
			offset += field->offset + field->size;
		if (!cur.failed)
			cur = raw_from(raw, offset);
	}
	if (size > cursor_left(&cur))
		cursor_fail(&cur);
	else if (cur.pos)
		cur.end = cur.pos + size;
	return cur;
}

bool field_is_number(const struct format_field *field)
{
	return !field->is_array && !field->is_dynamic &&
	       (field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8);
}

uint64_t field_number(const struct format_field *field, struct raw_data raw)
{
	struct cursor cur = raw_from(raw, field->offset);

	switch (field_is_number(field) ? field->size : 0) {
	case 1:
		return field->is_signed ? (uint64_t)(int8_t)cursor_u8(&cur) : cursor_u8(&cur);
	case 2:
		return field->is_signed ? (uint64_t)(int16_t)cursor_u16(&cur) : cursor_u16(&cur);
	case 4:
		return field->is_signed ? (uint64_t)(int32_t)cursor_u32(&cur) : cursor_u32(&cur);
	case 8:
		return cursor_u64(&cur);
	default:
		return 0;
	}
}

const void *field_bytes(const struct format_field *field, struct raw_data raw, size_t *size_ret)
{
	struct cursor cur = locate(field, raw);

	*size_ret = cursor_left(&cur);
	if (!*size_ret)
		return "";
	if (field->is_string)
		*size_ret = strnlen((const char *)cur.pos, *size_ret);
	return cur.pos;
}
