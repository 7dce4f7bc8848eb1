/* Drives headless Chromium with real input events, over the DevTools protocol on a pipe. */
#pragma once

#include "tests/support/shell.h"

typedef struct browser Browser;

/** Skips the test if there is no chromium on the PATH. */
struct browser *browser_create(void);
void browser_destroy(struct browser *browser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Browser, browser_destroy)

/* All of these fail the test if the page throws, logs an error or asks the network for anything. */

/** Loads a file of the scratch folder. */
void browser_open(struct browser *browser, const char *file);
void browser_prefer_dark(struct browser *browser);
/** It starts 1200 pixels wide. */
void browser_set_width(struct browser *browser, unsigned int pixels);

/**
 * The value of a JavaScript expression as text, which lives as long as @browser. It can use
 * all(selector), one(selector, text) for the first element that holds the text, and
 * texts(selector).
 */
const char *browser_eval(struct browser *browser, const char *expression);

/** @element is an expression. These scroll it into view, and aim at its middle. */
void browser_hover(struct browser *browser, const char *element);
void browser_click(struct browser *browser, const char *element);
/** Replaces the text of the search box. */
void browser_search(struct browser *browser, const char *text);
/** Types into what has the focus. */
void browser_type(struct browser *browser, const char *text);
/** @key is a name such as "ArrowUp". */
void browser_press(struct browser *browser, const char *key);

#define assert_page_has(browser, expression, part) \
	assert_contains(browser_eval(browser, expression), part)
#define assert_page(browser, expression, expected)                                                \
	cr_assert_str_eq(browser_eval(browser, expression), expected, "%s is \"%s\", not \"%s\"", \
			 expression, browser_eval(browser, expression), expected)
