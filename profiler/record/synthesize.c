#include "profiler/record/synthesize.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/capture/target.h"
#include "profiler/record/mapped_file.h"
#include "symbols/kernel/running_kernel.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

void synthesizer_clear(struct synthesizer *synthesizer)
{
	g_clear_pointer(&synthesizer->build_ids, g_hash_table_unref);
}

static void add(struct synthesizer *synthesizer, struct sideband record)
{
	sideband_append(synthesizer->records, synthesizer->event, 0, &record);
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
	g_autoptr(FILE) list = fopen("/proc/modules", "re");
	g_autofree char *line = NULL;
	size_t room = 0;

	while (list && getline(&line, &room, list) > 0) {
		char module[64];
		uint64_t size, start;

		if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, module, &size, &start) !=
			    3 ||
		    !start)
			continue;

		g_autofree char *name = g_strdup_printf("[%s]", module);

		add_kernel_code(synthesizer, name, start, size, 0, running_module_build_id(module));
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

static void add_mapping(struct synthesizer *synthesizer, pid_t pid, char *line)
{
	struct sideband record = { PERF_RECORD_MMAP, PERF_RECORD_MISC_USER,
				   .mmap = { pid, pid, .executable = true } };
	struct file_id *id = &record.mmap.id;
	const char *access = strchr(line, ' ');
	uint64_t end;
	int name_at = 0;

	if (!access || strnlen(access, 4) < 4 || access[3] != 'x' ||
	    sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &record.mmap.start, &end, &record.mmap.offset, &id->major, &id->minor,
		   &id->inode, &name_at) != 6)
		return;

	line[strcspn(line, "\n")] = '\0';
	record.mmap.length = end - record.mmap.start;
	record.mmap.path = line[name_at] ? line + name_at : "//anon";
	if (id->inode)
		find_build_id(synthesizer, &record);
	add(synthesizer, record);
}

static bool add_mappings(struct synthesizer *synthesizer, pid_t pid, pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/maps", pid, tid);
	g_autoptr(FILE) maps = fopen(path, "re");
	g_autofree char *line = NULL;
	size_t room = 0;
	bool any = false;

	for (; maps && getline(&line, &room, maps) > 0; any = true)
		add_mapping(synthesizer, pid, line);
	return any;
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

bool proc_shows_our_pids(void)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);

	return self && atoi(self) == getpid();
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
