#include "profiler/model/namer.h"

#include "profiler/model/word_map.h"
#include "profiler/perfdata/event_kind.h"
#include "unwind/code/lock_tails.h"
#include "unwind/link_register.h"
#include "unwind/skid.h"

#define ORDINARY_SLOTS 16384
#define GRANULE 16
#define BLOCK (64 * GRANULE)
#define NEIGHBOURHOODS 16384
#define NEIGHBOURHOOD_SHIFT 8

struct named {
	struct frame frame;
	bool inlines_known;
	unsigned int inline_count;
	struct frame *inlines; /* innermost first */
};

/* A bit for each granule of a block of code, set if it is known to have no role. */
struct ordinary {
	location_t block;
	uint64_t granules;
};

struct namer {
	struct machine *machine;
	const GRegex *lock_func;
	struct word_map named; /* by location */
	/* The frame named last near a location. It is mostly in the same function. */
	const struct frame *neighbours[NEIGHBOURHOODS];
	GHashTable *lock_tails;	  /* by dso */
	struct word_map cut_offs; /* by the name of the file that has the lock code */
	struct word_map unlocks;  /* by the location of the leaf that they are inlined in */
	struct ordinary ordinary[ORDINARY_SLOTS];
	GPtrArray *generated; /* the frames in kernel code that may be replaced, such as BPF */
	const char *unknown;
	GPtrArray *frames, *expanded;
	unsigned int seam; /* the index in @frames at which a precise event unwound, or 0 */
};

struct namer *namer_create(struct machine *machine, const GRegex *lock_func)
{
	struct namer *namer = g_new0(struct namer, 1);

	namer->machine = machine;
	namer->lock_func = lock_func;
	word_map_init(&namer->named);
	namer->lock_tails = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	word_map_init(&namer->cut_offs);
	word_map_init(&namer->unlocks);
	namer->unknown = g_intern_static_string(UNKNOWN_NAME);
	namer->generated = g_ptr_array_new();
	namer->frames = g_ptr_array_new();
	namer->expanded = g_ptr_array_new();
	return namer;
}

void namer_destroy(struct namer *namer)
{
	word_map_deinit(&namer->named);
	word_map_deinit(&namer->cut_offs);
	word_map_deinit(&namer->unlocks);
	g_hash_table_unref(namer->lock_tails);
	g_ptr_array_unref(namer->generated);
	g_ptr_array_unref(namer->frames);
	g_ptr_array_unref(namer->expanded);
	g_free(namer);
}

static void take_symbol(struct frame *frame, const struct symbol *symbol)
{
	frame->symbol = g_intern_string(symbol->name);
	frame->start = symbol->start;
	frame->end = symbol->end;
}

static void name_kernel(struct namer *namer, struct frame *frame, unsigned int epoch)
{
	struct kernel_function function = kernel_function_in(
		namer->machine->kernel, frame->address - frame->is_return, epoch);

	frame->dso_name = g_intern_string(function.dso);
	if (!function.symbol.name)
		return;
	take_symbol(frame, &function.symbol);
	frame->role = lock_role_kernel(frame->symbol, function.in_lock_text, namer->lock_func);
	frame->idle = function_is_idle(frame->symbol);
}

/* A timed wait reads the clock, so the vdso counts too. */
static bool is_c_library(const char *name)
{
	return g_str_has_prefix(name, "libc.so") || g_str_has_prefix(name, "libc-2.") ||
	       g_str_has_prefix(name, "libpthread") || g_str_has_prefix(name, "ld-musl-") ||
	       !strcmp(name, "[vdso]");
}

static struct lock_role unnamed_libc_role(struct namer *namer, const struct frame *frame)
{
	GArray *tails = g_hash_table_lookup(namer->lock_tails, frame->dso);

	if (!tails) {
		tails = lock_tails_find(dso_binary(frame->dso));
		g_hash_table_insert(namer->lock_tails, frame->dso, tails);
	}
	return lock_tails_role(tails, frame->address - frame->is_return);
}

