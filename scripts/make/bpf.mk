# What lprof latency needs. Only --aggregate needs clang and libbpf: it is built if both are there,
# and BPF=0 leaves it out.

PACKAGES += libseccomp

CLANG ?= clang
ifndef BPF
BPF := $(shell $(PKG_CONFIG) --atleast-version=1.0 libbpf && \
	$(CLANG) -target bpf -fsyntax-only -x c /dev/null 2>/dev/null && echo 1)
endif

COUNTER := profiler/capture/bpf/lock_counter

ifeq ($(BPF),1)
PACKAGES += libbpf
SOURCES := $(filter-out $(COUNTER)_absent.c,$(SOURCES))

# -g gives libbpf the maps' types. The kernel's headers want any architecture's asm/types.h.
$(BUILD)/$(COUNTER).bpf.o: $(COUNTER).bpf.c $(COUNTER)_maps.h
	@mkdir -p $(@D)
	$(call say,BPF) $(CLANG) -target bpf -mcpu=v3 -O2 -g -fdebug-compilation-dir=. -Wall \
		$(if $(WERROR),-Werror) -I. -idirafter /usr/include/$(shell cc -print-multiarch) \
		$(shell $(PKG_CONFIG) --cflags libbpf) -c -o $@ $<

$(BUILD)/$(COUNTER).bpf.inc: $(BUILD)/$(COUNTER).bpf.o
	$(call say,EMBED) od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@

$(BUILD)/$(COUNTER).o lint-flags: $(BUILD)/$(COUNTER).bpf.inc
else
SOURCES := $(filter-out $(COUNTER).c,$(SOURCES))
endif
