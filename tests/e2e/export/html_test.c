#include <sys/stat.h>

#include "tests/support/browser.h"
#include "tests/support/fake_recording.h"

#define SPINNING "native_queued_spin_lock_slowpath _raw_spin_lock "
#define CALLERS "texts('#callers tbody .name')"
#define UNKNOWN "[unknown] in [kernel.kallsyms]"
#define FOCUSED "document.activeElement.textContent"
#define TOOLTIP "(one('#tooltip').hidden ? '' : texts('#tooltip div'))"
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
	assert_page(browser, "texts('.answer')",
		    "60.00% of the time is in lock code, and 35.00% spinning. The largest part, "
		    "40.00%, goes to alloc_fd.");
	assert_page(browser, CALLERS, "alloc_fd|pipe_write|[caller cut off]");
	assert_page(browser, WIDTH("one('.bar .spinning')"), "75");
	assert_page(browser, WIDTH("one('.bar .acquire')"), "25");
	assert_page(browser, WIDTH("all('.bar .irqsOff')[1]"), "100");
	assert_page_has(browser, "texts('#callers .caption')", "interrupts are off");
	assert_page_has(browser, "texts('.facts div')", "lost7|");
	assert_page_has(browser, "texts('.facts div')", "caller cut off5 samples");

	browser_hover(browser, "one('.bar')");
	assert_page_has(browser, "texts('#tooltip div')",
			"30.00% native_queued_spin_lock_slowpath");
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
	assert_page_has(browser, "texts('#tooltip div')", "40.00% of the time in locks");
	browser_click(browser, "one('#reset')");
	assert_page(browser, WIDTH(FRAME("alloc_fd")), "50");

	browser_click(browser, "one('#search')");
	browser_type(browser, "dup|alloc");
	assert_page(browser, "texts('.match')", "do_dup|alloc_fd");
	assert_page_has(browser, "texts('#matched')", "Matched 50.00% of the time");
	browser_click(browser, "one('.name', 'pipe_write')");
	assert_page(browser, "texts('.match')", "pipe_write");
	assert_page(browser, "document.activeElement.id", "search");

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

static void check_patterns(struct browser *browser)
{
	static const char *const cases[][3] = {
		{ "  alloc_fd ", "alloc_fd", "Matched 20.00% of the time" },
		{ "ALLOC", "alloc_fd|alloc_fdtable", "Matched 30.00%" },
		{ "^alloc.*e$", "alloc_fdtable", "Matched 10.00%" },
		{ "[unknown]", UNKNOWN, "Matched 25.00%" },
		{ "(alloc_fd|x", "", "no regular expression: unterminated group" },
		{ "*lock", "", "no regular expression: nothing to repeat" },
		{ "absent", "", "No name matches." },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		browser_search(browser, cases[i][0]);
		assert_page(browser, "texts('.match')", cases[i][1]);
		assert_page_has(browser, "texts('#matched')", cases[i][2]);
	}
}

static void check_marks(struct browser *browser)
{
	const char *colour = "getComputedStyle(" FRAME("_raw_spin_lock") ").background";
	const char *unmarked = browser_eval(browser, colour);

	browser_search(browser, "_raw_spin_lock");
	assert_page(browser, "texts('.match') + ',' + texts('.hides-match')", "_raw_spin_lock,");
	assert_page(browser, colour, unmarked);
	browser_click(browser, "one('#fold')");
	assert_page(browser, "texts('.match') + ',' + texts('.hides-match')", ",alloc_fd");
	browser_click(browser, "one('#fold')");
	browser_click(browser, FRAME("copy_page"));
	assert_page(browser, "texts('.hides-match')", "syscall");
	browser_hover(browser, "one('.hides-match')");
	assert_page_has(browser, TOOLTIP, "not drawn: 15.00% of the time");

	browser_search(browser, "rare");
	browser_click(browser, "one('#reset')");
	assert_page(browser, "texts('.match') + ',' + texts('.hides-match')", ",copy_page");
	browser_search(browser, "rare");
	browser_press(browser, "Enter");
	assert_page(browser, WIDTH(FRAME("rare")), "100");
	browser_click(browser, "one('#locks-only')");
	assert_page_has(browser, "texts('#matched')", "No match leads to lock code");
	browser_click(browser, "one('#locks-only')");
	assert_page(browser, WIDTH(FRAME("rare")), "100");
}

