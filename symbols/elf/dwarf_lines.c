#include "symbols/elf/dwarf_lines.h"

#include <dwarf.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "symbols/file.h"

/* Bounds the recursion on a damaged file, and the inlined calls at one address. */
#define NESTING_MAX 128

/* A unit or a function. What is inside it is listed when an address first falls in it. */
#define KERNEL_HEADER "include/linux/types.h"

struct scope {
	Dwarf_Die die;
	char *kernel_root; /* of a unit, once sought: "/build/linux/", or "-" if it is not the
			      kernel's */
	GArray *inside;	   /* struct span: a unit's functions, sorted; a function's inlined calls */
};

/* One address range of a scope. */
struct span {
	uint64_t start, end;
	uint64_t reach; /* once sorted, the largest end so far */
	struct scope *scope;
};

struct answer {
	uint64_t address;
	unsigned int count;
	struct source_line lines[];
};

struct dwarf_lines {
	GArray *units; /* struct span, sorted */
	GPtrArray *scopes;
	GHashTable *answers;
	GHashTable *paths; /* a file name of libdw, by its address -> the whole path */
	char *folder;	   /* of the file */
	uid_t author;
	bool lack_split_unit;
};

static void scope_destroy(void *data)
{
	struct scope *scope = data;

	if (scope->inside)
		g_array_unref(scope->inside);
	g_free(scope->kernel_root);
	g_free(scope);
}

static GArray *spans_create(void)
{
	return g_array_new(false, false, sizeof(struct span));
}

static void add_spans(struct dwarf_lines *lines, GArray *spans, Dwarf_Die *die)
{
	struct span span = { 0 };
	Dwarf_Addr base;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &span.start, &span.end)) > 0;) {
		/* Linkers move the code that they discard to address 0 or 1. */
		if (span.start <= 1 || span.start >= span.end)
			continue;
		if (!span.scope) {
			span.scope = g_new0(struct scope, 1);
			span.scope->die = *die;
			g_ptr_array_add(lines->scopes, span.scope);
		}
		g_array_append_val(spans, span);
	}
}

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static void sort_spans(GArray *spans)
{
	uint64_t reach = 0;

	g_array_sort(spans, compare_spans);
	for (unsigned int i = 0; i < spans->len; i++) {
		struct span *span = &g_array_index(spans, struct span, i);

		span->reach = reach = MAX(reach, span->end);
	}
}

static struct scope *find_scope(const GArray *spans, uint64_t address)
{
	const struct span *sorted = (const void *)spans->data;
	unsigned int low = 0, high = spans->len;

