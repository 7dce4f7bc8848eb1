#include "profiler/model/user/dso.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/model/user/dso_file.h"
#include "profiler/perfdata/event_kind.h"
#include "symbols/elf/jit_map.h"
#include "symbols/file.h"
#include "symbols/kernel/stored.h"
#include "symbols/shown_names.h"

/* Past this many processes with anonymous code, only those with a JIT map get their own object. */
#define JIT_PROCESSES_MAX 16384
/* A recording from another machine can miss hundreds of files. */
#define FILES_NAMED_MAX 3

#define SYMFS_ADVICE "Give a folder with the recorded files to --symfs."

enum dso_kind {
	DSO_FILE,
	DSO_VDSO,
	DSO_VDSO32,
	DSO_JIT,
};

/* What tells one object from another. */
struct dso_identity {
	enum dso_kind kind;
	int32_t pid;	  /* of JIT code, or NO_TASK */
	const char *path; /* "" for JIT code */
	struct file_id id;
};

struct dso {
	struct dso_identity identity; /* first, for it is the hash key */
	struct dsos *dsos;
	const char *path, *name; /* for users; the path has no " (deleted)" */
	bool shares_path;	 /* another file had its path during the recording */

	/* Looked for on first use. */
	bool sought_stored, sought_binary;
	const struct stored_file *stored;
	struct binary *binary;
	GError *problem;     /* with the file, until it is told */
	GPtrArray *jit_maps; /* struct symtab, the newest last */
	off_t jit_map_size;

	struct {
		bool tried;
		GMutex lock; /* held while the other thread reads @binary */
		struct binary *binary;
		struct dso_wanted wanted;
	} ahead;
};

struct dsos {
	const struct header *header;
	const struct symbol_options *options;
	GPtrArray *notes;
	GHashTable *all;
	GHashTable *versions; /* path -> the first object that had it */
	struct shown_names *names;
	bool decoded;
	struct stored_files *stored;
	unsigned int jit_processes;
	size_t jit_bytes;		  /* read so far */
	unsigned int missing, mismatched; /* files that were needed */
	GString *missing_names;
	const char *missing_note; /* in @notes */
	GThreadPool *reader;	  /* for dso_read_ahead() */
};

static unsigned int identity_hash(const void *key)
{
	const struct dso_identity *identity = key;
	uint32_t id;

	/* Hashing the path is the slow part, and is needed only if nothing else is known. */
	memcpy(&id, identity->id.build_id.bytes, sizeof(id));
	id = identity->id.build_id.size ? id : identity->id.inode + identity->id.generation;
	return (id ?: g_str_hash(identity->path)) + identity->pid;
}

static gboolean identity_equal(const void *left, const void *right)
{
	const struct dso_identity *a = left, *b = right;

	return a->kind == b->kind && a->pid == b->pid && a->id.inode == b->id.inode &&
	       a->id.generation == b->id.generation && a->id.major == b->id.major &&
	       a->id.minor == b->id.minor && a->id.build_id.size == b->id.build_id.size &&
	       !memcmp(a->id.build_id.bytes, b->id.build_id.bytes, a->id.build_id.size) &&
	       !strcmp(a->path, b->path);
}

static void dso_destroy(void *data)
{
	struct dso *dso = data;

	binary_destroy(dso->binary);
	binary_destroy(dso->ahead.binary);
	g_mutex_clear(&dso->ahead.lock);
	g_clear_error(&dso->problem);
	g_clear_pointer(&dso->jit_maps, g_ptr_array_unref);
	g_free(dso);
}

struct dsos *dsos_create(const struct header *header, const struct symbol_options *options,
			 GPtrArray *notes)
{
	struct dsos dsos = {
		.header = header,
		.options = options,
		.notes = notes,
		.all = g_hash_table_new_full(identity_hash, identity_equal, dso_destroy, NULL),
		.versions = g_hash_table_new(NULL, NULL),
		.missing_names = g_string_new(NULL),
		.names = shown_names_create(!options->no_demangle),
	};

	if (options->debuginfod && !*(g_getenv("DEBUGINFOD_URLS") ?: ""))
		note_add(notes, "--debuginfod has no server to ask: set DEBUGINFOD_URLS.");
	return g_memdup2(&dsos, sizeof(dsos));
}

