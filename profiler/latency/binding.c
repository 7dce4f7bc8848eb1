#include "profiler/latency/binding.h"

static void action_destroy(void *pointer)
{
	struct action *action = pointer;

	for (unsigned int i = 0; i < RULE_FIELDS_MAX; i++) {
		field_destroy(action->key[i]);
		field_destroy(action->by[i]);
	}
	condition_destroy(action->condition);
	condition_destroy(action->filter);
	field_destroy(action->lock_address);
	field_destroy(action->lock_flags);
	field_destroy(action->task_id);
	field_destroy(action->task_name);
	g_free(action);
}

static void event_binding_clear(void *pointer)
{
	struct event_binding *event = pointer;

	g_clear_pointer(&event->actions, g_ptr_array_unref);
	field_destroy(event->common_pid);
}

void binding_destroy(struct binding *binding)
{
	if (binding)
		g_array_unref(binding->events);
	g_free(binding);
}

/* These come from the start's chain, and the matcher fills them in. */
static bool is_of_chain(const char *name)
{
	return column_of(name) == BY_CALLER || column_of(name) == BY_LOCKNAME;
}

static bool blame(const char *place, GError **error)
{
	g_prefix_error(error, "%s: ", place);
	return false;
}

static bool bind_condition(struct condition **ret, const char *text, const char *place,
			   const struct field_scope *scope, GError **error)
{
	return !text || (*ret = condition_create(text, scope, error)) || blame(place, error);
}

static bool bind_key(struct action *action, const struct rule *rule,
		     const struct field_scope *scope, GError **error)
{
	const struct step *step = action->step;

	for (char *const *name = rule_step_key(rule, step); *name; name++) {
		unsigned int i = action->key_length++;

		if (number_parse(*name, &action->constants.words[i]))
			continue;
		action->key[i] = field_create(scope, *name, error);
		if (!action->key[i])
			return blame(step->key ? step->place : rule->key.place ?: step->place,
				     error);
	}
	return true;
}

static bool bind_task(struct action *action, const struct setting *task,
		      const struct field_scope *scope, GError **error)
{
	if (!task->names)
		return true;
	if (!(action->task_id = field_create(scope, task->names[0], error)) ||
	    !(action->task_name = field_create(scope, task->names[1], error)))
		return blame(task->place, error);
	if (action->task_id->kind == VALUE_TEXT || action->task_name->kind != VALUE_TEXT)
		return fail(error,
			    "%s: give the field with the thread's id, then that with its name",
			    task->place);
	return true;
}

/* Where the key of a start has the id of the task that waits, or -1. */
static int task_place(const struct rule *rule)
{
	for (unsigned int i = 0; rule->task.names && i < rule->steps->len; i++) {
		const struct step *step = rule->steps->pdata[i];
		char *const *key = rule_step_key(rule, step);

		for (int j = 0; step->role == STEP_START && key[j]; j++) {
			if (!g_ascii_strcasecmp(key[j], rule->task.names[0]))
				return j;
		}
	}
	return -1;
}

/* An end without a start is of the task in its key. Tracepoints put "X_comm" beside "X_pid". */
static void bind_end_task(struct action *action, const struct rule *rule)
{
	int place = task_place(rule);

	if (place < 0)
		return;

	const char *id = rule_step_key(rule, action->step)[place];
	int prefix = strlen(id) - (g_str_has_suffix(id, "pid") ? strlen("pid") : 0);
	g_autofree char *name = g_strdup_printf("%.*scomm", prefix, id);

	action->task_id = field_create(&action->scope, id, NULL);
	action->task_name = field_create(&action->scope, name, NULL);
	if (action->task_name && action->task_name->kind != VALUE_TEXT)
		g_clear_pointer(&action->task_name, field_destroy);
}

static bool bind_action(struct action *action, const struct rule *rule, GError **error)
{
	const struct field_scope *scope = &action->scope;
	const struct step *step = action->step;

	if (!bind_key(action, rule, scope, error) ||
	    !bind_condition(&action->condition, step->condition, step->place, scope, error))
		return false;
	for (unsigned int i = 0; rule->by.names && rule->by.names[i]; i++) {
		if (!is_of_chain(rule->by.names[i]))
			action->by[i] = field_create(scope, rule->by.names[i], NULL);
		action->columns |= (action->by[i] != NULL) << i;
	}
	if (step->role == STEP_START && event_is(scope->event, "lock:contention_begin")) {
		action->lock_address = field_create(scope, "lock_addr", NULL);
		action->lock_flags = field_create(scope, "flags", NULL);
	}
	if (step->role == STEP_END)
		bind_end_task(action, rule);
	return step->role != STEP_START || (bind_condition(&action->filter, rule->filter.text,
							   rule->filter.place, scope, error) &&
					    bind_task(action, &rule->task, scope, error));
}

static bool check_event(const struct field_scope *scope, GError **error)
{
	const struct perf_event_attr *attr = &scope->event->attr;
	const char *name = recording_name(scope->recording);

	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return fail(error, "%s: the samples of %s have no time; record them with it", name,
			    scope->event->name);
	/* With the period in each sample, the kernel writes every hit whatever period was asked. */
	if (attr->type == PERF_TYPE_TRACEPOINT &&
	    (attr->freq || (attr->sample_period > 1 && !(attr->sample_type & PERF_SAMPLE_PERIOD))))
		note_add(recording_notes(scope->recording),
			 "%s was sampled, so its pairs may be wrong; record it without -F and -c",
			 scope->event->name);
	return true;
}