static void name_user(struct namer *namer, struct frame *frame)
{
	struct symbol symbol;

	frame->dso_name = g_intern_string(dso_name(frame->dso));
	if (dso_symbol(frame->dso, frame->address - frame->is_return, &symbol)) {
		take_symbol(frame, &symbol);
		frame->role = lock_role_user(frame->symbol, namer->lock_func);
	} else if (is_c_library(frame->dso_name) &&
		   header_has_user_stacks(namer->machine->header)) {
		frame->role = unnamed_libc_role(namer, frame);
	}
	if (is_c_library(frame->dso_name))
		frame->role.classes |= LOCK_LIBC;
}

static bool same_function(const struct frame *named, const struct frame *frame)
{
	return named && named->location >> REGION_SHIFT == frame->location >> REGION_SHIFT &&
	       frame->address - frame->is_return - named->start < named->end - named->start;
}

static void name_frame(struct namer *namer, struct frame *frame)
{
	const struct region *region = regions_get(namer->machine->regions, frame->location);

	frame->dso = region->dso;
	frame->address = region->base + (frame->location & LOCATION_OFFSET);

	uint64_t hash = hash_mix((uintptr_t)frame->dso, frame->address >> NEIGHBOURHOOD_SHIFT);
	const struct frame **neighbour = &namer->neighbours[(hash >> 32) % NEIGHBOURHOODS];

	if (same_function(*neighbour, frame)) {
		struct frame place = *frame;

		*frame = **neighbour;
		frame->location = place.location;
		frame->address = place.address;
		frame->is_return = place.is_return;
	} else if (frame->kernel) {
		name_kernel(namer, frame, region->module_epoch);
	} else {
		name_user(namer, frame);
	}

	if (frame->kernel && (!frame->end || !strcmp(frame->dso_name, "[bpf]")))
		g_ptr_array_add(namer->generated, frame);
	else
		*neighbour = frame;
}

static struct frame *frame_create(struct namer *namer, location_t location)
{
	struct named *named = word_map_alloc(&namer->named, sizeof(*named));

	named->frame = (struct frame){
		.location = location,
		.symbol = namer->unknown,
		.dso_name = namer->unknown,
		.kernel = location & LOCATION_KERNEL,
		.is_return = location & LOCATION_RETURN,
	};
	if (location_is_known(location))
		name_frame(namer, &named->frame);
	return &named->frame;
}

static inline struct frame *frame_get(struct namer *namer, location_t location)
{
	location &= ~LOCATION_CANDIDATE;

	struct frame *frame = word_map_find(&namer->named, location);

	if (!frame) {
		frame = frame_create(namer, location);
		word_map_insert(&namer->named, location, frame);
	}
	return frame;
}

void namer_kernel_changed(struct namer *namer, uint64_t start, uint64_t length)
{
	for (unsigned int i = namer->generated->len; i--;) {
		const struct frame *old = namer->generated->pdata[i];

		if (old->address - old->is_return - start >= length)
			continue;
		g_ptr_array_remove_index_fast(namer->generated, i);
		word_map_slot(&namer->named, old->location)->value =
			frame_create(namer, old->location);
	}
}

/* The granules of the block at @address that lie wholly in the frame's function. */
static uint64_t granules_of(const struct frame *frame, uint64_t address)
{
	uint64_t block = address - address % BLOCK;
	uint64_t first = (MAX(frame->start, block) - block + GRANULE - 1) / GRANULE;
	uint64_t end = MIN(frame->end - block, BLOCK) / GRANULE;

	return frame->end && first < end ? UINT64_MAX >> (64 - (end - first)) << first : 0;
}

/* Most code has no role, and finding that out should not take a frame for each address. */
static unsigned int classes_at(struct namer *namer, location_t location)
{
	location_t place = (location & ~(LOCATION_RETURN | LOCATION_CANDIDATE)) -
			   !!(location & LOCATION_RETURN);
	struct ordinary *known = &namer->ordinary[place / BLOCK % ORDINARY_SLOTS];

	if (known->block == place / BLOCK && known->granules >> place % BLOCK / GRANULE & 1)
		return 0;

	const struct frame *frame = frame_get(namer, location);

	if (known->block != place / BLOCK)
		*known = (struct ordinary){ place / BLOCK };
	if (!frame->role.classes)
		known->granules |= granules_of(frame, frame->address - frame->is_return);
	return frame->role.classes;
}

#define REACH_LOCK_CODE UINT_MAX

