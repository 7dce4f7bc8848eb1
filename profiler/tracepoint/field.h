/* The fields of a tracepoint's raw data. Neither their declarations nor the data is trusted. */
#pragma once

#include "symbols/cursor.h"

/* A sample's PERF_SAMPLE_RAW. */
struct raw_data {
	const void *bytes;
	uint32_t size;
};

struct format_field {
	const char *name;
	unsigned int offset, size;
	unsigned int length;	   /* of an array, or 0 if it varies */
	unsigned int element_size; /* 1, 2, 4 or 8; 1 unless it is an array of wider numbers */
	bool is_common;		   /* every tracepoint has it */
	bool is_signed, is_pointer, is_array, is_string;
	bool is_dynamic;  /* it says where in the data its bytes are */
	bool is_relative; /* and counts from its own end */
};

/** A field that is neither a number nor a string is an array. */
bool field_is_number(const struct format_field *field);

/** Sign-extended if the field is signed. 0 if it is no number, or @raw is too short. */
uint64_t field_number(const struct format_field *field, struct raw_data raw);

/** The bytes of any field, dynamic ones too; a string's stop before its NUL. Never NULL. */
const void *field_bytes(const struct format_field *field, struct raw_data raw, size_t *size_ret);
