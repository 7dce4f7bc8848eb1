#include "symbols/elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* What a candidate must have: the build id if it is known, else the CRC of its whole contents. */
struct wanted {
	const struct build_id *id;
	uint32_t crc;
	const struct binary *other_than;
};

static bool is_wanted(const struct binary *binary, const struct wanted *wanted)
{
	const struct elf_file *file = binary_file(binary);
	uint32_t crc;

	/* A debug link often has the name of the stripped file itself. */
	if (wanted->other_than &&
	    elf_file_size(binary_file(wanted->other_than)) == elf_file_size(file))
		return false;
	if (wanted->id->size)
		return build_id_equal(binary_build_id(binary), wanted->id);
	return elf_file_crc(file, &crc) && crc == wanted->crc;
}

static struct binary *G_GNUC_PRINTF(3, 4)
	try_path(const struct wanted *wanted, const struct debug_search *search, const char *format,
		 ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *path = g_strdup_vprintf(format, args);
	va_end(args);

	for (int rooted = search && search->root; rooted >= 0; rooted--) {
		g_autofree char *full = g_build_filename(rooted ? search->root : "", path, NULL);
		g_autoptr(Binary) binary = binary_open(full, search, NULL);

		if (binary && is_wanted(binary, wanted))
			return g_steal_pointer(&binary);
	}
	return NULL;
}

struct binary *debug_file_at(const char *path, const struct build_id *id,
			     const struct debug_search *search)
{
	return id->size ? try_path(&(struct wanted){ id }, search, "%s", path) : NULL;
}

/* libdw loads the debuginfod client, and asks it when its own search finds nothing. */
static struct binary *download(const struct build_id *id, bool debug,
			       const struct debug_search *search)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_build_id_find_elf,
						  .find_debuginfo = dwfl_standard_find_debuginfo };

	if (!search || !search->debuginfod)
		return NULL;

	Dwfl *session = dwfl_begin(&callbacks);
	Dwfl_Module *module = session ? dwfl_report_module(session, "", 0, 1) : NULL;
	g_autofree char *path = NULL;
	void *unused = NULL;
	Elf *elf = NULL;
	int fd = -1;

	if (module && dwfl_module_report_build_id(module, id->bytes, id->size, 0) == 0)
		fd = debug ? dwfl_standard_find_debuginfo(module, &unused, "", 0, NULL, NULL, 0,
							  &path)
			   : dwfl_build_id_find_elf(module, &unused, "", 0, &path, &elf);
	elf_end(elf);
	dwfl_end(session);
	if (fd < 0)
		return NULL;

	g_autoptr(Binary) binary = binary_open_fd(fd, path ?: "debuginfod", search, NULL);

	close(fd);
	return binary && build_id_equal(binary_build_id(binary), id) ? g_steal_pointer(&binary)
								     : NULL;
}

char *debug_file_perf_cache(const struct build_id *id)
{
	struct build_id_text text = build_id_text(id);

	return g_strdup_printf("%s/.debug/.build-id/%.2s/%s", g_get_home_dir(), text.hex,
			       text.hex + 2);
}

struct binary *debug_file_find_program(const struct build_id *id, const struct debug_search *search)
{
	if (!id->size)
		return NULL;

	struct wanted wanted = { id };
	struct build_id_text text = build_id_text(id);
	g_autofree char *cache = debug_file_perf_cache(id);

	return try_path(&wanted, search, "%s/elf", cache) ?:
	       try_path(&wanted, search, "%s/vdso", cache) ?:
	       try_path(&wanted, search, DEBUG_ROOT "/.build-id/%.2s/%s", text.hex, text.hex + 2) ?:
	       download(id, false, search);
}

static struct binary *find_by_id(const struct build_id *id, const struct debug_search *search)
{
	if (!id->size)
		return NULL;

	struct wanted wanted = { id };
	struct build_id_text text = build_id_text(id);
	g_autofree char *cache = debug_file_perf_cache(id);

	return try_path(&wanted, search, DEBUG_ROOT "/.build-id/%.2s/%s.debug", text.hex,
			text.hex + 2)
		       ?: try_path(&wanted, search, "%s/debug", cache);
}

struct binary *debug_file_find(const struct build_id *id, const struct debug_search *search)
{
	return find_by_id(id, search) ?: id->size ? download(id, true, search) : NULL;
}

static struct binary *find_by_name(const struct binary *binary, const struct debug_search *search)
{
	struct wanted wanted = { binary_build_id(binary), .other_than = binary };
	const char *link = dwelf_elf_gnu_debuglink(binary_elf(binary), &wanted.crc);
	const char *path = binary_path(binary);

	if (!link && !wanted.id->size)
		return NULL;
	if (search->root && g_str_has_prefix(path, search->root))
		path += strlen(search->root);

	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *base = g_path_get_basename(path);
	g_autofree char *name = link ? g_strdup(link) : g_strconcat(base, ".debug", NULL);

	return try_path(&wanted, search, "%s/%s", folder, name) ?:
	       try_path(&wanted, search, "%s/.debug/%s", folder, name) ?:
	       try_path(&wanted, search, DEBUG_ROOT "/%s/%s", folder, name) ?:
	       try_path(&wanted, search, DEBUG_ROOT "/%s/%s", folder, base);
}

struct binary *debug_file_of(const struct binary *binary, const struct debug_search *search)
{
	const struct build_id *id = binary_build_id(binary);

	return find_by_id(id, search) ?:
	       find_by_name(binary, search) ?:
	       id->size ? download(id, true, search) : NULL;
}
