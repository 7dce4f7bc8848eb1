#include <unistd.h>

#include "symbols/elf/jit_map.h"
#include "symbols/kernel/stored.h"
#include "tests/support/shell.h"

static const char sample[] = "0000000000000000 A fixed_percpu_data\n"
			     "ffffffff81000000 T _stext\n"
			     "ffffffff81000000 T _text\n"
			     "ffffffff81000000 T startup_64\n"
			     "ffffffff810000f0 T __pfx_alloc_fd\n"
			     "ffffffff81000100 t alloc_fd\n"
			     "ffffffff81000140 t $x\n"
			     "ffffffff81000200 T __memcpy\n"
			     "ffffffff81000200 W memcpy\n"
			     "ffffffff81000300 T __lock_text_start\n"
			     "ffffffff81000300 T __cfi__raw_spin_lock\n"
			     "ffffffff81000310 T _raw_spin_lock\n"
			     "ffffffff81000400 T __lock_text_end\n"
			     "ffffffff81000400 T _etext\n"
			     "ffffffff82000000 D jiffies\n"
			     "ffffffffc0001080 t ext4_write\t[ext4]\n"
			     "ffffffffc0001000 t ext4_read\t[ext4]\n"
			     "ffffffffc0001040 r .L144\0021\t[ext4]\n"
			     "ffffffffc0001100 d ext4_table\t[ext4]\n"
			     "ffffffffc0002010 t bpf_prog_1_hook\t[bpf]\n";

static const char *name_at(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct kallsyms_module *module;
	const struct symbol *symbol = kallsyms_find(kallsyms, address, &module);

	return symbol ? symbol->name : "none";
}

static void assert_is_sample(const struct kallsyms *kallsyms)
{
	cr_assert(kallsyms);
	cr_assert_str_eq(name_at(kallsyms, 0xffffffff81000000), "startup_64");
	cr_assert_str_eq(name_at(kallsyms, 0xffffffff810000f0), "none");
	cr_assert_str_eq(name_at(kallsyms, 0xffffffff810001ff), "alloc_fd");
	cr_assert_str_eq(name_at(kallsyms, 0xffffffff81000200), "memcpy");
	cr_assert_str_eq(name_at(kallsyms, 0xffffffff81000300), "none");
	cr_assert_str_eq(name_at(kallsyms, 0xffffffff81000310), "_raw_spin_lock");
	cr_assert_str_eq(name_at(kallsyms, 0xffffffff81000400), "none");
	cr_assert_str_eq(name_at(kallsyms, 0xffffffff82000000), "none");
	cr_assert_str_eq(name_at(kallsyms, 0xffffffffc000107f), "ext4_read");
	cr_assert_str_eq(name_at(kallsyms, 0xffffffffc0001100), "none");
	cr_assert_str_eq(name_at(kallsyms, 0xffffffffc0002020), "bpf_prog_1_hook");
	cr_assert_str_eq(name_at(kallsyms, 0xffffffffc0100000), "none");
	cr_assert_eq(kallsyms->text, 0xffffffff81000000);
	cr_assert_eq(kallsyms->lock_start, 0xffffffff81000300);
	cr_assert_eq(kallsyms->lock_end, 0xffffffff81000400);
}

/* Reads the sample after it has passed through a shell command. */
static struct kallsyms *read_through(const char *filter, GError **error)
{
	scratch_enter();
	cr_assert(g_file_set_contents("clean", sample, -1, NULL));
	sh_ok("<clean %s >kallsyms", filter);
	return kallsyms_read("kallsyms", error);
}

Test(kallsyms, reads_the_same_however_it_was_saved)
{
	static const char *const filters[] = {
		"cat",
		"sed 's/$/\\r/'",
		"tr '\\n' '\\r'",
		"sed G",
		"tac",
		"sort -k3",
		"sed -E 's/^\\w+/0x\\U&/'",
		"sed 's/ /\\t/g; s/^/  /'",
		"sed '1s/^/\\xef\\xbb\\xbf/'",
		"sed '1i\\                 U undefined'",
		"head -c -1",
		"gzip",
		"xz",
		"zstd",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
		g_autoptr(Kallsyms) kallsyms = read_through(filters[i], NULL);

		cr_assert(kallsyms, "%s", filters[i]);
		assert_is_sample(kallsyms);
	}
}

