/* What the parts of the browser share. */
#pragma once

#include "profiler/annotate/annotation.h"
#include "profiler/locks/locks.h"
#include "profiler/tui/tui.h"

#define PAGES_MAX 32

enum page_kind {
	PAGE_NONE,
	PAGE_ROWS,
	PAGE_ROW, /* its lock functions and callers */
	PAGE_LOCKS,
	PAGE_LOCK, /* its waiters and holders */
	PAGE_USER, /* one of those */
	PAGE_CODE,
	PAGE_THREADS,
	PAGE_CPUS,
	PAGE_NOTES,
	PAGE_HELP,
	PAGE_KINDS,
};

/* What a page is about. It goes by names, so that it outlives a refresh. */
struct subject {
	enum page_kind kind;
	const char *lock, *symbol; /* interned */
	unsigned int row;	   /* of a report, until the page is opened */
	bool holds, certain, shared;
	struct annotation_focus focus; /* of code */
};

struct page {
	struct subject subject;
	union attribute_value values[SORT_MAX]; /* of its row */
	int cursor, scroll;			/* in the lines below the heading */
	unsigned int shift;			/* columns scrolled off to the left */
	bool drawn;
};

/* A page as text. The first line is its heading, and the others are numbered from 0. */
struct sheet {
	GStrv lines;
	int count;     /* below the heading */
	GArray *links; /* struct subject: what each opens; lines past its end open nothing */
	int start;     /* where the cursor begins; if 0, at the first link */
	int titles;    /* if not 0, the line of a table's titles, which stays in view */

	/* While it is printed. */
	unsigned int width;
	FILE *out;
	char *text;
	size_t size;
};

struct tui {
	struct tui_setup setup;
	struct report_options options;
	struct sort_order first_sort;
	unsigned int event;
	unsigned int narrow_keys; /* KEY_TID, KEY_CPU or both */
	struct sample_context narrow;
	bool paused;

	struct page pages[PAGES_MAX];
	unsigned int depth;
	struct screen_size size;
	int page_lines;

	GPtrArray *warnings;
	GString *pattern;
	bool typing;
	char *last_pattern;
	const char *message; /* until the next key */

	/* Each is made when it is first needed, and dropped when what it shows changes. */
	GPtrArray *narrowed;
	struct report *report;
	struct locks_report *locks;
	struct sheet sheet;
};

static inline struct page *top_page(struct tui *tui)
{
	return &tui->pages[tui->depth - 1];
}

/** The profiles, as narrowed. */
const GPtrArray *tui_profiles(struct tui *tui);
/** A new one, by other @options than the browser's. */
struct report *tui_make_report(struct tui *tui, const GPtrArray *profiles,
			       const struct report_options *options);
const struct report *tui_report(struct tui *tui);
const struct locks_report *tui_locks(struct tui *tui);
/** The chosen event of @report, or NULL if it has none. */
const struct report_event *tui_event(const struct tui *tui, const struct report *report);
/** The report whose totals and advice go with the first page. */
const struct report *tui_summary(struct tui *tui);
/** The notes of all the recordings. Valid until the next call of either. */
const GPtrArray *tui_warnings(struct tui *tui);
unsigned int tui_note_count(struct tui *tui);

/** The rows of PAGE_THREADS or PAGE_CPUS, of all samples. The caller destroys it. */
struct report *tui_choices(struct tui *tui, enum page_kind kind);

/** The top page, as the screen shows it. */
const struct sheet *tui_sheet(struct tui *tui);
/** Prints it to an empty @sheet; a @whole one has no name cut short. */
void sheet_fill(struct sheet *sheet, struct tui *tui, bool whole);
void sheet_clear(struct sheet *sheet);

/** The number of the line that will be printed next. */
int sheet_next_line(struct sheet *sheet);
/** Makes @line open @subject. */
void sheet_link(struct sheet *sheet, unsigned int line, struct subject subject);
/** The same for a function's code, if it has a name. */
void sheet_link_code(struct sheet *sheet, unsigned int line, const char *symbol,
		     struct annotation_focus focus);
/** The same for the lines of a tree just printed, whose paths all have the function @with. */
void sheet_link_tree(struct sheet *sheet, const GPtrArray *nodes, const char *with);

void page_print(struct tui *tui, const struct page *page, struct sheet *sheet);
void lock_page_print(struct tui *tui, const struct subject *subject, struct sheet *sheet);
void code_page_print(struct tui *tui, const struct subject *subject, struct sheet *sheet);
