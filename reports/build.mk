# The glsan program, and the links through which it picks a library for each process.
PROGRAM_SOURCES := $(filter-out reports/launch/absent32.c,$(wildcard reports/*/*.c))
PROGRAM_OBJECTS := $(PROGRAM_SOURCES:reports/%.c=$(BUILD)/program/%.o)
PROGRAM_LIBS := -ldw -ljansson -liberty
PAGE_FILES := $(wildcard reports/render/page/*)

$(PROGRAM): $(PROGRAM_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(PROGRAM_OBJECTS) $(PROGRAM_LIBS)

$(BUILD)/program/%.o: reports/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(EMBED_CFLAGS) -MMD -MP -c -o $@ $<

# Link-time optimization would lose the symbols that the embedded files define in assembly.
$(BUILD)/program/render/render_html.o: EMBED_CFLAGS := -fno-lto
$(BUILD)/program/render/render_html.o: $(PAGE_FILES)
-include $(PROGRAM_OBJECTS:.o=.d)

docs/rules.md: $(PROGRAM)
	$(PROGRAM) --explain all > $@

ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
# The values of the loader's $LIB. Plain "lib" is 32-bit where 64-bit libraries live in lib64.
ABI_64 := lib64 x86_64-linux-gnu lib/x86_64-linux-gnu
ABI_32 := lib32 i386-linux-gnu lib/i386-linux-gnu
ifeq ($(realpath /usr/lib64/libc.so.6),/usr/lib64/libc.so.6)
ABI_32 += lib
else
ABI_64 += lib
endif
ABSENT32 := $(BUILD)/lib/glsan/libglsan-absent32.so

# $(call link_abis,FOLDER,64-BIT LIBRARY,32-BIT LIBRARY); the libraries are relative to FOLDER.
define link_abis
for abi in $(ABI_64:%=%:$2) $(ABI_32:%=%:$3); do \
	    name=$${abi%:*}; mkdir -p $1/$$name || exit; \
	    ln -sf "$$(echo $$name | sed 's|[^/]*|..|g')/$${abi#*:}" $1/$$name/libglsan.so || exit; \
	done
endef

$(PROGRAM): | $(BUILD)/lib/glsan/by-abi
$(BUILD)/lib/glsan/by-abi: | $(ABSENT32)
	@$(call link_abis,$@,../libglsan.so,../$(notdir $(ABSENT32)))

$(BUILD)/lib/glsan/32/libglsan.so: | $(BUILD)/lib/glsan/32/by-abi
$(BUILD)/lib/glsan/32/by-abi:
	@$(call link_abis,$@,../../libglsan.so,../libglsan.so)

$(ABSENT32): reports/launch/absent32.c reports/launch/absent32.h reports/record/record.h
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -O2 -m32 -ffreestanding -fno-stack-protector -fPIC -shared -nostdlib -o $@ $<
endif
