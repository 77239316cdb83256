# glsan-compiler, which the library starts to learn what shaders do. It lies beside the library.
COMPILER := $(dir $(LIBRARY))glsan-compiler
COMPILER_OBJECTS := $(patsubst %.c,$(BUILD)/compiler/%.o,$(wildcard shim/compiler/*.c))
# Debian's glslang is static C++, and its libraries need each other.
COMPILER_LIBS = -Wl,--start-group $(shell pkg-config --libs spirv) -lglslang-default-resource-limits -Wl,--end-group \
                -lstdc++ -lm

all: $(COMPILER)

$(COMPILER): $(COMPILER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections -o $@.new $^ $(COMPILER_LIBS)
	@mv $@.new $@

$(BUILD)/compiler/%.o: %.c Makefile shim/compiler/build.mk
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(COMPILER_OBJECTS:.o=.d)
