# The assembler embeds the pages' sources, so the compiler's dependency files miss them.
$(patsubst %.c,$(BUILD)/%.o,$(shell grep -rl --include='*.c' HTML_EMBED profiler)): \
	$(shell find profiler -name '*.js' -o -name '*.css' -o -name '*.html')
