#include "profiler/record/synthesize.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/capture/target.h"
#include "profiler/model/moved_text.h"
#include "profiler/record/mapped_file.h"
#include "profiler/record/running/modules.h"
#include "profiler/record/running/text.h"
#include "symbols/kernel/running_kernel.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

void synthesizer_clear(struct synthesizer *synthesizer)
{
	g_clear_pointer(&synthesizer->build_ids, g_hash_table_unref);
}

static void add(struct synthesizer *synthesizer, struct sideband record)
{
	sideband_append(synthesizer->records, synthesizer->event, synthesizer->time, &record);
}

static void add_kernel_code(struct synthesizer *synthesizer, const char *name, uint64_t start,
			    uint64_t length, uint64_t offset, struct build_id build_id)
{
	add(synthesizer,
	    (struct sideband){
		    PERF_RECORD_MMAP,
		    PERF_RECORD_MISC_KERNEL,
		    .mmap = { NO_TASK, 0, start, length, offset, { build_id }, true, name },
	    });
}

static void add_modules(struct synthesizer *synthesizer)
{
	g_autoptr(GArray) modules = modules_list();

	for (unsigned int i = 0; i < modules->len; i++) {
		const struct listed_module *module =
			&g_array_index(modules, struct listed_module, i);
		g_autofree char *name = g_strdup_printf("[%s]", module->name);

		add_kernel_code(synthesizer, name, module->start, module->size, 0,
				running_module_build_id(module->name));
	}
}

static void add_bpf_programs(struct synthesizer *synthesizer, const struct symtab *programs)
{
	size_t count;
	const struct symbol *symbols = symtab_symbols(programs, &count);

	for (const struct symbol *at = symbols; at < symbols + count; at++)
		add(synthesizer,
		    (struct sideband){
			    PERF_RECORD_KSYMBOL,
			    .ksymbol = { at->start, at->end - at->start, false, at->name },
		    });
}

void synthesize_kernel(struct synthesizer *synthesizer, const struct kallsyms *kallsyms)
{
	/* The name says which symbol the offset is the address of, and readers relocate by it. */
	const char *name = kallsyms->text ? "[kernel.kallsyms]_text" : "[kernel.kallsyms]_stext";
	uint64_t start = kallsyms->text ?: kallsyms->stext;

	add_kernel_code(synthesizer, name, start, kallsyms->etext - start, start,
			running_kernel_build_id());
	add_modules(synthesizer);
	for (unsigned int i = 0; i < kallsyms->modules->len; i++) {
		const struct kallsyms_module *module = kallsyms->modules->pdata[i];

		if (!strcmp(module->name, "bpf"))
			add_bpf_programs(synthesizer, module->functions);
	}
}

static GArray *list_ids(const char *directory)
{
	GArray *ids = g_array_new(false, false, sizeof(pid_t));
	g_autoptr(GDir) dir = g_dir_open(directory, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		pid_t id = atoi(name);

		if (id > 0)
			g_array_append_val(ids, id);
	}
	return ids;
}

/* The kernel gives a file's build id in place of its inode, so both must read alike. */
static void find_build_id(struct synthesizer *synthesizer, struct sideband *record)
{
	struct file_id *id = &record->mmap.id;
	g_autofree char *key = g_strdup_printf("%x:%x:%" PRIx64 ":%s", id->major, id->minor,
					       id->inode, record->mmap.path);

	if (!synthesizer->build_ids)
		synthesizer->build_ids =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	struct build_id *known = g_hash_table_lookup(synthesizer->build_ids, key);

	if (!known) {
		int fd = mapping_open(record);

		if (fd < 0)
			return;
		known = g_new(struct build_id, 1);
		*known = file_build_id(fd);
		close(fd);
		g_hash_table_insert(synthesizer->build_ids, g_steal_pointer(&key), known);
	}
	if (known->size)
		*id = (struct file_id){ *known };
}

/* The result points into @line. */
static bool parse_mapping(pid_t pid, char *line, struct sideband *ret)
{
	struct file_id *id = &ret->mmap.id;
	char access[5];
	uint64_t end;
	int name_at = 0;

	*ret = (struct sideband){ PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, .mmap = { pid, pid } };
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &ret->mmap.start, &end, access, &ret->mmap.offset, &id->major, &id->minor,
		   &id->inode, &name_at) != 7)
		return false;
	line[strcspn(line, "\n")] = '\0';
	ret->mmap.length = end - ret->mmap.start;
	ret->mmap.path = line[name_at] ? line + name_at : "//anon";
	ret->mmap.executable = strchr(access, 'x');
	return true;
}

