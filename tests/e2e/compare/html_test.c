#include "tests/support/browser.h"
#include "tests/support/fake_recording.h"
#include "tests/support/fake_runs.h"

#define FRAME(name) "one('.frame', '" name "')"

static void save_runs(const char *folder, unsigned int dup_samples, unsigned int pipe_samples)
{
	sh_ok("mkdir %s", folder);
	for (unsigned int run = 0; run < 5; run++) {
		g_autoptr(FakeRecording) fake = fake_create();
		g_autofree char *path = g_strdup_printf("%s/%u.data", folder, run);

		fake_sample(fake, .stack = SPIN "alloc_fd syscall", .repeat = dup_samples + run);
		fake_sample(fake, .stack = SPIN "</script><b> syscall", .repeat = pipe_samples);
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

static void open_diff(struct browser *browser, const char *new)
{
	g_autofree char *file = g_strconcat(new, ".html", NULL);

	sh_ok("lprof diff --lock-parent --format html old %s > %s", new, file);
	browser_open(browser, file);
}

#define IN_VIEW                                                                         \
	"all('.changes :is(.verdict, .range)').every((cell) => cell.offsetWidth > 0 &&" \
	"  cell.scrollWidth <= cell.clientWidth &&"                                     \
	"  cell.getBoundingClientRect().right <= "                                      \
	"cell.closest('.scroll').getBoundingClientRect().right + 0.5)"

Test(html, every_verdict_can_be_read_in_a_narrow_window)
{
	g_autoptr(Browser) browser = browser_create();

	make_runs("old", { { SPIN "alloc_fd", 200 }, { SPIN "close_fd", 100 } });
	make_runs("same", { { SPIN "alloc_fd", 200 }, { SPIN "close_fd", 100 } });
	make_runs("worse", { { SPIN "alloc_fd", 800 }, { SPIN "close_fd", 400 } });
	make_runs("once", { { SPIN "alloc_fd", 800 }, { SPIN "close_fd", 100 } }, 1);
	make_runs("cycles", { { SPIN "alloc_fd", 800 } }, .event = "cycles");

	open_diff(browser, "worse");
	browser_eval(browser, "one('#rows .name').focus()");
	browser_press(browser, "Tab");
	browser_press(browser, "End");
	assert_page_has(browser, "texts('#tooltip div')", "worse/5.data");

	browser_set_width(browser, 700);
	assert_page_has(browser, "texts('.answer p:first-child')", "in alloc_fd (");
	assert_page_has(browser, "texts('.answer p:first-child')", " and close_fd (");
	assert_page(browser, "texts('#rows td.verdict')", "▲ regressed|▲ regressed|▲ regressed");
	assert_page(browser, IN_VIEW, "true");

	open_diff(browser, "same");
	assert_page_has(
		browser, "texts('.answer')",
		"No change was detected. The smallest that these runs could have detected is 1.");
	assert_page_has(browser, "texts('td.verdict')", "unchanged <1.");
	assert_page(browser, IN_VIEW, "true");

	open_diff(browser, "once");
	assert_page_has(browser, "texts('.answer')", "may have changed");
	assert_page_has(browser, "one('tr', 'alloc_fd').textContent", "? unconfirmed");
	assert_page(browser, "all('.regressed').length", "0");
	assert_page(browser, IN_VIEW, "true");

	open_diff(browser, "cycles");
	assert_page_has(browser, "texts('.answer p:first-child')", "These runs cannot be judged: ");
	assert_page(browser, IN_VIEW, "true");
}
