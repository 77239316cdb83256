# Seeded streaming programs with one late fault. `make test` runs a few short ones; `make streamer` runs
# SEEDS of each kind, and FRAMES frames of each.
SEEDS ?= 50
FRAMES ?= 2000
STREAMER := $(BUILD)/tests/streamer/streamer

$(STREAMER): $(wildcard tests/streamer/*.[ch]) $(addprefix tests/twins/,harness.c harness.h streaming.c streaming.h)
	mkdir -p $(@D) && $(CC) $(TWIN_CFLAGS) $(filter %.c,$^) -o $@ -lEGL -lOpenGL -ldl
test-build: $(STREAMER)

.PHONY: streamer
streamer: all $(STREAMER)
	STREAMER_SEEDS=$(SEEDS) STREAMER_FRAMES=$(FRAMES) python3 tests/run.py test_streamer
