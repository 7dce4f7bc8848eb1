#include "symbols/kernel/stored.h"

#include "symbols/build_id.h"
#include "symbols/packed.h"

/* Limits on what decoding may take. A distribution's kernel has 100,000 functions in 3 MiB. */
#define FUNCTIONS_MAX (2 << 20)
#define TABLES_MAX (256 << 10)

struct stored_files {
	GHashTable *by_key; /* of struct stored_file */
};

/* Names and numbers are kept apart, since each compresses better among its kind. */
static void put_table(GString *out, const struct symtab *table)
{
	size_t count, names_size = 0;
	const struct symbol *symbols = symtab_symbols(table, &count);
	uint64_t end = 0;

	for (size_t i = 0; i < count; i++)
		names_size += strlen(symbols[i].name) + 1;
	pack_number(out, count);
	pack_number(out, names_size);
	for (size_t i = 0; i < count; i++)
		pack_string(out, symbols[i].name);
	for (size_t i = 0; i < count; i++) {
		pack_number(out, symbols[i].start - end);
		pack_number(out, symbols[i].end - symbols[i].start);
		end = symbols[i].end;
	}
}

/* Counts of things that take more memory than bytes come out of a @budget. */
static uint64_t get_count(struct cursor *cur, uint64_t *budget)
{
	uint64_t count = cursor_number(cur);

	if (count > *budget) {
		cursor_fail(cur);
		return 0;
	}
	*budget -= count;
	return count;
}

static void get_table(struct cursor *cur, struct symtab *table, uint64_t *budget)
{
	uint64_t count = get_count(cur, budget), names_size = cursor_number(cur), end = 0;
	const char *stored_names = cursor_bytes(cur, names_size);

	if (cur->failed || !count)
		return;

	struct cursor names = cursor_over(symtab_keep(table, stored_names, names_size), names_size);

	while (count-- && !cur->failed) {
		uint64_t start = end + cursor_number(cur);
		bool wrapped = start < end;
		const char *name = cursor_string(&names);

		end = start + cursor_number(cur);
		if (wrapped || end <= start || names.failed)
			cursor_fail(cur);
		else
			symtab_add(table, start, end, name);
	}
}

static bool check_whole(const struct cursor *cur, GError **error)
{
	return !cur->failed || fail(error, "they are damaged");
}

GBytes *stored_kernel_encode(const struct kallsyms *kallsyms)
{
	g_autoptr(GString) out = g_string_new(NULL);

	pack_number(out, kallsyms->text);
	pack_number(out, kallsyms->stext);
	pack_number(out, kallsyms->etext);
	pack_number(out, kallsyms->edata);
	pack_number(out, kallsyms->lock_start);
	pack_number(out, kallsyms->lock_end);
	put_table(out, kallsyms->functions);
	pack_number(out, kallsyms->modules->len);
	for (unsigned int i = 0; i < kallsyms->modules->len; i++) {
		const struct kallsyms_module *module = kallsyms->modules->pdata[i];

		pack_string(out, module->name);
		pack_number(out, module->base);
		put_table(out, module->functions);
	}
	return pack(out);
}

struct kallsyms *stored_kernel_decode(const void *data, size_t size, GError **error)
{
	struct cursor cur;
	g_autoptr(GBytes) body = unpack(data, size, &cur, error);

	if (!body)
		return NULL;

	g_autoptr(Kallsyms) kallsyms = kallsyms_create();
	uint64_t functions = FUNCTIONS_MAX, tables = TABLES_MAX;

	kallsyms->text = cursor_number(&cur);
	kallsyms->stext = cursor_number(&cur);
	kallsyms->etext = cursor_number(&cur);
	kallsyms->edata = cursor_number(&cur);
	kallsyms->lock_start = cursor_number(&cur);
	kallsyms->lock_end = cursor_number(&cur);
	get_table(&cur, kallsyms->functions, &functions);
	for (uint64_t count = get_count(&cur, &tables); count && !cur.failed; count--) {
		const char *name = cursor_string(&cur);
		struct kallsyms_module *module = kallsyms_add_module(kallsyms, name, strlen(name));

		module->base = cursor_number(&cur);
		get_table(&cur, module->functions, &functions);
	}
	return check_whole(&cur, error) ? g_steal_pointer(&kallsyms) : NULL;
}

static void file_destroy(void *data)
{
	struct stored_file *file = data;

	symtab_destroy(file->functions);
	g_free(file);
}

struct stored_files *stored_files_create(void)
{
	struct stored_files *files = g_new(struct stored_files, 1);

	files->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, file_destroy);
	return files;
}

void stored_files_destroy(struct stored_files *files)
{
	if (!files)
		return;
	g_hash_table_unref(files->by_key);
	g_free(files);
}

static struct stored_file *add_file(struct stored_files *files, const char *key)
{
	struct stored_file *file = g_new0(struct stored_file, 1);

	file->functions = symtab_create();
	g_hash_table_insert(files->by_key, g_strdup(key), file);
	return file;
}

void stored_files_add(struct stored_files *files, const char *key, const struct build_id *build_id,
		      const struct symtab *functions, const uint64_t *offsets, size_t count)
{
	struct stored_file *file = add_file(files, key);
	size_t total;
	const struct symbol *all = symtab_symbols(functions, &total);
	g_autofree bool *hit = g_new0(bool, total);

	if (build_id)
		file->build_id = *build_id;
	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol = symtab_find(functions, offsets[i]);

		if (symbol)
			hit[symbol - all] = true;
	}
	for (size_t i = 0; i < total; i++) {
		if (hit[i])
			symtab_add(file->functions, all[i].start, all[i].end,
				   symtab_keep(file->functions, all[i].name, strlen(all[i].name)));
	}
}

const struct stored_file *stored_files_find(const struct stored_files *files, const char *key)
{
	return files ? g_hash_table_lookup(files->by_key, key) : NULL;
}

GBytes *stored_files_encode(const struct stored_files *files)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GList) keys =
		g_list_sort(g_hash_table_get_keys(files->by_key), (GCompareFunc)strcmp);

	pack_number(out, g_hash_table_size(files->by_key));
	for (const GList *key = keys; key; key = key->next) {
		const struct stored_file *file = stored_files_find(files, key->data);

		pack_string(out, key->data);
		pack_number(out, file->build_id.size);
		g_string_append_len(out, (const char *)file->build_id.bytes, file->build_id.size);
		put_table(out, file->functions);
	}
	return pack(out);
}

struct stored_files *stored_files_decode(const void *data, size_t size, GError **error)
{
	struct cursor cur;
	g_autoptr(GBytes) body = unpack(data, size, &cur, error);

	if (!body)
		return NULL;

	g_autoptr(StoredFiles) files = stored_files_create();
	uint64_t functions = FUNCTIONS_MAX, tables = TABLES_MAX;

	for (uint64_t count = get_count(&cur, &tables); count && !cur.failed; count--) {
		struct stored_file *file = add_file(files, cursor_string(&cur));
		uint64_t id_size = cursor_number(&cur);
		const void *id = cursor_bytes(&cur, id_size);

		file->build_id = build_id_from_bytes(id, id ? id_size : 0);
		get_table(&cur, file->functions, &functions);
	}
	return check_whole(&cur, error) ? g_steal_pointer(&files) : NULL;
}
