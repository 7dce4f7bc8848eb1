#include "profiler/model/kernel/lock_source.h"

#include "profiler/model/kernel/vmlinux_code.h"
#include "profiler/perfdata/event_kind.h"

struct lock_source {
	const struct header *header;
	struct kernel *kernel;
	GPtrArray *notes;

	struct lock_facts *stored;
	bool payload_read;
	unsigned int news_read;

	const char *vmlinux_path;
	bool vmlinux_tried;
	struct vmlinux_code *code; /* or NULL, and @no_code says why */
	GError *no_code;
	struct lock_facts *learned; /* from @code, so by linked addresses */
	uint64_t slide;
	GArray *linked; /* uint64_t: the chain that was asked about last */
};

struct lock_source *lock_source_create(const struct header *header, struct kernel *kernel,
				       const struct symbol_options *options, GPtrArray *notes)
{
	struct lock_source *source = g_new0(struct lock_source, 1);

	source->header = header;
	source->kernel = kernel;
	source->notes = notes;
	source->stored = lock_facts_create();
	source->vmlinux_path = options->vmlinux;
	source->learned = lock_facts_create();
	source->linked = g_array_new(false, false, sizeof(uint64_t));
	return source;
}

void lock_source_destroy(struct lock_source *source)
{
	g_array_unref(source->linked);
	lock_facts_destroy(source->learned);
	g_clear_error(&source->no_code);
	g_clear_pointer(&source->code, vmlinux_code_destroy);
	lock_facts_destroy(source->stored);
	g_free(source);
}

static void decode(struct lock_source *source, GBytes *bytes)
{
	g_autoptr(GError) error = NULL;

	if (!lock_facts_decode(source->stored, bytes, &error))
		note_add(source->notes, "some locks have no names: %s", error->message);
}

static unsigned int news_count(const struct header *header)
{
	return header->lock_news ? header->lock_news->len : 0;
}

const struct lock_facts *lock_source_facts(struct lock_source *source)
{
	const struct header *header = source->header;

	if (!source->payload_read && header->payloads[PRIVATE_LOCK_FACTS]) {
		source->payload_read = true;
		decode(source, header->payloads[PRIVATE_LOCK_FACTS]);
	}
	while (source->news_read < news_count(header))
		decode(source, header->lock_news->pdata[source->news_read++]);
	return source->stored;
}

bool lock_source_has_addresses(const struct lock_source *source)
{
	return source->header->identity && source->header->identity->holders;
}

bool lock_source_has_holders(const struct lock_source *source)
{
	return source->vmlinux_path || lock_source_has_addresses(source);
}

bool lock_source_has_names(const struct lock_source *source)
{
	return lock_source_has_holders(source) || source->header->payloads[PRIVATE_LOCK_FACTS] ||
	       news_count(source->header);
}

/* A pipe of lprof's brings its facts after the samples that they are about. */
static bool facts_may_follow(const struct header *header)
{
	return header->identity && !header->closing;
}

bool lock_source_needs_caller(struct lock_source *source, uint64_t address)
{
	if (source->vmlinux_path || facts_may_follow(source->header))
		return true;
	return lock_source_has_names(source) &&
	       lock_facts_path_goes_on(lock_source_facts(source), address);
}

/* NULL without a vmlinux that can be followed. */
static struct lock_flow *vmlinux_flow(struct lock_source *source)
{
	if (source->vmlinux_path && !source->vmlinux_tried) {
		struct binary *vmlinux = kernel_vmlinux(source->kernel, &source->slide);

		source->vmlinux_tried = true;
		if (vmlinux)
			source->code = vmlinux_code_create(vmlinux, &source->no_code);
	}
	return source->code ? vmlinux_code_flow(source->code) : NULL;
}

/* KASLR moves the addresses inside instructions too, so the chain is moved to the file's code. */
static struct kernel_chain linked_chain(struct lock_source *source,
					const struct kernel_chain *chain)
{
	uint64_t *ips = (uint64_t *)g_array_set_size(source->linked, chain->depth)->data;

	for (unsigned int i = 0; i < chain->depth; i++)
		ips[i] = chain->ips[i] - source->slide;
	return (struct kernel_chain){ ips, chain->depth, chain->parent };
}

