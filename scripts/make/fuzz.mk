# `make fuzz` builds the libFuzzer targets and runs each for FUZZ_SECONDS (600). ONLY=NAME picks some.

FUZZERS := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fuzz/*.c))

.PHONY: fuzz fuzzers
.SECONDARY: $(FUZZ_OBJECTS)

fuzz: fuzzers
	@BUILD=$(BUILD) scripts/fuzz $(or $(ONLY),$(FUZZERS))

fuzzers: $(BUILD)/lprof $(BUILD)/fuzz-seeds
	@scripts/deps fuzz
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang SANITIZE=address,undefined \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(FUZZERS:%=$(BUILD)/fuzz/%-fuzzer)

$(BUILD)/fuzz-seeds: $(BUILD)/tests/fuzz/seeds.o $(BUILD)/tests/support/fake_recording.o \
		$(BUILD)/tests/support/shell.o $(OBJECTS)
	$(call say,LINK) $(LINK) -o $@ $^ $(LPROF_LIBS) -lcriterion

$(BUILD)/%-fuzzer: $(BUILD)/tests/fuzz/%_fuzz.o $(OBJECTS)
	$(call say,LINK) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LPROF_LIBS)

-include $(FUZZ_OBJECTS:.o=.d)
