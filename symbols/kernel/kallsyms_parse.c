/* From the lines of kallsyms, or the symbols of vmlinux, to functions with bounds. */
#include <gelf.h>

#include "symbols/elf/elf_symbols.h"
#include "symbols/kernel/kallsyms.h"
#include "symbols/text_lines.h"

#define PAGE 4096
/* kallsyms has no sizes, so a function with no symbol after it gets at most this much. */
#define LAST_FUNCTION_MAX (2 * PAGE)
/* A gap larger than this is between two regions of memory, not inside a function. */
#define FUNCTION_MAX (1 << 20)
#define VARIABLE_MAX (64 << 20)
#define MODULES_MAX 65536
/* A list with this many global functions is of a whole kernel, which has static ones too. */
#define GLOBALS_ALONE_MAX 10000

struct entry {
	uint64_t address;
	const char *name; /* not terminated */
	uint32_t length;
	bool code, weak, data;
};

/* The entries of the kernel proper, or of one module. */
struct entries {
	struct entry *items;
	size_t count, capacity;
	bool unsorted;
	uint64_t first_code; /* 0 if there is none */
};

static void entries_destroy(struct entries *entries)
{
	g_free(entries->items);
	g_free(entries);
}
typedef struct entries Entries;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entries, entries_destroy)

#define HAS_PREFIX(entry, text) \
	((entry)->length >= strlen(text) && !memcmp((entry)->name, text, strlen(text)))
#define HAS_SUFFIX(entry, text)             \
	((entry)->length >= strlen(text) && \
	 !memcmp((entry)->name + (entry)->length - strlen(text), text, strlen(text)))
#define IS(entry, text) ((entry)->length == strlen(text) && HAS_PREFIX(entry, text))

static void entries_add(struct entries *entries, const struct entry *entry)
{
	if (entry->code && (!entries->first_code || entry->address < entries->first_code))
		entries->first_code = entry->address;
	/* ARM's mapping symbols and local labels stand inside functions. */
	if (entry->name[0] == '$' || HAS_PREFIX(entry, ".L"))
		return;
	if (entries->count == entries->capacity) {
		entries->capacity = MAX(4, 2 * entries->capacity);
		entries->items = g_renew(struct entry, entries->items, entries->capacity);
	}
	if (entries->count && entry->address < entries->items[entries->count - 1].address)
		entries->unsorted = true;
	entries->items[entries->count++] = *entry;
}

/* Section bounds and the padding before functions end a function, but are none themselves. */
static bool is_function(const struct entry *entry)
{
	if (!entry->code || !entry->address)
		return false;
	if (entry->name[0] != '_')
		return true;
	return !(HAS_PREFIX(entry, "__pfx_") || HAS_PREFIX(entry, "__cfi_") ||
		 HAS_SUFFIX(entry, "text_start") || HAS_SUFFIX(entry, "text_end") ||
		 HAS_SUFFIX(entry, "text_begin") || HAS_PREFIX(entry, "__start___") ||
		 HAS_PREFIX(entry, "__stop___") || HAS_PREFIX(entry, "__indirect_thunk_") ||
		 HAS_PREFIX(entry, "__always_retpoline_") || IS(entry, "_text") ||
		 IS(entry, "_stext") || IS(entry, "_etext") || IS(entry, "__pi__text") ||
		 IS(entry, "__pi__stext") || IS(entry, "_sinittext") || IS(entry, "_einittext") ||
		 IS(entry, "__init_begin"));
}

static void note_marker(struct kallsyms *kallsyms, const struct entry *entry)
{
	if (IS(entry, "_text"))
		kallsyms->text = entry->address;
	else if (IS(entry, "_stext"))
		kallsyms->stext = entry->address;
	else if (IS(entry, "_etext"))
		kallsyms->etext = entry->address;
	else if (IS(entry, "_edata"))
		kallsyms->edata = entry->address;
	else if (IS(entry, "__lock_text_start"))
		kallsyms->lock_start = entry->address;
	else if (IS(entry, "__lock_text_end"))
		kallsyms->lock_end = entry->address;
}

static unsigned int underscores(const struct entry *entry)
{
	unsigned int count = 0;

	while (count < entry->length && entry->name[count] == '_')
		count++;
	return count;
}

/*
 * Of several names for one address, perf shows the last in kallsyms. This is the kernel's order
 * for them, so that the choice is perf's even if the file has been sorted.
 */
