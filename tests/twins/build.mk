TWINS := $(BUILD)/tests/twins
# Fixed flags: the tests name functions and lines in these programs' stacks.
TWIN_CFLAGS = $(BASE_CFLAGS) -g -O1 -fno-optimize-sibling-calls -fPIC -pthread
TWIN_HEADERS := $(wildcard tests/twins/*.h tests/twins/loaders/*.h)
TWIN_COMPILE = mkdir -p $(@D) && $(CC) $(TWIN_CFLAGS) -c $< -o $@
twin_objects = $(patsubst %,$(TWINS)/%.o,$(1))
twin_files = $(addprefix $(TWINS)/,$(1))

TWIN_BASE := $(call twin_objects,harness streaming)
TWIN_CASES := $(patsubst tests/twins/%.c,$(TWINS)/%.o,$(wildcard tests/twins/cases/*.c))
TWIN_SCENARIO := $(call twin_objects,loaders/scenario loaders/windows)
TWIN_LOADERS := $(call twin_files,$(addprefix loader_,libgl libopengl glew epoxy gles sdl glfw dynamic))
TWIN_PROGRAMS := $(TWIN_LOADERS) $(call twin_files,twins twins_asan random_calls loader_plugin bystander \
	libmock_driver.so libcuda.so liburing.so libgo_note.so libscenario.so libbystander.so)

# `make twins` builds what `python3 tests/run.py test_twins` needs, which is only EGL.
.PHONY: twins
twins: all $(call twin_files,twins libmock_driver.so libcuda.so liburing.so libgo_note.so)
test-build: $(TWIN_PROGRAMS)

$(TWINS)/%.o: tests/twins/%.c $(TWIN_HEADERS)
	$(TWIN_COMPILE)

$(TWIN_PROGRAMS):
	$(CC) $(TWIN_CFLAGS) $(if $(filter %.so,$@),-shared) $(filter %.o %.c,$^) -o $@ $(TWIN_LIBS) -ldl

$(TWINS)/twins: $(TWIN_BASE) $(TWIN_CASES)
$(call twin_files,libmock_driver.so libcuda.so liburing.so): $(TWINS)/mock_driver.o
$(TWINS)/libgo_note.so: $(TWINS)/go_note.o
$(TWINS)/twins_asan: $(addprefix tests/twins/,harness.c streaming.c cases/rings.c) $(TWIN_HEADERS) | $(TWIN_BASE)
$(TWINS)/random_calls: $(TWIN_BASE) $(TWINS)/random_calls.o
$(call twin_files,twins random_calls): TWIN_LIBS = -lEGL -lOpenGL
$(TWINS)/twins_asan: TWIN_LIBS = -fsanitize=address -lEGL -lOpenGL

$(TWINS)/random_calls.c: tests/twins/random_calls.py
	mkdir -p $(@D) && python3 $< 1 6 > $@.tmp && mv $@.tmp $@
$(TWINS)/random_calls.o: $(TWINS)/random_calls.c $(TWIN_HEADERS)
	$(TWIN_COMPILE) -O0

$(TWINS)/loaders/glew.o: tests/twins/loaders/linked.c $(TWIN_HEADERS)
	$(TWIN_COMPILE) -DWITH_GLEW
$(TWINS)/loaders/epoxy.o: tests/twins/loaders/linked.c $(TWIN_HEADERS)
	$(TWIN_COMPILE) -DWITH_EPOXY

$(TWIN_LOADERS): $(TWIN_SCENARIO) $(TWINS)/loaders/main.o
$(call twin_files,loader_libgl loader_libopengl): $(TWINS)/loaders/linked.o
$(filter-out %/loader_libgl %/loader_libopengl,$(TWIN_LOADERS)): $(TWINS)/loader_%: $(TWINS)/loaders/%.o
$(TWINS)/libscenario.so: $(TWIN_SCENARIO) $(call twin_objects,loaders/linked loaders/java_bridge)
$(TWINS)/loader_plugin: $(TWINS)/loaders/plugin_host.o
$(TWINS)/loader_libgl: TWIN_LIBS = -lGL -lEGL -lX11
$(call twin_files,loader_libopengl libscenario.so): TWIN_LIBS = -lOpenGL -lGLX -lEGL -lX11
$(TWINS)/loader_glew: TWIN_LIBS = -lGLEW -lGL -lEGL -lX11
$(TWINS)/loader_epoxy: TWIN_LIBS = -lepoxy -lX11
$(TWINS)/loader_gles: TWIN_LIBS = -lGLESv2 -lEGL -lX11
$(TWINS)/loader_sdl: TWIN_LIBS = -lSDL2 -lX11
$(TWINS)/loader_glfw: TWIN_LIBS = -lglfw -lX11
$(TWINS)/loader_dynamic: TWIN_LIBS = -lX11
$(TWINS)/loader_plugin: TWIN_LIBS = -Wl,--enable-new-dtags,-rpath,'$$ORIGIN'

$(TWINS)/libbystander.so: $(TWINS)/bystander_library.o
$(TWINS)/bystander: $(TWINS)/bystander.o | $(TWINS)/libbystander.so
$(TWINS)/bystander: private TWIN_LIBS = -L$(TWINS) -lbystander -Wl,-rpath,'$$ORIGIN'
