/* Lines and fields of the text files that list symbols. Text is never taken to be terminated. */
#pragma once

#include <glib.h>

#include "symbols/cursor.h"

/** A cursor over @text, past its byte order mark if it has one. */
static inline struct cursor text_over(const void *text, size_t size)
{
	struct cursor cur = cursor_over(text, size);

	if (size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3))
		cur.pos += 3;
	return cur;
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

/** The next line, without blanks at either end. @text must not be at its end. */
static inline struct cursor text_line(struct cursor *text)
{
	const uint8_t *newline = memchr(text->pos, '\n', cursor_left(text));
	struct cursor line = { text->pos, newline ?: text->end };

	text->pos = newline ? newline + 1 : text->end;
	text_skip_blanks(&line);
	while (line.end > line.pos && text_is_blank(line.end[-1]))
		line.end--;
	return line;
}

/** The next word, and the blanks after it. It is empty at the end of the line. */
static inline struct cursor text_word(struct cursor *line)
{
	struct cursor word = { line->pos, line->pos };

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