void dsos_destroy(struct dsos *dsos)
{
	if (!dsos)
		return;
	if (dsos->reader)
		g_thread_pool_free(dsos->reader, true, true);
	g_hash_table_unref(dsos->all);
	g_hash_table_unref(dsos->versions);
	shown_names_destroy(dsos->names);
	stored_files_destroy(dsos->stored);
	g_string_free(dsos->missing_names, true);
	g_free(dsos);
}

bool dso_path_is_anonymous(const char *path)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
		"[heap]", "[stack",    "[anon",		 "/memfd:doublemapper", /* .NET */
	};

	for (size_t i = 0; *path && i < G_N_ELEMENTS(prefixes); i++) {
		if (path[1] == prefixes[i][1] && g_str_has_prefix(path, prefixes[i]))
			return true;
	}
	return !*path;
}

static struct dso_identity identify(const struct sideband *mmap)
{
	const char *path = mmap->mmap.path;

	if (dso_path_is_anonymous(path))
		return (struct dso_identity){ DSO_JIT, mmap->mmap.pid, "" };
	if (path[0] == '[' && !strcmp(path, "[vdso]"))
		return (struct dso_identity){ mmap->mmap.start >> 32 ? DSO_VDSO : DSO_VDSO32,
					      NO_TASK, path };
	return (struct dso_identity){ DSO_FILE, NO_TASK, path, mmap->mmap.id };
}

/* The keys are part of the file format. */
static char *identity_key(const struct dso_identity *identity)
{
	const struct file_id *id = &identity->id;

	if (identity->kind == DSO_JIT)
		return g_strdup_printf("jit %d", identity->pid);
	if (identity->kind != DSO_FILE)
		return g_strdup(identity->kind == DSO_VDSO ? "vdso" : "vdso32");
	if (id->build_id.size)
		return g_strdup_printf("id %s %s", build_id_text(&id->build_id).hex,
				       identity->path);
	return g_strdup_printf("inode %u:%u:%" PRIu64 ":%" PRIu64 " %s", id->major, id->minor,
			       id->inode, id->generation, identity->path);
}

char *dso_key(const struct sideband *mmap)
{
	struct dso_identity identity = identify(mmap);

	return identity_key(&identity);
}

/* A pipe has its stored symbols at its end, so until they come this is asked again. */
static const struct stored_file *find_stored(struct dsos *dsos, const struct dso_identity *identity)
{
	GBytes *bytes = dsos->header->payloads[PRIVATE_USER_SYMBOLS];
	g_autoptr(GError) error = NULL;

	if (!bytes)
		return NULL;
	if (!dsos->decoded)
		dsos->stored = stored_files_decode(g_bytes_get_data(bytes, NULL),
						   g_bytes_get_size(bytes), &error);
	dsos->decoded = true;
	if (error)
		note_add(dsos->notes, "The recording's own user symbols cannot be read: %s.",
			 error->message);

	g_autofree char *key = identity_key(identity);

	return stored_files_find(dsos->stored, key);
}

static const struct stored_file *dso_stored(struct dso *dso)
{
	if (!dso->sought_stored) {
		dso->stored = find_stored(dso->dsos, &dso->identity);
		dso->sought_stored = dso->dsos->decoded;
	}
	return dso->stored;
}

static char *jit_map_path(const struct dsos *dsos, int32_t pid)
{
	return g_strdup_printf("%s/tmp/perf-%d.map", dsos->options->symfs ?: "", pid);
}

static bool has_jit_map(struct dsos *dsos, const struct dso_identity *identity)
{
	g_autofree char *path = jit_map_path(dsos, identity->pid);

	return find_stored(dsos, identity) || access(path, R_OK) == 0;
}

