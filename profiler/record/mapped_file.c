#include "profiler/record/mapped_file.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/model/user/dso.h"
#include "symbols/elf/binary.h"
#include "symbols/elf/jit_map.h"
#include "symbols/file.h"

/* A descriptor outlives a rename or an unlink, but only a copy outlives `cp new program`. */
#define COPY_FILE_MAX (16 << 20)
#define COPIES_MAX (48 << 20)
#define FRESH_SECONDS 3600

enum file_kind {
	FILE_ELF,
	FILE_VDSO,
	FILE_JIT,
	FILE_NAMELESS, /* "[vsyscall]" */
};

struct file {
	char *key;
	enum file_kind kind;
	struct sideband mmap; /* the latest that showed it; the path is owned */
	GHashTable *offsets;  /* those hit, or NULL */

	int fd; /* or -1 */
	off_t size;
	struct timespec modified;
	bool copied;	     /* @fd is a private copy */
	bool rewritten;	     /* it has no build id, and this key came to mean two contents */
	struct symtab *kept; /* the functions that had been hit when @fd was given up, or NULL */
	struct build_id build_id;
	gint64 next_try; /* to open a JIT map */
	uid_t user;	 /* of a JIT, when it was first seen */
};

struct mapped_files {
	GPtrArray *list;
	GHashTable *numbers; /* by key */
	GQueue open;	     /* files with a descriptor, oldest first */
	unsigned int max_open;
	off_t copied_bytes;
	size_t jit_bytes;
	time_t start;
	GPtrArray *notes;
};

struct build_id file_build_id(int fd)
{
	g_autoptr(Binary) binary = binary_open_fd(fd, "", NULL, NULL);

	return binary ? *binary_build_id(binary) : (struct build_id){ 0 };
}

/* Devices are not compared, for overlayfs and btrfs show another than the kernel records. */
static bool is_same_file(int fd, const struct file_id *id)
{
	struct stat info;

	if (!id->build_id.size)
		return !fstat(fd, &info) && info.st_ino == id->inode;

	struct build_id found = file_build_id(fd);

	return build_id_equal(&found, &id->build_id);
}

/* Frees @path. */
static int open_if_same(char *path, const struct file_id *id)
{
	int fd = file_open_regular(path, NULL);

	g_free(path);
	if (fd < 0 || is_same_file(fd, id))
		return fd;
	close(fd);
	return -1;
}

int mapping_open(const struct sideband *mmap)
{
	const struct file_id *id = &mmap->mmap.id;
	pid_t pid = mmap->mmap.pid;
	int fd = open_if_same(g_strdup_printf("/proc/%d/root%s", pid, mmap->mmap.path), id);

	if (fd < 0)
		fd = open_if_same(g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
						  mmap->mmap.start,
						  mmap->mmap.start + mmap->mmap.length),
				  id);
	if (fd < 0) /* which, unlike map_files, takes no privilege */
		fd = open_if_same(g_strdup_printf("/proc/%d/exe", pid), id);
	return fd < 0 ? open_if_same(g_strdup(mmap->mmap.path), id) : fd;
}

/* A JIT names its map by the pid that it sees, which is the last on this line. */
static int jit_map_open_live(const struct file *file)
{
	pid_t pid = file->mmap.mmap.pid;
	g_autofree char *status_path = g_strdup_printf("/proc/%d/status", pid);
	g_autofree char *status = NULL;
	char *line = g_file_get_contents(status_path, &status, NULL, NULL)
			     ? strstr(status, "\nNSpid:\t")
			     : NULL;

	if (!line)
		return -1;
	line[1 + strcspn(line + 1, "\n")] = '\0';

	g_autofree char *path =
		g_strdup_printf("/proc/%d/root/tmp/perf-%s.map", pid, strrchr(line, '\t') + 1);

	return jit_map_open(path, file->user, NULL);
}

static char *jit_map_name(const struct file *file)
{
	return g_strdup_printf("/tmp/perf-%d.map", file->mmap.mmap.pid);
}

/* An older map was left by an earlier process that had this pid. */
static int jit_map_open_exited(const struct file *file, time_t since)
{
	g_autofree char *path = jit_map_name(file);
	struct stat info;

	return !stat(path, &info) && info.st_mtime >= since ? jit_map_open(path, file->user, NULL)
							    : -1;
}

static void file_destroy(void *data)
{
	struct file *file = data;

	if (file->fd >= 0)
		close(file->fd);
	g_clear_pointer(&file->offsets, g_hash_table_unref);
	g_clear_pointer(&file->kept, symtab_destroy);
	g_free((char *)file->mmap.mmap.path);
	g_free(file->key);
	g_free(file);
}

struct mapped_files *mapped_files_create(unsigned int max_open)
{
	struct mapped_files *files = g_new0(struct mapped_files, 1);

	files->list = g_ptr_array_new_with_free_func(file_destroy);
	files->numbers = g_hash_table_new(g_str_hash, g_str_equal);
	files->max_open = MAX(max_open, 1);
	files->start = time(NULL);
	files->notes = g_ptr_array_new_with_free_func(g_free);
	return files;
}

