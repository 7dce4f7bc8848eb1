#include "profiler/record/work.h"

#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define LINE_BYTES_MAX 65536
#define EXIT_WAIT_MS 2000
/* Reads that empty the largest pipe. A child that was left behind may keep it full for ever. */
#define LAST_READS 64

/* The command's output, or its errors. */
struct stream {
	int from_fd, to_fd;
	GString *line;
	struct work_done sums;
};

struct work_counter {
	const struct work_patterns *patterns;
	const struct workload *workload;
	int stop_fd;
	GThread *thread;

	GMutex lock;
	struct stream streams[2];
	gint64 exited_us;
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
static char *matched_text(const GMatchInfo *match, int group, const char *line, size_t length,
			  char *next_ret)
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
	*next_ret = (size_t)end < length ? line[end] : '\0';
	return g_strndup(line + start, end - start);
}

/* Sets *@suffix_ret to the character after the number. */
static double number_in_line(const GRegex *pattern, const char *line, size_t length,
			     char *suffix_ret)
{
	g_autoptr(GMatchInfo) match = NULL;

	*suffix_ret = '\0';
	if (!pattern || !g_regex_match_full(pattern, line, length, 0, 0, &match, NULL))
		return 0;

	g_autofree char *text = matched_text(match, g_regex_get_capture_count(pattern) > 0, line,
					     length, suffix_ret);
	g_autoptr(GString) number = g_string_new(NULL);

	/* Benchmarks like to print 1,234,567. A comma before fewer digits is a decimal one. */
	for (const char *at = text ? strpbrk(text, "0123456789") : NULL; at && *at; at++) {
		if (!strchr(",_'", *at) || strspn(at + 1, "0123456789") != 3)
			g_string_append_c(number, *at == ',' ? '.' : *at);
	}

	char *end;
	double value = g_ascii_strtod(number->str, &end);

	if (*end)
		*suffix_ret = *end;
	return isfinite(value) ? value : 0;
}

double work_in_line(const GRegex *pattern, const char *line, size_t length)
{
	char suffix;

	return number_in_line(pattern, line, length, &suffix);
}

double rate_in_line(const GRegex *pattern, const char *line, size_t length)
{
	char suffix;
	double value = number_in_line(pattern, line, length, &suffix);

	return value * (suffix == 'k' || suffix == 'K' ? 1e3
			: suffix == 'M'		       ? 1e6
			: suffix == 'G'		       ? 1e9
						       : 1);
}

static void count_line(const struct work_patterns *patterns, const GString *line,
		       struct work_done *sums)
{
	size_t length = line->len - (line->len && line->str[line->len - 1] == '\r');

	sums->count += work_in_line(patterns->count, line->str, length);
	sums->rate += rate_in_line(patterns->rate, line->str, length);
}

static void pass_on(int fd, const char *data, size_t size)
{
	for (ssize_t done; size && (done = write(fd, data, size)) > 0; size -= done)
		data += done;
}

/* As read(), which does not block here. */
static ssize_t relay(struct work_counter *counter, struct stream *stream)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counter->lock);
	char data[16384];
	ssize_t size = read(stream->from_fd, data, sizeof(data));

	pass_on(stream->to_fd, data, MAX(size, 0));
	for (ssize_t i = 0; i < size; i++) {
		if (data[i] == '\n') {
			count_line(counter->patterns, stream->line, &stream->sums);
			g_string_truncate(stream->line, 0);
		} else if (stream->line->len < LINE_BYTES_MAX) {
			g_string_append_c(stream->line, data[i]);
		}
	}
	return size;
}

static void relay_rest(struct work_counter *counter)
{
	for (int s = 0; s < 2; s++) {
		for (int i = 0; i < LAST_READS && relay(counter, &counter->streams[s]) > 0; i++)
			continue;
	}
}

static void note_exit(struct work_counter *counter)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counter->lock);

	counter->exited_us = counter->exited_us ?: g_get_monotonic_time();
}

static void *run(void *data)
{
	struct work_counter *counter = data;
	struct pollfd fds[] = { { counter->streams[0].from_fd, POLLIN },
				{ counter->streams[1].from_fd, POLLIN },
				{ counter->workload->exit_fd, POLLIN },
				{ counter->stop_fd, POLLIN } };
	struct pollfd *exited = &fds[2], *stop = &fds[3];

	while (!stop->revents) {
		poll(fds, G_N_ELEMENTS(fds), -1);
		if (exited->revents) {
			note_exit(counter);
			exited->fd = -1;
		}
		for (int s = 0; s < 2; s++) {
			if (fds[s].revents && !relay(counter, &counter->streams[s]))
				fds[s].fd = -1;
		}
	}
	return NULL;
}

struct work_counter *work_counter_create(const struct work_patterns *patterns,
					 const struct workload *workload, int out_fd)
{
	struct work_counter *counter = g_new(struct work_counter, 1);

	*counter = (struct work_counter){ patterns, workload, eventfd(0, EFD_CLOEXEC) };
	for (int s = 0; s < 2; s++)
		counter->streams[s] =
			(struct stream){ workload->pipe_fds[s], s ? STDERR_FILENO : out_fd,
					 g_string_new(NULL) };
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
	for (int s = 0; s < 2; s++)
		g_string_free(counter->streams[s].line, true);
	g_mutex_clear(&counter->lock);
	g_free(counter);
}

struct work_done work_counter_total(struct work_counter *counter)
{
	if (poll(&(struct pollfd){ counter->workload->exit_fd, POLLIN }, 1, EXIT_WAIT_MS) > 0)
		note_exit(counter);
	relay_rest(counter);

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counter->lock);
	struct work_done done = { 0 };

	for (int s = 0; s < 2; s++) {
		struct work_done sums = counter->streams[s].sums;

		count_line(counter->patterns, counter->streams[s].line, &sums);
		done.count = done.count ?: sums.count;
		done.rate = done.rate ?: sums.rate;
	}
	if (counter->exited_us > counter->workload->released_us)
		done.command_ns = (counter->exited_us - counter->workload->released_us) * 1000;
	return done;
}
