/* Lines and fields of the text files that list symbols. Text is never taken to be terminated. */
#pragma once

#include <glib.h>

#include "symbols/cursor.h"

struct text_lines {
	struct cursor rest;
	char newline;
};

/** Passes over a byte order mark. Lines end in LF or CRLF, or in CR if there is no LF. */
static inline struct text_lines text_lines_over(const void *text, size_t size)
{
	struct text_lines lines = { cursor_over(text, size),
				    size && memchr(text, '\n', size) ? '\n' : '\r' };

	if (size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3))
		lines.rest.pos += 3;
	return lines;
}

/* Other control characters occur in names: the assembler's local labels have them. */
static inline bool text_is_blank(uint8_t byte)
{
	return byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\r');
}

static inline void text_skip_blanks(struct cursor *line)
{
	while (line->pos < line->end && text_is_blank(*line->pos))
		line->pos++;
}

/** The next line, without blanks at either end. False at the end of the text. */
static inline bool text_lines_next(struct text_lines *lines, struct cursor *ret)
{
	struct cursor *rest = &lines->rest;

	if (!cursor_left(rest))
		return false;

	const uint8_t *newline = memchr(rest->pos, lines->newline, cursor_left(rest));

	*ret = (struct cursor){ rest->pos, newline ?: rest->end };
	rest->pos = newline ? newline + 1 : rest->end;
	text_skip_blanks(ret);
	while (ret->end > ret->pos && text_is_blank(ret->end[-1]))
		ret->end--;
	return true;
}

/* kallsyms is megabytes long and a report waits for it, so words are read 8 bytes at a time. */
#define EACH_BYTE(value) (0x0101010101010101ull * (value))

static inline uint64_t text_peek8(const uint8_t *pos)
{
	uint64_t bytes;

	memcpy(&bytes, pos, sizeof(bytes));
	return GUINT64_FROM_BE(bytes);
}

/* False unless all are digits or lower-case letters, which encoding them again shows. */
static inline bool text_hex8(uint64_t bytes, uint64_t *ret)
{
	uint64_t value =
		((bytes & EACH_BYTE(0xf)) + 9 * (bytes >> 6 & EACH_BYTE(1))) & EACH_BYTE(0xf);
	uint64_t letters = (value + EACH_BYTE(6)) >> 4 & EACH_BYTE(1);

	if (bytes != value + EACH_BYTE('0') + letters * ('a' - '0' - 10))
		return false;
	value = (value | value >> 4) & 0x00ff00ff00ff00ff;
	value = (value | value >> 8) & 0x0000ffff0000ffff;
	*ret = (uint32_t)(value | value >> 16);
	return true;
}

/** The next word, and the blanks after it. It is empty at the end of the line. */
static inline struct cursor text_word(struct cursor *line)
{
	struct cursor word = { line->pos, line->pos };

	/* A byte below '!' borrows, and so sets its top bit. */
	while (line->end - word.end >= 8 &&
	       !((text_peek8(word.end) - EACH_BYTE('!')) & EACH_BYTE(0x80)))
		word.end += 8;
	while (word.end != line->end && !text_is_blank(*word.end))
		word.end++;
	line->pos = word.end;
	text_skip_blanks(line);
	return word;
}

/** The next word as a hexadecimal number, with or without "0x". Fails @line if it is none. */
static inline uint64_t text_hex(struct cursor *line)
{
	const uint8_t *pos = line->pos;
	uint64_t value = 0;

	if (cursor_left(line) > 2 && pos[0] == '0' && (pos[1] | 0x20) == 'x')
		pos += 2;

	const uint8_t *first = pos;

	for (uint64_t half; line->end - pos >= 8 && text_hex8(text_peek8(pos), &half); pos += 8)
		value = value << 32 | half;
	for (; pos < line->end && g_ascii_isxdigit(*pos); pos++)
		value = value << 4 | ((*pos & 0xf) + 9 * (*pos >> 6));
	if (pos == first || pos - first > 16 || (pos != line->end && !text_is_blank(*pos))) {
		cursor_fail(line);
		return 0;
	}
	line->pos = pos;
	text_skip_blanks(line);
	return value;
}
