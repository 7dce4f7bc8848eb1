#include <sys/stat.h>

#include "tests/support/browser.h"
#include "tests/support/fake_recording.h"

#define SPINNING "native_queued_spin_lock_slowpath _raw_spin_lock "
#define CALLERS "texts('#callers tbody .name')"
#define FRAME(name) "one('.frame', '" name "')"
/* In percent of its parent element. */
#define WIDTH(element) "Math.round(parseFloat(" element ".style.width))"

static struct browser *open_export(struct fake_recording *fake, const char *options)
{
	struct browser *browser = browser_create();

	fake_save(fake, "perf.data");
	sh_ok("lprof export --format html -o page.html %s", options);
	browser_open(browser, "page.html");
	return browser;
}

static void check_ranking(struct browser *browser)
{
	assert_page(
		browser, "texts('.answer')",
		"60.0% of the time is in lock code. The largest part, 40.0%, goes to alloc_fd.");
	assert_page(browser, CALLERS, "alloc_fd|pipe_write|[caller cut off]");
	assert_page(browser, WIDTH("one('.bar .spinning')"), "75");
	assert_page(browser, WIDTH("one('.bar .acquire')"), "25");
	assert_page(browser, WIDTH("all('.bar .irqsOff')[1]"), "100");
	assert_contains(browser_eval(browser, "texts('#callers .caption')"), "interrupts are off");
	assert_contains(browser_eval(browser, "texts('.facts div')"), "lost7|");
	assert_contains(browser_eval(browser, "texts('.facts div')"), "caller cut off5 samples");

	browser_hover(browser, "one('.bar')");
	assert_contains(browser_eval(browser, "texts('#tooltip div')"),
			"75.0% native_queued_spin_lock_slowpath");
}

static void check_flame_graph(struct browser *browser)
{
	assert_page(browser, WIDTH(FRAME("alloc_fd")), "50");
	browser_click(browser, FRAME("alloc_fd"));
	assert_page(browser, WIDTH(FRAME("alloc_fd")), "100");
	assert_page(browser, WIDTH(FRAME("_raw_spin_lock")), "80");
	assert_page(browser, "!" FRAME("pipe_write"), "true");

	browser_click(browser, "one('#fold')");
	assert_page(browser, "texts('.frame')", "all|syscall|do_dup|alloc_fd");
	browser_hover(browser, FRAME("alloc_fd"));
	assert_contains(browser_eval(browser, "texts('#tooltip div')"), "40.00% in locks");
	browser_click(browser, "one('#reset')");
	assert_page(browser, WIDTH(FRAME("alloc_fd")), "50");

	browser_click(browser, "one('#search')");
	browser_type(browser, "dup|alloc");
	assert_page(browser, "texts('.match')", "do_dup|alloc_fd");
	assert_page(browser, "texts('#matched')", "Matched 50.00% of the graph");
	browser_click(browser, "one('.name', 'pipe_write')");
	assert_page(browser, "texts('.match')", "pipe_write");

	browser_click(browser, "one('#locks-only')");
	assert_page(browser, WIDTH(FRAME("pipe_write")), "25");
	assert_page(browser, "!" FRAME("copy_page"), "true");
}

Test(html, opens_on_the_lock_callers_and_answers_clicks)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = SPINNING "alloc_fd do_dup syscall", .repeat = 30);
	fake_sample(fake, .stack = "_raw_spin_lock alloc_fd do_dup syscall", .repeat = 10);
	fake_sample(fake, .stack = "alloc_fd do_dup syscall", .repeat = 10);
	fake_sample(fake, .stack = "_raw_spin_unlock_irq pipe_write syscall", .repeat = 15);
	fake_sample(fake, .stack = "native_queued_spin_lock_slowpath _raw_spin_lock", .repeat = 5);
	fake_sample(fake, .stack = "copy_page syscall", .repeat = 30);
	fake_lost(fake, 7);

	g_autoptr(Browser) browser = open_export(fake, "");

	check_ranking(browser);
	check_flame_graph(browser);

	const char *light = browser_eval(browser, "getComputedStyle(document.body).color");

	browser_prefer_dark(browser);
	cr_assert_str_neq(browser_eval(browser, "getComputedStyle(document.body).color"), light);

	sh_ok("lprof export --format html --lock-parent -o folded.html");
	browser_open(browser, "folded.html");
	assert_page(browser, "one('#fold').checked + ' ' + all('.frame.lock').length", "true 0");
}

