FABRICATE := $(BUILD)/tests/reports/fabricate

$(FABRICATE): tests/reports/fabricate.c reports/record/record.h reports/record/rules.h $(wildcard reports/record/*.def)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -o $@ $< -ljansson

test-build: $(FABRICATE)

# Times start-up, and 10,000 findings in each format.
.PHONY: bench-reports
bench-reports: all $(FABRICATE)
	BUILD="$(BUILD)" PYTHONPATH=tests python3 tests/reports/measure.py
