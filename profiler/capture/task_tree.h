/*
 * Follows a set of tasks through their forks with one event for each CPU, however many tasks there
 * are. It needs the right to watch whole CPUs.
 */
#pragma once

#include "profiler/capture/target.h"

typedef struct task_tree TaskTree;

/** Starts listening to forks. List the tasks only afterwards, so that none falls in between. */
struct task_tree *task_tree_create(const GArray *cpus, GError **error);
void task_tree_destroy(struct task_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TaskTree, task_tree_destroy)

/** Adds @tasks (struct task), and those that they have started since the tree was made. */
void task_tree_seed(struct task_tree *tree, const GArray *tasks);

/* Any thread may call these. */

/** Learns of every task that has run so far. Call it many times a second. */
void task_tree_refresh(struct task_tree *tree);

/** Watches a CPU that has come online, or come back. */
bool task_tree_add_cpu(struct task_tree *tree, int cpu, GError **error);
bool task_tree_has(const struct task_tree *tree, pid_t tid);
/** Whether a member that was born after the tree still lives. */
bool task_tree_has_offspring(struct task_tree *tree);
/** Whether forks came too fast to be followed. */
bool task_tree_overflowed(struct task_tree *tree);
