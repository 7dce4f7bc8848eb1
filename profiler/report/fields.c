#include "profiler/report/fields.h"

static const char *const measure_names[MEASURES] = { "overhead", "overhead_children", "sample",
						     "period" };

bool report_fields_have(const struct report_fields *fields, struct report_field field)
{
	for (unsigned int i = 0; i < fields->count; i++) {
		if (fields->at[i].key == field.key && fields->at[i].measure == field.measure)
			return true;
	}
	return false;
}

void report_fields_add(struct report_fields *fields, struct report_field field)
{
	if (!report_fields_have(fields, field))
		fields->at[fields->count++] = field;
}

/* "samples" is the column's title, and "sample" perf's name for it. */
static bool find_field(const char *name, struct report_field *ret)
{
	*ret = (struct report_field){ attribute_find(name) };
	if (!g_ascii_strcasecmp(name, "samples"))
		name = measure_names[MEASURE_SAMPLES];
	while (!ret->key && ret->measure < MEASURES &&
	       g_ascii_strcasecmp(name, measure_names[ret->measure]))
		ret->measure++;
	return ret->measure < MEASURES;
}

bool report_fields_parse(const char *list, struct report_fields *ret, GError **error)
{
	const char *rest = list + (*list == '+');
	g_auto(GStrv) names = g_strsplit(*rest ? rest : " ", ",", -1);
	g_autofree char *keys = attribute_names(", ");
	struct report_field field;

	*ret = (struct report_fields){ .replace = rest == list };
	for (char **name = names; *name; name++) {
		if (!find_field(g_strstrip(*name), &field))
			return fail_usage(error,
					  "'%s' is not a field; choose from overhead, "
					  "overhead_children, sample, period, %s",
					  *name, keys);
		report_fields_add(ret, field);
	}
	return true;
}

void report_fields_extend_order(const struct report_fields *fields, struct sort_order *order)
{
	for (unsigned int i = 0; i < fields->count; i++) {
		const struct attribute *key = fields->at[i].key;

		if (key && sort_order_find(order, key->name) < 0)
			order->keys[order->count++] = key;
	}
}
