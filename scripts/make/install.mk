# make install, uninstall, deb and static. docs/reference/install.md describes them.

PREFIX ?= /usr/local
PROGRAM_FILE = $(DESTDIR)$(PREFIX)/bin/lprof
COMPLETION_FILE = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/lprof
MAN_DIR = $(DESTDIR)$(PREFIX)/share/man/man1
DOC_DIR = $(DESTDIR)$(PREFIX)/share/doc/lprof

.PHONY: man install uninstall deb static static-notices

man: $(BUILD)/man/lprof.1

# One page for each command comes with it.
$(BUILD)/man/lprof.1: $(BUILD)/lprof scripts/install/man-pages
	@rm -rf $(@D)
	$(call say,MAN) scripts/install/man-pages $< $(@D)

# The pages are written in place, so that `sudo make install` leaves nothing of root's in the build.
define install_files
	install -D $(BUILD)/lprof "$(PROGRAM_FILE)"
	install -D -m 644 scripts/install/completion.bash "$(COMPLETION_FILE)"
	scripts/install/man-pages $(BUILD)/lprof "$(MAN_DIR)"
	install -D -m 644 -t "$(DOC_DIR)" LICENSE scripts/install/NOTICE README.md
	install -D -m 644 -t "$(DOC_DIR)/docs" docs/*.*
	install -D -m 644 -t "$(DOC_DIR)/docs/guide" docs/guide/*
	install -D -m 644 -t "$(DOC_DIR)/docs/reference" docs/reference/*
	install -D -m 644 -t "$(DOC_DIR)/examples" scripts/install/lprof.service
endef

install: $(BUILD)/lprof
	$(install_files)

uninstall:
	rm -f "$(PROGRAM_FILE)" "$(COMPLETION_FILE)" "$(MAN_DIR)"/lprof.1 "$(MAN_DIR)"/lprof-*.1
	rm -rf "$(DOC_DIR)"

deb: override DESTDIR = $(BUILD)/deb/debian/lprof
deb: override PREFIX = /usr
deb: $(BUILD)/lprof
	rm -rf $(BUILD)/deb
	$(install_files)
	scripts/install/deb $(BUILD)/deb $(VERSION)

static: $(BUILD)/lprof-static

$(BUILD)/lprof-static: $(BUILD)/$(MAIN:.c=.o) $(OBJECTS)
	@$(call stop_on,scripts/install/check-static $(CC))
	$(call say,LINK) $(LINK) -static -s -Wl,-Map=$@.map -o $@ $^ \
		$(LPROF_LIBS) $(shell $(PKG_CONFIG) --static --libs $(PACKAGES))

# Whoever passes the static binary on owes its libraries' notices. Debian keeps them by package.
static-notices: $(BUILD)/lprof-static
	scripts/install/static-notices $<.map > $<.notices
