# What the library does to a process as a whole.
PROCESS := $(BUILD)/tests/process
PROCESS_CC = mkdir -p $(@D) && $(CC) $(BASE_CFLAGS) -g -O1 -fno-optimize-sibling-calls -fPIC -pthread \
	$(filter %.c %.o,$^) -o $@

.PHONY: process-tests
test-build: process-tests
process-tests: all $(addprefix $(PROCESS)/,format cases soak opener linked_variables libvariables.so \
		libvariables_cpp.so libbare.so libGLX_newer.so libnewer_user.so) $(BUILD)/tests/twins/libscenario.so \
		$(BUILD)/tests/check_host

$(PROCESS)/format: tests/process/format.c reports/record/format.c
	$(PROCESS_CC) -fsanitize=address,undefined -fno-sanitize-recover=all

# `make soak SOAK_SEED=7 SOAK_OPTIONS=--thorough`
SOAK_SECONDS := 600
.PHONY: soak
soak: all $(PROCESS)/soak
	BUILD="$(BUILD)" SOAK_SECONDS=$(SOAK_SECONDS) PYTHONPATH=tests python3 -m unittest tests/process/test_soak.py

$(PROCESS)/cases $(PROCESS)/soak: $(PROCESS)/%: tests/process/%.c \
		$(addprefix $(BUILD)/tests/twins/,harness.o streaming.o)
	$(PROCESS_CC) -lEGL -lOpenGL

$(BUILD)/tests/check_host: tests/process/host.c shim/traps/regions.c shim/traps/areas.c shim/runtime/memory.c \
		tracker/base/lock.c
	$(PROCESS_CC) $(shell pkg-config --libs check)

PROCESS_SCENARIO := $(addprefix $(BUILD)/tests/twins/loaders/,scenario.o windows.o)
PROCESS_VARIABLES := -L$(PROCESS) -lvariables -Wl,-rpath,'$$ORIGIN'

$(PROCESS)/opener: tests/process/opener.c
	$(PROCESS_CC) -ldl

$(PROCESS)/libvariables.so: tests/process/variables.c $(PROCESS_SCENARIO)
	$(PROCESS_CC) -shared -Wl,-z,now -lEGL -lX11 -ldl

$(PROCESS)/libvariables_cpp.so: tests/process/variables.cpp | $(PROCESS)/libvariables.so
	$(CXX) -I. -g -fPIC -shared $< -o $@ $(PROCESS_VARIABLES) -lEGL

# Code that is not position-independent makes the program keep its own copy of a library's variable.
$(PROCESS)/linked_variables: tests/process/linked_variables.c | $(PROCESS)/libvariables.so
	$(PROCESS_CC) -fno-PIC -no-pie $(PROCESS_VARIABLES) -Wl,--no-as-needed -lOpenGL

# It lacks the usual start-up code, and has a constructor.
$(PROCESS)/libbare.so: tests/process/bare.c $(PROCESS_SCENARIO) $(BUILD)/tests/twins/loaders/linked.o
	$(PROCESS_CC) -shared -nostartfiles -lOpenGL -lGLX -lEGL -lX11

# Its name makes it a driver.
$(PROCESS)/libGLX_newer.so: tests/process/newer.c
	$(PROCESS_CC) -shared

$(PROCESS)/libnewer_user.so: tests/process/newer_user.c
	$(PROCESS_CC) -shared

$(PROCESS)/asan: tests/process/asan.c $(addprefix tests/twins/,harness.c streaming.c)
	$(PROCESS_CC) -fsanitize=address -lEGL -lOpenGL
test-build: $(PROCESS)/asan
