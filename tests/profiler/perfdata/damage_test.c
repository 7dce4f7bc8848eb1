/* Real recordings, cut and corrupted at many places. */
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/model/count/profile.h"
#include "profiler/perfdata/format.h"
#include "tests/profiler/perfdata/reading.h"
#include "tests/support/shell.h"

TestSuite(damage, .timeout = 300);

#define FIXTURES "\"$ROOT\"/tests/fixtures/"

static GByteArray *load(const char *shell_path)
{
	char *data;
	size_t size;

	sh_ok("cp -f %s input", shell_path);
	cr_assert(g_file_get_contents("input", &data, &size, NULL));
	return g_byte_array_new_take((uint8_t *)data, size);
}

static int in_memory(const GByteArray *file, size_t size)
{
	int fd = memfd_create("input", 0);

	cr_assert_eq(pwrite(fd, file->data, size, 0), (ssize_t)size);
	return fd;
}

/* By a walk of its own over the sizes of the records. */
static uint64_t samples_within(const GByteArray *file, size_t size)
{
	const struct file_header *header = (const void *)file->data;
	uint64_t end = MIN(size, header->data.offset + header->data.size), samples = 0;

	for (uint64_t at = header->data.offset; at + sizeof(struct unaligned_header) <= end;) {
		const struct unaligned_header *record = (const void *)(file->data + at);

		at += record->size;
		samples += at <= end && record->type == PERF_RECORD_SAMPLE;
	}
	return samples;
}

static void check_cuts(const char *path)
{
	g_autoptr(GByteArray) file = load(path);
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	const struct file_header *header = (const void *)file->data;

	cr_assert_gt(samples_within(file, file->len), 0);
	for (int i = 0; i < 300; i++) {
		/* The two ends have the most structure. */
		size_t near = g_rand_int_range(random, 1, 2000);
		size_t size = i % 3 == 0   ? near
			      : i % 3 == 1 ? file->len - near
					   : (size_t)g_rand_int_range(random, 0, file->len);
		g_autoptr(GError) error = NULL;
		g_autoptr(Source) source =
			source_open_fd(in_memory(file, size), "input",
				       &(struct source_options){ .read_ahead = i % 2 }, &error);

		cr_assert(source ? !error : error && size < header->data.offset, "cut at %zu",
			  size);
		if (!source)
			continue;
		cr_assert_eq(count_samples(source), samples_within(file, size), "cut at %zu", size);
		cr_assert(source_stats(source)->incomplete, "cut at %zu", size);
	}
}

Test(damage, a_cut_recording_of_perf_gives_every_whole_sample_and_is_incomplete)
{
	need_shared();
	check_cuts("\"$SHARED\"/kernels/6.12-amd64/depth2.perf.data");
}

Test(damage, a_cut_recording_of_lprof_gives_every_whole_sample_and_is_incomplete)
{
	check_cuts(FIXTURES "format-v1.data");
}

static void corrupt(GByteArray *file, GRand *random)
{
	static const uint64_t values[] = { 0,	       1,	   8,	      0xffff,
					   0x7fffffff, UINT32_MAX, INT64_MAX, UINT64_MAX };
	size_t near = g_rand_int_range(random, 8, MIN(file->len, 4000));
	size_t places[] = { near / 8, near, file->len - near,
			    g_rand_int_range(random, 0, file->len - 8) };
	size_t at = places[g_rand_int_range(random, 0, G_N_ELEMENTS(places))];

	if (g_rand_boolean(random))
		file->data[at] ^= 1 << g_rand_int_range(random, 0, 8);
	else
		memcpy(file->data + at / 2 * 2,
		       &values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))],
		       1 << g_rand_int_range(random, 1, 4));
}

/* True if it could be read. */
static bool profile_damaged(const GByteArray *file, bool ordered)
{
	const struct recording_options options = { .locks.parent = true, .ordered = ordered };
	g_autoptr(GError) error = NULL;
	g_autoptr(Recording) recording =
		recording_open_fd(in_memory(file, file->len), "input", &options, &error);
	g_autoptr(Profile) profile =
		recording ? profile_read(recording,
					 &(struct profile_options){ .chains = CHAIN_FULL }, &error)
			  : NULL;
	struct profile_entry entry;
	uint64_t samples = 0;

	cr_assert(profile ? !error : error && strstr(error->message, "input"));
	for (size_t position = 0; profile && profile_next(profile, &position, &entry);)
		samples += entry.samples;
	return samples;
}

static void check_corruption(const char *path, int trials)
{
	g_autoptr(GByteArray) whole = load(path);
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	int read = 0;

	for (int i = 0; i < trials; i++) {
		g_autoptr(GByteArray) file =
			g_byte_array_append(g_byte_array_new(), whole->data, whole->len);

		for (int count = 0; count < 3; count++)
			corrupt(file, random);
		read += profile_damaged(file, i % 2);
	}
	cr_assert(read > trials / 4 && read < trials, "%d could be read", read);
}

Test(damage, a_corrupt_recording_is_read_or_refused_with_its_name)
{
	check_corruption(FIXTURES "format-v1.data", 40);
	check_corruption(FIXTURES "format-v1-pipe.data", 200);
	check_corruption(FIXTURES "format-v1-zstd.data", 200);
}