static void name_file(struct dso *dso)
{
	struct dsos *dsos = dso->dsos;
	g_autofree char *path = g_strdup(dso->identity.path);

	if (g_str_has_suffix(path, " (deleted)"))
		path[strlen(path) - strlen(" (deleted)")] = '\0';
	dso->path = shown_names_keep(dsos->names, path);

	const char *slash = strrchr(dso->path, '/');

	dso->name = slash && slash[1] ? slash + 1 : dso->path;
}

static void name_jit(struct dso *dso)
{
	int32_t pid = dso->identity.pid;
	g_autofree char *path = jit_map_path(dso->dsos, pid);
	g_autofree char *name = g_strdup_printf("[JIT] tid %d", pid);

	dso->path = pid == NO_TASK ? "//anon" : shown_names_keep(dso->dsos->names, path);
	dso->name = pid == NO_TASK ? "[JIT]" : shown_names_keep(dso->dsos->names, name);
}

/* perf knows no generation for what was mapped before it started, so that is not counted. */
static void count_version(struct dsos *dsos, struct dso *dso)
{
	struct dso *first = g_hash_table_lookup(dsos->versions, dso->path);

	if (!first) {
		g_hash_table_insert(dsos->versions, (void *)dso->path, dso);
		return;
	}

	const struct file_id *a = &first->identity.id, *b = &dso->identity.id;

	if (a->inode && b->inode &&
	    (a->inode != b->inode ||
	     (a->generation && b->generation && a->generation != b->generation)))
		first->shares_path = dso->shares_path = true;
}

static struct dso *dso_create(struct dsos *dsos, const struct dso_identity *identity)
{
	struct dso *dso = g_new0(struct dso, 1);

	dso->identity = *identity;
	dso->identity.path = shown_names_keep(dsos->names, identity->path);
	dso->dsos = dsos;
	g_mutex_init(&dso->ahead.lock);
	if (identity->kind == DSO_JIT) {
		dsos->jit_processes++;
		name_jit(dso);
	} else {
		name_file(dso);
		count_version(dsos, dso);
	}
	g_hash_table_add(dsos->all, dso);
	return dso;
}

struct dso *dsos_get(struct dsos *dsos, const struct sideband *mmap, uint64_t *offset_ret)
{
	struct dso_identity identity = identify(mmap);
	struct dso *dso = g_hash_table_lookup(dsos->all, &identity);

	*offset_ret = identity.kind == DSO_JIT	  ? mmap->mmap.start
		      : identity.kind == DSO_FILE ? mmap->mmap.offset
						  : 0;
	if (!dso && identity.kind == DSO_JIT && dsos->jit_processes >= JIT_PROCESSES_MAX &&
	    !has_jit_map(dsos, &identity)) {
		identity.pid = NO_TASK;
		dso = g_hash_table_lookup(dsos->all, &identity);
	}
	return dso ?: dso_create(dsos, &identity);
}

const char *dso_path(const struct dso *dso)
{
	return dso->path;
}

const char *dso_name(const struct dso *dso)
{
	return dso->name;
}

bool dso_is_generated(const struct dso *dso)
{
	return dso->identity.kind == DSO_JIT;
}

const struct build_id *dso_build_id(const struct dso *dso)
{
	const struct build_id *mapped = &dso->identity.id.build_id;

	if (mapped->size)
		return mapped;
	if (dso->stored && dso->stored->build_id.size)
		return &dso->stored->build_id;
	return g_hash_table_lookup(dso->dsos->header->build_ids, dso->identity.kind == DSO_VDSO32
									 ? "[vdso32]"
									 : dso->identity.path)
		       ?: mapped;
}

static struct dso_wanted wanted_file(struct dso *dso)
{
	struct dso_wanted wanted = { dso->path, dso->identity.id, dso->identity.kind == DSO_VDSO,
				     !dso_stored(dso) && dso->shares_path };

	wanted.id.build_id = *dso_build_id(dso);
	return wanted;
}

static void read_functions(void *data, void *unused G_GNUC_UNUSED)
{
	struct dso *dso = data;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&dso->ahead.lock);

	if (dso->ahead.binary)
		binary_functions(dso->ahead.binary);
}

