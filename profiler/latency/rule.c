#include "profiler/latency/rule.h"

#include <stdio.h>

#include "profiler/latency/condition.h"

static const char *const role_names[STEP_ROLES] = { "end", "via", "again", "start", "cancel" };

enum form {
	FORM_TEXT,
	FORM_KEY,
	FORM_FIELDS,
	FORM_CONDITION
};

static const struct setting_kind {
	const char *name;
	size_t offset;
	enum form form;
} setting_kinds[] = {
	{ "about", offsetof(struct rule, about), FORM_TEXT },
	{ "note", offsetof(struct rule, note), FORM_TEXT },
	{ "key", offsetof(struct rule, key), FORM_KEY },
	{ "by", offsetof(struct rule, by), FORM_FIELDS },
	{ "task", offsetof(struct rule, task), FORM_FIELDS },
	{ "filter", offsetof(struct rule, filter), FORM_CONDITION },
};

static struct setting *setting_in(struct rule *rule, const struct setting_kind *kind)
{
	return G_STRUCT_MEMBER_P(rule, kind->offset);
}

static const struct setting_kind *find_setting_kind(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(setting_kinds); i++) {
		if (!g_ascii_strcasecmp(name, setting_kinds[i].name))
			return &setting_kinds[i];
	}
	return NULL;
}

static void setting_clear(struct setting *setting)
{
	g_free(setting->text);
	g_strfreev(setting->names);
	g_free(setting->place);
}

static void step_destroy(void *pointer)
{
	struct step *step = pointer;

	g_free(step->event);
	g_strfreev(step->key);
	g_free(step->condition);
	g_free(step->place);
	g_free(step);
}

struct rule *rule_create(const char *name, const char *place)
{
	struct rule *rule = g_new0(struct rule, 1);

	rule->name = g_strdup(name);
	rule->place = g_strdup(place);
	rule->steps = g_ptr_array_new_with_free_func(step_destroy);
	rule->source = g_string_new(NULL);
	g_string_printf(rule->source, "[%s]\n", name);
	return rule;
}

void rule_destroy(struct rule *rule)
{
	for (size_t i = 0; i < G_N_ELEMENTS(setting_kinds); i++)
		setting_clear(setting_in(rule, &setting_kinds[i]));
	g_ptr_array_unref(rule->steps);
	g_string_free(rule->source, true);
	g_free(rule->name);
	g_free(rule->place);
	g_free(rule);
}

static GStrv parse_list(const char *text, bool numbers, GError **error)
{
	g_auto(GStrv) names = g_strsplit(text, ",", -1);
	uint64_t number;

	if (!*names || g_strv_length(names) > RULE_FIELDS_MAX) {
		fail(error, "give 1 to %d fields, with commas between them", RULE_FIELDS_MAX);
		return NULL;
	}
	for (char **name = names; *name; name++) {
		size_t length = field_name_length(g_strstrip(*name));

		if ((length && !(*name)[length]) || (numbers && number_parse(*name, &number)))
			continue;
		fail(error, "'%s' is not the name of a field; separate names by commas", *name);
		return NULL;
	}
	return g_steal_pointer(&names);
}

static bool check_condition(const char *text, GError **error)
{
	g_autoptr(Condition) condition = condition_create(text, NULL, error);

	return condition;
}

static bool add_step(struct rule *rule, enum step_role role, const char *text, const char *place,
		     GError **error)
{
	g_autoptr(GRegex) form =
		g_regex_new("^([\\w:.-]+)\\s*(?:\\(([^()]*)\\))?\\s*(?:\\bif\\b(.*))?$",
			    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(form, text, 0, &match))
		return fail(error,
			    "cannot read '%s'; write EVENT(KEY,...) if CONDITION, where the key "
			    "and the condition may be left out",
			    text);
	if (role == STEP_VIA && rule->vias == RULE_VIAS_MAX)
		return fail(error, "a chain can have %d via events; split it in two",
			    RULE_VIAS_MAX);

	struct step *step = g_new0(struct step, 1);
	g_autofree char *key = g_match_info_fetch(match, 2);
	int key_start = -1;

	g_ptr_array_add(rule->steps, step);
	step->role = role;
	step->event = g_match_info_fetch(match, 1);
	step->stage = role == STEP_VIA ? ++rule->vias : 0;
	step->place = g_strdup(place);
	if (g_match_info_get_match_count(match) > 3)
		step->condition = g_match_info_fetch(match, 3);
	if (key && g_match_info_fetch_pos(match, 2, &key_start, NULL) && key_start >= 0) {
		step->key = parse_list(key, true, error);
		if (!step->key)
			return false;
	}
	return !step->condition || check_condition(step->condition, error);
}