Test(kallsyms, pipe_serves_several_readers)
{
	int ends[2];

	cr_assert_eq(pipe(ends), 0);
	cr_assert_eq(write(ends[1], sample, strlen(sample)), (ssize_t)strlen(sample));
	close(ends[1]);
	for (int reader = 0; reader < 2; reader++) {
		g_autofree char *path = g_strdup_printf("/dev/fd/%d", ends[0]);
		g_autoptr(Kallsyms) kallsyms = kallsyms_read_once(path, NULL);

		assert_is_sample(kallsyms);
	}
	close(ends[0]);
}

Test(kallsyms, errors_name_the_cause)
{
	static const char *const cases[][2] = {
		{ "sed -E 's/^\\w+/0000000000000000/'", "kptr_restrict" },
		{ "sed '6s/ t / /'", "line 6" },
		{ "sed d", "no kernel functions" },
		{ "xz | head -c 100", "cut short" },
		{ "sed '1s/^/BZh9/'", "bzip2" },
		{ "iconv -t utf-16", "UTF-16" },
		{ "head -c 4096 /bin/sh", "--vmlinux" },
		{ "echo 'ffffffffffffffff B The real System.map is in the -dbg package'", "stub" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		cr_assert_null(read_through(cases[i][0], &error), "%s", cases[i][0]);
		assert_contains(error->message, cases[i][1]);
	}
}

Test(kallsyms, address_is_read_as_strtoull_would_or_refused)
{
	for (int place = 1; place < 16; place++) {
		for (int byte = 1; byte < 256; byte++) {
			char line[] = "7edcba9876543210 T f\n";

			line[place] = byte;

			g_autoptr(Kallsyms) kallsyms = kallsyms_parse(line, strlen(line), NULL);
			const struct symbol *symbol =
				kallsyms
					? symtab_find(kallsyms->functions, strtoull(line, NULL, 16))
					: NULL;

			if (g_ascii_isxdigit(byte)
				    ? !symbol || symbol->start != strtoull(line, NULL, 16)
				    : kallsyms && !g_ascii_isspace(byte))
				cr_assert_fail("%s", line);
		}
	}
}

static struct kallsyms *decode(GBytes *bytes, size_t size, GError **error)
{
	return stored_kernel_decode(g_bytes_get_data(bytes, NULL), size, error);
}

Test(stored, kernel_symbols_come_back_whole_or_not_at_all)
{
	g_autoptr(Kallsyms) original = kallsyms_parse(sample, strlen(sample), NULL);
	g_autoptr(GBytes) bytes = stored_kernel_encode(original);
	g_autoptr(Kallsyms) copy = decode(bytes, g_bytes_get_size(bytes), NULL);

	assert_is_sample(copy);
	for (size_t size = 0; size < g_bytes_get_size(bytes); size++)
		cr_assert_null(decode(bytes, size, NULL), "cut at %zu", size);
}

Test(stored, bomb_is_refused)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *bomb = NULL;
	size_t size;

	sh_ok("{ printf '\\1\\0\\0\\0'; head -c 80M /dev/zero | zstd -1; } >bomb");
	cr_assert(g_file_get_contents("bomb", &bomb, &size, NULL));
	cr_assert_null(stored_files_decode(bomb, size, &error));
	assert_contains(error->message, "64 MiB");
}

