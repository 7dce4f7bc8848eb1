#include "profiler/cmd/elsewhere.h"

#define NO_COUNTERPART "lprof has nothing like it"

static const struct {
	const char *command, *subcommand, *advice;
} commands[] = {
	{ "lock", NULL,
	  "'lprof locks' names locks and their holders, and 'lprof latency --rule lock' times "
	  "each wait" },
	{ "ftrace", "latency",
	  "'lprof ftrace --graph-funcs FUNCTION' times each call, and "
	  "'lprof latency --start EVENT --end EVENT' gives a histogram" },
	{ "kwork", NULL, "'lprof latency --rule irq' and '--rule softirq' time interrupts" },
	{ "sched", NULL, "'lprof latency --rule wakeup' times the wait for a CPU" },
	{ "trace", NULL, "'lprof latency --rule syscall' times system calls" },
	{ "data", NULL, "'lprof export' converts recordings" },
	{ "evlist", NULL, "'lprof report --header-only' lists a recording's events" },
	{ "archive", NULL, "a recording holds its own names, so copy just the file" },
	{ "stat", NULL, "lprof samples and does not count; use 'perf stat'" },
	{ "c2c", NULL,
	  "lprof does not sample memory accesses; use 'perf c2c', or 'lprof locks' for a lock's "
	  "cache line" },
	{ "mem", NULL, "lprof does not sample memory accesses; use 'perf mem'" },
	{ "probe", NULL, "add the probe with 'perf probe', and 'lprof record -e' takes it" },
	{ "inject", NULL, NO_COUNTERPART },
	{ "kmem", NULL, NO_COUNTERPART },
	{ "kvm", NULL, NO_COUNTERPART },
	{ "bench", NULL, NO_COUNTERPART },
};

bool elsewhere_check(char *const *argv, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		const char *second = commands[i].subcommand;

		if (!strcmp(argv[0], commands[i].command) &&
		    (!second || !g_strcmp0(argv[1], second)))
			return fail_usage(error, "'%s%s%s' is perf's: %s", argv[0],
					  second ? " " : "", second ?: "", commands[i].advice);
	}
	return true;
}

enum {
	OPT_OFF_CPU = 0x2000
};

static error_t refuse_option(int key, char *arg G_GNUC_UNUSED, struct argp_state *state)
{
	if (key == 'b' || key == 'j')
		argp_failure(state, LPROF_ERROR_USAGE, 0,
			     "lprof does not record branch stacks; use 'perf record -%c'", key);
	if (key == OPT_OFF_CPU)
		argp_failure(
			state, LPROF_ERROR_USAGE, 0,
			"--off-cpu is perf's: 'lprof latency --rule lock' times waits for locks, "
			"asleep too, and 'lprof latency --help' has the other waits");
	return ARGP_ERR_UNKNOWN;
}

const struct argp elsewhere_record_argp = {
	(const struct argp_option[]){
		{ "branch-any", 'b', NULL, OPTION_HIDDEN },
		{ "branch-filter", 'j', "FILTER", OPTION_HIDDEN },
		{ "off-cpu", OPT_OFF_CPU, NULL, OPTION_HIDDEN },
		{ 0 },
	},
	refuse_option,
};
