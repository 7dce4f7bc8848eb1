#include "profiler/record/work.h"

#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define LINE_BYTES_MAX 65536
#define EXIT_WAIT_MS 2000
/* Reads that empty the largest pipe. A child that was left behind may keep it full for ever. */
#define LAST_READS 64

struct work_counter {
	const GRegex *pattern;
	const struct workload *workload;
	int out_fd, stop_fd;
	GThread *thread;

	GMutex lock;
	GString *line;
	double total;
};

/* Whether line[at - 1] and line[at] belong to one number, such as 1,234.5e6. */
static bool is_inside_number(const char *line, size_t length, size_t at)
{
	if (!at || at >= length)
		return false;
	if (g_ascii_isdigit(line[at - 1]) && g_ascii_isdigit(line[at]))
		return true;

	size_t mark = g_ascii_isdigit(line[at]) ? at - 1 : at;

	return mark && mark + 1 < length && g_ascii_isdigit(line[mark - 1]) &&
	       g_ascii_isdigit(line[mark + 1]) && line[mark] && strchr(",._'e", line[mark]);
}

/* "([0-9]+) ops" matches only the end of "1,234 ops". Where the pattern is open, take it all. */
static char *matched_text(const GMatchInfo *match, int group, const char *line, size_t length)
{
	int first, last, start, end;

	if (!g_match_info_fetch_pos(match, 0, &first, &last) ||
	    !g_match_info_fetch_pos(match, group, &start, &end) || start == end)
		return NULL;
	if (start == first)
		while (is_inside_number(line, length, start))
			start--;
	if (end == last)
		while (is_inside_number(line, length, end))
			end++;
	return g_strndup(line + start, end - start);
}

double work_in_line(const GRegex *pattern, const char *line, size_t length)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match_full(pattern, line, length, 0, 0, &match, NULL))
		return 0;

	g_autofree char *text =
		matched_text(match, g_regex_get_capture_count(pattern) > 0, line, length);
	g_autoptr(GString) number = g_string_new(NULL);

	/* Benchmarks like to print 1,234,567. A comma before fewer digits is a decimal one. */
	for (const char *at = text ? strpbrk(text, "0123456789") : NULL; at && *at; at++) {
		if (!strchr(",_'", *at) || strspn(at + 1, "0123456789") != 3)
			g_string_append_c(number, *at == ',' ? '.' : *at);
	}

	double value = g_ascii_strtod(number->str, NULL);

	return isfinite(value) ? value : 0;
}

static double count_line(const struct work_counter *counter)
{
	const GString *line = counter->line;

	return work_in_line(counter->pattern, line->str,
			    line->len - (line->len && line->str[line->len - 1] == '\r'));
}

static void pass_on(int fd, const char *data, size_t size)
{
	for (ssize_t done; size && (done = write(fd, data, size)) > 0; size -= done)
		data += done;
}

/* As read(), which does not block here. */
static ssize_t relay(struct work_counter *counter)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counter->lock);
	char data[16384];
	ssize_t size = read(counter->workload->output_fd, data, sizeof(data));

	pass_on(counter->out_fd, data, MAX(size, 0));
	for (ssize_t i = 0; i < size; i++) {
		if (data[i] == '\n') {
			counter->total += count_line(counter);
			g_string_truncate(counter->line, 0);
		} else if (counter->line->len < LINE_BYTES_MAX) {
			g_string_append_c(counter->line, data[i]);
		}
	}
	return size;
}

static void relay_rest(struct work_counter *counter)
{
	for (int i = 0; i < LAST_READS && relay(counter) > 0; i++)
		continue;
}

static void *run(void *data)
{
	struct work_counter *counter = data;
	struct pollfd fds[] = { { counter->workload->output_fd, POLLIN },
				{ counter->stop_fd, POLLIN } };

	do
		poll(fds, G_N_ELEMENTS(fds), -1);
	while (!fds[1].revents && relay(counter));
	return NULL;
}

struct work_counter *work_counter_create(const GRegex *pattern, const struct workload *workload,
					 int out_fd)
{
	struct work_counter *counter = g_new(struct work_counter, 1);

	*counter = (struct work_counter){ pattern, workload, out_fd, eventfd(0, EFD_CLOEXEC),
					  .line = g_string_new(NULL) };
	g_mutex_init(&counter->lock);
	counter->thread = g_thread_new("lprof-work", run, counter);
	return counter;
}

void work_counter_destroy(struct work_counter *counter)
{
	eventfd_write(counter->stop_fd, 1);
	g_thread_join(counter->thread);
	relay_rest(counter);
	close(counter->stop_fd);
	g_string_free(counter->line, true);
	g_mutex_clear(&counter->lock);
	g_free(counter);
}

double work_counter_total(struct work_counter *counter)
{
	poll(&(struct pollfd){ counter->workload->exit_fd, POLLIN }, 1, EXIT_WAIT_MS);
	relay_rest(counter);

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counter->lock);

	return counter->total + (counter->line->len ? count_line(counter) : 0);
}
