# What the library does to a process as a whole.
PROCESS := $(BUILD)/tests/process
PROCESS_CC = mkdir -p $(@D) && $(CC) $(BASE_CFLAGS) -g -O1 -fno-optimize-sibling-calls -fPIC -pthread \
	$(filter %.c %.o,$^) -o $@

.PHONY: process-tests
test-build: process-tests
process-tests: all $(addprefix $(PROCESS)/,format cases) $(BUILD)/tests/check_host

$(PROCESS)/format: tests/process/format.c tracker/base/format.c
	$(PROCESS_CC) -fsanitize=address,undefined -fno-sanitize-recover=all

$(PROCESS)/cases: tests/process/cases.c $(addprefix $(BUILD)/tests/twins/,harness.o streaming.o)
	$(PROCESS_CC) -lEGL -lOpenGL

$(BUILD)/tests/check_host: tests/process/host.c shim/traps/regions.c shim/traps/areas.c shim/runtime/memory.c \
		tracker/base/lock.c
	$(PROCESS_CC) $(shell pkg-config --libs check)