static void add_mapping(struct synthesizer *synthesizer, struct sideband record)
{
	if (record.mmap.id.inode)
		find_build_id(synthesizer, &record);
	add(synthesizer, record);
}

static bool find_moved_text(const struct sideband *code, const struct sideband *neighbour,
			    struct sideband *ret)
{
	int fd = neighbour->mmap.id.inode ? mapping_open(neighbour) : -1;
	bool found = fd >= 0 && running_text_find(code, neighbour, fd, ret);

	if (fd >= 0)
		close(fd);
	return found;
}

/* Code that was moved to huge pages still has the rest of its file on one side or the other. */
static void add_code(struct synthesizer *synthesizer, const struct sideband *code,
		     const struct sideband *before, const struct sideband *after)
{
	struct sideband text;
	bool moved = moved_text_may_be(code) &&
		     (find_moved_text(code, before, &text) || find_moved_text(code, after, &text));

	add_mapping(synthesizer, moved ? text : *code);
}

/* A line of /proc/PID/maps. */
struct listed_mapping {
	char *line;
	size_t room;
	struct sideband record; /* all zero if there is none */
};

static bool add_mappings(struct synthesizer *synthesizer, pid_t pid, pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/maps", pid, tid);
	g_autoptr(FILE) maps = fopen(path, "re");
	struct listed_mapping latest[3] = { 0 };
	unsigned int count = 0;

	for (bool more = maps; more; count += more) {
		struct listed_mapping *next = &latest[count % 3];
		const struct sideband *code = &latest[(count + 2) % 3].record;

		more = getline(&next->line, &next->room, maps) > 0;
		if (!more || !parse_mapping(pid, next->line, &next->record))
			next->record = (struct sideband){ 0 };
		if (code->mmap.executable)
			add_code(synthesizer, code, &latest[(count + 1) % 3].record, &next->record);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(latest); i++)
		free(latest[i].line);
	return count;
}

static void add_thread(struct synthesizer *synthesizer, pid_t pid, pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/comm", pid, tid);
	g_autofree char *name = NULL;
	size_t length;

	if (!g_file_get_contents(path, &name, &length, NULL) || !length)
		return;
	/* Records hold 15 characters, though /proc shows more of a kernel thread's name. */
	name[MIN(length - 1, 15)] = '\0';
	add(synthesizer, (struct sideband){ PERF_RECORD_COMM, .comm = { pid, tid, name } });
}

static void add_process(struct synthesizer *synthesizer, pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GArray) tids = list_ids(path);

	for (unsigned int i = 0; i < tids->len; i++)
		add_thread(synthesizer, pid, g_array_index(tids, pid_t, i));
	/* A main thread that has exited shows no mappings, but the next one does. */
	for (unsigned int i = 0; i < MIN(tids->len, 2); i++) {
		if (add_mappings(synthesizer, pid, g_array_index(tids, pid_t, i)))
			break;
	}
}

void synthesize_all_processes(struct synthesizer *synthesizer, pid_t except)
{
	g_autoptr(GArray) pids = list_ids("/proc");

	for (unsigned int i = 0; i < pids->len; i++) {
		if (g_array_index(pids, pid_t, i) != except)
			add_process(synthesizer, g_array_index(pids, pid_t, i));
	}
}

void synthesize_processes_of(struct synthesizer *synthesizer, const GArray *tasks)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < tasks->len; i++) {
		pid_t pid = g_array_index(tasks, struct task, i).pid;

		if (g_hash_table_add(done, GINT_TO_POINTER(pid)))
			add_process(synthesizer, pid);
	}
}

/* A cgroup's id is the inode number of its directory. */
static void add_cgroup(struct synthesizer *synthesizer, const char *directory, size_t mount_length)
{
	const char *name = directory[mount_length] ? directory + mount_length : "/";
	DIR *dir = opendir(directory);
	struct stat info;

	if (!dir)
		return;
	if (!fstat(dirfd(dir), &info))
		add(synthesizer,
		    (struct sideband){ PERF_RECORD_CGROUP, .cgroup = { info.st_ino, name } });
	for (const struct dirent *entry; (entry = readdir(dir));) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;

		g_autofree char *child = g_build_filename(directory, entry->d_name, NULL);

		add_cgroup(synthesizer, child, mount_length);
	}
	closedir(dir);
}

void synthesize_cgroups(struct synthesizer *synthesizer)
{
	g_autofree char *mount = cgroup_mount(NULL);

	if (mount)
		add_cgroup(synthesizer, mount, strlen(mount));
}