static bool listed_later(const struct entry *a, const struct entry *b)
{
	if (a->weak != b->weak)
		return a->weak;
	if (underscores(a) != underscores(b))
		return underscores(a) > underscores(b);

	int order = memcmp(a->name, b->name, MIN(a->length, b->length));

	return order ? order > 0 : a->length > b->length;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static void build_functions(struct entries *entries, struct symtab *table)
{
	const struct entry *items = entries->items;

	if (entries->unsorted)
		qsort(entries->items, entries->count, sizeof(*items), compare_addresses);
	for (size_t next = 0; next < entries->count;) {
		uint64_t start = items[next].address, end = start / PAGE * PAGE + LAST_FUNCTION_MAX;
		const struct entry *best = NULL;

		for (; next < entries->count && items[next].address == start; next++) {
			if (is_function(&items[next]) &&
			    (!best || listed_later(&items[next], best)))
				best = &items[next];
		}
		if (next < entries->count && items[next].address - start <= FUNCTION_MAX)
			end = items[next].address;
		if (best)
			symtab_add(table, start, end, symtab_keep(table, best->name, best->length));
	}
}

/* A kernel that lists no variables still lists the bounds of the sections that they are in. */
static bool is_variable(const struct entry *entry)
{
	if (!entry->data || entry->name[0] != '_')
		return entry->data;
	return !(HAS_PREFIX(entry, "__start_") || HAS_PREFIX(entry, "__stop_") ||
		 HAS_PREFIX(entry, "__end_") || HAS_PREFIX(entry, "__pi_") ||
		 HAS_PREFIX(entry, "__efistub_") || HAS_SUFFIX(entry, "_start") ||
		 HAS_SUFFIX(entry, "_stop") || HAS_SUFFIX(entry, "_begin") ||
		 HAS_SUFFIX(entry, "_end") || HAS_SUFFIX(entry, "_load") || IS(entry, "_data") ||
		 IS(entry, "_sdata") || IS(entry, "_edata"));
}

/*
 * A variable reaches to the next symbol. In a module that may be in another block of memory, with
 * other modules in between, so there it ends with the page after its own at the latest.
 */
static void build_variables(const struct entries *entries, struct symtab *table, bool in_module)
{
	const struct entry *items = entries->items;

	for (size_t next = 0; next < entries->count;) {
		uint64_t start = items[next].address, end = start / PAGE * PAGE + PAGE;
		const struct entry *best = NULL;

		for (; next < entries->count && items[next].address == start; next++)
			best = best || !is_variable(&items[next]) ? best : &items[next];
		if (next < entries->count && (!in_module || items[next].address <= end + PAGE))
			end = items[next].address;
		/* x86 linked its per-CPU variables at 0, far from any other. */
		if (best && end - start <= VARIABLE_MAX)
			symtab_add(table, start, end, symtab_keep(table, best->name, best->length));
	}
}

static struct kallsyms *build_kernel(struct entries *entries, GError **error)
{
	g_autoptr(Kallsyms) kallsyms = kallsyms_create();
	bool has_code = false;
	size_t count;

	for (size_t i = 0; i < entries->count; i++) {
		has_code |= entries->items[i].code;
		if (entries->items[i].name[0] == '_')
			note_marker(kallsyms, &entries->items[i]);
	}
	build_functions(entries, kallsyms->functions);
	build_variables(entries, kallsyms->variables, false);
	symtab_symbols(kallsyms->functions, &count);
	if (count)
		return g_steal_pointer(&kallsyms);
	if (has_code && !entries->items[entries->count - 1].address)
		fail(error,
		     "all its addresses are zero, as the kernel shows them without privilege; "
		     "read /proc/kallsyms as root, with kernel.kptr_restrict below 2");
	else
		fail(error, "it lists no kernel functions");
	return NULL;
}

static void build_module(struct kallsyms *kallsyms, const char *name, struct entries *entries)
{
	struct kallsyms_module *module = kallsyms_add_module(kallsyms, name, strlen(name));

	build_functions(entries, module->functions);
	build_variables(entries, module->variables, true);
	module->base = entries->first_code / PAGE * PAGE;
}

struct parser {
	struct entries *kernel;
	GHashTable *modules; /* name -> struct entries */
	struct cursor last_tag;
	struct entries *last_module;
	size_t globals, statics; /* functions of the kernel proper */
};

/* @tag is "[name]". NULL if it is not. */
static struct entries *module_entries(struct parser *parser, struct cursor tag)
{
	size_t length = cursor_left(&tag);

	if (length == cursor_left(&parser->last_tag) &&
	    !memcmp(tag.pos, parser->last_tag.pos, length))
		return parser->last_module;
	if (length < 3 || tag.pos[0] != '[' || tag.end[-1] != ']' ||
	    g_hash_table_size(parser->modules) == MODULES_MAX)
		return NULL;

	g_autofree char *name = g_strndup((const char *)tag.pos + 1, length - 2);

	parser->last_tag = tag;
	parser->last_module = g_hash_table_lookup(parser->modules, name);
	if (!parser->last_module) {
		parser->last_module = g_new0(struct entries, 1);
		g_hash_table_insert(parser->modules, g_steal_pointer(&name), parser->last_module);
	}
	return parser->last_module;
}

/* "ADDRESS TYPE NAME [MODULE]" */
static bool parse_line(struct parser *parser, struct cursor line)
{
	/* nm lists undefined symbols without an address. */
	if (cursor_left(&line) > 2 && strchr("Uwv", line.pos[0]) && line.pos[1] == ' ')
		return true;

	uint64_t address = text_hex(&line);
	struct cursor type = text_word(&line), name = text_word(&line);

	if (cursor_left(&type) != 1 || !cursor_left(&name))
		return false;

	struct entries *owner = cursor_left(&line) ? module_entries(parser, line) : parser->kernel;
	char letter = *type.pos | 0x20;

	if (owner == parser->kernel) {
		parser->globals += *type.pos == 'T';
		parser->statics += *type.pos == 't';
	}
	if (owner)
		entries_add(owner,
			    &(struct entry){ address, (const char *)name.pos, cursor_left(&name),
					     letter == 't' || letter == 'w', letter == 'w',
					     letter == 'd' || letter == 'b' });
	return owner;
}

static bool fail_line(GError **error, size_t number, struct cursor line)
{
	size_t length = cursor_left(&line);

	if (number == 1 && length >= SELFMAG && !memcmp(line.pos, ELFMAG, SELFMAG))
		return fail(error, "it is an ELF file, not text; give a kernel image to --vmlinux");
	if (number == 1 && length >= 2 && line.pos[0] >= 0xfe && line.pos[1] >= 0xfe)
		return fail(error, "it is in UTF-16; convert it with iconv -f utf-16 -t utf-8");
	if (memmem(line.pos, length, "The real System.map", strlen("The real System.map")))
		return fail(error,
			    "it is a stub; the real System.map is in the kernel's -dbg package");
	return fail(error,
		    "line %zu is not \"ADDRESS TYPE NAME\"; give a copy of /proc/kallsyms or a "
		    "System.map",
		    number);
}

struct kallsyms *kallsyms_parse(const void *text, size_t size, GError **error)
{
	g_autoptr(Entries) kernel = g_new0(struct entries, 1);
	g_autoptr(GHashTable) modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							      (GDestroyNotify)entries_destroy);
	struct parser parser = { kernel, modules };
	struct text_lines lines = text_lines_over(text, size);
	struct cursor line;

	/* A line that is passed over would give its function's samples to the function before. */
	for (size_t number = 1; text_lines_next(&lines, &line); number++) {
		if (cursor_left(&line) && *line.pos != '#' && !parse_line(&parser, line)) {
			fail_line(error, number, line);
			return NULL;
		}
	}

	if (!parser.statics && parser.globals > GLOBALS_ALONE_MAX) {
		fail(error, "it lists no static functions, so their samples would go to their "
			    "neighbours; give the whole of /proc/kallsyms or System.map");
		return NULL;
	}

	struct kallsyms *kallsyms = build_kernel(kernel, error);
	g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(modules), (GCompareFunc)strcmp);

	for (const GList *name = names; kallsyms && name; name = name->next)
		build_module(kallsyms, name->data, g_hash_table_lookup(modules, name->data));
	return kallsyms;
}

struct kallsyms *kallsyms_from_elf(Elf *elf, GError **error)
{
	g_autoptr(Entries) entries = g_new0(struct entries, 1);
	struct elf_symbols symbols;
	struct elf_symbol symbol;

	if (!elf_symbols_open(&symbols, elf, SHT_SYMTAB)) {
		fail(error, "it has been stripped of its symbols");
		return NULL;
	}
	while (elf_symbols_next(&symbols, &symbol))
		entries_add(entries,
			    &(struct entry){ symbol.address, symbol.name, strlen(symbol.name),
					     symbol.in_code, symbol.binding == STB_WEAK,
					     !symbol.in_code && symbol.size });
	return build_kernel(entries, error);
}
