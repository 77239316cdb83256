# Lint.

C_FILES = $(sort $(shell find shim tracker reports tests examples -name '*.[ch]'))
SHELL_FILES = preload.sh .ci/run .packaging/install-packages examples/demo
TIDY_FLAGS = $(BASE_CFLAGS) $(shell pkg-config --cflags sdl2 | sed 's/-I/-isystem /g')
TIDY_TARGETS = $(addprefix tidy/,$(filter %.c,$(C_FILES)))

.PHONY: lint lint-format lint-shell $(TIDY_TARGETS)
lint: lint-format lint-shell $(TIDY_TARGETS)

lint-format:
	@clang-format --dry-run -Werror $(C_FILES)

lint-shell:
	shellcheck -x $(SHELL_FILES)

# `make tidy/shim/traps.c` checks one file.
$(TIDY_TARGETS): tidy/%:
	@clang-tidy --quiet $* -- $(TIDY_FLAGS) -fno-caret-diagnostics
