#include "symbols/error.h"

#include <errno.h>

G_DEFINE_QUARK(lprof, lprof_error)

bool fail(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(LPROF_ERROR, LPROF_ERROR_FAILED, format, args));
	va_end(args);
	return false;
}

bool fail_usage(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(LPROF_ERROR, LPROF_ERROR_USAGE, format, args));
	va_end(args);
	return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
	int cause = errno;
	va_list args;

	va_start(args, format);
	char *what = g_strdup_vprintf(format, args);
	va_end(args);

	fail(error, "%s: %s", what, g_strerror(cause));
	g_free(what);
	errno = cause;
	return false;
}

void note_add(GPtrArray *notes, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *note = g_strdup_vprintf(format, args);
	va_end(args);

	if (g_ptr_array_find_with_equal_func(notes, note, g_str_equal, NULL))
		g_free(note);
	else
		g_ptr_array_add(notes, note);
}

void notes_merge(GPtrArray *notes, const GPtrArray *more)
{
	for (unsigned int i = 0; i < more->len; i++)
		note_add(notes, "%s", (const char *)more->pdata[i]);
}
