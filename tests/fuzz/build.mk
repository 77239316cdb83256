# `make fuzz` runs each parser under libFuzzer, ASan and UBSan for FUZZ_SECONDS, from the seeds in seeds.py.
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 30
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_OBJECTS := $(patsubst reports/%.c,$(FUZZ_BUILD)/%.o,$(filter-out reports/launch/main.c,$(PROGRAM_SOURCES)))

$(FUZZ_OBJECTS): $(FUZZ_BUILD)/%.o: reports/%.c $(wildcard reports/*/*.h reports/*/*.def) $(PAGE_FILES)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(BASE_CFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link -c -o $@ $<

$(FUZZ_NAMES:%=$(FUZZ_BUILD)/fuzz_%): $(FUZZ_BUILD)/%: tests/fuzz/%.c tests/fuzz/formats.h $(FUZZ_OBJECTS)
	$(FUZZ_CC) $(BASE_CFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer -o $@ $< $(FUZZ_OBJECTS) $(PROGRAM_LIBS)

.PHONY: fuzz fuzz-seeds $(FUZZ_NAMES:%=fuzz-%)
fuzz: $(FUZZ_NAMES:%=fuzz-%)

fuzz-seeds: all $(FABRICATE)
	BUILD="$(BUILD)" PYTHONPATH=tests:tests/reports python3 tests/fuzz/seeds.py

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: $(FUZZ_BUILD)/fuzz_% fuzz-seeds
	ASAN_OPTIONS=quarantine_size_mb=32 $< -max_total_time=$(FUZZ_SECONDS) -rss_limit_mb=512 -malloc_limit_mb=64 \
	    -timeout=10 -close_fd_mask=2 -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/ \
	    $(FUZZ_BUILD)/corpus/$*
