# One Criterion program holds the unit and end-to-end tests. scripts/test builds and runs it.

TEST_SOURCES := $(wildcard tests/support/*.c) $(shell find tests -name '*_test.c' | sort)
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/%.o)

.PHONY: tests
tests: $(BUILD)/lprof $(BUILD)/lprof-tests

$(BUILD)/lprof-tests: $(TEST_OBJECTS) $(OBJECTS)
	$(call say,LINK) $(LINK) -o $@ $^ $(LPROF_LIBS) -lcriterion

-include $(TEST_OBJECTS:.o=.d)
