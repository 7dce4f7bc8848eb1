/* A page as lines of text, and what each of them opens. */
#include "profiler/tui/state.h"

#define WHOLE_WIDTH 100000

void sheet_fill(struct sheet *sheet, struct tui *tui, bool whole)
{
	const struct page *page = top_page(tui);

	*sheet = (struct sheet){
		.links = g_array_new(false, true, sizeof(struct subject)),
		.width =
			whole && page->subject.kind != PAGE_NOTES ? WHOLE_WIDTH : tui->size.columns,
	};
	sheet->out = open_memstream(&sheet->text, &sheet->size);
	page_print(tui, page, sheet);
	fclose(sheet->out);
	sheet->lines = g_strsplit(g_strchomp(sheet->text), "\n", 0);
	sheet->count = MAX((int)g_strv_length(sheet->lines) - 1, 0);
	g_clear_pointer(&sheet->text, g_free);
}

void sheet_clear(struct sheet *sheet)
{
	g_clear_pointer(&sheet->lines, g_strfreev);
	g_clear_pointer(&sheet->links, g_array_unref);
}

const struct sheet *tui_sheet(struct tui *tui)
{
	if (!tui->sheet.lines)
		sheet_fill(&tui->sheet, tui, top_page(tui)->shift);
	return &tui->sheet;
}

int sheet_next_line(struct sheet *sheet)
{
	int line = -1;

	fflush(sheet->out);
	for (const char *c = sheet->text; (c = strchr(c, '\n')); c++)
		line++;
	return line;
}

void sheet_link(struct sheet *sheet, unsigned int line, struct subject subject)
{
	g_array_set_size(sheet->links, MAX(sheet->links->len, line + 1));
	g_array_index(sheet->links, struct subject, line) = subject;
}

/* What stands for no function is in brackets. */
void sheet_link_code(struct sheet *sheet, unsigned int line, const char *symbol,
		     struct annotation_focus focus)
{
	if (*symbol != '[')
		sheet_link(sheet, line,
			   (struct subject){ PAGE_CODE, .symbol = symbol, .focus = focus });
}

void sheet_link_tree(struct sheet *sheet, const GPtrArray *nodes, const char *with)
{
	int first = sheet_next_line(sheet) - (int)nodes->len;

	for (unsigned int i = 0; i < nodes->len; i++) {
		const struct call_node *node = nodes->pdata[i];

		sheet_link_code(
			sheet, first + i, node->symbol,
			(struct annotation_focus){ SCOPE_CALLS, .dso = node->dso,
						   .with = with == node->symbol ? NULL : with });
	}
}
