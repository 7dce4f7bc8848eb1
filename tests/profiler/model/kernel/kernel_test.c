#include "profiler/model/kernel/kernel.h"
#include "symbols/build_id.h"
#include "symbols/kernel/running_kernel.h"
#include "symbols/kernel/stored.h"
#include "tests/support/shell.h"

#define LISTED 0xffffffff81000000
#define MOVED 0xffffffff9a000000

static const char listing[] = "ffffffff81000000 T _text\n"
			      "ffffffff81000000 T _stext\n"
			      "ffffffff81000100 T alloc_fd\n"
			      "ffffffff81000200 T __lock_text_start\n"
			      "ffffffff81000200 T _raw_spin_lock\n"
			      "ffffffff81000300 T __lock_text_end\n"
			      "ffffffff81001000 T _etext\n"
			      "ffffffffc0001010 t blk_submit\t[virtio_blk]\n"
			      "ffffffffc0005000 t ext4_read\t[ext4]\n"
			      "ffffffffc0009000 t bpf_prog_1_old\t[bpf]\n";

typedef struct bench {
	struct header *header;
	struct symbol_options options;
	GPtrArray *notes;
	struct kernel *kernel;
	GError *error;
} Bench;

static void bench_destroy(struct bench *bench)
{
	kernel_destroy(bench->kernel);
	header_destroy(bench->header);
	g_ptr_array_unref(bench->notes);
	g_clear_error(&bench->error);
	g_free(bench);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_destroy)

static void map(struct bench *bench, const char *path, uint64_t start, uint64_t length)
{
	kernel_apply(bench->kernel,
		     &(struct sideband){ PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL,
					 .mmap = { -1, 0, start, length, start, .path = path } });
}

static void program(struct bench *bench, const char *name, uint64_t start, bool removed)
{
	kernel_apply(bench->kernel,
		     &(struct sideband){ PERF_RECORD_KSYMBOL,
					 .ksymbol = { start, 0x40, removed, name } });
}

/* A recording of a kernel at @text, read with the listing as --kallsyms. */
static struct bench *bench_create(uint64_t text, uint64_t length)
{
	struct bench *bench = g_new0(struct bench, 1);

	scratch_enter();
	cr_assert(g_file_set_contents("kallsyms", listing, -1, NULL));
	bench->header = header_create();
	bench->header->os_release = g_strdup("0.1-test");
	bench->options.kallsyms = "kallsyms";
	bench->notes = g_ptr_array_new_with_free_func(g_free);
	bench->kernel = kernel_create(bench->header, &bench->options, bench->notes);
	map(bench, "[kernel.kallsyms]_text", text, length);
	return bench;
}

static bool load(struct bench *bench)
{
	kernel_prefetch(bench->kernel);
	return kernel_load(bench->kernel, NULL, 0, &bench->error);
}

static const char *name_at(struct bench *bench, uint64_t address)
{
	return kernel_function(bench->kernel, address).symbol.name ?: "none";
}

Test(kernel, another_boot_moves_the_kernel_and_each_module)
{
	g_autoptr(Bench) bench = bench_create(MOVED, 0x1000);

	map(bench, "/lib/modules/0.1/virtio-blk.ko.xz", 0xffffffffc0005000, 0x2000);
	cr_assert(load(bench));
	cr_assert_str_eq(kernel_origin(bench->kernel), "kallsyms (unverified)");
	assert_contains((char *)bench->notes->pdata[0], "kallsyms is unverified");
	cr_assert_str_eq(name_at(bench, MOVED + 0x110), "alloc_fd");
	cr_assert_eq(kernel_function(bench->kernel, MOVED + 0x110).symbol.start, MOVED + 0x100);
	cr_assert(kernel_function(bench->kernel, MOVED + 0x2ff).in_lock_text);
	cr_assert_not(kernel_function(bench->kernel, MOVED + 0x300).in_lock_text);
	cr_assert_str_eq(name_at(bench, 0xffffffffc0005020), "blk_submit");
	cr_assert_str_eq(kernel_function(bench->kernel, 0xffffffffc0005020).dso, "[virtio_blk]");
	cr_assert_str_eq(name_at(bench, LISTED + 0x110), "none");
	cr_assert_str_eq(name_at(bench, 0xffffffffc0009000), "none");
}

Test(kernel, same_boot_names_what_has_no_record)
{
	g_autoptr(Bench) bench = bench_create(LISTED, 0x1000);

	cr_assert(load(bench));
	cr_assert_str_eq(name_at(bench, 0xffffffffc0005020), "ext4_read");
	cr_assert_str_eq(name_at(bench, 0xffffffffc0009000), "bpf_prog_1_old");
}

Test(kernel, address_of_two_bpf_programs_has_no_name)
{
	g_autoptr(Bench) bench = bench_create(LISTED, 0x1000);

	program(bench, "bpf_prog_2_kept", 0xffffffffc000a000, false);
	program(bench, "bpf_prog_2_kept", 0xffffffffc000a000, true);
	cr_assert(load(bench));
	cr_assert_str_eq(name_at(bench, 0xffffffffc000a010), "bpf_prog_2_kept");
	cr_assert_str_eq(kernel_function(bench->kernel, 0xffffffffc000a010).dso, "[bpf]");
	program(bench, "bpf_prog_1_old", 0xffffffffc0009000, true);
	program(bench, "bpf_prog_3_new", 0xffffffffc0009000, false);
	cr_assert_str_eq(name_at(bench, 0xffffffffc0009010), "none");
	assert_contains((char *)bench->notes->pdata[1], "several programs");
}

