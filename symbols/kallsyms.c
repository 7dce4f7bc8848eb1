#include "symbols/kallsyms.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/file.h"

static void module_destroy(void *data)
{
	struct kallsyms_module *module = data;

	symtab_destroy(module->functions);
	g_free(module->name);
	g_free(module);
}

struct kallsyms *kallsyms_create(void)
{
	struct kallsyms *kallsyms = g_new0(struct kallsyms, 1);

	kallsyms->functions = symtab_create();
	kallsyms->modules = g_ptr_array_new_with_free_func(module_destroy);
	return kallsyms;
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	symtab_destroy(kallsyms->functions);
	g_ptr_array_unref(kallsyms->modules);
	g_free(kallsyms);
}

struct kallsyms_module *kallsyms_add_module(struct kallsyms *kallsyms, const char *name,
					    size_t length)
{
	struct kallsyms_module *module = g_new0(struct kallsyms_module, 1);

	module->name = g_strndup(name, length);
	module->functions = symtab_create();
	g_ptr_array_add(kallsyms->modules, module);
	return module;
}

static GBytes *read_path(const char *path, GError **error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0) {
		fail_errno(error, "cannot open it");
		return NULL;
	}

	GBytes *bytes = file_read(fd, error);

	close(fd);
	return bytes;
}

/* A pipe gives its bytes once to the whole process, so the process must remember them. */
static GBytes *read_pipe(const char *path, const struct stat *status, GError **error)
{
	static GMutex lock;
	static GHashTable *pipes;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	g_autofree char *key =
		g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);

	if (!pipes)
		pipes = g_hash_table_new(g_str_hash, g_str_equal);

	GBytes *bytes = g_hash_table_lookup(pipes, key);

	if (!bytes) {
		bytes = read_path(path, error);
		if (!bytes)
			return NULL;
		g_hash_table_insert(pipes, g_steal_pointer(&key), bytes);
	}
	return g_bytes_ref(bytes);
}

struct kallsyms *kallsyms_read(const char *path, GError **error)
{
	struct stat status;
	bool is_pipe = stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
	g_autoptr(GBytes) raw = is_pipe ? read_pipe(path, &status, error) : read_path(path, error);
	g_autoptr(GBytes) text = raw ? file_decompress(raw, SYMBOL_FILE_MAX, error) : NULL;
	struct kallsyms *kallsyms =
		text ? kallsyms_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text), error)
		     : NULL;

	if (!kallsyms)
		g_prefix_error(error, "%s: ", path);
	return kallsyms;
}

const struct symbol *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address,
				   const struct kallsyms_module **module_ret)
{
	const struct symbol *best = symtab_find(kallsyms->functions, address);

	*module_ret = NULL;
	if (best)
		return best;
	/* The end of a module's last function is a guess, and may reach into the next module. */
	for (unsigned int i = 0; i < kallsyms->modules->len; i++) {
		const struct kallsyms_module *module = kallsyms->modules->pdata[i];
		const struct symbol *symbol = symtab_find(module->functions, address);

		if (symbol && (!best || symbol->start > best->start)) {
			best = symbol;
			*module_ret = module;
		}
	}
	return best;
}