void mapped_files_destroy(struct mapped_files *files)
{
	g_queue_clear(&files->open);
	g_hash_table_unref(files->numbers);
	g_ptr_array_unref(files->list);
	g_ptr_array_unref(files->notes);
	g_free(files);
}

static bool is_unchanged(const struct file *file, int fd)
{
	struct stat info;

	return !fstat(fd, &info) && info.st_size == file->size &&
	       !memcmp(&info.st_mtim, &file->modified, sizeof(file->modified));
}

/* Copies the functions that cover an offset that was hit, or the call before one. */
static void keep_hit_functions(struct file *file, const struct symtab *functions)
{
	size_t count;
	const struct symbol *symbols = symtab_symbols(functions, &count);
	g_autofree bool *wanted = g_new0(bool, count + 1);
	GHashTableIter iter;
	void *offset;

	g_hash_table_iter_init(&iter, file->offsets);
	while (g_hash_table_iter_next(&iter, &offset, NULL)) {
		for (unsigned int before = 0; before <= 1; before++) {
			const struct symbol *symbol =
				symtab_find(functions, GPOINTER_TO_SIZE(offset) - before);

			if (symbol)
				wanted[symbol - symbols] = true;
		}
	}
	g_clear_pointer(&file->kept, symtab_destroy);
	file->kept = symtab_create();
	for (size_t i = 0; i < count; i++) {
		if (wanted[i])
			symtab_add(
				file->kept, symbols[i].start, symbols[i].end,
				symtab_keep(file->kept, symbols[i].name, strlen(symbols[i].name)));
	}
}

static void read_binary(struct file *file, struct binary *binary)
{
	const struct build_id *recorded = &file->mmap.mmap.id.build_id;

	if (!binary || (recorded->size && !build_id_equal(recorded, binary_build_id(binary))))
		return;
	file->build_id = *binary_build_id(binary);
	keep_hit_functions(file, binary_functions(binary));
}

static void read_jit_map(struct mapped_files *files, struct file *file, int fd)
{
	struct jit_flaws flaws;
	g_autoptr(GError) error = NULL;
	g_autoptr(Symtab) functions = jit_map_read(fd, &files->jit_bytes, &flaws, &error);
	g_autofree char *path = jit_map_name(file);

	if (functions)
		keep_hit_functions(file, functions);
	if (files->notes->len >= SYMBOL_NOTES_MAX)
		return;
	if (functions)
		jit_flaws_note(&flaws, path, files->notes);
	else
		note_add(files->notes, "No names from %s: %s.", path, error->message);
}

static void read_functions(struct mapped_files *files, struct file *file, int fd)
{
	if (file->kind == FILE_JIT) {
		read_jit_map(files, file, fd);
	} else if (file->copied || file->mmap.mmap.id.build_id.size || is_unchanged(file, fd)) {
		g_autoptr(Binary) binary = binary_open_fd(fd, file->mmap.mmap.path, NULL, NULL);

		read_binary(file, binary);
	}
}

static void give_up_oldest(struct mapped_files *files)
{
	struct file *file = g_queue_pop_head(&files->open);

	if (file->offsets)
		read_functions(files, file, file->fd);
	close(file->fd);
	files->copied_bytes -= file->copied ? file->size : 0;
	file->fd = -1;
	file->copied = false;
}

static void copy_aside(struct mapped_files *files, struct file *file)
{
	if (file->kind != FILE_ELF || file->fd < 0 || file->copied || file->size > COPY_FILE_MAX ||
	    files->copied_bytes + file->size > COPIES_MAX)
		return;

	int copy = memfd_create("lprof", MFD_CLOEXEC);

	if (copy < 0)
		return;
	file->copied = sendfile(copy, file->fd, &(off_t){ 0 }, file->size) == file->size &&
		       is_unchanged(file, file->fd);
	close(file->copied ? file->fd : copy);
	if (file->copied) {
		file->fd = copy;
		files->copied_bytes += file->size;
	}
}

static void hold(struct mapped_files *files, struct file *file, int fd)
{
	struct stat info = { 0 };

	if (fd < 0)
		return;
	if (files->open.length >= files->max_open)
		give_up_oldest(files);
	g_queue_push_tail(&files->open, file);
	fstat(fd, &info);
	file->fd = fd;
	file->size = info.st_size;
	file->modified = info.st_mtim;
	/* What was built a moment ago may be built again before its first sample is placed. */
	if (info.st_mtime + FRESH_SECONDS > files->start)
		copy_aside(files, file);
}

static enum file_kind kind_of(const struct sideband *mmap)
{
	if (dso_path_is_anonymous(mmap->mmap.path))
		return FILE_JIT;
	/* A 32-bit process has another vdso than lprof's. */
	if (!strcmp(mmap->mmap.path, "[vdso]") && mmap->mmap.start > UINT32_MAX)
		return FILE_VDSO;
	return *mmap->mmap.path == '/' ? FILE_ELF : FILE_NAMELESS;
}

