#include "profiler/model/kernel/layout.h"

#include <inttypes.h>
#include <string.h>

/* A longer mapping runs to the end of memory, and says nothing about the kernel's size. */
#define KERNEL_SIZE_MAX (256 << 20)
#define MODULES_MAX 4096

static void module_destroy(void *data)
{
	struct kernel_module *module = data;

	g_free(module->name);
	g_free(module->path);
	g_free(module);
}

void kernel_layout_clear(struct kernel_layout *layout)
{
	g_clear_pointer(&layout->modules, g_ptr_array_unref);
}

static unsigned int module_count(const struct kernel_layout *layout)
{
	return layout->modules ? layout->modules->len : 0;
}

/* From "[virtio_blk]" or "/lib/modules/.../virtio-blk.ko.xz". NULL for anything else. */
static char *module_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *start = slash ? slash + 1 : path + (path[0] == '[');
	const char *end = path[0] == '[' ? strchr(start, ']') : strstr(start, ".ko");

	return end ? g_strdelimit(g_strndup(start, end - start), "-", '_') : NULL;
}

void kernel_layout_add(struct kernel_layout *layout, const struct sideband *mmap)
{
	const char *path = mmap->mmap.path;
	uint64_t start = mmap->mmap.start;
	uint64_t end = start + MIN(mmap->mmap.length, UINT64_MAX - start);

	if (g_str_has_prefix(path, "[kernel.kallsyms")) {
		layout->start = start;
		layout->end = end;
		layout->reference = mmap->mmap.offset;
		layout->reference_is_stext = strstr(path, "_stext");
		layout->build_id = mmap->mmap.id.build_id;
		return;
	}

	char *name = module_count(layout) < MODULES_MAX ? module_name(path) : NULL;

	if (!name)
		return;

	struct kernel_module module = { start, end, name, g_strdup(path), mmap->mmap.id.build_id };

	if (!layout->modules)
		layout->modules = g_ptr_array_new_with_free_func(module_destroy);
	g_ptr_array_add(layout->modules, g_memdup2(&module, sizeof(module)));
}

const struct build_id *kernel_layout_build_id(const struct kernel_layout *layout)
{
	const struct header *header = layout->header;

	if (header->identity && header->identity->kernel_build_id.size)
		return &header->identity->kernel_build_id;
	if (layout->build_id.size)
		return &layout->build_id;
	return g_hash_table_lookup(header->build_ids, KERNEL_DSO) ?: &layout->build_id;
}

const struct build_id *kernel_layout_module_id(const struct kernel_layout *layout,
					       const struct kernel_module *module)
{
	if (module->build_id.size)
		return &module->build_id;
	return g_hash_table_lookup(layout->header->build_ids, module->path) ?: &module->build_id;
}

/* A module's recorded length counts its data too, which lies elsewhere since Linux 6.4. */
const struct kernel_module *kernel_layout_module(const struct kernel_layout *layout,
						 uint64_t address)
{
	const struct kernel_module *best = NULL;

	for (unsigned int i = 0; i < module_count(layout); i++) {
		const struct kernel_module *module = layout->modules->pdata[i];

		if (module->start <= address && address < module->end &&
		    (!best || module->start >= best->start))
			best = module;
	}
	return best;
}

const struct kallsyms_module *kernel_module_symbols(const struct kernel_module *module,
						    const struct kallsyms *symbols)
{
	for (unsigned int i = 0; i < symbols->modules->len; i++) {
		const struct kallsyms_module *listed = symbols->modules->pdata[i];

		if (!strcmp(listed->name, module->name))
			return listed;
	}
	return NULL;
}

bool kernel_layout_modules_listed(const struct kernel_layout *layout,
				  const struct kallsyms *symbols)
{
	for (unsigned int i = 0; i < module_count(layout); i++) {
		if (!kernel_module_symbols(layout->modules->pdata[i], symbols))
			return false;
	}
	return true;
}

static uint64_t reference_in(const struct kernel_layout *layout, const struct kallsyms *symbols)
{
	return layout->reference_is_stext ? symbols->stext : symbols->text;
}

uint64_t kernel_layout_slide(const struct kernel_layout *layout, const struct kallsyms *symbols)
{
	uint64_t listed = reference_in(layout, symbols) ?: symbols->stext;

	return layout->reference && listed ? layout->reference - listed : 0;
}

bool kernel_layout_same_boot(const struct kernel_layout *layout, const struct kallsyms *symbols)
{
	for (unsigned int i = 0; i < module_count(layout); i++) {
		const struct kernel_module *module = layout->modules->pdata[i];
		const struct kallsyms_module *listed = kernel_module_symbols(module, symbols);

		if (listed && listed->base && listed->base != module->start)
			return false;
	}
	return !kernel_layout_slide(layout, symbols);
}

/* perf ends the mapping at _etext or _edata, or in old versions where the modules start. */
static bool size_differs(const struct kernel_layout *layout, const struct kallsyms *symbols)
{
	uint64_t end = layout->end - kernel_layout_slide(layout, symbols);

	if (!layout->reference || layout->start != layout->reference || !symbols->etext ||
	    layout->end - layout->start > KERNEL_SIZE_MAX ||
	    kernel_layout_module(layout, layout->end))
		return false;
	return end != symbols->etext && end != symbols->edata;
}

enum match kernel_layout_judge(const struct kernel_layout *layout, const struct kallsyms *symbols,
			       const uint64_t *returns, size_t count, GError **error)
{
	uint64_t slide = kernel_layout_slide(layout, symbols);
	struct return_check check = kallsyms_check_returns(symbols, slide, returns, count);

	/* A cut-down file may lack the marker that the mapping ends at, so contents go first. */
	if (check.match != MATCH_YES && size_differs(layout, symbols)) {
		fail(error,
		     "its text is %" PRIu64 " bytes long, and the recorded kernel's %" PRIu64,
		     symbols->etext + slide - layout->start, layout->end - layout->start);
		return MATCH_NO;
	}
	if (check.match == MATCH_NO)
		fail(error,
		     "it puts %zu of the %zu recorded return addresses in padding or in a "
		     "function's first bytes",
		     check.impossible, check.tested);
	return check.match;
}
