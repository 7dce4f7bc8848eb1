# `make bench` measures lprof beside perf; `make bench ONLY='report diff'` runs some benchmarks.

.PHONY: bench lint lint-flags
bench: $(BUILD)/lprof workloads
	@BUILD=$(BUILD) scripts/bench $(ONLY)

lint:
	@BUILD=$(BUILD) scripts/lint

# For scripts/lint. A makefile that generates a header adds it: lint-flags: $(BUILD)/NAME.h
lint-flags:
	@printf '%s\n' $(LPROF_CPPFLAGS) $(CPPFLAGS) $(LPROF_CFLAGS)