Test(html, missing_names_do_not_pass_for_an_absence_of_locks)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_event(fake, "instructions");
	fake_sample(fake, .event = fake_event(fake, "cycles"), .stack = "0xffffffffc0001000",
		    .repeat = 3);

	g_autoptr(Browser) browser = open_export(fake, "");

	assert_page(browser, "texts('.answer')",
		    "No lock code was found in 3 samples of cycles, but 3 of them have no name.");
	browser_eval(browser, "one('#event').focus()");
	browser_press(browser, "ArrowUp");
	assert_page(browser, "texts('.answer')", "There are no samples of instructions.");
}

Test(html, hostile_names_stay_text)
{
	g_autoptr(FakeRecording) fake = fake_create();

	g_free(fake->header->hostname);
	fake->header->hostname = g_strdup("<!--<script>\xff\033@SCRIPT@");
	fake_comm(fake, FAKE_PID, FAKE_PID, "</script><b>");
	fake_sample(fake, .stack = SPINNING "</script><b> <img/src=x/onerror=alert(1)> __proto__");

	g_autoptr(Browser) browser = open_export(fake, "");

	assert_page(browser, CALLERS, "</script><b>");
	assert_contains(browser_eval(browser, "texts('.facts dd')"),
			"<!--<script>\\xff\\x1b@SCRIPT@");
	browser_hover(browser, FRAME("<img"));
	assert_page(browser, "texts('#tooltip :first-child')", "<img/src=x/onerror=alert(1)>");
	browser_click(browser, "one('#search')");
	browser_type(browser, "alert(");
	assert_page(browser, "all('.match').length", "1");
	assert_page(browser, "all('img').length + ' ' + all('script').length", "0 2");
}

Test(html, the_busy_one_of_256_cpus_can_be_found)
{
	g_autoptr(FakeRecording) fake = fake_create();

	for (uint64_t ms = 1000; ms < 1040; ms++) {
		for (uint32_t cpu = 0; cpu < 256; cpu++)
			fake_sample(fake, .cpu = cpu, .time = ms * 1000000 + cpu,
				    .stack = cpu == 201 && ms >= 1010 ? SPINNING "alloc_fd"
								      : "work");
	}

	g_autoptr(Browser) browser = open_export(fake, "");

	assert_page(browser, "all('#timeline canvas')[1].height", "256");
	assert_page(browser, "one('#timeline').offsetHeight < innerHeight", "true");
	browser_click(browser, "one('#busiest')");
	assert_page(browser, "one('.cpus .label').textContent", "CPU 201");
	assert_contains(browser_eval(browser, "texts('#timeline .label')"), "75.0%");
	browser_hover(browser, "one('#timeline canvas')");
	assert_contains(browser_eval(browser, "texts('#tooltip div')"), "0.4% in locks, of 256");
}

Test(html, matched_events_add_a_scatter_plot_and_a_histogram)
{
	g_autoptr(FakeRecording) fake = fake_create();
	const struct event *begin = fake_tracepoint(fake, "lock:contention_begin",
						    "void * lock_addr; unsigned int flags");
	const struct event *end =
		fake_tracepoint(fake, "lock:contention_end", "void * lock_addr; int ret");

	for (uint64_t i = 1; i <= 20; i++) {
		fake_sample(fake, .event = begin, .time = i * 1000000, .stack = SPINNING "alloc_fd",
			    .fields = "lock_addr=0x1000 flags=1");
		fake_sample(fake, .event = end, .time = i * 1000000 + (i == 7 ? 500000 : 3000),
			    .stack = SPINNING "alloc_fd", .fields = "lock_addr=0x1000");
	}

	g_autoptr(Browser) browser = open_export(fake, "");

	assert_contains(browser_eval(browser, "texts('.answer')"), "557 µs, goes to alloc_fd");
	assert_page(browser, "all('.scatter .point').length", "20");
	browser_hover(browser, "all('.point')[6]");
	assert_page(browser, "texts('#tooltip div')", "500 µs|at 6 ms");
	browser_hover(browser, "one('.histogram .bin')");
	assert_contains(browser_eval(browser, "texts('#tooltip div')"), "19 waits, 95.00%");
}

