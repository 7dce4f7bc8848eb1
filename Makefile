# `make` builds build/lprof and installs nothing. scripts/deps installs what it needs.
# The other targets are in scripts/make/, one file for each job.

VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

PACKAGES := glib-2.0 json-c libzstd zlib liblzma libdw libelf libunwind-generic capstone \
	ncursesw libseccomp libbpf

# Libraries' headers are system headers, so that warnings are about lprof alone.
LPROF_CPPFLAGS := -I. -I$(BUILD) -D_GNU_SOURCE -DLPROF_VERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(filter -I%,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)))
LPROF_CFLAGS := -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror) \
	$(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
LPROF_LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lpfm -liberty -lm

MAIN := profiler/cmd/main.c
SOURCES := $(filter-out $(MAIN) %.bpf.c,$(sort $(shell find symbols unwind profiler -name '*.c')))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)

COMPILE = $(CC) $(LPROF_CPPFLAGS) $(CPPFLAGS) $(LPROF_CFLAGS) $(CFLAGS)
LINK = $(CC) $(LPROF_CFLAGS) $(CFLAGS) $(LDFLAGS)

# `make V=1` prints whole commands.
say = $(if $(V),,@printf '  %-6s %s\n' $(1) $@;)
# Runs a check. If it prints anything, that is the one line with which make stops.
stop_on = $(call stop_with,$(shell PKG_CONFIG='$(PKG_CONFIG)' $(1)))
stop_with = $(if $(1),$(error $(1)))

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/lprof

include $(sort $(wildcard scripts/make/*.mk))

$(BUILD)/lprof: $(BUILD)/$(MAIN:.c=.o) $(OBJECTS)
	$(call say,LINK) $(LINK) -o $@ $^ $(LPROF_LIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(patsubst %.c,$(BUILD)/%.d,$(MAIN) $(SOURCES))
