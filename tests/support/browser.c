#include "tests/support/browser.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define HELPERS                                                               \
	"const all = (selector) => [...document.querySelectorAll(selector)];" \
	"const one = (selector, text = '') =>"                                \
	"  all(selector).find((node) => node.textContent.includes(text));"    \
	"const texts = (selector) => all(selector).map((node) => node.textContent).join('|');"

struct browser {
	GPid pid;
	FILE *commands, *replies;
	const char *session;
	int last_id;
	GPtrArray *messages; /* every one so far, so that callers may borrow from them */
};

static const char *member(struct json_object *object, const char *pointer)
{
	struct json_object *value = NULL;

	json_pointer_get(object, pointer, &value);
	return json_object_get_string(value) ?: "";
}

/* Messages end in a NUL. */
static struct json_object *receive(struct browser *browser)
{
	char *text = NULL;
	size_t size = 0;

	cr_assert(getdelim(&text, &size, '\0', browser->replies) > 0, "chromium has gone");

	struct json_object *message = json_tokener_parse(text);
	const char *method = member(message, "/method"),
		   *url = member(message, "/params/request/url");

	cr_assert(strcmp(method, "Runtime.exceptionThrown") != 0, "the page threw: %s", text);
	cr_assert(strcmp(member(message, "/params/entry/level"), "error") != 0, "logged: %s", text);
	cr_assert(!*url || g_str_has_prefix(url, "file:"), "the page asked for %s", url);
	cr_assert(!*member(message, "/error") && !*member(message, "/result/exceptionDetails"),
		  "%s", text);
	g_ptr_array_add(browser->messages, message);
	free(text);
	return message;
}

/* @format gives the members of the parameters. */
G_GNUC_PRINTF(3, 4)
static struct json_object *call(struct browser *browser, const char *method, const char *format,
				...)
{
	struct json_object *reply;
	va_list args;

	fprintf(browser->commands, "{\"id\":%d,\"method\":\"%s\",", ++browser->last_id, method);
	if (browser->session)
		fprintf(browser->commands, "\"sessionId\":\"%s\",", browser->session);
	fputs("\"params\":{", browser->commands);
	va_start(args, format);
	vfprintf(browser->commands, format, args);
	va_end(args);
	fprintf(browser->commands, "}}%c", '\0');
	fflush(browser->commands);
	do {
		reply = receive(browser);
	} while (json_object_get_int(json_object_object_get(reply, "id")) != browser->last_id);
	return reply;
}

static const char *quote(struct browser *browser, const char *text)
{
	struct json_object *string = json_object_new_string(text);

	g_ptr_array_add(browser->messages, string);
	return json_object_to_json_string(string);
}

static void spawn(struct browser *browser)
{
	/* Chromium refuses to start its sandbox as root. */
	const char *argv[] = { "chromium",
			       "--headless",
			       "--remote-debugging-pipe",
			       "--disable-gpu",
			       "--disable-quic",
			       "--no-first-run",
			       "--disable-background-networking",
			       "--disable-component-update",
			       "--disable-sync",
			       "--user-data-dir=chromium",
			       "--window-size=1200,900",
			       geteuid() ? NULL : "--no-sandbox",
			       NULL };
	int commands[2], replies[2];

	cr_assert(!pipe2(commands, O_CLOEXEC) && !pipe2(replies, O_CLOEXEC));
	cr_assert(g_spawn_async_with_pipes_and_fds(
		NULL, argv, NULL,
		G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
		NULL, -1, -1, -1, (int[]){ commands[0], replies[1] }, (int[]){ 3, 4 }, 2,
		&browser->pid, NULL, NULL, NULL, NULL));
	close(commands[0]);
	close(replies[1]);
	browser->commands = fdopen(commands[1], "w");
	browser->replies = fdopen(replies[0], "r");
}

static void message_release(void *message)
{
	json_object_put(message);
}

struct browser *browser_create(void)
{
	static const char *const domains[] = { "Page.enable", "Runtime.enable", "Log.enable",
					       "Network.enable" };

