FABRICATE := $(BUILD)/tests/reports/fabricate

$(FABRICATE): tests/reports/fabricate.c reports/record/record.h reports/record/rules.h $(wildcard reports/record/*.def)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -o $@ $< -ljansson

$(BUILD)/tests/check_ignores: tests/reports/check_ignores.c shim/runtime/ignores.c tracker/base/lock.c reports/record/record.h
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -o $@ $(filter %.c,$^) $(shell pkg-config --libs check)

test-build: $(FABRICATE) $(BUILD)/tests/check_ignores

# Times start-up, 10,000 findings in each format, and merging 1,000 reports.
.PHONY: bench-reports
bench-reports: all $(FABRICATE)
	BUILD="$(BUILD)" PYTHONPATH=tests python3 tests/reports/measure.py
