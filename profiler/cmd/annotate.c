#include "profiler/annotate/print.h"
#include "profiler/cmd/input.h"
#include "profiler/output/terminal.h"

struct annotate_args {
	struct input *input;
	struct annotation_options options;
	struct listing_options listing;
	bool json;
};

enum {
	OPT_FORMAT = 0x100,
	OPT_NO_SOURCE,
	OPT_SOURCE_DIR,
	OPT_ASM_RAW,
	OPT_IGNORED,
};

static const struct argp_option options[] = {
	{ "symbol", 's', "SYMBOL", 0, "The function, as perf annotate takes it" },
	{ "show-nr-samples", 'n', NULL, 0, "Add a column of sample counts" },
	{ "asm-raw", OPT_ASM_RAW, NULL, 0, "Add a column of each instruction's bytes" },
	{ "disassembler-style", 'M', "STYLE", 0, "att (the default) or intel, for x86" },
	{ "no-source", OPT_NO_SOURCE, NULL, 0, "Leave out the source lines" },
	{ "source-dir", OPT_SOURCE_DIR, "DIR", 0,
	  "Look for source files in this tree, if the code was built elsewhere" },
	{ "format", OPT_FORMAT, "FORMAT", 0, "table (the default) or json" },
	{ "stdio", OPT_IGNORED, NULL, OPTION_HIDDEN },
	{ "stdio2", OPT_IGNORED, NULL, OPTION_HIDDEN },
	{ "source", OPT_IGNORED, NULL, OPTION_HIDDEN },
	{ "print-line", 'l', NULL, OPTION_HIDDEN },
	{ 0 },
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static const char *const formats[] = { "table", "json", NULL };
	static const char *const styles[] = {
		[SYNTAX_ATT] = "att", [SYNTAX_INTEL] = "intel", NULL
	};
	struct annotate_args *args = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = args->input;
		break;
	case 's':
	case ARGP_KEY_ARG:
		if (args->options.symbol || !*arg)
			argp_error(state, "name one function, and give the recording with -i FILE");
		args->options.symbol = arg;
		break;
	case 'n':
		args->listing.samples = true;
		break;
	case OPT_ASM_RAW:
		args->listing.raw = true;
		break;
	case 'M':
		args->options.syntax = option_choice(state, "-M", arg, styles);
		break;
	case OPT_NO_SOURCE:
		args->options.no_source = true;
		break;
	case OPT_SOURCE_DIR:
		if (!g_file_test(arg, G_FILE_TEST_IS_DIR))
			argp_error(state, "--source-dir takes a folder, not '%s'", text_safe(arg));
		args->options.source_dir = arg;
		break;
	case OPT_FORMAT:
		args->json = option_choice(state, "--format", arg, formats);
		break;
	case 'l':
	case OPT_IGNORED:
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	options,
	parse_option,
	"[SYMBOL]",
	"Disassemble a function, by default the most sampled one, and show each instruction's "
	"share of its samples. With --lock-parent, lock time appears on the call that took the "
	"lock. Kernel code comes from vmlinux or /proc/kcore."
	"\vExamples:\n"
	"  lprof annotate\n"
	"  lprof annotate alloc_fd --lock-parent --vmlinux vmlinux\n"
	"  lprof annotate add_job --lock-parent --locks user --source-dir ~/src/server\n"
	"  lprof annotate main -d server --format json",
	(const struct argp_child[]){ { &input_argp }, { 0 } },
};

static struct annotation *annotate(struct recording *recording, const struct annotate_args *args,
				   GError **error)
{
	struct profile_options needs = {
		.chains = args->input->options.locks.parent ? CHAIN_LOCK_PARENT : CHAIN_LEAF,
	};
	g_autoptr(Profile) profile = profile_read(recording, &needs, error);

	return profile ? annotation_create(profile, &args->options, error) : NULL;
}

static int annotate_main(int argc, char **argv, GError **error)
{
	g_auto(Input) input = { 0 };
	struct annotate_args args = { .input = &input };

	argp_parse(&argp, argc, argv, 0, NULL, &args);
	args.options.locks = &input.options.locks;

	g_autoptr(Recording) recording = input_open(&input, error);
	g_autoptr(Annotation) annotation = recording ? annotate(recording, &args, error) : NULL;

	/* They may be why there is nothing to show. */
	if (recording)
		say_notes(recording_notes(recording));
	if (!annotation)
		return 0;
	say_notes(annotation->notes);
	if (args.json) {
		annotation_print_json(annotation, stdout);
		return 0;
	}
	terminal_page();
	args.listing.style = terminal_style();
	annotation_print(annotation, &args.listing, stdout);
	return 0;
}

const struct command annotate_command = {
	"annotate", "Show a function's instructions and source lines, with their shares",
	annotate_main
};
