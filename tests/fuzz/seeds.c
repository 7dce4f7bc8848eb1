/*
 * Writes the fuzzers' first inputs into $FUZZ_SEEDS/{recording,stored,kallsyms}. They come from
 * lprof's own writer and encoders, and are small, which makes mutations count. This is a Criterion
 * program because the builder of recordings is made for one.
 */
#include "profiler/perfdata/format.h"
#include "profiler/perfdata/lock_owners.h"
#include "profiler/perfdata/tracing_data.h"
#include "symbols/file.h"
#include "symbols/kernel/stored.h"
#include "symbols/kernel/stored_code.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"
#include "unwind/facts/lock_facts.h"

static char *seed_path(const char *name)
{
	return g_build_filename(g_getenv("FUZZ_SEEDS"), name, NULL);
}

static void save(const char *name, const void *data, size_t size)
{
	g_autofree char *path = seed_path(name);

	cr_assert(g_file_set_contents(path, data, size, NULL));
}

/* No mutation survives zstd's checksum, and the decoder also takes a body as it is. */
static GBytes *without_compression(GBytes *stored)
{
	const size_t version = sizeof(uint32_t);
	g_autoptr(GBytes) frame =
		g_bytes_new_from_bytes(stored, version, g_bytes_get_size(stored) - version);
	g_autoptr(GBytes) body = file_decompress(frame, SYMBOL_FILE_MAX, NULL);
	GByteArray *plain = g_bytes_unref_to_array(stored);

	g_byte_array_set_size(plain, version);
	put_bytes(plain, g_bytes_get_data(body, NULL), g_bytes_get_size(body));
	return g_byte_array_free_to_bytes(plain);
}

static GBytes *user_symbols(void)
{
	g_autoptr(StoredFiles) files = stored_files_create();
	g_autoptr(Symtab) functions = symtab_create();

	symtab_add(functions, 0x100, 0x200, "main");
	symtab_add(functions, 0x200, 0x300, "_ZN3app4workEv");
	stored_files_add(files, "/bin/true", &(struct build_id){ 4, "seed" }, functions,
			 (uint64_t[]){ 0x100, 0x200 }, 2);
	return without_compression(stored_files_encode(files));
}

Test(seeds, symbols)
{
	const char jit_map[] = "7f0000001000 40 compiled\n7f0000001020 80 LazyCompile:f a.js:1\n";
	g_autoptr(Kallsyms) kallsyms = kallsyms_parse(FUZZ_KALLSYMS, strlen(FUZZ_KALLSYMS), NULL);
	g_autoptr(GBytes) kernel = without_compression(stored_kernel_encode(kallsyms));
	g_autoptr(GBytes) user = user_symbols();

	save("kallsyms/kallsyms", FUZZ_KALLSYMS, strlen(FUZZ_KALLSYMS));
	save("kallsyms/jit", jit_map, strlen(jit_map));
	save("stored/kernel", g_bytes_get_data(kernel, NULL), g_bytes_get_size(kernel));
	save("stored/user", g_bytes_get_data(user, NULL), g_bytes_get_size(user));
}

