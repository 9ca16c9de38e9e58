# Each tests/unit/PART/NAME_test.c is a cmocka program, linked with that part of the product and
# with the shared fixtures in tests/support/.
tests_CFLAGS = $(collect_CFLAGS) $(gensyms_CFLAGS) $(postproc_CFLAGS) $(call library_flags,cmocka)
UNIT_TESTS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/unit/*/*_test.c))

$(BUILD)/libsupport.a: $(call objects_of,tests/support)
	@rm -f $@
	$(AR) qcs $@ $^

define unit_tests
$(BUILD)/unit/$(1)/%: $(BUILD)/obj/tests/unit/$(1)/%.o $(BUILD)/libsupport.a $(filter-out $(SHARED),$(BUILD)/lib$(1).a) $(SHARED)
	@mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) $$(PROJECT_LDFLAGS) $$(LDFLAGS) $$^ $$($(1)_LIBS) $$(shared_LIBS) \
		$$(call library_links,cmocka,-lcmocka) $$(LDLIBS) -o $$@
endef
$(foreach part,$(PARTS),$(eval $(call unit_tests,$(part))))

# Each tests/tools/NAME.c is a program that tests and benchmarks use, such as a trace generator.
TEST_TOOLS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/tools/*.c))

$(BUILD)/tools/%: $(BUILD)/obj/tests/tools/%.o $(BUILD)/libsupport.a $(SHARED)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) $^ $(shared_LIBS) $(LDLIBS) -o $@

$(BUILD)/tools/requery: $(BUILD)/obj/tests/tools/requery.o $(BUILD)/libpostproc.a $(SHARED)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) $^ $(postproc_LIBS) $(shared_LIBS) $(LDLIBS) -o $@

.PHONY: test-programs test-tools test check
test-programs: $(UNIT_TESTS) $(TEST_TOOLS)
test-tools: $(TEST_TOOLS)
test check:
	scripts/test
