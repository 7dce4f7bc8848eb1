#include "profiler/capture/cpus.h"
#include "profiler/capture/event_spec.h"
#include "tests/support/shell.h"

static GPtrArray *try_parse(const char *name, GError **error)
{
	g_autoptr(GPtrArray) specs =
		g_ptr_array_new_with_free_func((GDestroyNotify)event_spec_destroy);
	g_autoptr(Tracefs) tracefs = NULL;

	scratch_enter();
	return event_specs_parse(specs, name, "devices", &tracefs, error) ? g_steal_pointer(&specs)
									  : NULL;
}

static GPtrArray *parse(const char *name, unsigned int count)
{
	g_autoptr(GError) error = NULL;
	GPtrArray *specs = try_parse(name, &error);

	cr_assert(specs, "%s", error->message);
	cr_assert_eq(specs->len, count);
	return specs;
}

static void add_pmu(const char *name, int type, const char *cpus)
{
	sh_ok("mkdir -p devices/%s && cd $_ && echo %d >type && echo %s >cpus", name, type, cpus);
}

Test(event_spec, modifiers_choose_levels_and_precision)
{
	g_autoptr(GPtrArray) specs = parse("cycles:upp", 1);
	const struct event_spec *spec = specs->pdata[0];

	cr_assert_str_eq(spec->name, "cycles:upp");
	cr_assert_eq(spec->attr.type, PERF_TYPE_HARDWARE);
	cr_assert_eq(spec->attr.config, PERF_COUNT_HW_CPU_CYCLES);
	cr_assert(spec->attr.exclude_kernel && !spec->attr.exclude_user);
	cr_assert(spec->attr.precise_ip == 2);
	cr_assert_null(spec->cpus);
}

Test(event_spec, terms_set_the_rate_of_one_event)
{
	g_autoptr(GPtrArray) specs = parse("cs/period=7,call-graph=no/k", 1);
	const struct event_spec *spec = specs->pdata[0];

	cr_assert_eq(spec->attr.config, PERF_COUNT_SW_CONTEXT_SWITCHES);
	cr_assert(spec->attr.sample_period == 7 && !spec->attr.freq);
	cr_assert(spec->no_chain && spec->attr.exclude_user);
}

Test(event_spec, hybrid_cpu_has_a_hardware_event_for_each_kind_of_core)
{
	add_pmu("cpu_core", 4, "0-15");
	add_pmu("cpu_atom", 10, "16-23");

	g_autoptr(GPtrArray) specs = parse("instructions:u", 2), timer = parse("cpu-clock", 1);
	g_autoptr(GPtrArray) one = parse("cpu_atom/r1a8/", 1);
	const struct event_spec *atom = specs->pdata[0], *core = specs->pdata[1];
	const struct event_spec *raw = one->pdata[0], *clock = timer->pdata[0];

	cr_assert_str_eq(clock->name, "cpu-clock");
	cr_assert_str_eq(atom->name, "cpu_atom/instructions/u");
	cr_assert_eq(atom->attr.config, 10ull << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	cr_assert_eq(core->attr.config, 4ull << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	cr_assert(cpus_contain(atom->cpus, 16) && !cpus_contain(atom->cpus, 15));
	cr_assert(cpus_contain(core->cpus, 15) && !cpus_contain(core->cpus, 16));
	cr_assert(raw->attr.type == 10 && raw->attr.config == 0x1a8);
}

Test(event_spec, kind_of_core_that_is_all_offline_is_left_out)
{
	add_pmu("cpu_core", 4, "0-15");
	add_pmu("cpu_atom", 10, "");

	g_autoptr(GPtrArray) specs = parse("cycles", 1);

	cr_assert_str_eq(((struct event_spec *)specs->pdata[0])->name, "cpu_core/cycles/");
}

Test(event_spec, bad_names_say_what_is_wrong)
{
	static const char *const cases[][2] = {
		{ "cylces", "lprof list" },	     { "cycles:x", "modifier" },
		{ "cycles:pppp", "modifier" },	     { "cycles/period=0/", "unknown term" },
		{ "cycles/period=1", "closing" },    { "{cycles", "group" },
		{ "cpu_atom/cycles/", "try plain" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		cr_assert_null(try_parse(cases[i][0], &error), "%s", cases[i][0]);
		assert_contains(error->message, cases[i][1]);
	}
}
