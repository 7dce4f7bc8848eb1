# Each NAME.bpf.c becomes NAME.bpf.inc: its object file as a list of bytes, which the loader beside
# it includes in an array.

CLANG ?= clang
BPF_SOURCES := $(wildcard profiler/capture/bpf/*.bpf.c)
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/%.o)
BPF_LOADERS := $(filter $(BUILD)/profiler/capture/bpf/%,$(OBJECTS))

# -g gives libbpf the maps' types. The kernel's headers want any architecture's asm/types.h.
$(BUILD)/%.bpf.o: %.bpf.c
	@mkdir -p $(@D)
	$(call say,BPF) $(CLANG) -target bpf -mcpu=v3 -O2 -g -fdebug-compilation-dir=. -Wall \
		$(if $(WERROR),-Werror) -I. -idirafter /usr/include/$(shell cc -print-multiarch) \
		$(shell $(PKG_CONFIG) --cflags libbpf) -MMD -MP -c -o $@ $<

.PRECIOUS: $(BUILD)/%.bpf.o
$(BUILD)/%.bpf.inc: $(BUILD)/%.bpf.o
	$(call say,EMBED) od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@

$(BPF_LOADERS) lint-flags: $(BPF_OBJECTS:.o=.inc)

-include $(BPF_OBJECTS:.o=.d)
