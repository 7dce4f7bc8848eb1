# Programs to profile: each tests/workloads/X.c becomes $(BUILD)/workloads/X. They keep their frame
# pointers and are never sanitized, so that their profiles look the same in every build of lprof.
# For other flags or libraries: $(BUILD)/workloads/X: WORKLOAD_FLAGS += ...

WORKLOADS := $(patsubst tests/%.c,$(BUILD)/%,$(filter-out %.bpf.c,$(wildcard tests/workloads/*.c)))
WORKLOAD_FLAGS := -O2 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls

.PHONY: workloads
tests workloads: $(WORKLOADS)

$(BUILD)/workloads/%: tests/workloads/%.c tests/workloads/pair.h
	@mkdir -p $(@D)
	$(call say,CC) $(CC) -D_GNU_SOURCE $(filter-out -fsanitize=% -fno-sanitize%,$(LPROF_CFLAGS)) \
		-o $@ $< $(WORKLOAD_FLAGS)

$(BUILD)/workloads/lock_word lint-flags: $(BUILD)/tests/workloads/lock_word.bpf.inc
$(BUILD)/workloads/lock_word: WORKLOAD_FLAGS += -I. -I$(BUILD) $(shell $(PKG_CONFIG) --libs libbpf)