static bool set(struct rule *rule, const char *name, const char *value, const char *place,
		GError **error)
{
	const struct setting_kind *kind = find_setting_kind(name);
	GStrv names = NULL;

	if (strlen(value) > RULE_VALUE_MAX || strchr(value, '\n'))
		return fail(error, "a value must be one line of at most %d bytes", RULE_VALUE_MAX);
	for (enum step_role role = 0; role < STEP_ROLES; role++) {
		if (!g_ascii_strcasecmp(name, role_names[role]))
			return add_step(rule, role, value, place, error);
	}
	if (!kind)
		return fail(error,
			    "'%s' is not a setting; use start, via, end, again, cancel, key, by, "
			    "task, filter, about or note",
			    name);
	if (kind->form == FORM_CONDITION && !check_condition(value, error))
		return false;
	if (kind->form == FORM_KEY || kind->form == FORM_FIELDS) {
		names = parse_list(value, kind->form == FORM_KEY, error);
		if (!names)
			return false;
	}
	setting_clear(setting_in(rule, kind));
	*setting_in(rule, kind) = (struct setting){ g_strdup(value), names, g_strdup(place) };
	return true;
}

/* So that the source of a rule that an option has changed can be read again. */
static void comment_out(GString *source, const char *name)
{
	g_autofree char *old = g_strdup_printf("\n%s = ", name);
	g_autofree char *new = g_strdup_printf("\n# %s = ", name);

	g_string_replace(source, old, new, 0);
}

bool rule_set(struct rule *rule, const char *name, const char *value, const char *place,
	      GError **error)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	g_autofree char *stripped = g_strstrip(g_strdup(value));

	if (!set(rule, name, stripped, place, error)) {
		g_prefix_error(error, "%s: ", place);
		return false;
	}
	if (find_setting_kind(name))
		comment_out(rule->source, lower);
	g_string_append_printf(rule->source, "%s = %s\n", lower, stripped);
	return true;
}

char *const *rule_step_key(const struct rule *rule, const struct step *step)
{
	static char *const thread[] = { "tid", NULL };

	return step->key ?: rule->key.names ? rule->key.names : thread;
}

static const struct step *find_step(const struct rule *rule, enum step_role role, const char *event)
{
	for (unsigned int i = 0; i < rule->steps->len; i++) {
		const struct step *step = rule->steps->pdata[i];

		if (step->role == role && (!event || !g_ascii_strcasecmp(step->event, event)))
			return step;
	}
	return NULL;
}

bool rule_check(struct rule *rule, GError **error)
{
	const struct step *start = find_step(rule, STEP_START, NULL);

	if (!start || !find_step(rule, STEP_END, NULL))
		return fail(error, "%s: the rule has no %s event; it needs a start and an end",
			    rule->place, start ? "end" : "start");
	if (rule->task.names && g_strv_length(rule->task.names) != 2)
		return fail(error, "%s: give two fields, the thread's id and its name",
			    rule->task.place);

	unsigned int wanted = g_strv_length((GStrv)rule_step_key(rule, start));

	for (unsigned int i = 0; i < rule->steps->len; i++) {
		struct step *step = rule->steps->pdata[i];
		const struct step *via = find_step(rule, STEP_VIA, step->event);

		if (g_strv_length((GStrv)rule_step_key(rule, step)) != wanted)
			return fail(error,
				    "%s: this key must have as many fields as the start's, %u",
				    step->place, wanted);
		if (step->role == STEP_START && step != start && via)
			step->stage = via->stage;
	}
	return true;
}

static bool key_has(char *const *key, const char *const *names)
{
	for (; *key; key++) {
		g_autofree char *name = g_ascii_strdown(*key, -1);

		if (g_strv_contains(names, name))
			return true;
	}
	return false;
}

static bool every_key_has(const struct rule *rule, const char *const *names)
{
	for (unsigned int i = 0; i < rule->steps->len; i++) {
		if (!key_has(rule_step_key(rule, rule->steps->pdata[i]), names))
			return false;
	}
	return true;
}

bool rule_stays_on_cpu(const struct rule *rule)
{
	return every_key_has(rule, (const char *const[]){ "cpu", "@cpu", NULL });
}

bool rule_stays_in_task_or_cpu(const struct rule *rule)
{
	return every_key_has(rule,
			     (const char *const[]){ "tid", "@tid", "@pid", "cpu", "@cpu", NULL });
}

