# The tracker with no driver: check_tracker runs under ASan and UBSan, check_tracker_threads under TSan.
TRACKER_COMMON := $(wildcard tracker/*/*.c) reports/record/rules.c reports/record/format.c tests/tracker/fake_host.c tests/tracker/fake_gl.c
TRACKER_SUITES := $(filter-out $(TRACKER_COMMON) tests/tracker/threads.c,$(wildcard tests/tracker/*.c))

# $(call tracker_test_rules,NAME,SOURCES,SANITIZERS)
define tracker_test_rules
$(BUILD)/tests/check_$1: $(2:%.c=$(BUILD)/tests/$1/%.o)
	$$(CC) -fsanitize=$3 -o $$@ $$^ $$(shell pkg-config --libs check)

$(BUILD)/tests/$1/%.o: %.c tests/tracker/build.mk
	@mkdir -p $$(@D)
	$$(CC) $$(BASE_CFLAGS) -O1 -g1 -fsanitize=$3 -fno-sanitize-recover=all -MMD -MP -c -o $$@ $$<

-include $(2:%.c=$(BUILD)/tests/$1/%.d)
test-build: $(BUILD)/tests/check_$1
endef

TRACKER_SANITIZERS := address,undefined
$(eval $(call tracker_test_rules,tracker,$(TRACKER_COMMON) $(TRACKER_SUITES),$(TRACKER_SANITIZERS)))
$(eval $(call tracker_test_rules,tracker_threads,$(TRACKER_COMMON) tests/tracker/threads.c,thread))
