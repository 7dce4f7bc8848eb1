/*
 * A mangled name can refer back to its own parts, so a few hundred bytes can stand for terabytes
 * of text, or for a search that prints nothing and never ends. libiberty has no limit on either.
 * Its callback forms keep their state on the stack, so they can be left with a jump.
 */
#include <glib.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#include "symbols/name.h"

/* Keeps libiberty.h from declaring a basename() of its own. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define CPU_TIME_MAX_NS 50000000
/* No shorter C++ name has room for enough back references to matter. */
#define HARMLESS_LENGTH 100

struct attempt {
	sigjmp_buf give_up;
	size_t length;
	char text[NAME_LENGTH_MAX + 1];
};

static __thread struct attempt *timed_attempt;

static void append(const char *text, size_t length, void *data)
{
	struct attempt *attempt = data;

	if (length > NAME_LENGTH_MAX - attempt->length)
		siglongjmp(attempt->give_up, 1);
	memcpy(attempt->text + attempt->length, text, length);
	attempt->length += length;
}

static void time_is_up(int signal G_GNUC_UNUSED)
{
	if (timed_attempt)
		siglongjmp(timed_attempt->give_up, 1);
}

typedef int demangler_fn(const char *mangled, int options, demangle_callbackref print, void *data);

static bool run(demangler_fn *demangler, const char *mangled, struct attempt *attempt, bool timed)
{
	attempt->length = 0;
	if (sigsetjmp(attempt->give_up, false)) {
		timed_attempt = NULL;
		return false;
	}
	timed_attempt = timed ? attempt : NULL;

	bool understood = demangler(mangled, DMGL_NO_OPTS, append, attempt);

	timed_attempt = NULL;
	return understood;
}

static bool run_limited(demangler_fn *demangler, const char *mangled, struct attempt *attempt,
			bool harmless)
{
	if (harmless)
		return run(demangler, mangled, attempt, false);

	struct sigaction action = { .sa_handler = time_is_up, .sa_flags = SA_NODEFER | SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGVTALRM,
				  ._sigev_un._tid = gettid() };
	struct itimerspec limit = { { 0, CPU_TIME_MAX_NS }, { 0, CPU_TIME_MAX_NS } };
	timer_t timer;

	if (sigaction(SIGVTALRM, &action, NULL) ||
	    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer))
		return false;
	timer_settime(timer, 0, &limit, NULL);

	bool understood = run(demangler, mangled, attempt, true);

	timer_delete(timer);
	return understood;
}

char *name_demangle(const char *name)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;

	/* "@plt" or a symbol version. */
	const char *tail = strchrnul(name, '@');
	g_autofree char *mangled = g_strndup(name, tail - name);
	struct attempt attempt;

	/*
	 * Rust goes first, since its older names are valid C++ names too. Its newer ones hold
	 * counts, so even a short one can be endless.
	 */
	if (!run_limited(rust_demangle_callback, mangled, &attempt, name[1] == 'Z') &&
	    !run_limited(cplus_demangle_v3_callback, mangled, &attempt,
			 strlen(mangled) <= HARMLESS_LENGTH))
		return NULL;
	attempt.text[attempt.length] = '\0';
	return g_strconcat(attempt.text, tail, NULL);
}
