#include <criterion/criterion.h>

#include "profiler/model/deferred.h"

#define KERNEL_IP 0xffffffff81000000
#define COOKIE 77

static void hold(struct deferred *deferred, const struct event *event, int32_t tid, uint64_t cookie)
{
	struct {
		struct perf_event_header header;
		uint64_t nr, ips[4];
	} bytes = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, sizeof(bytes) },
		    4,
		    { PERF_CONTEXT_KERNEL, KERNEL_IP, CONTEXT_USER_DEFERRED, cookie } };

	deferred_hold(deferred, &(struct record){ 0, &bytes, event }, tid);
}

Test(deferred, user_frames_join_their_own_samples_and_a_cookie_is_never_a_frame)
{
	static const uint64_t user[] = { 0x1000, 0x2000 };
	static const uint64_t joined[] = { PERF_CONTEXT_KERNEL, KERNEL_IP, PERF_CONTEXT_USER,
					   0x1000, 0x2000 };
	struct sideband frames = { .deferred = {
					   .tid = 1, .cookie = COOKIE, .nr_ips = 2, .ips = user } };
	struct header *header = header_create();
	const struct event *event = header_add_event(
		header, &(struct perf_event_attr){ .sample_type = PERF_SAMPLE_CALLCHAIN }, "e");
	struct deferred *deferred = deferred_create();

	hold(deferred, event, 1, COOKIE - 1);
	hold(deferred, event, 1, COOKIE);
	hold(deferred, event, 2, COOKIE);
	cr_assert_null(deferred_next(deferred));

	deferred_release(deferred, 1, &frames);
	cr_assert_eq(deferred_next(deferred)->nr_ips, 2);

	const struct sample *sample = deferred_next(deferred);

	cr_assert_eq(sample->nr_ips, G_N_ELEMENTS(joined));
	cr_assert_arr_eq(sample->ips, joined, sizeof(joined));
	cr_assert_null(deferred_next(deferred));

	deferred_release_all(deferred);
	cr_assert_eq(deferred_next(deferred)->nr_ips, 2);
	deferred_destroy(deferred);
	header_destroy(header);
}