	while (low < high) {
		unsigned int middle = low + (high - low) / 2;

		if (sorted[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && address < sorted[low].reach) {
		if (address < sorted[low].end)
			return sorted[low].scope;
	}
	return NULL;
}

/* Units are found by their own ranges, since clang writes no .debug_aranges. */
struct dwarf_lines *dwarf_lines_create(Dwarf *dwarf, const char *path, uid_t author)
{
	struct dwarf_lines *lines = g_new0(struct dwarf_lines, 1);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;

	lines->folder = g_path_get_dirname(path);
	lines->author = author;
	lines->units = spans_create();
	lines->scopes = g_ptr_array_new_with_free_func(scope_destroy);
	lines->answers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	lines->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	while (dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0) {
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_spans(lines, lines->units, &die);
	}
	sort_spans(lines->units);
	return lines;
}

void dwarf_lines_destroy(struct dwarf_lines *lines)
{
	if (!lines)
		return;
	g_array_unref(lines->units);
	g_ptr_array_unref(lines->scopes);
	g_hash_table_unref(lines->answers);
	g_hash_table_unref(lines->paths);
	g_free(lines->folder);
	g_free(lines);
}

/* Lists the entries of kind @wanted under @parent, each before those inside it. */
static void list_scopes(struct dwarf_lines *lines, GArray *spans, Dwarf_Die *parent, int wanted,
			unsigned int depth)
{
	Dwarf_Die die;

	if (depth == NESTING_MAX || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		bool holds_calls = tag == DW_TAG_lexical_block ||
				   tag == DW_TAG_inlined_subroutine || tag == DW_TAG_try_block ||
				   tag == DW_TAG_catch_block;
		/* gcc puts a lambda's code in its class, inside the function that has it. */
		bool holds_functions = tag == DW_TAG_namespace || tag == DW_TAG_module ||
				       tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
				       tag == DW_TAG_class_type ||
				       (depth && tag == DW_TAG_structure_type);

		if (tag == wanted)
			add_spans(lines, spans, &die);
		if (wanted == DW_TAG_subprogram ? holds_functions : holds_calls)
			list_scopes(lines, spans, &die, wanted, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static const char *text_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* libdw looks for a .dwo file in two folders, and would wait for ever on a FIFO. */
static bool split_unit_blocks(const struct dwarf_lines *lines, Dwarf_Die *unit)
{
	const char *name =
		text_attribute(unit, DW_AT_dwo_name) ?: text_attribute(unit, DW_AT_GNU_dwo_name);

	if (!name)
		return false;

	g_autofree char *folder = g_canonicalize_filename(lines->folder, NULL);
	g_autofree char *built_in =
		g_canonicalize_filename(text_attribute(unit, DW_AT_comp_dir) ?: ".", folder);
	g_autofree char *beside = g_canonicalize_filename(name, folder);
	g_autofree char *as_built = g_canonicalize_filename(name, built_in);

	return file_is_special(beside) || file_is_special(as_built);
}

static struct scope *find_function(struct dwarf_lines *lines, struct scope *unit, uint64_t address)
{
	if (!unit->inside) {
		Dwarf_Die split = { 0 };
		uint8_t type = 0;

		dwarf_cu_info(unit->die.cu, NULL, &type, NULL,
			      split_unit_blocks(lines, &unit->die) ? NULL : &split, NULL, NULL,
			      NULL);
		lines->lack_split_unit |= type == DW_UT_skeleton && !split.addr;
		unit->inside = spans_create();
		list_scopes(lines, unit->inside, split.addr ? &split : &unit->die,
			    DW_TAG_subprogram, 0);
		sort_spans(unit->inside);
	}

	struct scope *function = find_scope(unit->inside, address);

	if (function && !function->inside) {
		function->inside = spans_create();
		list_scopes(lines, function->inside, &function->die, DW_TAG_inlined_subroutine, 0);
	}
	return function;
}

static bool number_attribute(Dwarf_Die *die, unsigned int name, Dwarf_Word *ret)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), ret) == 0;
}

/* A mangled name has the class and namespace. Other linkage names are glibc's inner aliases. */
static const char *function_name(Dwarf_Die *die)
{
	const char *linkage = text_attribute(die, DW_AT_linkage_name)
				      ?: text_attribute(die, DW_AT_MIPS_linkage_name);

	if (linkage && (g_str_has_prefix(linkage, "_Z") || g_str_has_prefix(linkage, "_R")))
		return linkage;
	return text_attribute(die, DW_AT_name);
}

static const char *whole_path(struct dwarf_lines *lines, struct scope *unit, const char *file)
{
	char *path = g_hash_table_lookup(lines->paths, file);

	if (path || !file)
		return path;

	const char *folder = text_attribute(&unit->die, DW_AT_comp_dir) ?: "";
	/* libdw has put the folder in front already, unless the name is in a folder of its own. */
	bool whole = g_path_is_absolute(file) ||
		     (g_str_has_prefix(file, folder) && file[strlen(folder)] == '/');
	g_autofree char *joined = g_build_filename(whole ? "" : folder, file, NULL);
	g_autofree char *clean = g_canonicalize_filename(joined, "/");

	/* A reproducible build has relative paths, which stay so. */
	if (g_path_is_absolute(joined))
		path = g_steal_pointer(&clean);
	else
		path = g_strdup(g_str_has_prefix(joined, "../") ? joined : clean + 1);
	g_hash_table_insert(lines->paths, (void *)file, path);
	return path;
}

/* Every unit of the kernel uses this header, which so tells where the tree began. */
static char *find_kernel_root(struct dwarf_lines *lines, struct scope *unit)
{
	Dwarf_Files *files;
	size_t count = 0;

	dwarf_getsrcfiles(&unit->die, &files, &count);
	for (size_t i = 0; i < count; i++) {
		const char *name = dwarf_filesrc(files, i, NULL, NULL);

		if (name && g_str_has_suffix(name, KERNEL_HEADER) &&
		    !g_str_has_prefix(name, "/usr/include/")) {
			const char *path = whole_path(lines, unit, name);

			return g_strndup(path, MAX(strlen(path), strlen(KERNEL_HEADER)) -
						       strlen(KERNEL_HEADER));
		}
	}
	return g_strdup("-");
}

/* Any other tree is taken to begin where the file's path and the build folder's part. */
static const char *path_in_tree(struct dwarf_lines *lines, struct scope *unit, const char *file)
{
	if (!unit->kernel_root)
		unit->kernel_root = find_kernel_root(lines, unit);
	if (g_str_has_prefix(file, unit->kernel_root))
		return file + strlen(unit->kernel_root);
	if (!g_path_is_absolute(file))
		return file;

	g_autofree char *folder =
		g_strconcat(text_attribute(&unit->die, DW_AT_comp_dir) ?: "", "/", NULL);
	size_t shared = 0;

	for (size_t i = 1; folder[i] == file[i] && file[i]; i++)
		shared = file[i] == '/' ? i + 1 : shared;
	return file + shared;
}

/* The line that made an inlined call. */
static void find_call(struct dwarf_lines *lines, struct scope *unit, Dwarf_Die *call,
		      struct source_line *ret)
{
	Dwarf_Word file, line;
	Dwarf_Files *files;
	Dwarf_Die owner;

	*ret = (struct source_line){ 0 };
	if (!number_attribute(call, DW_AT_call_file, &file) ||
	    !number_attribute(call, DW_AT_call_line, &line) ||
	    !dwarf_diecu(call, &owner, NULL, NULL))
		return;
	if (dwarf_getsrcfiles(&owner, &files, NULL) == 0 ||
	    dwarf_getsrcfiles(&unit->die, &files, NULL) == 0) {
		ret->file = whole_path(lines, unit, dwarf_filesrc(files, file, NULL, NULL));
		ret->line = line;
	}
}

static unsigned int resolve(struct dwarf_lines *lines, uint64_t address,
			    struct source_line ret[NESTING_MAX])
{
	struct scope *unit = find_scope(lines->units, address);

	if (!unit)
		return 0;

	struct scope *function = find_function(lines, unit, address);
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	struct source_line here = { 0 };
	unsigned int count = 0;
	int number;

	if (row && dwarf_lineno(row, &number) == 0)
		here = (struct source_line){
			NULL, whole_path(lines, unit, dwarf_linesrc(row, NULL, NULL)), number
		};
	/* Backwards, the innermost call comes first. */
	for (unsigned int i = function ? function->inside->len : 0;
	     i-- && count < NESTING_MAX - 1;) {
		const struct span *span = &g_array_index(function->inside, struct span, i);

		if (address < span->start || address >= span->end)
			continue;
		here.function = function_name(&span->scope->die);
		ret[count++] = here;
		find_call(lines, unit, &span->scope->die, &here);
	}
	if (function)
		here.function = function_name(&function->die);
	ret[count] = here;
	for (unsigned int i = 0; i <= count; i++) {
		ret[i].author = lines->author;
		ret[i].path = ret[i].file ? path_in_tree(lines, unit, ret[i].file) : NULL;
	}
	return function || row ? count + 1 : 0;
}

unsigned int dwarf_lines_find(struct dwarf_lines *lines, uint64_t address,
			      const struct source_line **ret)
{
	struct answer *answer = g_hash_table_lookup(lines->answers, &address);

	if (!answer) {
		struct source_line found[NESTING_MAX];
		unsigned int count = resolve(lines, address, found);

		answer = g_malloc(sizeof(*answer) + count * sizeof(*found));
		answer->address = address;
		answer->count = count;
		memcpy(answer->lines, found, count * sizeof(*found));
		g_hash_table_add(lines->answers, answer);
	}
	*ret = answer->lines;
	return answer->count;
}

bool dwarf_lines_lack_split_unit(const struct dwarf_lines *lines)
{
	return lines->lack_split_unit;
}