static const struct lock_site *stored_site(struct lock_source *source,
					   const struct kernel_chain *chain)
{
	return lock_facts_site(lock_source_facts(source), chain->ips + chain->parent,
			       chain->depth - chain->parent);
}

/* What the vmlinux says, by its own addresses. NULL without one. */
static const struct lock_site *learned_site(struct lock_source *source,
					    const struct kernel_chain *chain)
{
	struct lock_flow *flow = vmlinux_flow(source);

	if (!flow)
		return NULL;

	struct kernel_chain linked = linked_chain(source, chain);

	return chain->parent ? lock_facts_learn_site(source->learned, flow, &linked)
			     : lock_facts_learn_irq_unlock(source->learned, flow, &linked);
}

bool lock_source_is_irq_unlock(struct lock_source *source, uint64_t address)
{
	return header_is_arm64(source->header) &&
	       (lock_facts_is_irq_unlock(lock_source_facts(source), address) ||
		learned_site(source, &(struct kernel_chain){ &address, 1 }));
}

bool lock_source_may_be_irq_unlock(struct lock_source *source, uint64_t address)
{
	return (facts_may_follow(source->header) && header_is_arm64(source->header)) ||
	       lock_source_is_irq_unlock(source, address);
}

unsigned int lock_source_true_parent(struct lock_source *source, const struct kernel_chain *chain)
{
	const struct lock_site *site = stored_site(source, chain);

	if (!site || !site->to_caller)
		site = learned_site(source, chain);
	return site && site->to_caller ? chain->parent + site->to_caller - 1 : 0;
}

static bool lacked_means(const struct lock_site *site)
{
	return !site || site->lock.unnamed == LOCK_UNNAMED_NO_CODE ||
	       site->lock.unnamed == LOCK_UNNAMED_NO_TYPES;
}

/* The recorder saw the code as the kernel had patched it, and saw modules too, so it goes first. */
bool lock_source_site(struct lock_source *source, const struct kernel_chain *chain,
		      struct lock_identity *ret)
{
	const struct lock_site *site = stored_site(source, chain);

	if (site)
		*ret = site->lock;
	if (!lacked_means(site))
		return site;

	const struct lock_site *learned = learned_site(source, chain);

	if (!learned || (site && lacked_means(learned)))
		return site;
	*ret = learned->lock;
	ret->site += source->slide;
	return true;
}

bool lock_source_held(struct lock_source *source, const struct kernel_chain *chain, GArray *ret)
{
	const struct lock_holds *holds = NULL;
	bool stored = lock_source_has_addresses(source);

	g_array_set_size(ret, 0);
	if (stored)
		holds = lock_facts_holds(lock_source_facts(source), chain->ips, chain->depth);
	if (holds)
		g_array_append_vals(ret, holds->locks, holds->count);
	if (ret->len || !vmlinux_flow(source))
		return holds ? holds->complete : stored;

	struct kernel_chain linked = linked_chain(source, chain);
	bool complete = lock_flow_held(vmlinux_flow(source), &linked, ret);

	for (unsigned int i = 0; i < ret->len; i++)
		g_array_index(ret, struct held_lock, i).lock.site += source->slide;
	return complete;
}

void lock_source_caveats(struct lock_source *source, GPtrArray *notes)
{
	const GPtrArray *stored = lock_facts_caveats(lock_source_facts(source));

	if (!source->code)
		notes_merge(notes, stored);
	if (source->no_code)
		note_add(notes, "%s names no locks: %s.", source->vmlinux_path,
			 source->no_code->message);
	if (source->code && vmlinux_code_problem(source->code))
		note_add(notes, "%s has no types, so it names only global locks: %s.",
			 source->vmlinux_path, vmlinux_code_problem(source->code));
}
