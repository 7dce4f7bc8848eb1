# One Criterion program holds the unit and end-to-end tests. scripts/test builds and runs it.

TEST_SOURCES := $(wildcard tests/support/*.c) $(shell find tests -name '*_test.c' | sort)
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/%.o)
UNIT_TEST_OBJECTS := $(filter-out $(BUILD)/tests/e2e/% $(BUILD)/tests/interface/%,$(TEST_OBJECTS))

# Optimizing Criterion's macros takes far longer than running them.
$(filter %_test.o,$(TEST_OBJECTS)): override CFLAGS += -O0

.PHONY: tests unit-tests
tests: $(BUILD)/lprof $(BUILD)/lprof-tests
unit-tests: $(BUILD)/lprof $(BUILD)/lprof-unit-tests workloads

$(BUILD)/lprof-tests: $(TEST_OBJECTS)
$(BUILD)/lprof-unit-tests: $(UNIT_TEST_OBJECTS)
$(BUILD)/lprof-tests $(BUILD)/lprof-unit-tests: $(OBJECTS)
	$(call say,LINK) $(LINK) -o $@ $^ $(LPROF_LIBS) -lcriterion

-include $(TEST_OBJECTS:.o=.d)
