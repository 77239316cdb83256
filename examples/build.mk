EXAMPLE := $(BUILD)/examples/particles

$(EXAMPLE): $(wildcard examples/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -O0 -g -o $@ $(filter %.c,$^) -lGLEW -lGL -lglfw -lm

.PHONY: demo test-build
demo: all $(EXAMPLE)
	@LIBGL_ALWAYS_SOFTWARE=1 xvfb-run -a examples/demo ./preload.sh $(EXAMPLE)

test-build: $(EXAMPLE)
