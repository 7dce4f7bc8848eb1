# The assembler embeds the page's sources, so the compiler's dependency files miss them.
$(BUILD)/profiler/output/html/page.o: \
	$(shell find profiler -name '*.js' -o -name '*.css' -o -name '*.html')
