# The assembler embeds the page's sources, so the compiler's dependency files miss them.
$(BUILD)/profiler/output/html_page.o: $(wildcard profiler/output/html/*)
