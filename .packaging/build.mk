# Installing, packaging and lint.

PREFIX ?= /usr/local
MANUAL := $(BUILD)/share/glsan.1
COMPLETION := $(BUILD)/share/completion.bash
CMAKE_VERSION_FILE := $(BUILD)/share/glsan-config-version.cmake

# Whether `make install` builds the 32-bit library: by default, where the compiler can link for it.
LIB32 ?= $(shell echo 'int main(void) { return 0; }' | \
                 $(CC) -m32 -include errno.h -x c -o /dev/null - 2>/dev/null && echo yes)

.PHONY: install uninstall absolute-prefix dist deb

$(BUILD)/share/%: .packaging/%.in .packaging/fill-template $(wildcard reports/record/*.def) Makefile
	@mkdir -p $(@D)
	.packaging/fill-template $(VERSION) $< > $@.new && mv $@.new $@

# The shell gets these through the environment, so that they may hold spaces and quotes.
install uninstall: export root = $(DESTDIR)$(PREFIX)
absolute-prefix: export prefix = $(PREFIX)

absolute-prefix:
	@case $$prefix in /*) ;; *) echo "PREFIX must be an absolute path, not '$$prefix'" >&2; exit 1 ;; esac

# The library's folder is replaced and not overwritten, because running programs have it mapped.
install: absolute-prefix all $(MANUAL) $(COMPLETION) $(CMAKE_VERSION_FILE)
	$(if $(filter yes,$(LIB32)),+$(MAKE) lib32)
	install -D -m 755 $(PROGRAM) "$$root/bin/glsan"
	rm -rf "$$root/lib/glsan"
	install -d "$$root/lib/glsan"
	cp -RP $(dir $(LIBRARY)). "$$root/lib/glsan"
	$(if $(filter yes,$(LIB32)),,rm -rf "$$root/lib/glsan/32")
	find "$$root/lib/glsan" -type f -name '*.so' -exec chmod a-x {} +
	chmod -R u=rwX,go=rX "$$root/lib/glsan"
	install -D -m 644 -t "$$root/include" reports/public/glsan.h
	install -D -m 644 -t "$$root/share/cmake/glsan" .packaging/glsan-config.cmake $(CMAKE_VERSION_FILE)
	install -D -m 644 $(MANUAL) "$$root/share/man/man1/glsan.1"
	install -D -m 644 $(COMPLETION) "$$root/share/bash-completion/completions/glsan"
	install -D -m 644 -t "$$root/share/doc/glsan" README.md
	install -D -m 644 -t "$$root/share/doc/glsan/docs" $(wildcard docs/*.*)

uninstall: absolute-prefix
	rm -f "$$root/bin/glsan" "$$root/share/man/man1/glsan.1" "$$root/share/bash-completion/completions/glsan"
	rm -f "$$root/include/glsan.h"
	rm -rf "$$root/lib/glsan" "$$root/share/doc/glsan" "$$root/share/cmake/glsan"

# The last commit, not the working tree.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=glsan-$(VERSION)/ -o $(BUILD)/glsan-$(VERSION).tar.gz HEAD

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/glsan PREFIX=/usr
	.packaging/make-deb $(VERSION) $(BUILD)/deb $(BUILD)

C_FILES = $(sort $(shell find shim tracker reports tests examples -name '*.[ch]'))
SHELL_FILES = preload.sh .ci/run examples/demo $(wildcard tests/programs/*.sh tests/programs/*-i386) \
              $(addprefix .packaging/,install-packages fill-template make-deb)
TIDY_FLAGS = $(BASE_CFLAGS) $(shell pkg-config --cflags sdl2 | sed 's/-I/-isystem /g')
TIDY_TARGETS := $(addprefix tidy/,$(filter %.c,$(C_FILES)))

.PHONY: lint lint-format lint-shell $(TIDY_TARGETS)
lint: lint-format lint-shell $(TIDY_TARGETS)

lint-format:
	@clang-format --dry-run -Werror $(C_FILES)

lint-shell:
	@shellcheck -x -P SCRIPTDIR $(SHELL_FILES)

# clang finds the Windows headers by itself only where the cross compiler is installed too.
tidy/tests/programs/d3d9_ring.c: TIDY_FLAGS = --target=x86_64-w64-mingw32 --sysroot=/usr/x86_64-w64-mingw32

# `make tidy/PATH.c` checks one file.
$(TIDY_TARGETS): tidy/%:
	@clang-tidy --quiet $* -- $(TIDY_FLAGS) -fno-caret-diagnostics
