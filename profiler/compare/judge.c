#include "profiler/compare/judge.h"

#include <math.h>

#include "profiler/compare/moves.h"

/* A report starts with throughput, so it has this part of the level however many rows there are. */
#define THROUGHPUT_PART 0.2
/* Chance alone leaves one row in twenty open, so beyond the largest so many they are minor. */
#define MAJOR_OPEN_ROWS 8

/* The tests of a family, as they are gathered. */
struct plan {
	GArray *groups;	  /* struct test_group */
	GPtrArray *lists; /* holds each group's comparisons */
	size_t tests;
};

static void add_group(struct plan *plan, struct design design, GPtrArray *list, double weight,
		      bool more_is_better)
{
	struct test_group group = { design, (struct comparison **)list->pdata, list->len, weight,
				    more_is_better };

	g_array_append_val(plan->groups, group);
	g_ptr_array_add(plan->lists, list);
	plan->tests += list->len;
}

/* A group for each step and, where that is another test, one for the line through all sets. */
static void add_rows(struct plan *plan, struct study_row *const *rows, unsigned int count,
		     double weight, bool more_is_better)
{
	const struct design *design = rows[0]->design;

	for (unsigned int s = 0; s < design->count - (design->count == 2); s++) {
		GPtrArray *list = g_ptr_array_new();
		bool is_step = s + 1 < design->count;
		struct design part = *design;

		if (is_step) {
			part.sets += s;
			part.count = 2;
		}
		for (unsigned int i = 0; i < count; i++)
			g_ptr_array_add(list, is_step ? &rows[i]->steps[s] : &rows[i]->test);
		add_group(plan, part, list, weight, more_is_better);
	}
}

static void judge_family(const struct study *study, const GPtrArray *rows,
			 struct study_row *cpu_time, struct study_row *throughput)
{
	g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct test_group));
	g_autoptr(GPtrArray) lists =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	struct plan plan = { groups, lists };

	if (!rows->len)
		return;
	add_rows(&plan, (struct study_row **)rows->pdata, rows->len, 1, false);
	if (cpu_time)
		add_rows(&plan, &cpu_time, 1, 1, false);
	if (throughput)
		add_rows(&plan, &throughput, 1,
			 fmax((rows->len + 1) * THROUGHPUT_PART / (1 - THROUGHPUT_PART), 1), true);
	compare_groups((struct test_group *)groups->data, groups->len, study->level);
}

/* By verdict, with open changes ahead of quiet rows, and suspected rises ahead of falls. */
static int rank(const struct comparison *test)
{
	bool later = test->verdict == VERDICT_UNCONFIRMED ? test->difference.value < 0
							  : !test->runs_needed;

	return 2 * test->verdict + later;
}

static gint by_importance(gconstpointer left, gconstpointer right)
{
	const struct study_row *a = *(void *const *)left, *b = *(void *const *)right;
	unsigned int last = a->design->count - 1;

	return rank(&a->test) - rank(&b->test)
		       ?: compare_numbers(fabs(b->test.difference.value), fabs(a->test.difference.value))
		       ?: compare_numbers(b->cells[last].share, a->cells[last].share);
}

void rows_judge(const struct study *study, GPtrArray *rows)
{
	judge_family(study, rows, NULL, NULL);
	g_ptr_array_sort(rows, by_importance);
}

/* Moves are found by the first verdicts, and then their sums are judged as any other row is. */
static void judge_with_moves(struct study *study, GPtrArray *rows, GPtrArray *family, bool whole)
{
	struct study_row *cpu_time = whole ? study->cpu_time : NULL;
	struct study_row *throughput = whole ? study->throughput : NULL;

	judge_family(study, family, cpu_time, throughput);

	g_autoptr(GPtrArray) moves = moves_find(study, rows, whole);

	for (unsigned int i = 0; i < moves->len; i++)
		g_ptr_array_add(family, ((struct move *)moves->pdata[i])->sum);
	if (moves->len)
		judge_family(study, family, cpu_time, throughput);
	for (unsigned int i = 0; i < moves->len; i++)
		move_apply(moves->pdata[i]);
	g_ptr_array_sort(rows, by_importance);
	for (unsigned int i = 0, open = 0; i < rows->len; i++) {
		struct study_row *row = rows->pdata[i];

		row->minor = comparison_is_open(&row->test) && ++open > MAJOR_OPEN_ROWS;
	}
}

void study_judge(struct study *study)
{
	g_autoptr(GPtrArray) family = g_ptr_array_new();

	g_ptr_array_extend(family, study->rows, NULL, NULL);
	g_ptr_array_add(family, study->total);
	for (unsigned int i = 0; i < study->class_count; i++)
		g_ptr_array_add(family, study->classes[i].total);
	judge_with_moves(study, study->rows, family, true);

	/* These are tested only behind a confirmed total, so equal builds get no further chance. */
	for (unsigned int i = 0; i < study->class_count; i++) {
		struct row_group *class = &study->classes[i];

		if (class->total->test.verdict == VERDICT_UNCHANGED)
			g_ptr_array_set_size(class->rows, 0);
		g_ptr_array_set_size(family, 0);
		g_ptr_array_extend(family, class->rows, NULL, NULL);
		judge_with_moves(study, class->rows, family, false);
	}
}
