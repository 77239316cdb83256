# `make bench BENCH="--runs 3 append"` passes arguments to tests/bench/bench.py.
WORKLOAD := $(BUILD)/bench/workload
SITES := $(BUILD)/bench/libsites.so

$(WORKLOAD): $(wildcard tests/bench/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -O2 -g -o $@ $(filter %.c,$^) -Wl,-rpath,'$$ORIGIN' -lEGL -lOpenGL -ldl -pthread

# 10,000 call sites, each of which unmaps GL_ARRAY_BUFFER with nothing bound.
$(SITES):
	@mkdir -p $(@D)
	{ echo 'unsigned char glUnmapBuffer(unsigned);'; \
	  seq 10000 | sed 's/.*/void site_&(void) { glUnmapBuffer(0x8892); }/'; } > $(@D)/sites.c
	$(CC) -g -shared -fPIC -o $@ $(@D)/sites.c

.PHONY: bench test-build
bench: all $(WORKLOAD) $(SITES) $(BUILD)/tests/streamer/streamer
	@BUILD="$(BUILD)" python3 tests/bench/bench.py $(BENCH)

test-build: $(WORKLOAD)
