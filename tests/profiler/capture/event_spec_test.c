#include "profiler/capture/cpus.h"
#include "profiler/capture/event_spec.h"
#include "profiler/capture/names/generic_events.h"
#include "profiler/perfdata/event.h"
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

static struct perf_event_attr attr_of(const char *name)
{
	g_autoptr(GPtrArray) specs = parse(name, 1);

	return ((struct event_spec *)specs->pdata[0])->attr;
}

/* AMD's event number is in two pieces. */
static void add_x86_pmu(void)
{
	sh_ok("mkdir -p devices/cpu/{format,events} && cd devices/cpu && echo 4 >type && cd format "
	      "&&"
	      "echo config:0-7,32-35 >event && echo config:8-15 >umask && echo config:23 >inv &&"
	      "echo config1:0-15 >ldlat && echo event=0xcd,umask=1,ldlat=3 >../events/mem-loads");
}

Test(event_spec, terms_and_aliases_of_a_pmu_come_from_sysfs)
{
	add_x86_pmu();
	cr_assert_eq(attr_of("cpu/event=0x3c/").type, 4);
	cr_assert_eq(attr_of("cpu/event=0x1c2, umask=3,inv/").config, 0x1008003c2);
	cr_assert_eq(attr_of("cpu/config=0x1234,event=1/").config, 0x1201);
	cr_assert_eq(attr_of("cpu/r0x1a8/").config, 0x1a8);
	cr_assert_eq(attr_of("cpu/instructions/").config, PERF_COUNT_HW_INSTRUCTIONS);
	cr_assert_eq(attr_of("cpu/mem-loads,ldlat=30/P").config1, 30);
	cr_assert_eq(attr_of("MEM-LOADS:u").config, 0x1cd);
	cr_assert_eq(attr_of("mem-loads/ldlat=50,period=0x10/").sample_period, 16);

	g_autoptr(GPtrArray) named = parse("cpu/event=0x3c,name='mine'/k", 1);
	g_autoptr(GError) wide = NULL, unknown = NULL;

	cr_assert_str_eq(((struct event_spec *)named->pdata[0])->name, "mine");
	cr_assert_null(try_parse("cpu/umask=0x100/", &wide));
	assert_contains(wide->message, "up to 0xff");
	cr_assert_null(try_parse("cpu/umsk=1/", &unknown));
	assert_contains(unknown->message, "umask=N");
}

Test(event_spec, every_cache_event_is_known_by_its_name_and_perfs_others)
{
	for (unsigned int i = 0; i < CACHE_EVENTS; i++) {
		struct perf_event_attr attr = { PERF_TYPE_HW_CACHE,
						.config = cache_event_config(i) };
		g_autofree char *name = attr_name(&attr);

		cr_assert_eq(attr_of(name).type, PERF_TYPE_HW_CACHE, "%s", name);
		cr_assert_eq(attr_of(name).config, attr.config, "%s", name);
	}
	cr_assert_eq(attr_of("l1d-write-miss:u").config, attr_of("L1-dcache-store-misses").config);
	cr_assert_eq(attr_of("LLC-misses").config, attr_of("LLC-load-misses").config);
	cr_assert_eq(attr_of("branch-misses").type, PERF_TYPE_HARDWARE);
}

#ifdef __x86_64__
Test(event_spec, vendors_names_come_from_libpfm4)
{
	g_autoptr(GError) error = NULL;

	g_setenv("LIBPFM_FORCE_PMU", "skl", true);
	cr_assert_eq(attr_of("mem_load_retired.l3_miss").config & 0xffff, 0x20d1);
	cr_assert_eq(attr_of("MEM_LOAD_RETIRED:L3_MISS:kpp").config & 0xffff, 0x20d1);
	cr_assert(attr_of("cpu/mem_load_retired.l3_miss,period=9/u").exclude_kernel);
	cr_assert_null(try_parse("mem_load_retired.l9_miss", &error));
	assert_contains(error->message, "'lprof list mem_load_retired'");
}
#endif

Test(event_spec, braces_make_a_group_that_shares_its_modifiers)
{
	g_auto(GStrv) names = event_names_split("{cycles:p,cs/period=2,freq=3/}:k, faults");
	g_autoptr(GPtrArray) specs = parse(names[0], 2), weak = parse("{cycles,cs}:W", 2);
	const struct event_spec *leader = specs->pdata[0], *member = specs->pdata[1];

	cr_assert_str_eq(names[1], "faults");
	cr_assert(leader->group && leader->group == member->group);
	cr_assert(leader->attr.exclude_user && member->attr.exclude_user);
	cr_assert(leader->attr.precise_ip && !member->attr.precise_ip);
	cr_assert_eq(((struct event_spec *)weak->pdata[1])->group, 0);
}

Test(event_spec, bad_names_say_what_is_wrong)
{
	static const char *const cases[][2] = {
		{ "cylces", "lprof list" },
		{ "cycles:x", "modifier" },
		{ "cycles:pppp", "modifier" },
		{ "cycles/period=0/", "unknown term" },
		{ "cycles/period=1", "closing" },
		{ "{cycles", "group" },
		{ "{}", "group" },
		{ "{{cs}}", "group" },
		{ "{cs,}", "not an event" },
		{ "{cycles,cs}:S", "without the S" },
		{ "mem:0x1000", "breakpoints" },
		{ "cycles/max-stack=2/", "--depth" },
		{ "cycles/call-graph=dwarf/", "--call-graph" },
		{ "cpu/event=0x3c/", "no PMU" },
		{ "cpu_atom/cycles/", "try plain" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		cr_assert_null(try_parse(cases[i][0], &error), "%s", cases[i][0]);
		assert_contains(error->message, cases[i][1]);
	}
}
