#include "profiler/perfdata/tracing_data.h"
#include "profiler/tracepoint/print_format.h"

#include <criterion/criterion.h>

#define FIELDS                                                                           \
	"name: probe\nID: 7\nformat:\n"                                                  \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"         \
	"\tfield:short delta;\toffset:2;\tsize:2;\tsigned:1;\n"                          \
	"\tfield:char comm[TASK_COMM_LEN];\toffset:4;\tsize:4;\tsigned:0;\n"             \
	"\tfield:__u8 address[sizeof(struct in_addr)];\toffset:8;\tsize:4;\tsigned:0;\n" \
	"\tfield:__data_loc char[] path;\toffset:12;\tsize:4;\tsigned:0;\n"              \
	"\tfield:__rel_loc char[] tail;\toffset:16;\tsize:4;\tsigned:0;\n"               \
	"\tfield:u16 pair[2];\toffset:20;\tsize:4;\tsigned:0;\n"                         \
	"\tfield:const char *const * argv;\toffset:24;\tsize:8;\tsigned:0;\n"            \
	"\nprint fmt: "

static const char format[] = FIELDS "\"%pI4\", REC->address\n";

static const char raw[] = "\7\0"
			  "\xfe\xff"
			  "full"
			  "\x7f\0\0\1"
			  "\x20\0\3\0"
			  "\x0f\0\2\0"
			  "\1\0\2\0"
			  "\x10\0\0\0\0\0\0\0"
			  "/a\0"
			  "z";

static struct header *with_format(const char *text)
{
	struct header *header = header_create();

	header_add_event(header,
			 &(struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = 7 },
			 NULL);
	header->tracing_data = tracing_encode(&(struct format_text){ "test", text }, 1);
	tracing_attach(header);
	return header;
}

Test(tracing, every_kind_of_field_is_read)
{
	g_autoptr(Header) header = with_format(format);
	g_autoptr(GString) text = g_string_new(NULL);
	struct sample sample = { header_event(header, 0), .raw = { raw, sizeof(raw) } };

	cr_assert_str_eq(sample.event->name, "test:probe");
	tracepoint_describe(text, sample.event->format, sample.raw);
	cr_assert_str_eq(text->str, "delta=-2 comm=full address=[0x7f,0x0,0x0,0x1] path=/a tail=z "
				    "pair=[0x1,0x2] argv=0x10");
}

static char *print_with(const char *print)
{
	g_autofree char *text = g_strconcat(FIELDS, print, "\n", NULL);
	g_autoptr(Header) header = with_format(text);
	GString *out = g_string_new(NULL);

	tracepoint_describe(out, header_event(header, 0)->format,
			    (struct raw_data){ raw, sizeof(raw) });
	return g_string_free(out, false);
}

Test(tracing, a_print_format_is_followed_as_c_would)
{
	static const char *const cases[][2] = {
		{ "\"%d %u %hx %05d|%-4d|%3s\", REC->delta, REC->delta, REC->delta, -7, 1, \"a\"",
		  "-2 4294967294 fffe -0007|1   |  a" },
		{ "\"%.2s \" \"%s %s %p 5%%\", REC->comm, __get_str(path), __get_rel_str(tail), "
		  "REC->argv",
		  "fu /a z 0x10 5%" },
		{ "\"%d %d %#x\", 1 + 2 * REC->pair[1] << 1, (char)255, (unsigned char)~0",
		  "10 -1 0xff" },
		{ "\"%s%c\", REC->delta < 0 && !0 ? \"down\" : \"up\", REC->pair[0] ? 'y' : 'n'",
		  "downy" },
		{ "\"%s\", __print_flags(REC->address[0], \"|\", { (1U << 0), \"A\" }, { "
		  "((gfp_t)6), \"B\" })",
		  "A|B|0x78" },
		{ "\"%s\", __print_symbolic(REC->pair[1], { E, \"E\" }, { 2, \"TWO\" }, { -1, "
		  "((void *)0) })",
		  "TWO" },
		{ "\"%d %d %d %s\", 1 / 0, 1 << 64, REC->pair[99], REC->argv", "0 0 0 0x10" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = print_with(cases[i][0]);

		cr_assert_str_eq(text, cases[i][1]);
	}
}

Test(tracing, a_print_format_that_cannot_be_followed_gives_the_plain_fields)
{
	g_autofree char *nest = g_strnfill(100000, '(');
	g_autofree char *deep = g_strconcat("\"%d\", ", nest, NULL);
	const char *const cases[] = { "\"%n\", 1",
				      "\"%d\"",
				      "\"%d\", REC->absent",
				      "\"%d\", (ENUM) - 1",
				      "\"%d\", call(1)",
				      "\"open",
				      deep };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = print_with(cases[i]);

		cr_assert(g_str_has_prefix(text, "delta=-2 comm=full"), "%.40s: %s", cases[i],
			  text);
	}
}

Test(tracing, a_short_sample_is_never_overrun)
{
	g_autoptr(Header) header = with_format(format);
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t size = 1; size < sizeof(raw); size++) {
		g_autofree void *copy = g_memdup2(raw, size);
		struct sample sample = { header_event(header, 0), .raw = { copy, size } };

		tracepoint_describe(g_string_truncate(text, 0), sample.event->format, sample.raw);
		cr_assert(strstr(text->str, " tail= "), "%s", text->str);
	}
}

Test(tracing, a_mangled_format_loses_fields_and_nothing_else)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	g_autoptr(GString) out = g_string_new(NULL);
	const char noise[] = "[]*;:( \n\t\"0_\xff";
	int understood = 0;

	for (int trial = 0; trial < 300; trial++) {
		g_autofree char *text = g_strdup(format);

		for (int i = 0; i < 6; i++)
			text[g_rand_int_range(random, 0, sizeof(format) - 1)] =
				noise[g_rand_int_range(random, 0, sizeof(noise) - 1)];

		g_autoptr(Header) header = with_format(text);
		struct sample sample = { header_event(header, 0), .raw = { raw, sizeof(raw) } };

		tracepoint_describe(out, sample.event->format, sample.raw);
		understood += sample.event->format != NULL;
	}
	cr_assert_gt(understood, 150);
}
