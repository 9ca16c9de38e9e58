# Each tests/fuzz/NAME_fuzz.c is a libFuzzer program. scripts/fuzz builds them with clang.
FUZZ_SOURCES := $(wildcard tests/fuzz/*_fuzz.c)

# The tools reuse each other's names, so a target links only the one whose headers it includes.
fuzzed_part = $(firstword $(shell grep -ohE '"(collect|gensyms)/' $(1) | tr -d '"/') postproc)

define fuzzer
$(1:tests/%.c=$(BUILD)/%): $(1:%.c=$(BUILD)/obj/%.o) $(BUILD)/libsupport.a $(BUILD)/lib$(2).a $(SHARED)
	@mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) -fsanitize=fuzzer $$(PROJECT_LDFLAGS) $$(LDFLAGS) $$^ $$($(2)_LIBS) \
		$$(shared_LIBS) $$(LDLIBS) -o $$@
endef
ifneq ($(filter %_fuzz,$(MAKECMDGOALS)),)
$(foreach source,$(FUZZ_SOURCES),$(eval $(call fuzzer,$(source),$(call fuzzed_part,$(source)))))
endif
