/* Takes the place of lock_counter.c in a build without BPF. */
#include "profiler/capture/bpf/lock_counter.h"

struct lock_counter *lock_counter_create(const struct lock_counter_options *options G_GNUC_UNUSED,
					 GError **error)
{
	fail(error, "this lprof was built without BPF; install clang and libbpf-dev and build it "
		    "again, or leave out --aggregate");
	return NULL;
}

void lock_counter_destroy(struct lock_counter *counter G_GNUC_UNUSED)
{
	g_assert_not_reached();
}

bool lock_counter_start(struct lock_counter *counter G_GNUC_UNUSED,
			struct target *target G_GNUC_UNUSED, pid_t command G_GNUC_UNUSED,
			GError **error G_GNUC_UNUSED)
{
	g_assert_not_reached();
}

struct lock_waits *lock_counter_stop(struct lock_counter *counter G_GNUC_UNUSED)
{
	g_assert_not_reached();
}