/* WCAG's ratio, for the least readable frame. Small text needs 4.5. */
#define LEAST_CONTRAST                                                                       \
	"const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)"                     \
	"  .map((part) => (part / 255) ** 2.2)"                                              \
	"  .reduce((sum, part, i) => sum + part * [0.2126, 0.7152, 0.0722][i], 0.05);"       \
	"Math.min(...all('.frame').map((frame) => getComputedStyle(frame)).map((style) => {" \
	"  const ratio = light(style.color) / light(style.backgroundColor);"                 \
	"  return Math.max(ratio, 1 / ratio) ** style.opacity ** 2; }))"

static void check_keys(struct browser *browser)
{
	static const char *const steps[][2] = {
		{ "Escape", "all" },	      { "ArrowDown", "syscall" },
		{ "ArrowRight", UNKNOWN },    { "ArrowRight", UNKNOWN },
		{ "ArrowLeft", "syscall" },   { "ArrowDown", "copy_page" },
		{ "ArrowRight", "alloc_fd" }, { "Enter", "alloc_fd" },
		{ "ArrowUp", "syscall" },     { "ArrowDown", "alloc_fd" },
	};

	browser_eval(browser, "one('#reset').focus()");
	browser_press(browser, "Tab");
	assert_page(browser, FOCUSED, "rare");
	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
		browser_press(browser, steps[i][0]);
		assert_page(browser, FOCUSED, steps[i][1]);
	}
	assert_page_has(browser, TOOLTIP, "20.00% of the time on this path, 400 samples");
	assert_page(browser, "texts('.above')", "all|syscall");
	assert_page(browser, LEAST_CONTRAST " >= 4.5", "true");
	browser_prefer_dark(browser);
	assert_page(browser, LEAST_CONTRAST " >= 4.5", "true");

	browser_click(browser, "one('#locks-only')");
	assert_page(browser, "texts('.above')", "all|syscall");
	assert_page(browser, WIDTH(FRAME("_raw_spin_lock")), "100");
	browser_press(browser, "Escape");
	assert_page(browser, "texts('.above')", "");
}

Test(html, the_flame_graph_can_be_searched_and_walked_by_keyboard)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = SPINNING "alloc_fd syscall", .repeat = 300);
	fake_sample(fake, .stack = "alloc_fd syscall", .repeat = 100);
	fake_sample(fake, .stack = "alloc_fdtable syscall", .repeat = 200);
	fake_sample(fake, .stack = "copy_page syscall", .repeat = 699);
	fake_sample(fake, .stack = "rare copy_page syscall");
	fake_sample(fake, .stack = "0xffffffffc0001000", .repeat = 500);
	fake_sample(fake, .stack = "default_idle do_idle", .idle = true, .repeat = 200);

	g_autoptr(Browser) browser = open_export(fake, "");

	assert_page_has(browser, "texts('#base')", "500 ms, idle time included");
	assert_page(browser, "texts('#callers td.number')", "15.00%|15.00%|0.00%|0.00%|300");
	assert_contains(sh_ok("lprof report --lock-parent"), "15.00% spinning");
	check_patterns(browser);
	check_marks(browser);
	check_keys(browser);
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
	browser_press(browser, "ArrowDown");
	assert_page_has(browser, "texts('.answer')", "3 samples of cycles");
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
	assert_page_has(browser, "texts('.facts dd')", "<!--<script>\\xff\\x1b@SCRIPT@");
	browser_hover(browser, FRAME("<img"));
	assert_page(browser, "texts('#tooltip :first-child')", "<img/src=x/onerror=alert(1)>");
	browser_click(browser, "one('#search')");
	browser_type(browser, "alert(");
	assert_page(browser, "all('.match').length", "1");
	assert_page(browser, "all('img').length + ' ' + all('script').length", "0 2");
}

