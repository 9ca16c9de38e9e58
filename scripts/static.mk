# Static libraries bring in, through tables of pointers, about 500 kB that the tools never call:
# zstd's strategies for levels above 3 (formats/container/packer.c uses 3), libdw's disassemblers,
# and the bzip2 with which libdwfl opens files. Defining their symbols first keeps them out.
# Names that start with an underscore, such as the thunks of i386, are shared with other code.
ifeq ($(STATIC),1)
symbols_in = $(shell $(CROSS_COMPILE)nm -A -g --defined-only \
	"$$($(CC) $(SYSROOT_FLAG) $(LDFLAGS) -print-file-name=$(1))" 2>/dev/null | \
	awk '$$1 ~ /:($(2))\./ && $$2 == "T" && $$3 ~ /^[A-Za-z]/ { print $$3 }')
UNCALLED := $(call symbols_in,libzstd.a,zstd_lazy|zstd_opt) \
	$(call symbols_in,libdw.a,[a-z0-9_]+_disasm) $(call symbols_in,libbz2.a,bzlib)
$(BUILD)/bin/tcollect $(BUILD)/bin/gensyms: PROJECT_LDFLAGS += $(UNCALLED:%=-Wl,--defsym=%=abort)
endif
