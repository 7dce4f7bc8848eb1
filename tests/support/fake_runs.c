#include "tests/support/fake_runs.h"

#include "tests/support/fake_locks.h"

static void replace(char **text, const char *with)
{
	g_free(*text);
	*text = g_strdup(with);
}

static void save_run(const struct fake_runs *runs, unsigned int index)
{
	bool named = runs->loads->lock;
	g_auto(FakeLocks) locks = named ? fake_locks_create(runs->holders)
					: (FakeLocks){ fake_create(), lock_facts_create() };
	struct fake_recording *fake = locks.fake;
	g_autofree char *path = g_strdup_printf("%s/%s%u.data", runs->folder,
						runs->append ? runs->labels : "", index + 1);
	struct header *header = fake->header;

	if (!named)
		((struct event *)fake_event(fake, runs->event ?: "cpu-clock"))->attr.precise_ip =
			runs->precise;
	replace(&header->identity->labels, runs->labels);
	replace(&header->identity->command, runs->command);
	if (g_strcmp0(runs->boot, "each"))
		replace(&header->identity->boot_id, runs->boot ?: "a");
	if (runs->version)
		replace(&header->identity->kernel_version, runs->version);
	header->cpus_online = header->cpus_available = runs->cpus ?: 4;
	header->identity->depth = runs->literal_depth;
	header->identity->lock_reserve = 0;
	header->closing->work = runs->work;
	header->closing->duration_ns = 1000000000;
	fake->time += index * header->closing->duration_ns;

	for (const struct fake_load *load = runs->loads; load->stack; load++) {
		if (load->lock)
			fake_site(&locks, strrchr(load->stack, ' ') + 1, load->lock);
		if (load->holds)
			fake_holds(&locks, load->stack, { load->holds });
		fake_sample(fake, .stack = load->stack,
			    .repeat = load->samples * (100 + index) / 100);
	}
	fake_sample(fake, .stack = "copy_page do_fault", .repeat = 600);
	fake_sample(fake, .stack = "0x401000", .repeat = 400);
	if (runs->idle)
		fake_sample(fake, .stack = "default_idle do_idle", .idle = true,
			    .repeat = runs->idle);
	if (runs->lost)
		fake_lost(fake, runs->lost);
	if (runs->throttled)
		fake_sideband(fake, (struct sideband){ .type = PERF_RECORD_THROTTLE });
	if (named)
		fake_locks_save(&locks, path);
	else
		fake_save(fake, path);
}

void fake_runs_save(struct fake_runs runs)
{
	sh_ok("rm -rf %s && mkdir -p %s", runs.append ? "" : runs.folder, runs.folder);
	for (unsigned int i = 0; i < (runs.count ?: 5); i++)
		save_run(&runs, i);
}

struct json_object *row_of(struct json_object *comparison, const char *symbol)
{
	struct json_object *row = json_row(json_at(comparison, "/rows"), "symbol", symbol);

	cr_assert(row, "no row for %s", symbol);
	return row;
}
