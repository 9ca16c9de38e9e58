# What scripts/lint gives clang-tidy: the flags of every part, and the headers that tests include.
.PHONY: lint-flags
lint-flags:
	@echo $(PROJECT_CFLAGS) $(shared_CFLAGS) $(tests_CFLAGS) -Iinclude -Itests/programs \
		$(patsubst -I%,-isystem %,$(filter -I%,$(call library_flags,mpich)))
