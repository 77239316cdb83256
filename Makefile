# `make` builds the library and the glsan program; docs/architecture.md lists the other targets.
VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g
BASE_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DGLSAN_VERSION='"$(VERSION)"' -I. -Wall -Wextra $(WERROR)

LIBRARY := $(BUILD)/lib/glsan/libglsan.so
PROGRAM := $(BUILD)/bin/glsan

.PHONY: all clean
all: $(LIBRARY) $(PROGRAM)

clean:
	rm -rf $(BUILD)

# Each folder describes its own targets.
include $(wildcard */build.mk shim/*/build.mk tests/*/build.mk .packaging/build.mk)
