# What the library does to a process as a whole.
PROCESS := $(BUILD)/tests/process
PROCESS_CC = mkdir -p $(@D) && $(CC) $(BASE_CFLAGS) -g -O1 -fno-optimize-sibling-calls -fPIC -pthread \
	$(filter %.c %.o,$^) -o $@

.PHONY: process-tests
test-build: process-tests
process-tests: all $(PROCESS)/format

$(PROCESS)/format: tests/process/format.c tracker/base/format.c
	$(PROCESS_CC) -fsanitize=address,undefined -fno-sanitize-recover=all