void dso_read_ahead(struct dso *dso)
{
	struct dsos *dsos = dso->dsos;

	/* lprof's own recordings store their names. */
	if (dso->ahead.tried || dso->sought_binary || dso->identity.kind != DSO_FILE ||
	    dso->path[0] != '/' || dsos->header->identity || dsos->options->debuginfod)
		return;

	g_autoptr(GError) problem = NULL;

	dso->ahead.tried = true;
	dso->ahead.wanted = wanted_file(dso);

	g_autoptr(Binary) binary =
		dso_file_open(&dso->ahead.wanted, dsos->header, dsos->options, &problem);

	if (!binary || problem)
		return;
	dso->ahead.binary = g_steal_pointer(&binary);
	if (!dsos->reader)
		dsos->reader = g_thread_pool_new(read_functions, NULL, 1, true, NULL);
	if (dsos->reader)
		g_thread_pool_push(dsos->reader, dso, NULL);
}

/* NULL also if later records have changed which file is @wanted. */
static struct binary *take_read_ahead(struct dso *dso, const struct dso_wanted *wanted)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&dso->ahead.lock);
	g_autoptr(Binary) binary = g_steal_pointer(&dso->ahead.binary);
	const struct dso_wanted *then = &dso->ahead.wanted;

	if (then->inode_too != wanted->inode_too ||
	    memcmp(&then->id.build_id, &wanted->id.build_id, sizeof(struct build_id)) != 0)
		return NULL;
	return g_steal_pointer(&binary);
}

static struct binary *find_binary(struct dso *dso)
{
	enum dso_kind kind = dso->identity.kind;

	if (dso->sought_binary || kind == DSO_JIT || (kind == DSO_FILE && dso->path[0] != '/'))
		return dso->binary;

	struct dso_wanted wanted = wanted_file(dso);

	dso->binary = take_read_ahead(dso, &wanted)
			      ?: dso_file_open(&wanted, dso->dsos->header, dso->dsos->options,
					       &dso->problem);
	dso->sought_binary = true;
	return dso->binary;
}

static const char *effect(const struct dso *dso)
{
	if (dso->binary)
		return "Names are likely wrong";
	if (header_has_user_stacks(dso->dsos->header))
		return dso->stored ? "No source lines, code or unwind tables"
				   : "No names or unwind tables";
	return dso->stored ? "No source lines or code" : "No names";
}

/* All missing files share one note, which is rewritten as they turn up. */
static void tell_missing(struct dso *dso, const GError *problem)
{
	struct dsos *dsos = dso->dsos;
	unsigned int count = ++dsos->missing, index;

	if (count <= FILES_NAMED_MAX)
		g_string_append_printf(dsos->missing_names, count > 1 ? ", %s" : "%s", dso->name);

	g_autofree char *more = g_strdup_printf(" and %u more", count - FILES_NAMED_MAX);
	char *note = count == 1
			     ? g_strdup_printf("%s for %s: %s. " SYMFS_ADVICE, effect(dso),
					       dso->name, problem->message)
			     : g_strdup_printf("Cannot open %u mapped files: %s%s. " SYMFS_ADVICE,
					       count, dsos->missing_names->str,
					       count > FILES_NAMED_MAX ? more : "");

	if (g_ptr_array_find(dsos->notes, dsos->missing_note, &index))
		g_ptr_array_remove_index(dsos->notes, index);
	g_ptr_array_add(dsos->notes, note);
	dsos->missing_note = note;
}

static void tell_problem(struct dso *dso)
{
	g_autoptr(GError) problem = g_steal_pointer(&dso->problem);
	struct dsos *dsos = dso->dsos;

	if (!problem)
		return;
	if (problem->code == G_FILE_ERROR_NOENT)
		tell_missing(dso, problem);
	else if (++dsos->mismatched <= FILES_NAMED_MAX)
		note_add(dsos->notes, "%s for %s: %s. " SYMFS_ADVICE, effect(dso), dso->name,
			 problem->message);
	else
		note_add(dsos->notes,
			 "More files do not match the recording; --sort dso,symbol shows which.");
}

