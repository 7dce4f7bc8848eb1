#include "symbols/kernel/kallsyms.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/file.h"

static void module_destroy(void *data)
{
	struct kallsyms_module *module = data;

	symtab_destroy(module->functions);
	symtab_destroy(module->variables);
	g_free(module->name);
	g_free(module);
}

struct kallsyms *kallsyms_create(void)
{
	struct kallsyms *kallsyms = g_atomic_rc_box_new0(struct kallsyms);

	kallsyms->functions = symtab_create();
	kallsyms->variables = symtab_create();
	kallsyms->modules = g_ptr_array_new_with_free_func(module_destroy);
	return kallsyms;
}

static void kallsyms_clear(void *data)
{
	struct kallsyms *kallsyms = data;

	symtab_destroy(kallsyms->functions);
	symtab_destroy(kallsyms->variables);
	g_ptr_array_unref(kallsyms->modules);
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (kallsyms)
		g_atomic_rc_box_release_full(kallsyms, kallsyms_clear);
}

struct kallsyms_module *kallsyms_add_module(struct kallsyms *kallsyms, const char *name,
					    size_t length)
{
	struct kallsyms_module *module = g_new0(struct kallsyms_module, 1);

	module->name = g_strndup(name, length);
	module->functions = symtab_create();
	module->variables = symtab_create();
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

	/* A report waits for this, and mapping is the quicker. Pipes and /proc have no size. */
	g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, false, NULL);
	size_t size = mapped ? g_mapped_file_get_length(mapped) : 0;
	GBytes *bytes = size && size <= SYMBOL_FILE_MAX ? g_mapped_file_get_bytes(mapped)
							: file_read(fd, error);

	close(fd);
	return bytes;
}

struct kallsyms *kallsyms_read(const char *path, GError **error)
{
	g_autoptr(GBytes) raw = read_path(path, error);
	g_autoptr(GBytes) text = raw ? file_decompress(raw, SYMBOL_FILE_MAX, error) : NULL;
	struct kallsyms *kallsyms =
		text ? kallsyms_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text), error)
		     : NULL;

	if (!kallsyms)
		g_prefix_error(error, "%s: ", path);
	return kallsyms;
}

struct outcome {
	struct kallsyms *kallsyms;
	GError *error;
};

/* A pipe gives its bytes once to the whole process, so it is the process that remembers. */
struct kallsyms *kallsyms_read_once(const char *path, GError **error)
{
	static GMutex lock;
	static GHashTable *outcomes;
	struct stat status;

	if (stat(path, &status) < 0)
		return kallsyms_read(path, error);
	if (!S_ISREG(status.st_mode))
		status.st_ctim = (struct timespec){ 0 };

	g_autofree char *key = g_strdup_printf(
		"%ju %ju %jd.%ld", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
		(intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);

	g_mutex_lock(&lock);
	if (!outcomes)
		outcomes = g_hash_table_new(g_str_hash, g_str_equal);

	struct outcome *outcome = g_hash_table_lookup(outcomes, key);

	if (!outcome) {
		outcome = g_new0(struct outcome, 1);
		outcome->kallsyms = kallsyms_read(path, &outcome->error);
		g_hash_table_insert(outcomes, g_steal_pointer(&key), outcome);
	}
	g_mutex_unlock(&lock);
	if (outcome->kallsyms)
		return g_atomic_rc_box_acquire(outcome->kallsyms);
	g_propagate_error(error, g_error_copy(outcome->error));
	return NULL;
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

const struct symbol *kallsyms_find_variable(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct symbol *variable = symtab_find(kallsyms->variables, address);

	for (unsigned int i = 0; !variable && i < kallsyms->modules->len; i++)
		variable = symtab_find(
			((struct kallsyms_module *)kallsyms->modules->pdata[i])->variables,
			address);
	return variable;
}
