# The tiny kernels that tests/support/fake_kernel.c holds, and `make build/lock-wrappers`, the
# program behind scripts/find-lock-wrappers.

FAKE_KERNEL := tests/fixtures/fake_kernel

$(BUILD)/$(FAKE_KERNEL)/%.o: $(FAKE_KERNEL)/%.S $(FAKE_KERNEL)/macros.S
	@mkdir -p $(@D)
	$(call say,AS) $(CLANG) -target $(if $(filter arm64,$*),aarch64,x86_64)-linux-gnu -I. -c -o $@ $<

.PRECIOUS: $(BUILD)/$(FAKE_KERNEL)/%.o
$(BUILD)/$(FAKE_KERNEL)/%.elf.inc: $(BUILD)/$(FAKE_KERNEL)/%.o
	$(call say,EMBED) od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@

$(BUILD)/tests/support/fake_kernel.o lint-flags: $(BUILD)/$(FAKE_KERNEL)/types.bpf.inc \
	$(patsubst %,$(BUILD)/$(FAKE_KERNEL)/%.elf.inc,x86_64 arm64 module)

$(BUILD)/code-fuzzer: $(BUILD)/tests/support/fake_kernel.o $(BUILD)/tests/support/linked_kernel.o

tests: $(BUILD)/lock-wrappers
$(BUILD)/lock-wrappers: $(BUILD)/tests/tools/lock_wrappers.o $(BUILD)/tests/support/linked_kernel.o \
		$(OBJECTS)
	$(call say,LINK) $(LINK) -o $@ $^ $(LPROF_LIBS)

-include $(BUILD)/tests/tools/lock_wrappers.d
