# libdeflate inflates compressed debug sections in less than half zlib's time. DEFLATE=1 links it,
# and DEFLATE=0 leaves the work to zlib. The default is 1 for a dynamic build that has its header.
ifeq ($(origin DEFLATE),undefined)
DEFLATE := $(if $(filter 1,$(STATIC))$(filter -static -static-pie,$(LDFLAGS)),0,$(shell \
	$(CC) $(SYSROOT_FLAG) $(CPPFLAGS) -E -include libdeflate.h -x c /dev/null \
	>/dev/null 2>&1 && echo 1 || echo 0))
endif

ifeq ($(DEFLATE),1)
gensyms_CFLAGS += -DHAVE_LIBDEFLATE
gensyms_LIBS += -ldeflate
endif