bool rule_fits(const struct rule *rule, const struct header *header)
{
	bool has[STEP_ROLES] = { false };

	if (header_aggregate_ns(header))
		return false;
	for (unsigned int i = 0; i < rule->steps->len; i++) {
		const struct step *step = rule->steps->pdata[i];
		bool found = header_find_event(header, step->event);

		if (!found && step->role == STEP_VIA)
			return false;
		has[step->role] |= found;
	}
	return has[STEP_START] && has[STEP_END];
}

struct rule *rules_find(const GPtrArray *rules, const char *name)
{
	for (unsigned int i = 0; i < rules->len; i++) {
		struct rule *rule = rules->pdata[i];

		if (!g_ascii_strcasecmp(rule->name, name))
			return rule;
	}
	return NULL;
}

static bool begin_rule(GPtrArray *rules, char *line, const char *place, GError **error)
{
	if (!g_regex_match_simple("^\\[\\s*[\\w.-]+\\s*\\]$", line, G_REGEX_RAW, 0))
		return fail(error, "%s: a rule starts with [NAME], of letters, digits and _.-",
			    place);

	const char *name = g_strstrip(g_strdelimit(line, "[]", ' '));
	const struct rule *earlier = rules_find(rules, name);

	if (earlier)
		return fail(error, "%s: [%s] is already at %s; rename one of them", place, name,
			    earlier->place);
	g_ptr_array_add(rules, rule_create(name, place));
	return true;
}

static bool parse_line(GPtrArray *rules, char *line, const char *place, GError **error)
{
	struct rule *rule = rules->len ? rules->pdata[rules->len - 1] : NULL;
	char *equals = strchr(line, '=');

	if (!*line || *line == '#' || *line == ';') {
		if (rule && *line)
			g_string_append_printf(rule->source, "%s\n", line);
		return true;
	}
	if (*line == '[')
		return begin_rule(rules, line, place, error);
	if (!equals)
		return fail(error, "%s: expected [NAME], SETTING = VALUE or a # comment", place);
	if (!rule)
		return fail(error, "%s: put a line [NAME] before the rule's settings", place);
	*equals = 0;

	const struct setting_kind *kind = find_setting_kind(g_strchomp(line));

	if (kind && setting_in(rule, kind)->text)
		return fail(error, "%s: %s is already set at %s; remove one of them", place,
			    kind->name, setting_in(rule, kind)->place);
	return rule_set(rule, line, equals + 1, place, error);
}

GPtrArray *rules_parse(const char *text, const char *file_name, GError **error)
{
	g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func((GDestroyNotify)rule_destroy);
	g_auto(GStrv) lines = g_regex_split_simple("\r\n|\r|\n", text, G_REGEX_RAW, 0);

	for (unsigned int i = 0; lines[i]; i++) {
		g_autofree char *place = g_strdup_printf("%s:%u", file_name, i + 1);

		if (!parse_line(rules, g_strstrip(lines[i]), place, error))
			return NULL;
	}
	for (unsigned int i = 0; i < rules->len; i++) {
		if (!rule_check(rules->pdata[i], error))
			return NULL;
	}
	if (!rules->len) {
		fail(error, "%s has no rule; 'lprof latency --print-rules' shows some", file_name);
		return NULL;
	}
	return g_steal_pointer(&rules);
}

GPtrArray *rules_load(const char *path, GError **error)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	g_autofree char *text = g_malloc0(RULE_FILE_MAX + 2);
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, RULE_FILE_MAX + 1, file) : 0;
	bool ok = (file && !ferror(file)) || fail_errno(error, "cannot read %s", path);

	if (file)
		fclose(file);
	if (ok && strlen(text) != size)
		ok = fail(error, "%s is not a file of rules; those are UTF-8 text", path);
	if (ok && size > RULE_FILE_MAX)
		ok = fail(error, "%s is over %d bytes; split it", path, RULE_FILE_MAX);
	if (!ok)
		return NULL;
	return rules_parse(text + (g_str_has_prefix(text, byte_order_mark) ? 3 : 0), path, error);
}

enum column column_of(const char *name)
{
	static const char *const names[] = { [BY_CALLER] = "caller",
					     [BY_LOCKNAME] = "lockname",
					     [BY_TYPE] = "type",
					     [BY_ADDRESS] = "address" };

	for (enum column column = BY_CALLER; column < G_N_ELEMENTS(names); column++) {
		if (!g_ascii_strcasecmp(name + (*name == '@'), names[column]))
			return column;
	}
	return g_ascii_strcasecmp(name, "lock_addr") ? BY_FIELD : BY_ADDRESS;
}

int rule_column(const struct rule *rule, enum column column)
{
	for (int i = 0; rule->by.names && rule->by.names[i]; i++) {
		if (column_of(rule->by.names[i]) == column)
			return i;
	}
	return -1;
}