/*
 * How much of LOCK_REACH the search for lock code uses up at @location: 1 for an ordinary frame, 0
 * for one that a lock part may hold, and all for one that ends it. Else REACH_LOCK_CODE.
 */
static unsigned int reach_used(struct namer *namer, location_t location)
{
	unsigned int classes = classes_at(namer, location);

	if (classes & (LOCK_KERNEL_CLASSES | LOCK_EXTRA))
		return REACH_LOCK_CODE;
	if (classes & LOCK_BOUNDARY)
		return LOCK_REACH;
	return !(classes & (LOCK_HELPER | LOCK_NOBODY));
}

bool namer_keep_lock_reach(struct namer *namer, struct chain *chain)
{
	const location_t *locations = chain->locations;
	unsigned int used = 0, end = reach_used(namer, locations[0]) == REACH_LOCK_CODE ||
				     lock_source_may_be_irq_unlock(namer->machine->locks,
								   chain->addresses[0]);
	unsigned int skid = chain->depth > 1 && locations[1] & LOCATION_CANDIDATE ? SKID_FRAMES : 0;

	for (unsigned int i = 1; i < chain->depth && used < LOCK_REACH; i++) {
		unsigned int step = reach_used(namer, locations[i]);

		if (step == REACH_LOCK_CODE) {
			end = i + 1;
			used = 0;
		} else if (!(locations[i] & LOCATION_CANDIDATE)) {
			end += end == i && !step; /* a thunk is no parent */
			used += step;
		}
	}
	chain->depth = end ? MIN(MAX(end, 1 + skid) + 2, chain->depth) : 1;
	return end;
}

unsigned int namer_lines(struct namer *namer, const struct frame *frame,
			 const struct source_line **ret)
{
	uint64_t address = frame->address - frame->is_return;

	if (!location_is_known(frame->location))
		return 0;
	if (frame->kernel)
		return kernel_lines(namer->machine->kernel, address, ret);
	return dso_lines(frame->dso, address, ret);
}

static struct symbol frame_symbol(const struct frame *frame)
{
	return (struct symbol){ frame->start, frame->end, frame->end ? frame->symbol : NULL };
}

static bool link_is_caller(const struct frame *leaf, const struct frame *link)
{
	struct symbol callee = frame_symbol(leaf), holder = frame_symbol(link);

	return link_register_is_caller(&callee, &holder, link->address);
}

/*
 * A precise event reports one address and unwinds from a later one. If the task has made calls
 * meanwhile, or stayed put, the leaf's function is in the chain again. Returns how many frames go.
 */
static unsigned int skid_length(struct namer *namer, const struct frame *leaf,
				const location_t *locations, unsigned int count)
{
	for (unsigned int i = 0; i < MIN(count, SKID_FRAMES); i++) {
		const struct frame *frame = frame_get(namer, locations[i]);

		if (frame->dso == leaf->dso && frame->symbol == leaf->symbol)
			return i + 1;
	}
	return 0;
}

/* Returns how many of the frames, from the leaf on, are the kernel's. */
static unsigned int name_frames(struct namer *namer, const location_t *locations,
				unsigned int count)
{
	const struct frame *below = NULL;
	unsigned int kernel_depth = 0;

	namer->frames->len = namer->seam = 0;
	for (unsigned int i = 1; i < count; i++)
		word_map_prefetch(&namer->named, locations[i]);
	for (unsigned int i = 0; i < count; i++) {
		location_t location = locations[i];

		/* Above interrupt entry stands the interrupted instruction, not a return address.
		 */
		if (below && below->role.classes & LOCK_INTERRUPT)
			location &= ~LOCATION_RETURN;

		struct frame *frame = frame_get(namer, location);

		if (below && location & LOCATION_CANDIDATE) {
			unsigned int dropped =
				locations[i] & LOCATION_RETURN
					? !link_is_caller(below, frame)
					: skid_length(namer, below, locations + i, count - i);

			if (dropped) {
				i += dropped - 1;
				continue;
			}
			if (!(locations[i] & LOCATION_RETURN))
				namer->seam = namer->frames->len;
		}
		kernel_depth += frame->kernel && kernel_depth == namer->frames->len;
		g_ptr_array_add(namer->frames, frame);
		below = frame;
	}
	return kernel_depth;
}

