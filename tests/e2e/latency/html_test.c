#include "tests/support/browser.h"
#include "tests/support/fake_recording.h"

#define SPINNING "native_queued_spin_lock_slowpath _raw_spin_lock "
#define SLEEPING "rwsem_down_write_slowpath down_write "
#define US 1000
#define MS 1000000
/* 200 days, whose nanoseconds a JavaScript number cannot count. */
#define UPTIME_NS (17280000ull * 1000 * MS + 1)
#define COMMAND(wait) "one('" wait " .command').textContent"

static void open_saved(struct browser *browser, struct fake_recording *fake, const char *name)
{
	g_autofree char *file = g_strconcat(name, ".html", NULL);

	fake_save(fake, name);
	sh_ok("lprof export --format html -i '%s' -o '%s'", name, file);
	browser_open(browser, file);
}

/* As lprof latency records it. */
static const struct event *without_stacks(const struct event *event)
{
	struct event *changed = (struct event *)event;

	changed->attr.sample_type &= ~PERF_SAMPLE_CALLCHAIN;
	return changed;
}

/* Many short waits in alloc_fd, and one long one in dup_mmap. */
static void add_lock_waits(struct fake_recording *fake)
{
	const struct event *end = without_stacks(
		fake_tracepoint(fake, "lock:contention_end", "void * lock_addr; int ret"));
	const struct event *begin = fake_tracepoint(fake, "lock:contention_begin",
						    "void * lock_addr; unsigned int flags");

	fake_comm(fake, FAKE_PID, FAKE_PID, "<b>worker");
	for (uint64_t i = 0; i < 151; i++) {
		uint64_t start = UPTIME_NS + i * MS;

		fake_sample(fake, .event = begin, .time = start, .cpu = 1,
			    .stack = i == 6 ? SLEEPING "dup_mmap fork fork fork"
					    : SPINNING "alloc_fd dup",
			    .fields = "lock_addr=0x1000 flags=1");
		fake_sample(fake, .event = end, .time = start + (i == 6 ? 900 * US : 2 * US),
			    .cpu = 1, .stack = "native_queued_spin_lock_slowpath",
			    .fields = "lock_addr=0x1000");
	}
}

static void check_dots(struct browser *browser)
{
	browser_click(browser, "all('.point')[6]");
	assert_page(browser, "texts('#chosen .stack li')",
		    "rwsem_down_write_slowpath|down_write|dup_mmap|fork × 3");
	browser_press(browser, "End");
	assert_page(browser, "texts('#tooltip div')", "2 µs|at 150 ms|<b>worker 100, CPU 1");
	browser_press(browser, "Enter");
	assert_page_has(browser, COMMAND("#chosen"),
			"--time 17280000.150000001,17280000.150002001");
	assert_page_has(browser, "texts('#chosen .caption')", "longest waits only");
	browser_press(browser, "ArrowUp");
	assert_page_has(browser, "texts('#tooltip div')", "900 µs|at 6 ms");
	browser_press(browser, "Tab");
	assert_page_has(browser, "texts('#tooltip div')", "150 of 151 waits");
}

Test(html, waits_are_weighed_by_time_and_lead_to_their_events)
{
	g_autoptr(Browser) browser = browser_create();
	g_autoptr(FakeRecording) fake = fake_create();

	add_lock_waits(fake);
	open_saved(browser, fake, "my waits");
	assert_page(
		browser, "texts('.answer')",
		"151 lock waits took 1.2 ms in all. The largest part, 900 µs, goes to dup_mmap.");
	assert_page(browser, "all('section').map(({ id }) => id).join()",
		    "latency-lock,longest,flame");
	assert_page(browser, "/cut off|no call chains/.test(texts('main'))", "false");
	assert_page(browser, "one('.frame', 'dup_mmap').style.width", "75%");
	assert_page(browser, "texts('#longest [open] summary > *')",
		    "900 µs|dup_mmap|<b>worker 100, CPU 1|17280000.006000001");
	cr_assert_str_eq(sh_ok("%s | grep -o 'contention_[a-z]*:' | xargs",
			       browser_eval(browser, COMMAND("#longest"))),
			 "contention_begin: contention_end:\n");
	check_dots(browser);

	browser_click(browser, "one('.name', 'alloc_fd')");
	assert_page_has(browser, "texts('#matched')", "Matched 300 µs (25.00%)");
	browser_eval(browser, "one('#event').focus()");
	browser_press(browser, "ArrowDown");
	assert_page(browser, "texts('.answer')",
		    "151 events of lock:contention_end, recorded without stacks.");
	assert_page(browser, "all('section').map(({ id }) => id).join()", "other-waits");
	browser_click(browser, "one('#other-waits button')");
	assert_page_has(browser, "texts('.answer')", "151 lock waits");

	sh_ok("lprof export --format html -i $ROOT/tests/fixtures/lock-sums-v1.data -o sums.html");
	browser_open(browser, "sums.html");
	assert_page(browser, "all('section').map(({ id }) => id).join()", "latency-lock,flame");
	assert_page_has(browser, "texts('.caption')", "The kernel summed these waits");
	sh_ok("lprof export --format html -i $ROOT/tests/fixtures/lock-owners-v1.data -o "
	      "owners.html");
	browser_open(browser, "owners.html");
	assert_page_has(browser, "texts('#owners summary')", ", asleep");
}

