# elfutils' debuginfod client brings some thirty libraries with it, so gensyms loads it only for
# --debuginfod, and a static gensyms never does.
ifeq ($(filter 1,$(STATIC))$(filter -static -static-pie,$(LDFLAGS)),)
gensyms_CFLAGS += -DHAVE_DLOPEN
gensyms_LIBS += -ldl
endif