/* Only its time and size tell that a file without a build id was overwritten between two runs. */
static void check_rewritten(struct file *file)
{
	int fd = mapping_open(&file->mmap);

	if (fd >= 0) {
		file->rewritten |= !is_unchanged(file, fd);
		close(fd);
	}
}

unsigned int mapped_files_add(struct mapped_files *files, const struct sideband *mmap)
{
	g_autofree char *key = dso_key(mmap);
	unsigned int number = GPOINTER_TO_UINT(g_hash_table_lookup(files->numbers, key));

	if (!number) {
		struct file new = { g_steal_pointer(&key), kind_of(mmap), .fd = -1 };

		if (new.kind == FILE_JIT)
			new.user = jit_process_user(mmap->mmap.pid);
		g_ptr_array_add(files->list, g_memdup2(&new, sizeof(new)));
		number = files->list->len;
		g_hash_table_insert(files->numbers, new.key, GUINT_TO_POINTER(number));
	}

	struct file *file = files->list->pdata[number - 1];
	const char *path = file->mmap.mmap.path ?: g_strdup(mmap->mmap.path);

	file->mmap = *mmap;
	file->mmap.mmap.path = path;
	if (file->kind == FILE_ELF && file->size && !mmap->mmap.id.build_id.size)
		check_rewritten(file);
	if (file->kind == FILE_ELF && file->fd < 0)
		hold(files, file, mapping_open(mmap));
	return number;
}

/* A JIT may write its map long after it maps its code. */
static void try_jit_map(struct mapped_files *files, struct file *file)
{
	gint64 now = g_get_monotonic_time();

	if (file->fd < 0 && now >= file->next_try) {
		/* A server may have given up root since, but no process gains it here. */
		uid_t user = file->user ?: jit_process_user(file->mmap.mmap.pid);

		file->user = user == NOBODY ? file->user : user;
		file->next_try = now + 100 * G_TIME_SPAN_MILLISECOND;
		hold(files, file, jit_map_open_live(file));
	}
}

void mapped_files_hit(struct mapped_files *files, unsigned int number, uint64_t offset,
		      uint64_t address)
{
	struct file *file = files->list->pdata[number - 1];

	if (!file->offsets) {
		if (file->kind == FILE_ELF && file->fd < 0)
			hold(files, file, mapping_open(&file->mmap));
		copy_aside(files, file);
		file->offsets = g_hash_table_new(NULL, NULL);
	}
	g_hash_table_add(file->offsets,
			 GSIZE_TO_POINTER(file->kind == FILE_JIT ? address : offset));
	if (file->kind == FILE_JIT)
		try_jit_map(files, file);
}

static int reopen(const struct mapped_files *files, const struct file *file)
{
	if (file->kind == FILE_ELF)
		return mapping_open(&file->mmap);

	int fd = jit_map_open_live(file);

	return fd >= 0 ? fd : jit_map_open_exited(file, files->start);
}

static void read_finally(struct mapped_files *files, struct file *file)
{
	if (file->kind == FILE_VDSO) {
		g_autoptr(Binary) binary = binary_open_vdso(NULL, NULL);

		read_binary(file, binary);
	} else if (file->rewritten) {
		g_clear_pointer(&file->kept, symtab_destroy);
	} else if (file->fd >= 0) {
		read_functions(files, file, file->fd);
	} else if (file->kind != FILE_NAMELESS) {
		int fd = reopen(files, file);

		if (fd >= 0) {
			read_functions(files, file, fd);
			close(fd);
		}
	}
}

static void store(struct stored_files *stored, const struct file *file)
{
	size_t count;
	const struct symbol *symbols = symtab_symbols(file->kept, &count);
	g_autofree uint64_t *starts = g_new(uint64_t, count);

	for (size_t i = 0; i < count; i++)
		starts[i] = symbols[i].start;
	stored_files_add(stored, file->key, &file->build_id, file->kept, starts, count);
}

bool mapped_files_is_memory(const struct mapped_files *files, unsigned int number)
{
	return ((const struct file *)files->list->pdata[number - 1])->kind == FILE_JIT;
}

char *mapped_files_notes(const struct mapped_files *files)
{
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < files->notes->len; i++)
		g_string_append_printf(text, "%s%s", i ? "\n" : "", (char *)files->notes->pdata[i]);
	return g_string_free(text, !text->len);
}

unsigned int mapped_files_count(const struct mapped_files *files)
{
	return files->list->len;
}

void mapped_files_read(struct mapped_files *files, unsigned int number)
{
	struct file *file = files->list->pdata[number - 1];

	if (file->offsets)
		read_finally(files, file);
}

bool mapped_files_store(const struct mapped_files *files, unsigned int number,
			struct stored_files *stored)
{
	const struct file *file = files->list->pdata[number - 1];

	if (file->offsets && file->kept)
		store(stored, file);
	return !file->offsets || file->kept || file->kind != FILE_ELF;
}
