# `make` builds tcollect, gensyms and tprof into $(BUILD)/bin. docs/building.md lists the variables.
ifeq ($(origin CC),default)
CC := $(if $(CROSS_COMPILE),$(CROSS_COMPILE)gcc,cc)
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif

# Tools for a target are static and stripped, go to build/ARCH, and ignore this machine's libraries.
ifneq ($(CROSS_COMPILE)$(SYSROOT),)
TARGET_ARCH_NAME := $(shell $(CC) -dumpmachine | sed -e 's/-.*//' -e 's/^x86_64$$/amd64/' \
	-e 's/^i.86$$/i386/' -e 's/^aarch64$$/arm64/' -e 's/^arm\(v.*\)*$$/armhf/' \
	-e 's/^powerpc64le$$/ppc64el/')
BUILD ?= build/$(TARGET_ARCH_NAME)
CFLAGS ?= -O2
PKG_CONFIG ?= false
STATIC ?= 1
TARGET_CFLAGS := -include common/base/old_system.h
endif
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wno-format-nonliteral -Wundef -Wvla -Wpointer-arith -Wwrite-strings \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
SYSROOT_FLAG := $(if $(SYSROOT),--sysroot=$(SYSROOT))
PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -I$(BUILD)/generated \
	-pthread -ffunction-sections -fdata-sections $(SYSROOT_FLAG) $(TARGET_CFLAGS) $(WARNINGS)
PROJECT_LDFLAGS := -pthread -Wl,--gc-sections -Wl,--as-needed $(SYSROOT_FLAG) \
	$(if $(filter 1,$(STATIC)),-static -s)

# Asks pkg-config, and falls back to the usual names where it or the .pc files are missing.
library_flags = $(shell $(PKG_CONFIG) --cflags $(1) 2>/dev/null)
library_links = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null || echo $(2))

shared_CFLAGS := $(call library_flags,libzstd zlib)
shared_LIBS := $(call library_links,libzstd zlib,-lzstd -lz) -lm
collect_CFLAGS := $(call library_flags,libdw libelf)
collect_LIBS := $(call library_links,libdw libelf,-ldw -lelf)
common_CFLAGS := $(collect_CFLAGS)
gensyms_CFLAGS := $(call library_flags,libdw libelf liblzma)
gensyms_LIBS := $(call library_links,libdw libelf liblzma,-ldw -lelf -llzma)
# What the static libraries need in turn depends on their age and how they were configured.
ifeq ($(STATIC),1)
static_link = $(if $(findstring /,$(shell $(CC) $(SYSROOT_FLAG) $(LDFLAGS) -print-file-name=lib$(1).a)),-l$(1))
shared_LIBS += $(foreach name,ebl elf lzma bz2 zstd z dl rt,$(call static_link,$(name)))
endif
# Some distributions have no Zydis, or one before version 4; Capstone then decodes x86 too.
ifndef ZYDIS
ZYDIS := $(shell $(CC) $(SYSROOT_FLAG) $(CPPFLAGS) -include Zydis/Decoder.h -E -x c /dev/null \
	2>/dev/null | grep -c -m1 ZydisDecoderDecodeFull)
endif
postproc_CFLAGS := $(patsubst -I%,-isystem %,$(filter -I%,$(call library_flags,capstone ncursesw yaml-0.1))) \
	$(if $(filter 1,$(ZYDIS)),-DHAVE_ZYDIS)
postproc_LIBS := $(call library_links,capstone ncursesw yaml-0.1,-lcapstone -lncursesw -lyaml) \
	$(if $(filter 1,$(ZYDIS)),-lZydis) -liberty

PARTS := common formats collect gensyms postproc
SHARED := $(BUILD)/libformats.a $(BUILD)/libcommon.a
sources_of = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out $(1)/main.c,$(call sources_of,$(1))))

.PHONY: all target-tools clean
all: target-tools $(BUILD)/bin/tprof
target-tools: $(BUILD)/bin/tcollect $(BUILD)/bin/gensyms

# A part's own rules: optional libraries, embedded files, tests, installation.
include $(wildcard collect/*.mk gensyms/*.mk postproc/*.mk tests/*.mk scripts/*.mk)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(shared_CFLAGS) $($(firstword $(subst /, ,$<))_CFLAGS) \
		$(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

define library
$(BUILD)/lib$(1).a: $(call objects_of,$(1))
	@rm -f $$@
	$$(AR) qcs $$@ $$^
endef
$(foreach part,$(PARTS),$(eval $(call library,$(part))))

define program
$(BUILD)/bin/$(1): $(BUILD)/obj/$(2)/main.o $(BUILD)/lib$(2).a $(SHARED)
	@mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) $$(PROJECT_LDFLAGS) $$(LDFLAGS) $$^ $$($(2)_LIBS) $$(shared_LIBS) $$(LDLIBS) -o $$@
endef
$(eval $(call program,tcollect,collect))
$(eval $(call program,gensyms,gensyms))
$(eval $(call program,tprof,postproc))

clean:
	rm -rf $(BUILD)

.SECONDARY:
.DELETE_ON_ERROR:
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