	need_program("chromium");

	struct browser *browser = g_new0(struct browser, 1);
	struct json_object *reply;

	browser->messages = g_ptr_array_new_with_free_func(message_release);
	spawn(browser);
	reply = call(browser, "Target.createTarget", "\"url\":\"about:blank\"");
	reply = call(browser, "Target.attachToTarget", "\"targetId\":\"%s\",\"flatten\":true",
		     member(reply, "/result/targetId"));
	browser->session = member(reply, "/result/sessionId");
	for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
		call(browser, domains[i], " ");
	call(browser, "Emulation.setFocusEmulationEnabled", "\"enabled\":true");
	return browser;
}

/* Chromium ends when its pipe does, so a failed test leaves none behind either. */
void browser_destroy(struct browser *browser)
{
	fclose(browser->commands);
	waitpid(browser->pid, NULL, 0);
	fclose(browser->replies);
	g_ptr_array_unref(browser->messages);
	g_free(browser);
}

void browser_open(struct browser *browser, const char *file)
{
	g_autofree char *path = g_canonicalize_filename(file, NULL);
	g_autofree char *url = g_filename_to_uri(path, NULL, NULL);

	call(browser, "Page.navigate", "\"url\":%s", quote(browser, url));
	browser_eval(browser, "new Promise((done) => document.readyState === 'complete' ? done() : "
			      "addEventListener('load', done))");
}

void browser_prefer_dark(struct browser *browser)
{
	call(browser, "Emulation.setEmulatedMedia",
	     "\"features\":[{\"name\":\"prefers-color-scheme\",\"value\":\"dark\"}]");
}

void browser_set_width(struct browser *browser, unsigned int pixels)
{
	call(browser, "Emulation.setDeviceMetricsOverride",
	     "\"width\":%u,\"height\":900,\"deviceScaleFactor\":1,\"mobile\":false", pixels);
}

static struct json_object *evaluate(struct browser *browser, const char *expression)
{
	g_autofree char *script = g_strdup_printf("{ " HELPERS " %s }", expression);

	return call(browser, "Runtime.evaluate",
		    "\"expression\":%s,\"returnByValue\":true,\"awaitPromise\":true",
		    quote(browser, script));
}

const char *browser_eval(struct browser *browser, const char *expression)
{
	return member(evaluate(browser, expression), "/result/result/value");
}

/* Sends each of @types, which ends in NULL, to the middle of @element. */
static void use_mouse(struct browser *browser, const char *element, const char *const *types)
{
	g_autofree char *locate = g_strdup_printf(
		"const node = %s; node.scrollIntoView({ block: 'nearest' });"
		"new Promise(requestAnimationFrame).then(() => {"
		"  const box = node.getBoundingClientRect();"
		"  return `\"x\":${box.x + box.width / 2},\"y\":${box.y + box.height / 2}`; })",
		element);
	const char *place = browser_eval(browser, locate);

	for (; *types; types++)
		call(browser, "Input.dispatchMouseEvent",
		     "\"type\":\"%s\",%s,\"button\":\"left\",\"clickCount\":1", *types, place);
}

void browser_hover(struct browser *browser, const char *element)
{
	use_mouse(browser, element, (const char *const[]){ "mouseMoved", NULL });
}

void browser_click(struct browser *browser, const char *element)
{
	use_mouse(browser, element, (const char *const[]){ "mousePressed", "mouseReleased", NULL });
}

void browser_type(struct browser *browser, const char *text)
{
	call(browser, "Input.insertText", "\"text\":%s", quote(browser, text));
}

void browser_search(struct browser *browser, const char *text)
{
	browser_eval(browser, "one('#search').focus(); one('#search').select()");
	browser_type(browser, text);
}

void browser_press(struct browser *browser, const char *key)
{
	/* Buttons and summaries act on the character, not on the key. */
	call(browser, "Input.dispatchKeyEvent",
	     "\"type\":\"keyDown\",\"key\":\"%s\",\"text\":\"%s\"", key,
	     strcmp(key, "Enter") ? "" : "\\r");
}
