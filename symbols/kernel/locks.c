#include "symbols/kernel/locks.h"

#include <string.h>

#include "symbols/error.h"
#include "symbols/kernel/lock_names.h"
#include "symbols/name.h"

/* A guard's destructor releases too. */
static bool name_says_release(const char *name)
{
	return strstr(name, "unlock") || strstr(name, "::~");
}

/* Adds a class that comes from outside the table. The name must then tell the kind. */
static void add_class(struct lock_role *role, unsigned int class, const char *name)
{
	if (!(role->classes & (LOCK_KERNEL_CLASSES | LOCK_USER))) {
		if (name_says_release(name))
			role->kind = LOCK_RELEASE;
		else if (class == LOCK_TEXT && strstr(name, "slowpath"))
			role->kind = LOCK_SPINNING;
	}
	role->classes |= class;
}

static void add_extra(struct lock_role *role, const char *name, const GRegex *extra)
{
	if (!extra || !*name)
		return;

	g_autofree char *valid = g_utf8_make_valid(name, -1);
	g_autofree char *stem = g_strndup(valid, name_stem_length(valid));

	if (g_regex_match(extra, valid, 0, NULL) || g_regex_match(extra, stem, 0, NULL))
		add_class(role, LOCK_EXTRA, name);
}

struct lock_role lock_role_kernel(const char *name, bool in_text, const GRegex *extra)
{
	name = name ?: "";

	size_t length = name_stem_length(name);
	struct lock_role role = lock_names_find(name, length);

	if (role.classes & (LOCK_USER | LOCK_LIBC))
		role = (struct lock_role){ 0 };
	role.classes &= ~NAME_UNSEEN;
	if (!role.classes)
		role.classes = lock_names_family(name, length);
	if (in_text)
		add_class(&role, LOCK_TEXT, name);
	add_extra(&role, name, extra);
	return role;
}

/* One function is pthread_mutex_lock@@GLIBC_2.2.5 and __GI___pthread_mutex_lock. */
static struct lock_role c_role(const char *name)
{
	const char *plain = g_str_has_prefix(name, "__GI_") ? name + strlen("__GI_") : name;

	plain += strspn(plain, "_");
	return lock_names_find(plain, MIN(name_stem_length(plain), strcspn(plain, "@")));
}

/* @name follows "std::", and goes on with template arguments, an ABI tag or a member. */
static struct lock_role std_role(const char *name)
{
	/* libc++ keeps everything in an inline namespace. */
	if (g_str_has_prefix(name, "__1::"))
		name += strlen("__1::");

	g_autofree char *key = g_strdup_printf("std::%.*s", (int)strcspn(name, "<[:@."), name);
	struct lock_role role = lock_names_find(key, strlen(key));
	g_autofree char *untagged =
		g_strndup(name, (g_strrstr(name, "[abi:") ?: strchr(name, 0)) - name);
	const char *member = g_strrstr(untagged, "::");

	if (role.classes & NAME_CXX_CLASS && member && strstr(member, "lock"))
		return (struct lock_role){ LOCK_USER, name_says_release(member) ? LOCK_RELEASE
										: LOCK_ACQUIRE };
	return role;
}

struct lock_role lock_role_user(const char *name, const GRegex *extra)
{
	name = name ?: "";

	g_autofree char *demangled = name_demangle(name);
	const char *plain = demangled ?: name;
	struct lock_role role = g_str_has_prefix(plain, "std::") ? std_role(plain + strlen("std::"))
								 : c_role(plain);

	if (!(role.classes & (LOCK_USER | LOCK_LIBC)))
		role = (struct lock_role){ 0 };
	add_extra(&role, name, extra);
	return role;
}

bool lock_classes_parse(const char *list, unsigned int *ret, GError **error)
{
	static const struct {
		const char *name;
		unsigned int classes;
	} classes[] = {
		{ "text", LOCK_TEXT },	 { "spin", LOCK_TEXT | LOCK_SPIN },
		{ "sleep", LOCK_SLEEP }, { "wrapper", LOCK_WRAPPER },
		{ "user", LOCK_USER },	 { "all", LOCK_KERNEL_CLASSES | LOCK_USER },
	};
	g_auto(GStrv) words = g_strsplit(*list ? list : " ", ",", 0);

	*ret = 0;
	for (char **word = words; *word; word++) {
		size_t i = 0;

		g_strstrip(*word);
		while (i < G_N_ELEMENTS(classes) && g_ascii_strcasecmp(*word, classes[i].name))
			i++;
		if (i == G_N_ELEMENTS(classes))
			return fail_usage(error,
					  "'%s' is not a lock class; --locks takes text, spin, "
					  "sleep, wrapper, user or all",
					  *word);
		*ret |= classes[i].classes;
	}
	return true;
}

char *lock_wrappers_now(void)
{
	return lock_names_list(LOCK_WRAPPER);
}

GHashTable *lock_wrappers_since(const char *known)
{
	g_autofree char *first = known ? NULL : lock_names_list(NAME_FIRST_WRAPPER);
	g_autofree char *old = g_strdup(known ?: first), *now = lock_wrappers_now();
	GHashTable *since = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (char *rest = now; rest;)
		g_hash_table_add(since, g_strdup(strsep(&rest, " ")));
	for (char *rest = old; rest;)
		g_hash_table_remove(since, strsep(&rest, " "));
	return since;
}

bool lock_wrappers_contain(GHashTable *wrappers, const char *name)
{
	g_autofree char *stem = wrappers ? g_strndup(name, name_stem_length(name)) : NULL;

	return stem && g_hash_table_contains(wrappers, stem);
}

bool function_is_idle(const char *name)
{
	return name && lock_names_find(name, name_stem_length(name)).classes & NAME_IDLE;
}

/* Headers of the kernel and of libstdc++ that hold nothing but locking, guards included. */
static bool is_lock_header(const char *file)
{
	static const char *const headers[] = {
		"/linux/spinlock.h",	 "/linux/spinlock_api_smp.h",
		"/linux/spinlock_rt.h",	 "/linux/rwlock.h",
		"/linux/rwlock_rt.h",	 "/linux/rwlock_api_smp.h",
		"/linux/bit_spinlock.h", "/linux/local_lock_internal.h",
		"/linux/local_lock.h",	 "/linux/mutex.h",
		"/linux/rwsem.h",	 "/linux/percpu-rwsem.h",
		"/linux/mmap_lock.h",	 "/linux/seqlock.h",
		"/qspinlock.h",		 "/qrwlock.h",
		"/bits/std_mutex.h",	 "/bits/unique_lock.h",
		"/shared_mutex",	 "/mutex",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
		if (g_str_has_suffix(file, headers[i]))
			return true;
	}
	return false;
}

bool lock_inline_wrapper(const char *function, const char *file, const GRegex *extra)
{
	if (file && is_lock_header(file))
		return true;
	if (lock_role_user(function, extra).classes & (LOCK_USER | LOCK_EXTRA))
		return true;
	return function && lock_names_find(function, name_stem_length(function)).classes &
				   (LOCK_KERNEL_CLASSES | NAME_INLINE);
}
