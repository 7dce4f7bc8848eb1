#include "profiler/model/code/call_check.h"

#include "profiler/model/code/code.h"

/* The kernel, or one binary. */
struct image {
	struct code code;
	struct call_sites *sites; /* NULL without code */
};

struct pair {
	const struct frame *caller;
	const char *callee; /* interned */
	uint64_t callee_start;
	struct checked_call call;
};

struct call_check {
	struct recording *recording;
	GHashTable *images; /* struct dso, or NULL for the kernel -> struct image */
	GHashTable *pairs;  /* set of struct pair */
};

static void image_destroy(void *data)
{
	struct image *image = data;

	call_sites_destroy(image->sites);
	g_free(image);
}

static unsigned int pair_hash(const void *data)
{
	const struct pair *pair = data;

	return pair->caller->address * 31 + pair->callee_start;
}

static gboolean pair_equal(const void *a, const void *b)
{
	const struct pair *first = a, *second = b;

	return first->caller == second->caller && first->callee == second->callee &&
	       first->callee_start == second->callee_start;
}

struct call_check *call_check_create(struct recording *recording)
{
	struct call_check *check = g_new(struct call_check, 1);

	check->recording = recording;
	check->images = g_hash_table_new_full(NULL, NULL, NULL, image_destroy);
	check->pairs = g_hash_table_new_full(pair_hash, pair_equal, g_free, NULL);
	return check;
}

void call_check_destroy(struct call_check *check)
{
	if (!check)
		return;
	g_hash_table_unref(check->pairs);
	g_hash_table_unref(check->images);
	g_free(check);
}

static bool read_function(void *code, uint64_t address, struct symbol *ret)
{
	return code_function(code, address, ret);
}

static GArray *read_instructions(void *code, const struct symbol *function)
{
	return code_disassemble(code, function, SYNTAX_INTEL, NULL);
}

static const struct image *find_image(struct call_check *check, const struct frame *frame)
{
	struct image *image = g_hash_table_lookup(check->images, frame->dso);

	if (image)
		return image;
	image = g_new0(struct image, 1);
	if (code_of_frame(check->recording, frame, &image->code, NULL))
		image->sites = call_sites_create(
			&(struct code_reader){ read_function, read_instructions, &image->code });
	g_hash_table_insert(check->images, frame->dso, image);
	return image;
}

static struct checked_call judge(struct call_check *check, const struct frame *caller,
				 const struct frame *callee)
{
	const struct image *image = find_image(check, caller);
	uint64_t from = caller->address + image->code.bias;
	uint64_t to = callee->dso == caller->dso ? callee->start + image->code.bias : 0;
	struct checked_call call = { CALL_UNKNOWN };

	if (!image->sites)
		return call;
	call.verdict = call_sites_judge(image->sites, from, callee->symbol, to);
	if (call.verdict == CALL_WRONG || !caller->kernel || !callee->role.classes)
		return call;

	const char *via = call_sites_tail_caller(image->sites, from, to);

	/* That one lock function ends in another is no news. */
	if (via && !(lock_role_kernel(via, false, NULL).classes & (LOCK_SPIN | LOCK_SLEEP)))
		call.via = g_intern_string(via);
	return call;
}

/* After a precise event's skid, the lock part ends in the function that the parent called next. */
static const struct frame *called_by_parent(const struct trace *trace)
{
	const struct frame *last = trace->uncut[trace->lock.length - 1];

	return last->role.classes & LOCK_NOBODY ? trace->lock_entry : last;
}

struct checked_call call_check_parent(struct call_check *check, const struct trace *trace)
{
	if (!trace->lock.length || trace->lock.cut_off)
		return (struct checked_call){ CALL_UNKNOWN };

	const struct frame *caller = trace->uncut[trace->lock.length];
	const struct frame *callee = called_by_parent(trace);
	struct pair wanted = { caller, callee->symbol, callee->start };
	const struct pair *known;

	if (!caller->is_return || !caller->end || !callee->end ||
	    caller->kernel != callee->kernel || callee->role.classes & LOCK_INTERRUPT)
		return (struct checked_call){ CALL_UNKNOWN };
	known = g_hash_table_lookup(check->pairs, &wanted);
	if (known)
		return known->call;
	wanted.call = judge(check, caller, callee);
	g_hash_table_add(check->pairs, g_memdup2(&wanted, sizeof(wanted)));
	return wanted.call;
}
