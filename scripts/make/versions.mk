# Nothing is compiled until the compilers and libraries are known to be new enough.

$(BUILD)/$(MAIN:.c=.o) $(OBJECTS) $(BPF_OBJECTS): | $(BUILD)/versions-checked

$(BUILD)/versions-checked:
	@$(call stop_on,CC='$(CC)' CLANG='$(CLANG)' scripts/check-versions $(PACKAGES))
	@mkdir -p $(@D) && touch $@
