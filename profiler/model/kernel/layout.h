/* What a recording says about where its kernel was, and whether a table of symbols fits that. */
#pragma once

#include "profiler/perfdata/records.h"
#include "symbols/kernel/kallsyms_check.h"

struct kernel_module {
	uint64_t start, end;
	char *name; /* as kallsyms spells it: "virtio_blk" */
	char *path; /* as recorded: a file, or "[virtio_blk]" */
	struct build_id build_id;
};

/* Starts zeroed but for @header, which is borrowed. */
struct kernel_layout {
	const struct header *header;
	uint64_t start, end; /* of the kernel's mapping; 0 if there is none */
	uint64_t reference;  /* the address of _text or _stext; 0 if unknown */
	bool reference_is_stext;
	struct build_id build_id; /* of the mapping; see kernel_layout_build_id() */
	GPtrArray *modules;	  /* struct kernel_module, or NULL */
};

void kernel_layout_clear(struct kernel_layout *layout);
void kernel_layout_add(struct kernel_layout *layout, const struct sideband *mmap);

/* The size of each is 0 if the recording has none. */
const struct build_id *kernel_layout_build_id(const struct kernel_layout *layout);
const struct build_id *kernel_layout_module_id(const struct kernel_layout *layout,
					       const struct kernel_module *module);
/** NULL if no module was mapped at @address. It lives as long as @layout. */
const struct kernel_module *kernel_layout_module(const struct kernel_layout *layout,
						 uint64_t address);

/** What KASLR added to the addresses of @symbols in the recorded boot. */
uint64_t kernel_layout_slide(const struct kernel_layout *layout, const struct kallsyms *symbols);
/** Whether @symbols has the kernel and its modules just where they were recorded. */
bool kernel_layout_same_boot(const struct kernel_layout *layout, const struct kallsyms *symbols);

/** Judges @symbols by the size of text and by return addresses. On MATCH_NO, @error says why. */
enum match kernel_layout_judge(const struct kernel_layout *layout, const struct kallsyms *symbols,
			       const uint64_t *returns, size_t count, GError **error);

/** NULL if @symbols has no such module. */
const struct kallsyms_module *kernel_module_symbols(const struct kernel_module *module,
						    const struct kallsyms *symbols);

/** Whether @symbols has every recorded module. */
bool kernel_layout_modules_listed(const struct kernel_layout *layout,
				  const struct kallsyms *symbols);