Test(kernel, text_of_another_size_is_refused_unless_forced)
{
	g_autoptr(Bench) refused = bench_create(LISTED, 0x2000);
	g_autoptr(Bench) forced = bench_create(LISTED, 0x2000);

	cr_assert_not(load(refused));
	assert_contains(refused->error->message, "4096 bytes");
	assert_contains(refused->error->message, "--force");
	forced->options.force = true;
	cr_assert(load(forced));
	cr_assert_str_eq(kernel_origin(forced->kernel), "kallsyms (does not match)");
	cr_assert_eq(forced->notes->len, 1);
}

Test(kernel, given_symbols_are_compared_with_the_stored_ones)
{
	g_autoptr(Kallsyms) own = kallsyms_parse(listing, strlen(listing), NULL);
	g_autoptr(Bench) same = bench_create(LISTED, 0x1000);
	g_autoptr(Bench) other = bench_create(LISTED, 0x1000);

	same->header->payloads[PRIVATE_KERNEL_SYMBOLS] = stored_kernel_encode(own);
	other->header->payloads[PRIVATE_KERNEL_SYMBOLS] = stored_kernel_encode(own);
	sh_ok("sed -i s/^ffffffff81/ffffffff95/ kallsyms");
	cr_assert(load(same));
	cr_assert_str_eq(kernel_origin(same->kernel), "kallsyms");
	sh_ok("sed -i s/95000100/95000120/ kallsyms");
	cr_assert_not(load(other));
	assert_contains(other->error->message, "stored in the recording");
}

Test(kernel, running_kernel_never_names_another_release)
{
	g_autoptr(Bench) bench = bench_create(LISTED, 0x1000);

	bench->options.kallsyms = NULL;
	cr_assert(load(bench));
	cr_assert_not(kernel_has_symbols(bench->kernel));
	cr_assert_str_eq(name_at(bench, LISTED + 0x110), "none");
	assert_contains((char *)bench->notes->pdata[0], "0.1-test");
}

/* Whether a recording of the running build takes its names from a copy that @make leaves in $to. */
static bool uses_copy(const char *make, uint64_t text, const char *module)
{
	g_autoptr(Bench) bench = bench_create(text, 0x1000);
	struct build_id id = running_kernel_build_id();
	struct build_id_text name = build_id_text(&id);

	if (!id.size)
		cr_skip_test("the running kernel has no build id");
	sh_ok("to=~/.debug/.build-id/%.2s/%s/kallsyms; install -D kallsyms $to; %s", name.hex,
	      name.hex + 2, make);
	g_hash_table_insert(bench->header->build_ids, g_strdup(KERNEL_DSO),
			    g_memdup2(&id, sizeof(id)));
	bench->options.kallsyms = NULL;
	if (module)
		map(bench, module, 0xffffffffc0005000, 0x2000);
	cr_assert(load(bench));
	cr_assert(kernel_is_ready(bench->kernel));
	return strstr(kernel_origin(bench->kernel), "as perf copied it");
}

#define WITHOUT_MODULES "sed -i '/virtio_blk\\|ext4/d' $to"

Test(kernel, perfs_copy_stands_in_for_the_running_kernel_only_while_it_is_current)
{
	cr_assert(uses_copy(WITHOUT_MODULES, LISTED, NULL));
	cr_assert_not(uses_copy(WITHOUT_MODULES "; touch -d @1 $to", LISTED, NULL));
	cr_assert_not(uses_copy(WITHOUT_MODULES, MOVED, NULL));
	cr_assert_not(uses_copy(WITHOUT_MODULES, LISTED, "[ext4]"));
	cr_assert_not(uses_copy("sed -i s/ext4/since_removed/g $to", LISTED, NULL));
}

static struct bench *bench_with_vmlinux(uint8_t recorded_id)
{
	struct bench *bench = bench_create(MOVED, UINT64_MAX - MOVED);
	struct build_id id = { 4, { 0xab, 0xcd, 0xef, recorded_id } };

	need_program("gcc");
	sh_ok("printf '__asm__(\".globl _text; _text: nop\");\\n\\nvoid alloc_fd(void) {}\\n' "
	      ">file.c;"
	      "gcc -g -nostdlib -static -Wl,-e0,-Ttext=%#lx,--build-id=0xabcdef01 file.c -o image",
	      LISTED);
	bench->options.kallsyms = NULL;
	g_hash_table_insert(bench->header->build_ids, g_strdup("[kernel.kallsyms]"),
			    g_memdup2(&id, sizeof(id)));
	return bench;
}

static void assert_vmlinux_serves(struct bench *bench)
{
	const struct source_line *lines;
	uint32_t code = 0;

	cr_assert(load(bench));
	cr_assert_str_eq(name_at(bench, MOVED + 4), "alloc_fd");
	cr_assert_eq(kernel_lines(bench->kernel, MOVED + 4, &lines), 1);
	cr_assert(g_str_has_suffix(lines[0].file, "/file.c") && lines[0].line == 3);
	cr_assert(kernel_code(bench->kernel, MOVED, &code, sizeof(code), NULL));
	cr_assert_neq(code, 0);
}

Test(kernel, vmlinux_gives_names_lines_and_code_under_kaslr)
{
	g_autoptr(Bench) bench = bench_with_vmlinux(1);

	bench->options.vmlinux = "image";
	assert_vmlinux_serves(bench);
}

Test(kernel, vmlinux_is_found_by_build_id)
{
	g_autoptr(Bench) bench = bench_with_vmlinux(1);

	sh_ok("mv image vmlinux");
	assert_vmlinux_serves(bench);
}

Test(kernel, vmlinux_of_another_build_is_refused)
{
	g_autoptr(Bench) bench = bench_with_vmlinux(2);

	bench->options.vmlinux = "image";
	cr_assert_not(load(bench));
	assert_contains(bench->error->message, "abcdef01");
	assert_contains(bench->error->message, "abcdef02");
}