Test(stored, only_functions_that_were_hit_are_kept)
{
	static const char map[] = "1000 10 cold\n1010 20 hot\n2000 8 warm\n";
	static const uint64_t offsets[] = { 0x2007, 0x1010, 0x102f, 0x1030 };
	struct jit_flaws flaws;
	g_autoptr(Symtab) all = jit_map_parse(map, strlen(map), &flaws);
	g_autoptr(StoredFiles) files = stored_files_create();

	stored_files_add(files, "key", &(struct build_id){ 2, { 7, 9 } }, all, offsets, 4);

	g_autoptr(GBytes) bytes = stored_files_encode(files);
	g_autoptr(StoredFiles) copy =
		stored_files_decode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);
	const struct stored_file *file = stored_files_find(copy, "key");

	cr_assert_null(stored_files_find(copy, "other"));
	cr_assert_eq(file->build_id.bytes[1], 9);
	cr_assert_null(symtab_find(file->functions, 0x1000));
	cr_assert_str_eq(symtab_find(file->functions, 0x1020)->name, "hot");
	cr_assert_eq(symtab_find(file->functions, 0x2000)->end, 0x2008);
}

Test(jit_map, reused_addresses_have_the_later_name)
{
	static const char map[] = "0x2000 0x10 LazyCompile:*main app.js:1\r\n\n"
				  "3000 10 first\n3008 10 second\n"
				  "1000 10 twice\n1000 10 twice\nnonsense\n";
	struct jit_flaws flaws;
	g_autoptr(Symtab) table = jit_map_parse(map, strlen(map), &flaws);

	cr_assert_str_eq(symtab_find(table, 0x200f)->name, "LazyCompile:*main app.js:1");
	cr_assert_str_eq(symtab_find(table, 0x1000)->name, "twice");
	cr_assert_str_eq(symtab_find(table, 0x3007)->name, "first");
	cr_assert_str_eq(symtab_find(table, 0x3008)->name, "second");
	cr_assert(flaws.malformed == 1 && flaws.reused);
}

Test(symtab, the_latest_function_keeps_each_address)
{
	static const char *const names[] = { "a", "b", "c", "d", "e", "f", "g", "h", "i" };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 2000; round++) {
		g_autoptr(Symtab) table = symtab_create();
		const char *painted[80] = { 0 };
		bool overlap = false;

		for (size_t i = 0; i < round % (G_N_ELEMENTS(names) + 1); i++) {
			int start = g_rand_int_range(random, 0, 60);
			int end = start + g_rand_int_range(random, 0, 20);

			symtab_add(table, start, end, names[i]);
			for (int at = start; at < end; painted[at++] = names[i])
				overlap |= !!painted[at];
		}
		cr_assert_eq(symtab_settle_latest(table), overlap);
		for (size_t at = 0; at < G_N_ELEMENTS(painted); at++) {
			const struct symbol *found = symtab_find(table, at);

			if ((found ? found->name : NULL) != painted[at])
				cr_assert_fail("round %d, address %zu", round, at);
		}
	}
}

Test(symtab, finds_what_a_scan_would)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int count = 0; count < 40; count++) {
		g_autoptr(Symtab) table = symtab_create();
		uint64_t starts[400] = { 0 }, end = 1;

		for (int i = 0; i < count; i++) {
			uint64_t start = end + g_rand_int_range(random, 0, 3);

			end = start + g_rand_int_range(random, 1, 6);
			symtab_add(table, start, end, "f");
			for (uint64_t at = start; at < end; at++)
				starts[at] = start;
		}
		for (uint64_t at = 0; at < G_N_ELEMENTS(starts); at++) {
			const struct symbol *symbol = symtab_find(table, at);

			if ((symbol ? symbol->start : 0) != starts[at])
				cr_assert_fail("%d symbols, address %lu", count, at);
		}
	}
}

Test(kallsyms, a_whole_kernel_without_its_static_functions_is_refused)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Kallsyms) whole =
		read_through("cat - <(seq -f 'ffffffff830%05g T f' 20000)", NULL);

	cr_assert(whole);
	cr_assert_null(
		read_through("grep -hv ' t ' - <(seq -f 'ffffffff830%05g T f' 20000)", &error));
	assert_contains(error->message, "no static functions");
}
