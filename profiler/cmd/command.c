#include "profiler/cmd/command.h"

#include <inttypes.h>
#include <math.h>

#include "profiler/output/text.h"

static void reject(struct argp_state *state, const char *option, const char *arg, char *expected)
{
	argp_error(state, "%s takes %s, not '%s'", option, expected, text_safe(arg));
}

uint64_t option_integer(struct argp_state *state, const char *option, const char *arg, uint64_t min,
			uint64_t max)
{
	guint64 value = 0;

	if (!g_ascii_string_to_unsigned(arg, 10, min, max, &value, NULL))
		reject(state, option, arg,
		       g_strdup_printf("a whole number from %" PRIu64 " to %" PRIu64, min, max));
	return value;
}

double option_number(struct argp_state *state, const char *option, const char *arg, double min,
		     double max)
{
	char *end;
	double value = g_ascii_strtod(arg, &end);

	if (end == arg || *end || !(value >= min && value <= max))
		reject(state, option, arg, g_strdup_printf("a number from %g to %g", min, max));
	return value;
}

double option_percent(struct argp_state *state, const char *option, const char *arg, double max)
{
	g_autofree char *number = g_strndup(arg, strlen(arg) - g_str_has_suffix(arg, "%"));

	return option_number(state, option, number, 0, max);
}

uint64_t option_duration(struct argp_state *state, const char *option, const char *arg,
			 uint64_t unit_ns)
{
	const struct {
		const char *suffix;
		long double ns;
	} units[] = { { "", unit_ns }, { "ns", 1 },   { "us", 1e3 },   { "ms", 1e6 },
		      { "s", 1e9 },    { "m", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 } };
	char *end;
	/* A time of day has more digits than a double. */
	long double value = strtold(arg, &end);

	for (size_t i = 0; end != arg && i < G_N_ELEMENTS(units); i++) {
		long double ns = value * units[i].ns;

		if (!strcmp(end, units[i].suffix) && ns >= 0 && ns < 0x1p62)
			return llroundl(ns);
	}
	reject(state, option, arg, g_strdup("a time such as 500ms, 10s or 2m"));
	return 0;
}

static const char *usual_word(const char *word)
{
	return g_ascii_strcasecmp(word, "text") ? word : "table";
}

unsigned int option_choice(struct argp_state *state, const char *option, const char *arg,
			   const char *const *choices)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (unsigned int i = 0; choices[i]; i++) {
		if (!g_ascii_strcasecmp(usual_word(arg), usual_word(choices[i])))
			return i;
		if (i)
			g_string_append(list, choices[i + 1] ? ", " : " or ");
		g_string_append(list, choices[i]);
	}
	reject(state, option, arg, list->str);
	return 0;
}

void option_regex(struct argp_state *state, const char *option, const char *arg, GRegex **regex)
{
	g_autoptr(GRegex) old = *regex;
	g_autofree char *pattern =
		old ? g_strdup_printf("%s|%s", g_regex_get_pattern(old), arg) : g_strdup(arg);
	GError *error = NULL;

	if (!*arg)
		reject(state, option, arg, g_strdup("a regular expression"));
	*regex = g_regex_new(pattern, G_REGEX_RAW, 0, &error);
	option_check(state, option, error);
}

void option_check(struct argp_state *state, const char *option, GError *error)
{
	if (error)
		argp_error(state, "%s: %s", option, text_safe(error->message));
}