static bool bind_event(struct event_binding *event, const struct rule *rule,
		       const struct field_scope *scope, GError **error)
{
	event->actions = g_ptr_array_new_with_free_func(action_destroy);
	event->common_pid = field_create(scope, "common_pid", NULL);
	for (enum step_role role = 0; role < STEP_ROLES; role++) {
		for (unsigned int i = 0; i < rule->steps->len; i++) {
			const struct step *step = rule->steps->pdata[i];

			if (step->role != role || !event_is(scope->event, step->event))
				continue;

			struct action *action = g_new0(struct action, 1);

			g_ptr_array_add(event->actions, action);
			action->step = step;
			action->scope = *scope;
			if ((scope->recording && !check_event(scope, error)) ||
			    !bind_action(action, rule, error))
				return false;
		}
	}
	return true;
}

static bool uses_input(const struct event_binding *event)
{
	for (unsigned int i = 0; i < event->actions->len; i++) {
		if (condition_uses_input(((struct action *)event->actions->pdata[i])->condition))
			return true;
	}
	return false;
}

/* Without a recording, the fields are not to be read. */
static struct binding *bind_header(const struct rule *rule, const struct header *header,
				   struct recording *recording, unsigned int input, GError **error)
{
	g_autoptr(Binding) binding = g_new(struct binding, 1);

	binding->events = g_array_new(false, true, sizeof(struct event_binding));
	g_array_set_clear_func(binding->events, event_binding_clear);
	g_array_set_size(binding->events, header->events->len);
	binding->stands_alone = rule_fits(rule, header);
	for (unsigned int i = 0; i < header->events->len; i++) {
		struct event_binding *event =
			&g_array_index(binding->events, struct event_binding, i);
		struct field_scope scope = { recording, input, header_event(header, i) };

		if (!bind_event(event, rule, &scope, error))
			return NULL;
		binding->stands_alone &= !uses_input(event);
	}
	return g_steal_pointer(&binding);
}

struct binding *binding_create(const struct rule *rule, struct recording *recording,
			       unsigned int input, GError **error)
{
	return bind_header(rule, recording_header(recording), recording, input, error);
}

static GPtrArray *all_actions(struct binding *const *bindings, unsigned int count)
{
	GPtrArray *all = g_ptr_array_new();

	for (unsigned int i = 0; i < count; i++) {
		GArray *events = bindings[i]->events;

		for (unsigned int j = 0; j < events->len; j++)
			g_ptr_array_extend(all,
					   g_array_index(events, struct event_binding, j).actions,
					   NULL, NULL);
	}
	return all;
}

/* Whether there is an event for @step, or for an alternative to it. */
static bool step_is_served(const struct step *step, const GPtrArray *actions)
{
	if (step->role == STEP_AGAIN || step->role == STEP_CANCEL)
		return true;
	for (unsigned int i = 0; i < actions->len; i++) {
		const struct step *bound = ((const struct action *)actions->pdata[i])->step;

		if (step->role == STEP_VIA ? bound == step : bound->role == step->role)
			return true;
	}
	return false;
}

/* The first action of this role that lacks the @column'th field to group by, or NULL. */
static const struct action *find_lacking(const GPtrArray *actions, enum step_role role,
					 unsigned int column)
{
	for (unsigned int i = 0; i < actions->len; i++) {
		const struct action *action = actions->pdata[i];

		if (action->step->role == role && !action->by[column])
			return action;
	}
	return NULL;
}

static bool check_columns(const struct setting *by, const GPtrArray *actions, GError **error)
{
	for (unsigned int i = 0; by->names && by->names[i]; i++) {
		const struct action *start = find_lacking(actions, STEP_START, i);

		if (is_of_chain(by->names[i]) || !start || !find_lacking(actions, STEP_END, i))
			continue;
		/* It fails again, and this time says why. */
		field_destroy(field_create(&start->scope, by->names[i], error));
		return blame(by->place, error);
	}
	return true;
}

static bool keys_can_be_equal(const struct action *a, const struct action *b)
{
	for (unsigned int i = 0; i < a->key_length; i++) {
		if ((a->key[i] && a->key[i]->kind == VALUE_TEXT) !=
		    (b->key[i] && b->key[i]->kind == VALUE_TEXT))
			return false;
	}
	return true;
}

static bool check_key(const struct action *action, const GPtrArray *actions, GError **error)
{
	for (unsigned int i = 0; i < actions->len; i++) {
		const struct action *start = actions->pdata[i];

		if (start->step->role == STEP_START && keys_can_be_equal(action, start))
			return true;
	}
	return fail(error,
		    "%s: this key never equals the start's, for one has text where the other has "
		    "a number; give like fields in the same order",
		    action->step->place);
}

bool binding_is_used(const struct binding *binding)
{
	for (unsigned int i = 0; i < binding->events->len; i++) {
		if (g_array_index(binding->events, struct event_binding, i).actions->len)
			return true;
	}
	return false;
}

bool bindings_check(const struct rule *rule, struct binding *const *bindings, unsigned int count,
		    GError **error)
{
	g_autoptr(GPtrArray) actions = all_actions(bindings, count);

	for (unsigned int i = 0; i < rule->steps->len; i++) {
		const struct step *step = rule->steps->pdata[i];

		if (!step_is_served(step, actions))
			return fail(
				error,
				"%s no %s events, which rule '%s' needs; give a command or -a in "
				"place of -i to record them",
				count > 1 ? "the recordings have" : "the recording has",
				step->event, rule->name);
	}
	for (unsigned int i = 0; i < actions->len; i++) {
		if (!check_key(actions->pdata[i], actions, error))
			return false;
	}
	return check_columns(&rule->by, actions, error);
}

bool rule_try(const struct rule *rule, const struct header *header, GError **error)
{
	g_autoptr(Binding) binding = bind_header(rule, header, NULL, 0, error);

	return binding && bindings_check(rule, &binding, 1, error);
}
