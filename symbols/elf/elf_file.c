#include "symbols/elf/elf_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define MIB (UINT64_C(1) << 20)
#define FILE_MAX (16384 * MIB)
#define HEADERS_MAX 200000     /* of sections, and of segments */
#define TABLES_MAX (512 * MIB) /* symbols, strings and notes together */
#define PIECE_MAX (256 * MIB)
#define DWARF_MAX (2048 * MIB)
#define CRC_MAX (1024 * MIB)
#define COPY_MAX (64 * MIB)
#define CHUNK (64 << 10)

struct elf_file {
	Elf *elf;
	struct stat status;
	int fd;	       /* or -1 if libelf has all of the file in memory */
	GBytes *image; /* or NULL */

	/* Room for all of the file, of which the chunks in @loaded are filled in. */
	uint8_t *bytes, *loaded;
};

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	if (file->bytes)
		munmap(file->bytes, file->status.st_size);
	g_free(file->loaded);
	g_bytes_unref(file->image);
	g_free(file);
}

static bool read_at(const struct elf_file *file, void *buffer, size_t size, uint64_t offset)
{
	if (!file->image)
		return pread(file->fd, buffer, size, offset) == (ssize_t)size;

	const void *bytes = g_bytes_get_region(file->image, 1, offset, size);

	return bytes && memcpy(buffer, bytes, size);
}

/* elf_begin() allocates for every section, and section 0 can hold a count of billions. */
static bool has_few_sections(const struct elf_file *file)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;
	uint64_t count = 0;

	if (!read_at(file, &header, sizeof(header), 0))
		return true;

	bool wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
	bool swap = (header.wide.e_ident[EI_DATA] == ELFDATA2MSB) != (G_BYTE_ORDER == G_BIG_ENDIAN);
	uint64_t table = wide ? header.wide.e_shoff : header.narrow.e_shoff;

	if (!table || (wide ? header.wide.e_shnum : header.narrow.e_shnum))
		return true;
	if (swap)
		return false;
	read_at(file, &count, wide ? 8 : 4,
		table + (wide ? offsetof(Elf64_Shdr, sh_size) : offsetof(Elf32_Shdr, sh_size)));
	return count <= HEADERS_MAX;
}

/* What libelf would allocate for it. */
static uint64_t inflated_size(Elf_Scn *section, const GElf_Shdr *header, const char *name,
			      struct elf_file *file)
{
	uint64_t size = 0;
	GElf_Chdr compression;

	if (header->sh_type == SHT_NOBITS)
		return 0;
	if (g_str_has_prefix(name, ".zdebug")) { /* "ZLIB", then the size */
		const void *bytes = elf_file_bytes(file, header->sh_offset + 4, 8);

		if (bytes)
			memcpy(&size, bytes, sizeof(size));
		size = GUINT64_FROM_BE(size);
	} else if (header->sh_flags & SHF_COMPRESSED && header->sh_size <= DWARF_MAX &&
		   gelf_getchdr(section, &compression)) {
		size = compression.ch_size;
	}
	return MIN(MAX(size, header->sh_size), FILE_MAX);
}

static const char *section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;
	GElf_Shdr table;

	if (elf_getshdrstrndx(file->elf, &names) < 0 ||
	    !gelf_getshdr(elf_getscn(file->elf, names), &table) || table.sh_size > TABLES_MAX ||
	    table.sh_flags & SHF_COMPRESSED)
		return "";
	return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

/* Whether it is read whole for names or unwinding, as code and data are not. */
static bool is_table(const struct elf_file *file, const GElf_Shdr *header)
{
	static const char *const prefixes[] = { ".plt",	     ".iplt",	  ".rela.plt",
						".rela.dyn", ".eh_frame", ".gnu_debug" };
	const char *name = section_name(file, header);

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		if (g_str_has_prefix(name, prefixes[i]))
			return true;
	}
	return header->sh_type != SHT_PROGBITS && header->sh_type != SHT_RELA;
}

static bool has_small_tables(struct elf_file *file)
{
	uint64_t total = 0;
	size_t segments = 0;
	GElf_Shdr header;
	GElf_Phdr segment;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && total <= TABLES_MAX &&
		    is_table(file, &header))
			total += inflated_size(section, &header, "", file);
	}
	elf_getphdrnum(file->elf, &segments);
	for (size_t i = 0; i < segments && segments <= HEADERS_MAX; i++) {
		if (gelf_getphdr(file->elf, i, &segment) &&
		    (segment.p_type == PT_NOTE || segment.p_type == PT_GNU_EH_FRAME))
			total += MIN(segment.p_filesz, FILE_MAX);
	}
	return segments <= HEADERS_MAX && total <= TABLES_MAX;
}

