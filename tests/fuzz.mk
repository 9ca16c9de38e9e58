# Each tests/fuzz/NAME_fuzz.c is a libFuzzer program. scripts/fuzz builds them with clang.
FUZZERS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzz.c))

$(BUILD)/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/libsupport.a $(BUILD)/libcollect.a \
		$(BUILD)/libgensyms.a $(BUILD)/libpostproc.a $(BUILD)/libformats.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(PROJECT_LDFLAGS) $(LDFLAGS) $^ $(collect_LIBS) \
		$(gensyms_LIBS) $(postproc_LIBS) $(formats_LIBS) $(LDLIBS) -o $@

.PHONY: fuzzers
fuzzers: $(FUZZERS)