/*
 * Without an NMI, all that ran with interrupts off is sampled where they come back on. On arm64
 * that is in the lock's user, so a frame is put below it. Returns how many: 0 or 1.
 */
static unsigned int add_inlined_unlock(struct namer *namer)
{
	const struct frame *leaf = namer->frames->pdata[0];

	if (!leaf->kernel || leaf->is_return || leaf->role.classes & (LOCK_TEXT | LOCK_SPIN) ||
	    !lock_source_is_irq_unlock(namer->machine->locks, leaf->address))
		return 0;

	struct named *named = word_map_get(&namer->unlocks, leaf->location, 0, sizeof(*named));

	if (!named->frame.symbol) {
		*named = (struct named){ *leaf, .inlines_known = true };
		named->frame.symbol = g_intern_static_string(INLINED_UNLOCK_NAME);
		named->frame.role = (struct lock_role){ LOCK_SPIN, LOCK_RELEASE, true };
		named->frame.inlined = true;
	}
	g_ptr_array_insert(namer->frames, 0, named);
	namer->seam += namer->seam > 0;
	return 1;
}

struct walked {
	const struct frame *const *frames;
	GHashTable *not_wrappers;
	unsigned int parent; /* if not 0, one more than the index of a frame that is no wrapper */
	unsigned int seam, true_parent; /* the frames between ran only after the sample was taken */
};

static struct lock_role role_at(const void *context, unsigned int index)
{
	const struct walked *walked = context;
	const struct frame *frame = walked->frames[index];
	struct lock_role role = frame->role;

	if (role.classes & LOCK_WRAPPER &&
	    (index + 1 == walked->parent ||
	     lock_wrappers_contain(walked->not_wrappers, frame->symbol)))
		role.classes &= ~LOCK_WRAPPER;
	/* What was sampled before the task came to wait is not a part of the wait. */
	if (!index && walked->seam && !role.classes)
		role.classes = LOCK_BOUNDARY;
	if (index >= walked->seam && index < walked->true_parent)
		role = (struct lock_role){ LOCK_NOBODY };
	return role;
}

static unsigned int find_missed_class(const struct lock_chain *chain, unsigned int selected)
{
	static const unsigned int classes[] = { LOCK_SPIN, LOCK_SLEEP, LOCK_WRAPPER, LOCK_USER };

	if (chain->depth == 1 && !role_at(chain->context, 0).classes)
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
		if (!(selected & classes[i]) && lock_part_find(chain, selected | classes[i]).length)
			return classes[i];
	}
	return 0;
}

static void find_inlines(struct namer *namer, struct named *named)
{
	const struct source_line *lines;
	unsigned int count = namer_lines(namer, &named->frame, &lines);

	named->inlines_known = true;
	named->inline_count = count ? count - 1 : 0;
	named->inlines = word_map_alloc(&namer->named, named->inline_count * sizeof(struct frame));
	for (unsigned int i = 0; i < named->inline_count; i++) {
		named->inlines[i] = named->frame;
		named->inlines[i].symbol = g_intern_string(lines[i].function ?: UNKNOWN_NAME);
		named->inlines[i].inlined = true;
	}
}

static void expand_inlines(struct namer *namer, const struct trace_options *options,
			   struct trace *trace)
{
	unsigned int first = trace->first;

	namer->expanded->len = 0;
	for (unsigned int i = 0; i < trace->depth; i++) {
		struct named *named = namer->frames->pdata[i];

		if (!named->inlines_known &&
		    (named->frame.kernel ? options->kernel_inlines : options->user_inlines))
			find_inlines(namer, named);
		if (i == first)
			trace->first = namer->expanded->len;
		for (unsigned int level = 0; level < named->inline_count; level++)
			g_ptr_array_add(namer->expanded, &named->inlines[level]);
		g_ptr_array_add(namer->expanded, &named->frame);
	}
	trace->frames = (const struct frame *const *)namer->expanded->pdata;
	trace->depth = namer->expanded->len;
}

static struct frame *cut_off_frame(struct namer *namer, const struct frame *below)
{
	struct named *named = word_map_find(&namer->cut_offs, (uintptr_t)below->dso_name);