struct binary *dso_binary(struct dso *dso)
{
	find_binary(dso);
	tell_problem(dso);
	return dso->binary;
}

/* A running program's map grows. It is read again each time it has grown by an eighth. */
static void read_jit_map(struct dso *dso)
{
	struct dsos *dsos = dso->dsos;
	g_autoptr(GError) error = NULL;
	struct stat status;
	struct jit_flaws flaws;

	if (dso->identity.pid == NO_TASK || stat(dso->path, &status) < 0 ||
	    status.st_size <= dso->jit_map_size + dso->jit_map_size / 8 ||
	    dso_file_from_elsewhere(dsos->header, dsos->options))
		return;
	dso->jit_map_size = status.st_size;

	/* Whoever names a folder of symbols vouches for it. */
	int fd = dsos->options->force || dsos->options->symfs
			 ? file_open_regular(dso->path, &error)
			 : jit_map_open(dso->path, jit_process_user(dso->identity.pid), &error);
	struct symtab *table = fd < 0 ? NULL : jit_map_read(fd, &dsos->jit_bytes, &flaws, &error);

	if (fd >= 0)
		close(fd);
	if (!table) {
		note_add(dsos->notes, "No names from %s: %s.%s", dso->path, error->message,
			 fd < 0 ? " --force reads it all the same." : "");
		return;
	}
	jit_flaws_note(&flaws, dso->path, dsos->notes);
	if (!dso->jit_maps)
		dso->jit_maps = g_ptr_array_new_with_free_func((GDestroyNotify)symtab_destroy);
	g_ptr_array_add(dso->jit_maps, table);
}

static const struct symbol *find_in_jit_map(const struct dso *dso, uint64_t address)
{
	return dso->jit_maps ? symtab_find(dso->jit_maps->pdata[dso->jit_maps->len - 1], address)
			     : NULL;
}

static const struct symbol *find_symbol(struct dso *dso, uint64_t offset)
{
	const struct stored_file *stored = dso_stored(dso);
	const struct symbol *symbol = stored ? symtab_find(stored->functions, offset) : NULL;

	if (symbol)
		return symbol;
	if (dso->identity.kind == DSO_JIT) {
		/* A map on disk may be that of a later process with the same pid. */
		if (stored)
			return NULL;
		if (!find_in_jit_map(dso, offset))
			read_jit_map(dso);
		if (!dso->jit_maps)
			note_add(dso->dsos->notes,
				 "Generated code has no names unless its runtime writes "
				 "/tmp/perf-PID.map, as node does with --perf-basic-prof.");
		return find_in_jit_map(dso, offset);
	}

	/* A file whose functions are stored is not missed: it had no name for this offset either.
	 */
	struct binary *binary = stored ? find_binary(dso) : dso_binary(dso);

	return binary ? symtab_find(binary_functions(binary), offset) : NULL;
}

bool dso_symbol(struct dso *dso, uint64_t offset, struct symbol *ret)
{
	const struct symbol *symbol = find_symbol(dso, offset);

	if (symbol)
		*ret = (struct symbol){ symbol->start, symbol->end,
					shown_name(dso->dsos->names, symbol->name) };
	return symbol;
}

unsigned int dso_lines(struct dso *dso, uint64_t offset, const struct source_line **ret)
{
	struct binary *binary = dso_binary(dso);
	uint64_t address;

	if (!binary || !binary_offset_to_address(binary, offset, &address))
		return 0;

	unsigned int count = binary_lines(binary, address, ret);
	const struct symbol *symbol = count ? find_symbol(dso, offset) : NULL;
	const char *problem = binary_lines_problem(binary);

	if (problem)
		note_add(dso->dsos->notes, "Source lines of %s: %s.", dso->name, problem);
	if (count)
		*ret = shown_lines(dso->dsos->names, *ret, count, symbol ? symbol->name : NULL);
	return count;
}