Test(seeds, lock_waits)
{
	g_autoptr(LockWaits) waits = lock_waits_create();
	g_autoptr(GBytes) bytes = lock_waits_encode(waits);

	save("stored/waits", g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void save_packed(const char *name, GBytes *stored)
{
	g_autoptr(GBytes) plain = without_compression(stored);

	save(name, g_bytes_get_data(plain, NULL), g_bytes_get_size(plain));
}

Test(seeds, locks)
{
	const uint64_t path[] = { FUZZ_LOCK_SITE, FUZZ_LOCK_SITE + 1 };
	struct lock_identity lock = { "files_struct.file_lock", .site = path[1] };
	struct lock_owner_sum sum = { { 1, .depth = 1 }, OWNER_ASLEEP, .comm = "dd", .depth = 2 };
	g_autoptr(LockFacts) facts = lock_facts_create();
	g_autoptr(StoredCode) code = stored_code_create();
	g_autoptr(LockOwners) owners = lock_owners_create();

	lock_facts_add_site(facts, path, 2, &(struct lock_site){ lock });
	lock_facts_add_holds(facts, path, 2, &(struct held_lock){ lock, 1 }, 1, true);
	lock_facts_add_span(facts, &(struct lock_span){ path[0], 1, 2, lock.name, true });
	lock_facts_add_caveat(facts, "no BTF");
	stored_code_add(code, path[0], "\x90\x90\xc3", 3);
	g_array_append_val(owners->sums, sum);
	save_packed("stored/facts", lock_facts_encode(facts));
	save_packed("stored/code", stored_code_encode(code));
	save_packed("stored/owners", lock_owners_encode(owners));
}

/* The builder's print formats are empty. */
static void set_print_format(struct fake_recording *fake)
{
	g_autoptr(GString) text = g_string_new(fake->formats->pdata[1]);

	g_string_replace(
		text, "\"\"",
		"\"%p %-3d %.4s %s %s %s%c\", REC->at, (int)(REC->a[1] << 2) / ~REC->n, REC->comm, "
		"__get_str(path), __print_flags(REC->n, \"|\", { 1, \"A\" }), "
		"__print_symbolic(REC->n, { -1, \"B\" }), REC->n < 0 || !REC->n ? 'y' : 'n'",
		1);
	g_bytes_unref(fake->header->tracing_data);
	fake->header->tracing_data = tracing_encode(&(struct format_text){ "test", text->str }, 1);
}

static void add_records(struct fake_recording *fake)
{
	const uint64_t frames[] = { PERF_CONTEXT_USER, 0x400110 };
	const struct event *timer = fake_event(fake, "cpu-clock");
	const struct event *probe =
		fake_tracepoint(fake, "test:probe",
				"void * at; int n; char comm[8]; u32 a[2]; __data_loc char[] path");

	fake_exec(fake, FAKE_PID, "true");
	fake_mmap(fake, FAKE_PID, 0x400000, 0x1000, 0, "/bin/true");
	fake_fork(fake, FAKE_PID, 101, 101);
	fake_sample(fake, timer, "_raw_spin_lock alloc_fd 0x400110 0x400210", .repeat = 2);
	fake_sample(fake, probe, "probed", "at=0x10 n=-1 comm=true path=/etc", .pid = 101,
		    .cpu = 1);
	fake_round(fake);
	fake_sideband(fake, (struct sideband){ PERF_RECORD_KSYMBOL,
					       .ksymbol = { 0xffffffffc0101000, 0x100, false,
							    "bpf_prog_01_probe" } });
	fake_sideband(fake, (struct sideband){ PERF_RECORD_CGROUP, .cgroup = { 7, "/jobs" } });
	fake_sample(fake, timer, "0xffffffffc0101010 0xfffffffffffffd80 0xfffffffffffffe09");
	fake_sideband(fake, (struct sideband){ RECORD_CALLCHAIN_DEFERRED,
					       .deferred = { FAKE_PID, 0xfffffffffffffe09,
							     G_N_ELEMENTS(frames), frames } });
	fake_lost(fake, 3);
	fake_exit(fake, 101, 101);
	fake_round(fake);
}

Test(seeds, recordings)
{
	g_autoptr(FakeRecording) fake = fake_create();

	add_records(fake);
	set_print_format(fake);
	fake->header->payloads[PRIVATE_USER_SYMBOLS] = user_symbols();
	for (int form = 0; form < 8; form++) {
		g_autofree char *name = g_strdup_printf("recording/form-%d", form);
		g_autofree char *path = seed_path(name);

		fake->pipe = form & 1;
		fake->unfinished = form & 2;
		fake->zstd_level = form / 4;
		fake_save(fake, path);
	}
}
