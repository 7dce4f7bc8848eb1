/* The fields of a tracepoint's raw data. Neither the format nor the data is trusted. */
#include "profiler/perfdata/tracing.h"

static struct cursor raw_from(const struct sample *sample, size_t offset)
{
	struct cursor cur = cursor_over(sample->raw, sample->raw_size);

	cursor_bytes(&cur, offset);
	return cur;
}

/* A dynamic field is a word that says where its bytes are. One of size 0 takes all that is left. */
static struct cursor locate(const struct tep_format_field *field, const struct sample *sample)
{
	struct cursor cur = raw_from(sample, field->offset);
	size_t size = field->size ? (size_t)field->size : cursor_left(&cur);

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		size_t offset = cursor_u16(&cur);

		size = cursor_u16(&cur);
		if (field->flags & TEP_FIELD_IS_RELATIVE)
			offset += field->offset + field->size;
		if (!cur.failed)
			cur = raw_from(sample, offset);
	}
	if (size > cursor_left(&cur))
		cursor_fail(&cur);
	else if (cur.pos)
		cur.end = cur.pos + size;
	return cur;
}

bool field_is_number(const struct tep_format_field *field)
{
	return !(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
	       (field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8);
}

uint64_t field_number(const struct tep_format_field *field, const struct sample *sample)
{
	struct cursor cur = raw_from(sample, field->offset);
	bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;

	switch (field_is_number(field) ? field->size : 0) {
	case 1:
		return is_signed ? (uint64_t)(int8_t)cursor_u8(&cur) : cursor_u8(&cur);
	case 2:
		return is_signed ? (uint64_t)(int16_t)cursor_u16(&cur) : cursor_u16(&cur);
	case 4:
		return is_signed ? (uint64_t)(int32_t)cursor_u32(&cur) : cursor_u32(&cur);
	case 8:
		return cursor_u64(&cur);
	default:
		return 0;
	}
}

/* The library takes any array of u8 for a string, and so an IP address too. */
bool field_is_string(const struct tep_format_field *field)
{
	return field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") &&
	       !strstr(field->type, "unsigned");
}

const void *field_bytes(const struct tep_format_field *field, const struct sample *sample,
			size_t *size_ret)
{
	struct cursor cur = locate(field, sample);

	*size_ret = cursor_left(&cur);
	if (!*size_ret)
		return "";
	if (field_is_string(field))
		*size_ret = strnlen((const char *)cur.pos, *size_ret);
	return cur.pos;
}

size_t field_element_size(const struct tep_format_field *field)
{
	size_t size = field->elementsize;

	return field->flags & TEP_FIELD_IS_ARRAY && (size == 2 || size == 4 || size == 8) ? size
											  : 1;
}