/* Long names that are all escapes cost the most. */
Test(html, a_page_that_would_be_too_large_is_pruned_and_says_so)
{
	g_autoptr(FakeRecording) fake = fake_create();
	g_autofree char *padding = g_strnfill(590, '<');
	struct stat file;

	fake_sample(fake, .stack = SPINNING "alloc_fd", .repeat = 500);
	for (unsigned int i = 0; i < 1500; i++) {
		g_autofree char *stack = g_strdup_printf(SPINNING "f%u%s", i, padding);

		fake_sample(fake, .stack = stack);
	}

	g_autoptr(Browser) browser = open_export(fake, "");

	cr_assert(!stat("page.html", &file) && file.st_size <= 5000000);
	assert_page(browser, WIDTH(FRAME("alloc_fd")), "25");
	assert_page(browser, WIDTH(FRAME("too small")), "75");
	assert_contains(browser_eval(browser, "texts('#flame .caption')"),
			"75.00% of the time ends in those");
	assert_contains(browser_eval(browser, "texts('#callers .caption')"), "rows left out");
}

static void save_runs(const char *folder, unsigned int dup_samples, unsigned int pipe_samples)
{
	sh_ok("mkdir %s", folder);
	for (unsigned int run = 0; run < 5; run++) {
		g_autoptr(FakeRecording) fake = fake_create();
		g_autofree char *path = g_strdup_printf("%s/%u.data", folder, run);

		fake_sample(fake, .stack = SPINNING "alloc_fd syscall",
			    .repeat = dup_samples + run);
		fake_sample(fake, .stack = SPINNING "</script><b> syscall", .repeat = pipe_samples);
		fake_sample(fake, .stack = "work",
			    .repeat = 2000 - dup_samples - pipe_samples - run);
		fake_save(fake, path);
	}
}

#define PAINT(name) FRAME(name) ".style.background.match(/more|less/)[0]"

Test(html, the_diff_page_shows_every_run_and_colours_what_moved)
{
	g_autoptr(Browser) browser = browser_create();

	save_runs("old", 198, 400);
	save_runs("new", 598, 100);
	sh_ok("lprof diff --lock-parent --format html old new > diff.html");
	browser_open(browser, "diff.html");

	assert_page(browser, "texts('.answer p:first-child')",
		    "All lock time regressed (1.17x), in alloc_fd (3.00x).");
	assert_page(browser, "texts('#rows .name')", "alloc_fd|</script><b>");
	assert_contains(browser_eval(browser, "one('tr', '</script>').textContent"), "improved");
	assert_page(browser, "one('tr', 'alloc_fd').querySelectorAll('.run').length", "10");
	assert_page(browser, "one('tr', 'alloc_fd').querySelectorAll('.interval').length", "2");
	browser_hover(browser, "one('tr', 'alloc_fd').querySelector('.new .run:last-child')");
	assert_page(browser, "texts('#tooltip div')", "30.10%|new/4.data");

	assert_page(browser, PAINT("alloc_fd") " + ' ' + " PAINT("</script>"), "more less");
	browser_click(browser, FRAME("alloc_fd"));
	browser_hover(browser, FRAME("alloc_fd"));
	assert_page(browser, "texts('#tooltip div')", "alloc_fd|10.00% → 30.00% (+20.00)");
}
