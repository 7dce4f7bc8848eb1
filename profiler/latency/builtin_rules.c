#include "profiler/latency/rule.h"

static const char builtin[] =
	"[lock]\n"
	"about = Waits for kernel locks\n"
	"# Waits nest: an interrupt can wait on top of a task, and a sleeping lock has a\n"
	"# spinlock inside, which may have the same address. The number tells those apart.\n"
	"start = lock:contention_begin(tid, context, lock_addr, 1) if flags & 1 && !(flags & 32)\n"
	"end = lock:contention_end(tid, context, lock_addr, 1)\n"
	"key = tid, context, lock_addr, 0\n"
	"start = lock:contention_begin\n"
	"# A mutex begins again whenever it turns from spinning to sleeping, or back.\n"
	"again = lock:contention_begin if flags & 32\n"
	"end = lock:contention_end\n"
	"by = caller\n"
	"note = The kernel does not trace the first waiter on a native spinlock, so light spinlock "
	"contention shows only in samples: see lprof report --lock-parent.\n"

	"[syscall]\n"
	"about = Time in system calls\n"
	"# A thread that executes a program returns with the id of its process.\n"
	"start = raw_syscalls:sys_enter(@pid, 1) if syscall ~ execve*\n"
	"start = raw_syscalls:sys_enter(tid, 0)\n"
	"end = raw_syscalls:sys_exit(@pid, 1) if syscall ~ execve*\n"
	"end = raw_syscalls:sys_exit(tid, 0)\n"
	"# These never return, and a new thread may get the id.\n"
	"cancel = raw_syscalls:sys_enter(tid, 0) if syscall ~ exit*\n"
	"by = syscall\n"

	"[irq]\n"
	"about = Time in interrupt handlers\n"
	"start = irq:irq_handler_entry(cpu, irq)\n"
	"end = irq:irq_handler_exit(cpu, irq)\n"
	"# On x86 the timer and the interrupts between CPUs have events of their own.\n"
	"key = cpu, vector\n"
	"start = irq_vectors:local_timer_entry\n"
	"end = irq_vectors:local_timer_exit\n"
	"start = irq_vectors:reschedule_entry\n"
	"end = irq_vectors:reschedule_exit\n"
	"start = irq_vectors:call_function_entry\n"
	"end = irq_vectors:call_function_exit\n"
	"start = irq_vectors:call_function_single_entry\n"
	"end = irq_vectors:call_function_single_exit\n"
	"by = handler\n"

	"[softirq]\n"
	"about = Time in soft interrupts\n"
	"key = cpu, vec\n"
	"start = irq:softirq_entry\n"
	"end = irq:softirq_exit\n"
	"by = softirq\n"

	"[block]\n"
	"about = Block requests, in the queue and in the device\n"
	"key = dev, sector\n"
	"start = block:block_rq_insert if nr_sector > 0\n"
	"via = block:block_rq_issue if nr_sector > 0\n"
	"end = block:block_rq_complete if nr_sector > 0\n"
	"cancel = block:block_rq_merge\n"
	"# Many requests are issued without being queued.\n"
	"start = block:block_rq_issue if nr_sector > 0\n"
	"# A cache flush has no sector.\n"
	"start = block:block_rq_issue(dev, -1) if rwbs ~ FF*\n"
	"end = block:block_rq_complete(dev, -1) if rwbs ~ FF*\n"
	"by = device, rwbs\n"

	"[wakeup]\n"
	"about = Time from waking a task until it runs\n"
	"start = sched:sched_waking(pid)\n"
	"start = sched:sched_wakeup_new(pid)\n"
	"# This follows sched_waking, and stands in for it in recordings that lack it.\n"
	"again = sched:sched_wakeup(pid)\n"
	"start = sched:sched_wakeup(pid)\n"
	"end = sched:sched_switch(next_pid) if next_pid != 0\n"
	"# A task that is woken before it has left its CPU does not wait.\n"
	"cancel = sched:sched_switch(prev_pid)\n"
	"task = pid, comm\n"
	"by = comm\n"
	"note = The CPU and the stack are the waker's. A task that gets its CPU back after being "
	"preempted was not woken, and counts as an unmatched end.\n";

GPtrArray *rules_builtin(void)
{
	GPtrArray *rules = rules_parse(builtin, "built-in rules", NULL);

	for (unsigned int i = 0; i < rules->len; i++)
		((struct rule *)rules->pdata[i])->builtin = true;
	return rules;
}