/* Only root or this user can change it. */
static bool is_trusted(const struct stat *status)
{
	return (!status->st_uid || status->st_uid == geteuid()) &&
	       !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* A vmlinux has gigabytes of DWARF and relocations, of which little is used. */
static bool is_mapped(const struct elf_file *file)
{
	return !file->image && elf_file_size(file) > PIECE_MAX && is_trusted(&file->status);
}

static Elf *begin(struct elf_file *file)
{
	elf_version(EV_CURRENT);
	if (file->image)
		return elf_memory((char *)g_bytes_get_data(file->image, NULL),
				  g_bytes_get_size(file->image));

	Elf *elf = elf_begin(file->fd, is_mapped(file) ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
	struct rlimit limit = { 0 };

	/*
	 * A recording can name more files than a process may keep open. Decide at once, because
	 * libelf leaks the sections that it read before ELF_C_FDREAD.
	 */
	getrlimit(RLIMIT_NOFILE, &limit);
	if (elf_kind(elf) == ELF_K_ELF && (rlim_t)file->fd > limit.rlim_cur / 2 &&
	    elf_file_size(file) <= COPY_MAX && !elf_cntl(elf, ELF_C_FDREAD))
		close(g_steal_fd(&file->fd));
	return elf;
}

static struct elf_file *check(struct elf_file *file, const char *path, GError **error)
{
	bool fits = elf_file_size(file) <= FILE_MAX && has_few_sections(file);

	file->elf = fits ? begin(file) : NULL;
	if (fits && elf_kind(file->elf) != ELF_K_ELF)
		fail(error, "%s is not an ELF file", path);
	else if (!fits || !has_small_tables(file))
		fail(error,
		     "%s is past the limits for an ELF file: 16 GiB, 200,000 sections, and 512 MiB "
		     "of symbols and notes",
		     path);
	else
		return file;
	elf_file_close(file);
	return NULL;
}

struct elf_file *elf_file_of_image(GBytes *image, const char *path, GError **error)
{
	struct elf_file file = { .status = { .st_size = g_bytes_get_size(image),
					     .st_uid = geteuid() },
				 .fd = -1,
				 .image = image };

	return check(g_memdup2(&file, sizeof(file)), path, error);
}

struct elf_file *elf_file_open(int fd, const char *path, GError **error)
{
	struct elf_file *file = g_new0(struct elf_file, 1);

	file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (file->fd < 0 || fstat(fd, &file->status)) {
		fail_errno(error, "cannot open %s", path);
		elf_file_close(file);
		return NULL;
	}
	return check(file, path, error);
}

Elf *elf_file_elf(const struct elf_file *file)
{
	return file->elf;
}

bool elf_file_has_changed(const struct elf_file *file)
{
	struct stat now;

	return file->fd >= 0 &&
	       (fstat(file->fd, &now) || now.st_size != file->status.st_size ||
		memcmp(&now.st_mtim, &file->status.st_mtim, sizeof(now.st_mtim)) != 0);
}

uint64_t elf_file_size(const struct elf_file *file)
{
	return file->status.st_size;
}

uid_t elf_file_owner(const struct elf_file *file)
{
	return file->status.st_uid;
}

static bool load_chunk(struct elf_file *file, uint64_t index)
{
	uint64_t start = index * CHUNK;

	file->loaded[index] = read_at(file, file->bytes + start,
				      MIN(CHUNK, elf_file_size(file) - start), start) &&
			      !elf_file_has_changed(file);
	return file->loaded[index];
}

const void *elf_file_bytes(struct elf_file *file, uint64_t offset, size_t size)
{
	uint64_t total = elf_file_size(file);

	if (offset > total || size > MIN(total - offset, PIECE_MAX))
		return NULL;
	if (file->fd < 0)
		return elf_rawfile(file->elf, NULL) + offset;
	if (!file->bytes) {
		void *room = mmap(NULL, total, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

		if (room == MAP_FAILED)
			return NULL;
		file->bytes = room;
		file->loaded = g_malloc0(total / CHUNK + 1);
	}
	for (uint64_t index = offset / CHUNK; index * CHUNK < offset + size; index++) {
		if (!file->loaded[index] && !load_chunk(file, index))
			return NULL;
	}
	return file->bytes + offset;
}

bool elf_file_dwarf_fits(struct elf_file *file)
{
	uint64_t total = 0, most = is_mapped(file) ? FILE_MAX - 1 : DWARF_MAX;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     total <= most && (section = elf_nextscn(file->elf, section));) {
		const char *name =
			gelf_getshdr(section, &header) ? section_name(file, &header) : "";

		if (g_str_has_prefix(name, ".debug") || g_str_has_prefix(name, ".zdebug"))
			total += inflated_size(section, &header, name, file);
	}
	return total <= most;
}

bool elf_file_crc(const struct elf_file *file, uint32_t *ret)
{
	uint64_t total = elf_file_size(file);
	uint8_t buffer[CHUNK];

	if (total > CRC_MAX)
		return false;
	*ret = file->fd < 0 ? crc32_z(0, (const void *)elf_rawfile(file->elf, NULL), total) : 0;
	for (uint64_t at = 0; file->fd >= 0 && at < total; at += CHUNK) {
		if (!read_at(file, buffer, MIN(CHUNK, total - at), at))
			return false;
		*ret = crc32_z(*ret, buffer, MIN(CHUNK, total - at));
	}
	return true;
}
