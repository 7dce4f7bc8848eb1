# `make test-fleet` tests scripts/fleet against two shards of ClickHouse. It needs root.

.PHONY: test-fleet
test-fleet: $(BUILD)/lprof workloads
	@BUILD=$(BUILD) scripts/test-fleet