/* In 40 ms, of which one CPU spins for the last 30. */
static void open_machine(struct browser *browser, uint32_t cpus, uint32_t busy)
{
	g_autoptr(FakeRecording) fake = fake_create();

	for (uint64_t ms = 1000; ms < 1040; ms++) {
		for (uint32_t cpu = 0; cpu < cpus; cpu++)
			fake_sample(fake, .cpu = cpu, .time = ms * 1000000 + cpu,
				    .stack = cpu == busy && ms >= 1010 ? SPINNING "alloc_fd"
								       : "work");
	}
	fake_save(fake, "perf.data");
	sh_ok("lprof export --format html -o %u.html", cpus);

	g_autofree char *file = g_strdup_printf("%u.html", cpus);

	browser_open(browser, file);
}

static void check_64_cpus(struct browser *browser)
{
	assert_page(browser, "all('#timeline canvas')[1].height", "64");
	assert_page(browser,
		    "all('.cpus .label').map((label) => label.getBoundingClientRect())"
		    "  .every((box, i, boxes) => !i || box.top >= boxes[i - 1].bottom - 0.5)",
		    "true");
	browser_eval(browser, "one('#busiest').focus()");
	browser_press(browser, "Tab");
	browser_press(browser, "End");
	assert_page_has(browser, TOOLTIP, "All CPUs|39 ms to 40 ms|1.6% in locks, of 64 samples");
	browser_press(browser, "Tab");
	for (int i = 0; i < 3; i++)
		browser_press(browser, "ArrowDown");
	assert_page_has(browser, TOOLTIP, "CPU 3|0 ns to 1 ms|0.0% in locks");
	browser_press(browser, "End");
	assert_page_has(browser, TOOLTIP, "CPU 3|39 ms to 40 ms|100.0% in locks");
}

Test(html, the_busy_one_of_many_cpus_can_be_found)
{
	g_autoptr(Browser) browser = browser_create();

	open_machine(browser, 64, 3);
	check_64_cpus(browser);
	open_machine(browser, 256, 201);
	assert_page(browser, "all('#timeline canvas')[1].height", "256");
	assert_page(browser, "one('#timeline').offsetHeight < innerHeight", "true");
	browser_click(browser, "one('#busiest')");
	assert_page(browser, "one('.cpus .label').textContent", "CPU 201");
	assert_page_has(browser, "texts('#timeline .label')", "75.0%");
	browser_hover(browser, "one('#timeline canvas')");
	assert_page_has(browser, "texts('#tooltip div')", "0.4% in locks, of 256");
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
	allow_many_interned_strings();

	g_autoptr(Browser) browser = open_export(fake, "");

	cr_assert(!stat("page.html", &file) && file.st_size <= 5000000);
	assert_page(browser, WIDTH(FRAME("alloc_fd")), "25");
	assert_page(browser, WIDTH(FRAME("too small")), "75");
	assert_page_has(browser, "texts('#flame .caption')", "cannot see into: 75.00% of the time");
	assert_page_has(browser, "texts('#callers .caption')", "rows left out");
	browser_search(browser, "f1499");
	assert_page(browser, "texts('#matched')",
		    "No name matches, among the frames that this file keeps.");
	browser_click(browser, "one('#callers .more')");
	assert_page(browser, "document.activeElement === all('#callers .name')[12]", "true");
	assert_page(browser,
		    "all('#callers .name').length + Number(texts('#callers "
		    ".caption').match(/([\\d,]+) further/)[1].replace(',', ''))",
		    "1501");
	assert_page(browser, "document.documentElement.scrollWidth <= innerWidth", "true");
}
