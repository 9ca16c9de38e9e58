# The library that --heap preloads, embedded in tcollect. It must load with any C library, so it is
# linked against two empty stand-ins, which leaves its symbols without versions. It runs inside
# other programs, so the user's CFLAGS, such as a sanitizer's, do not apply.
PRELOAD := $(BUILD)/preload
PRELOAD_FLAGS := -shared -nostdlib -fPIC $(SYSROOT_FLAG)
PRELOAD_NEEDS := $(PRELOAD)/libdl.so.2 $(PRELOAD)/librt.so.1

$(PRELOAD_NEEDS):
	@mkdir -p $(@D)
	$(CC) $(PRELOAD_FLAGS) -Wl,-soname,$(@F) -x c /dev/null -o $@

$(PRELOAD)/heap.so: $(wildcard preload/*) $(PRELOAD_NEEDS)
	$(CC) $(PRELOAD_FLAGS) -std=gnu11 -D_GNU_SOURCE -U_FORTIFY_SOURCE -I. $(WARNINGS) -O2 \
		-fvisibility=hidden -fno-builtin -fno-stack-protector -fomit-frame-pointer \
		-fasynchronous-unwind-tables -funwind-tables \
		$(shell $(CC) -Werror -mno-outline-atomics -E -x c /dev/null >/dev/null 2>&1 && echo -mno-outline-atomics) \
		$(filter %.c,$^) -Wl,--build-id,--eh-frame-hdr,--hash-style=both,-z,now,-z,noexecstack \
		-Wl,--no-as-needed $(PRELOAD_NEEDS) -o $@

$(BUILD)/generated/preload.inc: $(PRELOAD)/heap.so
	@mkdir -p $(@D)
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/obj/collect/heap/library.o: $(BUILD)/generated/preload.inc
