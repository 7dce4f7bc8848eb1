#include "symbols/kernel/stored_code.h"

#include "symbols/packed.h"

#define FUNCTIONS_MAX (256 << 10)

struct function {
	uint64_t address;
	size_t size;
	uint8_t bytes[];
};

struct stored_code {
	GTree *functions; /* a set, by address */
	size_t size;
};

static int compare_addresses(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

struct stored_code *stored_code_create(void)
{
	struct stored_code *code = g_new0(struct stored_code, 1);

	code->functions = g_tree_new_full(compare_addresses, NULL, g_free, NULL);
	return code;
}

void stored_code_destroy(struct stored_code *code)
{
	if (!code)
		return;
	g_tree_unref(code->functions);
	g_free(code);
}

void stored_code_add(struct stored_code *code, uint64_t address, const void *bytes, size_t size)
{
	if (!size || g_tree_lookup(code->functions, &address))
		return;

	struct function *function = g_malloc(sizeof(*function) + size);

	*function = (struct function){ address, size };
	memcpy(function->bytes, bytes, size);
	g_tree_insert(code->functions, function, function);
	code->size += size;
}

size_t stored_code_size(const struct stored_code *code)
{
	return code->size;
}

static int compare_to_range(const void *key, const void *address)
{
	const struct function *function = key;

	if (*(const uint64_t *)address < function->address)
		return -1;
	return *(const uint64_t *)address - function->address >= function->size;
}

const void *stored_code_find(const struct stored_code *code, uint64_t address, size_t size)
{
	const struct function *function =
		code ? g_tree_search(code->functions, compare_to_range, &address) : NULL;

	if (!function || size > function->size - (address - function->address))
		return NULL;
	return function->bytes + (address - function->address);
}

static gboolean put_function(void *key, G_GNUC_UNUSED void *value, void *out)
{
	const struct function *function = key;

	pack_number(out, function->address);
	pack_number(out, function->size);
	g_string_append_len(out, (const char *)function->bytes, function->size);
	return false;
}

GBytes *stored_code_encode(const struct stored_code *code)
{
	g_autoptr(GString) out = g_string_new(NULL);

	g_tree_foreach(code->functions, put_function, out);
	return out->len ? pack(out) : NULL;
}

struct stored_code *stored_code_decode(GBytes *bytes, GError **error)
{
	g_autoptr(StoredCode) code = stored_code_create();
	struct cursor cur;
	g_autoptr(GBytes) body =
		unpack(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &cur, error);

	if (!body)
		return NULL;
	for (unsigned int count = 0; cursor_left(&cur) && count < FUNCTIONS_MAX; count++) {
		uint64_t address = cursor_number(&cur), size = cursor_number(&cur);
		const void *function = cursor_bytes(&cur, size);

		if (!cur.failed)
			stored_code_add(code, address, function, size);
	}
	if (cur.failed || cursor_left(&cur)) {
		fail(error, "they are damaged");
		return NULL;
	}
	return g_steal_pointer(&code);
}