#define BLOCK_FORMAT "u32 dev; u64 sector; unsigned int nr_sector; char rwbs[8]"
#define BLOCK_FIELDS "dev=0x800001 sector=8 nr_sector=8 rwbs=R"

/* The steps of one wait, 10 µs apart. */
static const struct {
	const char *rule, *summary;
	struct {
		const char *event, *format, *fields;
	} steps[3];
} waits[] = {
	{ "syscall",
	  "10 µs|read|worker 100, CPU 2",
	  { { "raw_syscalls:sys_enter", "long id; unsigned long args[6]", "id=0" },
	    { "raw_syscalls:sys_exit", "long id; long ret", "id=0" } } },
	{ "irq",
	  "10 µs|eth0|worker 100, CPU 2",
	  { { "irq:irq_handler_entry", "int irq; __data_loc char[] name", "irq=9 name=eth0" },
	    { "irq:irq_handler_exit", "int irq; int ret", "irq=9" } } },
	{ "softirq",
	  "10 µs|NET_RX|worker 100, CPU 2",
	  { { "irq:softirq_entry", "unsigned int vec", "vec=3" },
	    { "irq:softirq_exit", "unsigned int vec", "vec=3" } } },
	{ "wakeup",
	  "10 µs|woken|woken 8, CPU 2",
	  { { "sched:sched_waking", "char comm[16]; int pid", "comm=woken pid=8" },
	    { "sched:sched_switch", "int prev_pid; int next_pid", "prev_pid=100 next_pid=8" } } },
	{ "block",
	  "20 µs|8:1 R|worker 100, CPU 2",
	  { { "block:block_rq_insert", BLOCK_FORMAT, BLOCK_FIELDS },
	    { "block:block_rq_issue", BLOCK_FORMAT, BLOCK_FIELDS },
	    { "block:block_rq_complete", BLOCK_FORMAT, BLOCK_FIELDS } } },
};

Test(html, the_page_of_each_other_rule_opens_on_its_waits)
{
	g_autoptr(Browser) browser = browser_create();

	for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
		g_autoptr(FakeRecording) fake = fake_create();
		const struct event *events[3];
		unsigned int count = waits[i].steps[2].event ? 3 : 2;

		for (unsigned int j = 0; j < count; j++)
			events[j] = fake_tracepoint(fake, waits[i].steps[j].event,
						    waits[i].steps[j].format);
		fake_comm(fake, FAKE_PID, FAKE_PID, "worker");
		for (unsigned int j = 0; j < count; j++)
			fake_sample(fake, .event = events[j], .time = UPTIME_NS + j * 10 * US,
				    .cpu = 2, .stack = "inner outer",
				    .fields = waits[i].steps[j].fields);
		open_saved(browser, fake, waits[i].rule);
		assert_page(browser, "one('section').id.replace('latency-', '')", waits[i].rule);
		assert_page_has(browser, "texts('#longest summary > *')", waits[i].summary);
		assert_page(browser, "texts('.frame') + ' ' + all('.point').length",
			    "all|outer|inner 1");
	}
	assert_page_has(browser, "texts('td')", "block_rq_insert -> block_rq_issue|10 µs|50.00%");
}
