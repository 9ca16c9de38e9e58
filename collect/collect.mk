# libpfm4 gives vendors' event names. PFM=load opens it with dlopen() only when a name needs it,
# PFM=link links it, and PFM=0 leaves it out. The default is load, where its header is installed.
ifeq ($(origin PFM),undefined)
PFM := $(if $(filter 1,$(STATIC))$(filter -static -static-pie,$(LDFLAGS)),0,$(shell \
	$(CC) $(SYSROOT_FLAG) $(CPPFLAGS) -E -include perfmon/pfmlib.h -x c /dev/null \
	>/dev/null 2>&1 && echo load || echo 0))
endif

ifeq ($(PFM),link)
collect_CFLAGS += -DPFM_LINK
collect_LIBS += -lpfm
else ifneq ($(PFM),0)
collect_CFLAGS += -DPFM_LOAD
collect_LIBS += -ldl
endif