	if (!named) {
		named = word_map_alloc(&namer->cut_offs, sizeof(*named));
		named->frame.symbol = g_intern_static_string(CUT_OFF_NAME);
		named->frame.dso_name = below->dso_name;
		named->frame.kernel = below->kernel;
		word_map_insert(&namer->cut_offs, (uintptr_t)below->dso_name, named);
	}
	return &named->frame;
}

/* The frame that called the lock function below the seam, if the code tells; else 0. */
static unsigned int find_true_parent(struct namer *namer, unsigned int kernel_depth)
{
	uint64_t path[CHAIN_MAX];

	if (namer->seam >= kernel_depth)
		return 0;
	for (unsigned int i = 0; i < kernel_depth; i++)
		path[i] = ((const struct frame *)namer->frames->pdata[i])->address;
	return lock_source_true_parent(namer->machine->locks,
				       &(struct kernel_chain){ path, kernel_depth, namer->seam });
}

static void find_lock_part(struct namer *namer, unsigned int kernel_depth,
			   const struct trace_options *options, struct trace *trace)
{
	const struct frame *const *frames = (const struct frame *const *)namer->frames->pdata;
	struct walked walked = { frames, options->not_wrappers, .seam = namer->seam };
	struct lock_chain chain = { namer->frames->len, kernel_depth, role_at, &walked };
	struct lock_part *lock = &trace->lock;
	unsigned int hider;

	*lock = lock_part_find(&chain, options->classes);
	if (namer->seam && lock->length == namer->seam && !trace->added) {
		walked.true_parent = find_true_parent(namer, kernel_depth);
		*lock = lock_part_find(&chain, options->classes);
	}
	if (lock->cut_off && frames[lock->outer]->kernel &&
	    lock_wrappers_contain(options->later_wrappers, frames[lock->outer]->symbol)) {
		walked.parent = lock->outer + 1;
		*lock = lock_part_find(&chain, options->classes);
		trace->ends_in_wrapper = true;
	}
	if (lock->length) {
		trace->lock_function = frames[lock->inner];
		trace->lock_entry = frames[lock->outer];
		trace->parent_skidded = lock->length == namer->seam && !lock->cut_off &&
					lock->length != walked.true_parent;
	} else {
		trace->missed_class = find_missed_class(&chain, options->classes);
	}
	if (!trace->missed_class && !namer->seam &&
	    lock_part_is_hidden(&chain, options->classes, lock, &hider))
		trace->hidden_by = frames[hider];
}

void namer_trace(struct namer *namer, const location_t *locations, unsigned int count,
		 const struct trace_options *options, struct trace *ret)
{
	GPtrArray *frames = namer->frames;
	unsigned int kernel_depth = name_frames(namer, locations, count);

	*ret = (struct trace){ .leaf = frames->pdata[0] };
	ret->added = add_inlined_unlock(namer);
	kernel_depth += ret->added;
	find_lock_part(namer, kernel_depth, options, ret);

	/* The recorder trimmed without the added frame, so that one is free. */
	unsigned int kept =
		options->depth ? depth_keep(&ret->lock, frames->len,
					    options->depth + (ret->added && ret->lock.length <= 1))
			       : frames->len;

	if (options->only_spinning && ret->lock.length && ret->lock.kind != LOCK_SPINNING)
		*ret = (struct trace){ .leaf = ret->leaf, .added = ret->added };

	const struct lock_part lock = ret->lock;

	ret->uncut_depth = frames->len;
	frames->len = kept;
	ret->lock.cut_off |= lock.length == frames->len;
	if (options->lock_parent && ret->lock.cut_off) {
		/* Whatever follows the gap is not the lock's caller, nor a path to it. */
		ret->uncut_depth = frames->len = lock.length;
		g_ptr_array_add(frames, cut_off_frame(namer, ret->lock_entry));
	}

	ret->frames = ret->uncut = (const struct frame *const *)frames->pdata;
	ret->depth = frames->len;
	ret->kernel_depth = MIN(kernel_depth, ret->uncut_depth);
	ret->by_parent = options->lock_parent;
	ret->first = MAX(options->lock_parent ? lock.length : 0, ret->added);
	ret->charged = ret->frames[ret->first];
	if (options->user_inlines || options->kernel_inlines)
		expand_inlines(namer, options, ret);
}
