#include "symbols/kernel/running_kernel.h"

#include <elf.h>
#include <glib.h>
#include <sys/utsname.h>

#include "symbols/build_id.h"
#include "symbols/cursor.h"
#include "symbols/kernel/kcore.h"

static struct build_id read_notes(const char *path)
{
	g_autofree char *notes = NULL;
	size_t size = 0;

	g_file_get_contents(path, &notes, &size, NULL);
	for (struct cursor cur = cursor_over(notes, size); cursor_left(&cur);) {
		uint64_t name_size = cursor_u32(&cur), id_size = cursor_u32(&cur);
		uint32_t type = cursor_u32(&cur);
		const char *name = cursor_array(&cur, (name_size + 3) / 4, 4);
		const void *id = cursor_array(&cur, (id_size + 3) / 4, 4);

		if (name && id && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name, ELF_NOTE_GNU, name_size))
			return build_id_from_bytes(id, id_size);
	}
	return (struct build_id){ 0 };
}

struct build_id running_kernel_build_id(void)
{
	return read_notes("/sys/kernel/notes");
}

struct build_id running_module_build_id(const char *module)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", module);

	return read_notes(path);
}

bool running_kernel_has_release(const char *release)
{
	struct utsname system;

	return uname(&system) == 0 && !g_strcmp0(release, system.release);
}

bool running_kernel_has_boot_id(const char *boot_id)
{
	g_autofree char *text = NULL;

	return g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL) &&
	       !strcmp(g_strstrip(text), boot_id);
}

bool running_kernel_read(uint64_t address, void *buffer, size_t size)
{
	g_autoptr(Kcore) kcore = kcore_open(RUNNING_KCORE);

	return kcore && kcore_read(kcore, address, buffer, size);
}
