# The preloaded library. It needs libc alone and exports only its hooks.
LIBRARY_FOLDERS := $(addprefix shim/,hooks loader driver traps runtime) tracker/* reports/record
LIBRARY_SOURCES := $(wildcard $(addsuffix /*.c,$(LIBRARY_FOLDERS)))
LIBRARY_CFLAGS := -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-plt -U_FORTIFY_SOURCE -fasynchronous-unwind-tables
# Joining two fresh 8-byte stores into one 16-byte load stalls the processor, on every draw.
LIBRARY_CFLAGS += -fno-tree-slp-vectorize
LIBRARY_LDFLAGS := -shared -Wl,-z,now,-z,defs,-z,nodelete,--as-needed,--version-script=shim/exports.map
# An unwinder of its own knows no generated code. The shared one sorts that under a lock and with malloc, which
# deadlocks in a signal handler.
LIBRARY_LDFLAGS += -static-libgcc
# Inlining across files is what keeps a draw cheap.
LIBRARY_LTO := $(if $(findstring clang,$(shell $(CC) --version)),,-flto=auto)

# $(call library_rules,OUTPUT,OBJECT FOLDER,EXTRA FLAGS)
define library_rules
$1: $(LIBRARY_SOURCES:%.c=$2/%.o) shim/exports.map
	@mkdir -p $$(@D)
	$$(CC) $3 $$(LIBRARY_CFLAGS) $$(LIBRARY_LTO) $$(CFLAGS) $$(LDFLAGS) $$(LIBRARY_LDFLAGS) -o $$@.new $$(filter %.o,$$^) -ldl
	@mv $$@.new $$@

$2/%.o: %.c Makefile shim/build.mk
	@mkdir -p $$(@D)
	$$(CC) $3 $$(BASE_CFLAGS) $$(CPPFLAGS) $$(LIBRARY_LTO) $$(CFLAGS) $$(LIBRARY_CFLAGS) $$(FILE_CFLAGS) -MMD -MP -c -o $$@ $$<

$2/shim/loader/dlsym.o $2/shim/loader/unknown.o: FILE_CFLAGS := -O2 -foptimize-sibling-calls -fno-stack-protector -fno-lto
$2/shim/loader/unknown.o: shim/loader/known_names.txt
$(filter %/index_scan.o,$(LIBRARY_SOURCES:%.c=$2/%.o)): FILE_CFLAGS := -O3 -fno-lto
-include $(LIBRARY_SOURCES:%.c=$2/%.d)
endef

$(eval $(call library_rules,$(LIBRARY),$(BUILD)/library,))
$(eval $(call library_rules,$(BUILD)/lib/glsan/32/libglsan.so,$(BUILD)/library32,-m32 -msse2 -mstackrealign -D_FILE_OFFSET_BITS=64))

.PHONY: lib32
lib32: $(BUILD)/lib/glsan/32/libglsan.so
