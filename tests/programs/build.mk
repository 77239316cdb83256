# Real programs from Debian's packages: `.packaging/install-packages programs` first.
# `make test-programs TESTS="love piglit"` runs only the tests whose names contain one of those words.
I386_ROOT := $(BUILD)/i386

$(I386_ROOT)/unpacked:
	tests/programs/unpack-i386 $(@D) libgl1 libgl1-mesa-dri libegl1 libopengl0 \
	    glmark2-x11 gstreamer1.0-tools gstreamer1.0-gl gstreamer1.0-plugins-base
	touch $@

.PHONY: test-programs
test-programs: all $(if $(filter x86_64,$(shell uname -m)),lib32 $(I386_ROOT)/unpacked)
	BUILD="$(BUILD)" PYTHONPATH=tests xvfb-run -a -s "-screen 0 1280x720x24 -noreset" \
	    python3 -m unittest discover -v -s tests/programs $(addprefix -k ,$(TESTS))
