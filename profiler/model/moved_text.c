#include "profiler/model/moved_text.h"

#include "profiler/model/location.h"

#define HUGE_PAGE (2 << 20)

static bool is_huge(const struct sideband *mmap)
{
	return !((mmap->mmap.start | mmap->mmap.length) % HUGE_PAGE);
}

/* hugetlbfs holds a copy in a file that is removed at once. */
bool moved_text_may_be(const struct sideband *mmap)
{
	const char *path = mmap->mmap.path;

	return dso_path_is_anonymous(path) || g_str_has_prefix(path, "/memfd:") ||
	       (is_huge(mmap) && g_str_has_suffix(path, " (deleted)"));
}

/*
 * No record tells of munmap(), so a library may be long gone, and a JIT have its place. There, only
 * whole huge pages count as a copy. The program itself is never unloaded.
 */
const struct mapping *moved_text_origin(struct maps *maps, const struct sideband *mmap)
{
	uint64_t start = mmap->mmap.start, length = mmap->mmap.length;

	if (!maps || !moved_text_may_be(mmap))
		return NULL;

	const struct mapping *program = maps_first(maps);
	const struct mapping *old = maps_find(maps, start);

	if (!old && program->start - start < length)
		old = maps_find(maps, program->start);
	if (old && old->location >> REGION_SHIFT == program->location >> REGION_SHIFT)
		return old;
	return old && is_huge(mmap) && length <= old->end - start ? old : NULL;
}
